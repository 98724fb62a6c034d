/* Room for the memo's entries whose home is taken. They lie in the order in which they came, which
 * is the order in which a program comes back to them: the next one is fetched ahead, and needs no
 * search. */
#pragma once

#include "watch/memo_slot.h"

#define SMW_ANNEX_BITS 15
#define SMW_ANNEX_SLOTS (1 << SMW_ANNEX_BITS)

/* All zeros is an empty annex. */
struct smw_annex {
    uint16_t slots_used;
    unsigned evictions;
    /* By hash: 0, or a slot's number. A cell keeps its slot, whichever keys come and go. */
    _Atomic uint16_t cells[SMW_ANNEX_SLOTS];
    /* Numbered from 1. The first and the last stay empty. */
    struct smw_memo_slot slots[1 + SMW_ANNEX_SLOTS + 1];
};

/* The slot that had the key a moment ago, or NULL. */
struct smw_memo_slot *smw_annex_find(struct smw_annex *annex, const struct smw_memo_key *key);
/* The same, but only if it follows the one that this thread found last. */
struct smw_memo_slot *smw_annex_guess(struct smw_annex *annex, const struct smw_memo_key *key);
/* Where to write a new key, at another's expense if need be. Hold the lock. */
struct smw_memo_slot *smw_annex_place(struct smw_annex *annex, const struct smw_memo_key *key);
