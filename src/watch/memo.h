/* Remembers the outcome of a call by its arguments, so that a repeat needs no lock and no query.
 * It is only a cache: it has a fixed size, and an entry lapses when its kernel changes. */
#pragma once

#include "base/hot.h"
#include "watch/kernels.h"

/* The low bits of a key's last word say whose key it is. */
enum {
    SMW_MEMO_LAUNCH = 1,
    SMW_MEMO_ATTRIBUTE,
    SMW_MEMO_BIRTH,
    SMW_MEMO_KINDS,
};

struct smw_memo_key {
    uint64_t words[4];
};

struct smw_memo_value {
    struct smw_kernel *kernel;
    struct smw_tally *tally;
    smw_stamp stamp; /* from before the driver was asked */
};

bool smw_memo_find(const struct smw_memo_key *key, struct smw_memo_value *value);
/* Starts to fetch the slot where the key most likely is. NULL while nothing is remembered. */
struct smw_memo_slot *smw_memo_prefetch(const struct smw_memo_key *key);
/* A look-up that starts at such a slot. */
bool smw_memo_find_from(struct smw_memo_slot *slot, const struct smw_memo_key *key,
                        struct smw_memo_value *value);
/* The quickest look-up, which may miss: whether the key is in that very slot, and nothing at all
 * has changed since `then`. */
bool smw_memo_is_at(struct smw_memo_slot *slot, const struct smw_memo_key *key, smw_stamp then,
                    struct smw_tally **tally);
/* Whether a value that has been found was good throughout a call that began at `then`. */
static inline bool smw_memo_still_holds(const struct smw_memo_value *value, smw_stamp then)
{
    return SMW_USUALLY(atomic_load_explicit(&smw_now, memory_order_acquire) == then) ||
           smw_kernel_unchanged_since(value->kernel, value->stamp < then ? value->stamp : then);
}
void smw_memo_keep(const struct smw_memo_key *key, const struct smw_memo_value *value);

void smw_memo_after_fork(void);
