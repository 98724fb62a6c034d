#include "watch/memo.h"

#include <sys/mman.h>

#include "base/hot.h"

enum {
    SLOT_BITS = 15,
    SLOTS = 1 << SLOT_BITS,
    MOST_PROBES = 16,
    CROWD = SLOTS / 16, /* below it, nearly every entry is in its home slot */
};

#define VERSION_STEP ((uint64_t)1 << 32)
#define TABLE_BYTES (SLOTS * sizeof(struct smw_memo_slot))

/* One cache line. Writers hold the lock; readers go by the version, which is odd during a write. */
struct smw_memo_slot {
    /* The version, and below it the time at which the entry was last seen to be fresh. While the
     * clock stands still, a look-up need not touch the kernel. */
    _Atomic uint64_t version;
    _Atomic uint64_t words[4];
    struct smw_kernel *_Atomic kernel;
    struct smw_tally *_Atomic tally;
    _Atomic smw_stamp stamp;
};

SMW_HOT_DATA static struct smw_memo_slot *_Atomic slots;
SMW_HOT_DATA static atomic_uint slots_used;
static unsigned evictions;

#define READ(field) atomic_load_explicit(&(field), memory_order_acquire)
#define WRITE(field, value) atomic_store_explicit(&(field), value, memory_order_release)

/* Where the key's run of slots begins. */
static inline uint64_t home_of(const struct smw_memo_key *key)
{
    uint64_t mixed = smw_hash_word(key->words[0], key->words[1] << 7);
    return (mixed + key->words[2] + key->words[3]) * SMW_HASH_FACTOR >> (64 - SLOT_BITS);
}

/* 0 if the slot has the key. */
static inline uint64_t difference(struct smw_memo_slot *slot, const struct smw_memo_key *key)
{
    return (READ(slot->words[0]) ^ key->words[0]) | (READ(slot->words[1]) ^ key->words[1]) |
           (READ(slot->words[2]) ^ key->words[2]) | (READ(slot->words[3]) ^ key->words[3]);
}

static inline bool is_fresh(struct smw_kernel *kernel, smw_stamp stamp)
{
    return stamp >= READ(smw_world_changed) && smw_kernel_unchanged_since(kernel, stamp);
}

SMW_COLD static bool check_again(struct smw_memo_slot *slot, struct smw_kernel *kernel,
                                 smw_stamp stamp, uint64_t version, uint32_t now)
{
    bool fresh = is_fresh(kernel, stamp);
    if (fresh)
        atomic_compare_exchange_strong(&slot->version, &version, version >> 32 << 32 | now);
    return fresh;
}

struct smw_memo_slot *smw_memo_prefetch(const struct smw_memo_key *key)
{
    uint64_t index = home_of(key);
    struct smw_memo_slot *table = READ(slots);
    if (SMW_RARELY(!table))
        return NULL;
    struct smw_memo_slot *home = &table[index];
    __builtin_prefetch(home);
    if (SMW_RARELY(READ(slots_used) > CROWD)) {
        __builtin_prefetch(home + 1);
        __builtin_prefetch(home + 2);
    }
    return home;
}

bool smw_memo_is_at(struct smw_memo_slot *slot, const struct smw_memo_key *key, smw_stamp then,
                    struct smw_tally **tally)
{
    uint64_t version = READ(slot->version);
    *tally = READ(slot->tally);
    uint64_t wrong = difference(slot, key);
    wrong |= READ(slot->version) ^ version;
    wrong |= (version ^ (uint32_t)then) & (2 * VERSION_STEP - 1); /* not fresh, or being written */
    return !(wrong | (READ(smw_now) ^ then));
}

bool smw_memo_find(const struct smw_memo_key *key, struct smw_memo_value *value)
{
    struct smw_memo_slot *table = READ(slots);
    if (SMW_RARELY(!table))
        return false;
    uint64_t home = home_of(key);
    struct smw_memo_slot *slot = &table[home];
    uint64_t version = READ(slot->version);
    for (unsigned probe = 1; SMW_RARELY(difference(slot, key)); probe++) {
        if (!version || probe == MOST_PROBES)
            return false;
        slot = &table[(home + probe) % SLOTS];
        version = READ(slot->version);
    }
    *value = (struct smw_memo_value){READ(slot->kernel), READ(slot->tally), READ(slot->stamp)};
    if (SMW_RARELY(version & VERSION_STEP || (READ(slot->version) ^ version) >> 32))
        return false;
    uint32_t now = (uint32_t)READ(smw_now);
    return SMW_USUALLY((uint32_t)version == now) ||
           check_again(slot, value->kernel, value->stamp, version, now);
}

/* The key's own slot; else one that has lapsed or is empty; else any of its run. */
static struct smw_memo_slot *slot_for(const struct smw_memo_key *key)
{
    uint64_t home = home_of(key);
    struct smw_memo_slot *lapsed = NULL;
    for (unsigned probe = 0; probe < MOST_PROBES; probe++) {
        struct smw_memo_slot *slot = &slots[(home + probe) % SLOTS];
        if (!READ(slot->version))
            return lapsed ? lapsed : slot;
        if (!difference(slot, key))
            return slot;
        if (!lapsed && !is_fresh(READ(slot->kernel), READ(slot->stamp)))
            lapsed = slot;
    }
    return lapsed ? lapsed : &slots[(home + evictions++ % MOST_PROBES) % SLOTS];
}

/* On one huge page where the system has them: with many kernels, each look-up is a TLB miss. */
static struct smw_memo_slot *map_table(void)
{
    char *memory =
        mmap(NULL, 2 * TABLE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    memory += -(uintptr_t)memory % TABLE_BYTES;
    madvise(memory, TABLE_BYTES, MADV_HUGEPAGE);
    return (struct smw_memo_slot *)memory;
}

SMW_COLD void smw_memo_keep(const struct smw_memo_key *key, const struct smw_memo_value *value)
{
    smw_lock();
    if (!slots)
        slots = map_table();
    if (slots) {
        struct smw_memo_slot *slot = slot_for(key);
        uint64_t version = slot->version >> 32 << 32;
        if (!version)
            slots_used++;
        slot->version = version + VERSION_STEP;
        for (int i = 0; i < 4; i++)
            WRITE(slot->words[i], key->words[i]);
        WRITE(slot->kernel, value->kernel);
        WRITE(slot->tally, value->tally);
        WRITE(slot->stamp, value->stamp);
        slot->version = version + 2 * VERSION_STEP;
    }
    smw_unlock();
}

void smw_memo_after_fork(void)
{
    if (slots)
        munmap(slots, TABLE_BYTES);
    slots = NULL;
    slots_used = 0;
}
