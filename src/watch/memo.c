#include "watch/memo.h"

#include <sys/mman.h>

#include "watch/memo_annex.h"

enum {
    HOME_BITS = 11,
    /* With this many entries in the annex, a home is often another key's, and far from the cache.
     */
    CROWD = 1024,
    HUGE_PAGE_BYTES = 2 << 20,
};

struct memo {
    /* Each key has one home, whose address takes no look-up, so it can be fetched ahead. */
    struct smw_memo_slot homes[1 << HOME_BITS];
    struct smw_annex annex;
};

SMW_HOT_DATA static struct {
    struct memo *_Atomic memo;
    struct memo *_Atomic roomy_memo; /* the same, until it is crowded */
} the;

static inline struct smw_memo_slot *home_of(struct memo *memo, const struct smw_memo_key *key)
{
    return &memo->homes[smw_memo_hash(key) >> (64 - HOME_BITS)];
}

static inline struct smw_memo_slot *prefetch_home(struct memo *memo, const struct smw_memo_key *key)
{
    struct smw_memo_slot *home = home_of(memo, key);
    __builtin_prefetch(home);
    return home;
}

/* Even a prefetch of a distant line holds the thread up, so a good guess spares it. */
SMW_WARM static struct smw_memo_slot *prefetch_in_crowd(const struct smw_memo_key *key)
{
    struct memo *memo = SMW_READ(the.memo);
    if (SMW_RARELY(!memo))
        return NULL;
    struct smw_memo_slot *guessed = smw_annex_guess(&memo->annex, key);
    return guessed ? guessed : prefetch_home(memo, key);
}

struct smw_memo_slot *smw_memo_prefetch(const struct smw_memo_key *key)
{
    struct memo *memo = SMW_READ(the.roomy_memo);
    return SMW_USUALLY(memo) ? prefetch_home(memo, key) : prefetch_in_crowd(key);
}

bool smw_memo_is_at(struct smw_memo_slot *slot, const struct smw_memo_key *key, smw_stamp then,
                    struct smw_tally **tally)
{
    uint64_t version = SMW_READ(slot->version);
    *tally = SMW_READ(slot->tally);
    uint64_t wrong = smw_slot_difference(slot, key);
    wrong |= SMW_READ(slot->version) ^ version;
    /* Not fresh, or being written. */
    wrong |= (version ^ (uint32_t)then) & (2 * SMW_VERSION_STEP - 1);
    return !(wrong | (SMW_READ(smw_now) ^ then));
}

SMW_COLD static bool check_again(struct smw_memo_slot *slot, struct smw_kernel *kernel,
                                 smw_stamp stamp, uint64_t version, uint32_t now)
{
    bool fresh = smw_is_fresh(kernel, stamp);
    if (fresh)
        atomic_compare_exchange_strong(&slot->version, &version, version >> 32 << 32 | now);
    return fresh;
}

bool smw_memo_find_from(struct smw_memo_slot *slot, const struct smw_memo_key *key,
                        struct smw_memo_value *value)
{
    if (SMW_RARELY(smw_slot_difference(slot, key)) &&
        !(slot = smw_annex_find(&SMW_READ(the.memo)->annex, key)))
        return false;
    uint64_t version = SMW_READ(slot->version);
    *value = (struct smw_memo_value){SMW_READ(slot->kernel), SMW_READ(slot->tally),
                                     SMW_READ(slot->stamp)};
    if (SMW_RARELY(version & SMW_VERSION_STEP || smw_slot_difference(slot, key) ||
                   (SMW_READ(slot->version) ^ version) >> 32))
        return false;
    uint32_t now = (uint32_t)SMW_READ(smw_now);
    return SMW_USUALLY((uint32_t)version == now) ||
           check_again(slot, value->kernel, value->stamp, version, now);
}

bool smw_memo_find(const struct smw_memo_key *key, struct smw_memo_value *value)
{
    struct memo *memo = SMW_READ(the.memo);
    return SMW_USUALLY(memo) && smw_memo_find_from(home_of(memo, key), key, value);
}

/* On a huge page where the system has them: otherwise most look-ups miss in the TLB. */
static struct memo *map_memo(void)
{
    char *memory = mmap(NULL, sizeof(struct memo) + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    memory += -(uintptr_t)memory % HUGE_PAGE_BYTES;
    madvise(memory, HUGE_PAGE_BYTES, MADV_HUGEPAGE);
    return (struct memo *)memory;
}

/* A key never has two slots, so whichever a reader tries first has its latest value. */
static struct smw_memo_slot *place(struct memo *memo, const struct smw_memo_key *key)
{
    struct smw_memo_slot *home = home_of(memo, key);
    if (!smw_slot_difference(home, key))
        return home;
    struct smw_memo_slot *own = smw_annex_find(&memo->annex, key);
    if (own)
        return own;
    return smw_slot_is_free(home) ? home : smw_annex_place(&memo->annex, key);
}

SMW_COLD void smw_memo_keep(const struct smw_memo_key *key, const struct smw_memo_value *value)
{
    smw_lock();
    if (!the.memo)
        the.memo = map_memo();
    if (the.memo) {
        struct smw_memo_slot *slot = place(the.memo, key);
        the.roomy_memo = the.memo->annex.slots_used < CROWD ? the.memo : NULL;
        uint64_t version = slot->version >> 32 << 32;
        slot->version = version + SMW_VERSION_STEP;
        for (int i = 0; i < 4; i++)
            SMW_WRITE(slot->words[i], key->words[i]);
        SMW_WRITE(slot->kernel, value->kernel);
        SMW_WRITE(slot->tally, value->tally);
        SMW_WRITE(slot->stamp, value->stamp);
        slot->version = version + 2 * SMW_VERSION_STEP;
    }
    smw_unlock();
}

void smw_memo_after_fork(void)
{
    if (the.memo)
        munmap(the.memo, sizeof *the.memo);
    the.memo = the.roomy_memo = NULL;
}
