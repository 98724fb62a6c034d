#include "watch/memo.h"

#include <sys/mman.h>

#include "base/hot.h"

enum {
    SLOTS = 1 << 15,
    MOST_PROBES = 16,
};

#define VERSION_STEP ((uint64_t)1 << 32)
#define TABLE_BYTES (SLOTS * sizeof(struct slot))

/* One cache line. Writers hold the lock; readers go by the version, which is odd during a write. */
struct slot {
    /* The version, and below it the time at which the entry was last seen to be fresh. While the
     * clock stands still, a look-up need not touch the kernel. */
    _Atomic uint64_t version;
    _Atomic uint64_t words[4];
    struct smw_kernel *_Atomic kernel;
    struct smw_tally *_Atomic tally;
    _Atomic smw_stamp stamp;
};

SMW_HOT_DATA static struct slot *_Atomic slots;
static unsigned evictions;

#define READ(field) atomic_load_explicit(&(field), memory_order_acquire)
#define WRITE(field, value) atomic_store_explicit(&(field), value, memory_order_release)

static inline uint64_t hash_of(const struct smw_memo_key *key)
{
    return smw_hash_word(smw_hash_word(key->words[0], key->words[1] << 7) + key->words[3],
                         key->words[2]);
}

static inline bool has_key(struct slot *slot, const struct smw_memo_key *key)
{
    return !((READ(slot->words[0]) ^ key->words[0]) | (READ(slot->words[1]) ^ key->words[1]) |
             (READ(slot->words[2]) ^ key->words[2]) | (READ(slot->words[3]) ^ key->words[3]));
}

static inline bool is_fresh(struct smw_kernel *kernel, smw_stamp stamp)
{
    return stamp >= READ(smw_world_changed) && smw_kernel_unchanged_since(kernel, stamp);
}

SMW_COLD static bool check_again(struct slot *slot, struct smw_kernel *kernel, smw_stamp stamp,
                                 uint64_t version, uint32_t now)
{
    bool fresh = is_fresh(kernel, stamp);
    if (fresh)
        atomic_compare_exchange_strong(&slot->version, &version, version >> 32 << 32 | now);
    return fresh;
}

void smw_memo_prefetch(const struct smw_memo_key *key)
{
    /* The entry is most often in one of these. A prefetch of no memory is harmless. */
    uintptr_t first = (uintptr_t)READ(slots) + hash_of(key) % SLOTS * sizeof(struct slot);
    __builtin_prefetch((const void *)first);
    __builtin_prefetch((const void *)(first + sizeof(struct slot)));
    __builtin_prefetch((const void *)(first + 2 * sizeof(struct slot)));
}

bool smw_memo_find(const struct smw_memo_key *key, struct smw_memo_value *value)
{
    struct slot *table = READ(slots);
    if (SMW_RARELY(!table))
        return false;
    uint64_t hash = hash_of(key);
    struct slot *slot = &table[hash % SLOTS];
    uint64_t version = READ(slot->version);
    for (unsigned probe = 1; SMW_RARELY(!has_key(slot, key)); probe++) {
        if (!version || probe == MOST_PROBES)
            return false;
        slot = &table[(hash + probe) % SLOTS];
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
static struct slot *slot_for(const struct smw_memo_key *key)
{
    uint64_t hash = hash_of(key);
    struct slot *lapsed = NULL;
    for (unsigned probe = 0; probe < MOST_PROBES; probe++) {
        struct slot *slot = &slots[(hash + probe) % SLOTS];
        if (!READ(slot->version))
            return lapsed ? lapsed : slot;
        if (has_key(slot, key))
            return slot;
        if (!lapsed && !is_fresh(READ(slot->kernel), READ(slot->stamp)))
            lapsed = slot;
    }
    return lapsed ? lapsed : &slots[(hash + evictions++ % MOST_PROBES) % SLOTS];
}

/* On one huge page where the system has them: with many kernels, each look-up is a TLB miss. */
static struct slot *map_table(void)
{
    char *memory =
        mmap(NULL, 2 * TABLE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    memory += -(uintptr_t)memory % TABLE_BYTES;
    madvise(memory, TABLE_BYTES, MADV_HUGEPAGE);
    return (struct slot *)memory;
}

SMW_COLD void smw_memo_keep(const struct smw_memo_key *key, const struct smw_memo_value *value)
{
    smw_lock();
    if (!slots)
        slots = map_table();
    if (slots) {
        struct slot *slot = slot_for(key);
        uint64_t version = slot->version >> 32 << 32;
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
}
