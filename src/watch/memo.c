#include "watch/memo.h"

#include <sys/mman.h>

enum {
    SLOTS = 1 << 15,
    MOST_PROBES = 16,
};

/* One cache line. Writers hold the lock; readers go by `version`, which is odd during a write. */
struct slot {
    _Atomic uint64_t version;
    _Atomic uint64_t words[4];
    struct smw_kernel *_Atomic kernel;
    struct smw_tally *_Atomic tally;
    _Atomic smw_stamp stamp;
};

static struct slot *_Atomic slots;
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
    return READ(slot->words[0]) == key->words[0] && READ(slot->words[1]) == key->words[1] &&
           READ(slot->words[2]) == key->words[2] && READ(slot->words[3]) == key->words[3];
}

static inline bool is_fresh(struct smw_kernel *kernel, smw_stamp stamp)
{
    return stamp >= READ(smw_world_changed) && smw_kernel_unchanged_since(kernel, stamp);
}

bool smw_memo_find(const struct smw_memo_key *key, struct smw_memo_value *value)
{
    struct slot *table = READ(slots);
    uint64_t hash = hash_of(key);
    for (unsigned probe = 0; table && probe < MOST_PROBES; probe++) {
        struct slot *slot = &table[(hash + probe) % SLOTS];
        uint64_t version = READ(slot->version);
        if (!version)
            break;
        if (!has_key(slot, key))
            continue;
        *value = (struct smw_memo_value){READ(slot->kernel), READ(slot->tally), READ(slot->stamp)};
        return version % 2 == 0 && READ(slot->version) == version &&
               is_fresh(value->kernel, value->stamp);
    }
    return false;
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

void smw_memo_keep(const struct smw_memo_key *key, const struct smw_memo_value *value)
{
    smw_lock();
    if (!slots) {
        void *memory = mmap(NULL, SLOTS * sizeof(struct slot), PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        slots = memory == MAP_FAILED ? NULL : memory;
    }
    if (slots) {
        struct slot *slot = slot_for(key);
        slot->version++;
        for (int i = 0; i < 4; i++)
            WRITE(slot->words[i], key->words[i]);
        WRITE(slot->kernel, value->kernel);
        WRITE(slot->tally, value->tally);
        WRITE(slot->stamp, value->stamp);
        slot->version++;
    }
    smw_unlock();
}

void smw_memo_after_fork(void)
{
    if (slots)
        munmap(slots, SLOTS * sizeof(struct slot));
    slots = NULL;
}
