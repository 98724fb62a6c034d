/* One entry of the memo, in one cache line. Writers hold the lock; readers go by the version. */
#pragma once

#include "watch/memo.h"

#define SMW_VERSION_STEP ((uint64_t)1 << 32)

struct smw_memo_slot {
    /* The version: 0 while the slot is empty, and odd during a write. Below it is the time at which
     * the entry was last seen to be fresh, so that a look-up need not touch the kernel while the
     * clock stands still. */
    _Alignas(SMW_LINE_BYTES) _Atomic uint64_t version;
    _Atomic uint64_t words[4];
    struct smw_kernel *_Atomic kernel;
    struct smw_tally *_Atomic tally;
    _Atomic smw_stamp stamp;
};

#define SMW_READ(field) atomic_load_explicit(&(field), memory_order_acquire)
#define SMW_WRITE(field, value) atomic_store_explicit(&(field), value, memory_order_release)

/* Use its high bits. */
static inline uint64_t smw_memo_hash(const struct smw_memo_key *key)
{
    uint64_t mixed = smw_hash_word(key->words[0], key->words[1] << 7);
    return (mixed + key->words[2] + key->words[3]) * SMW_HASH_FACTOR;
}

/* 0 if the slot has the key. */
static inline uint64_t smw_slot_difference(struct smw_memo_slot *slot,
                                           const struct smw_memo_key *key)
{
    return (SMW_READ(slot->words[0]) ^ key->words[0]) | (SMW_READ(slot->words[1]) ^ key->words[1]) |
           (SMW_READ(slot->words[2]) ^ key->words[2]) | (SMW_READ(slot->words[3]) ^ key->words[3]);
}

static inline bool smw_is_fresh(struct smw_kernel *kernel, smw_stamp stamp)
{
    return stamp >= SMW_READ(smw_world_changed) && smw_kernel_unchanged_since(kernel, stamp);
}

/* Whether it is empty, or its entry has lapsed. Hold the lock. */
static inline bool smw_slot_is_free(struct smw_memo_slot *slot)
{
    return !slot->version || !smw_is_fresh(slot->kernel, slot->stamp);
}
