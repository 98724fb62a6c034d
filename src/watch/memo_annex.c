#include "watch/memo_annex.h"

#include "host/thread.h"

enum {
    MOST_PROBES = 16,
};

/* The number of the slot after the one that this thread last found, for each kind of key. */
static SMW_THREAD_LOCAL uint16_t guesses[SMW_MEMO_KINDS];

/* The steps grow, so that runs which meet do not merge. */
static inline _Atomic uint16_t *cell_for(struct smw_annex *annex, const struct smw_memo_key *key,
                                         unsigned probe)
{
    uint64_t first = smw_memo_hash(key) >> (64 - SMW_ANNEX_BITS);
    return &annex->cells[(first + probe * (probe + 1) / 2) % SMW_ANNEX_SLOTS];
}

/* The number of the key's slot, or 0. */
static uint16_t search(struct smw_annex *annex, const struct smw_memo_key *key)
{
    for (unsigned probe = 0; probe < MOST_PROBES; probe++) {
        uint16_t number = SMW_READ(*cell_for(annex, key, probe));
        if (!number || !smw_slot_difference(&annex->slots[number], key))
            return number;
    }
    return 0;
}

static inline struct smw_memo_slot *arrive_at(struct smw_annex *annex, uint16_t number,
                                              const struct smw_memo_key *key)
{
    guesses[key->words[3] % SMW_MEMO_KINDS] = (uint16_t)(number + 1);
    __builtin_prefetch(&annex->slots[number + 1]);
    return &annex->slots[number];
}

struct smw_memo_slot *smw_annex_guess(struct smw_annex *annex, const struct smw_memo_key *key)
{
    uint16_t number = guesses[key->words[3] % SMW_MEMO_KINDS];
    return smw_slot_difference(&annex->slots[number], key) ? NULL : arrive_at(annex, number, key);
}

SMW_WARM struct smw_memo_slot *smw_annex_find(struct smw_annex *annex,
                                              const struct smw_memo_key *key)
{
    struct smw_memo_slot *guessed = smw_annex_guess(annex, key);
    if (guessed)
        return guessed;
    uint16_t number = search(annex, key);
    return number ? arrive_at(annex, number, key) : NULL;
}

struct smw_memo_slot *smw_annex_place(struct smw_annex *annex, const struct smw_memo_key *key)
{
    for (unsigned probe = 0; probe < MOST_PROBES; probe++) {
        _Atomic uint16_t *cell = cell_for(annex, key, probe);
        if (!*cell)
            *cell = ++annex->slots_used;
        if (smw_slot_is_free(&annex->slots[*cell]))
            return &annex->slots[*cell];
    }
    return &annex->slots[*cell_for(annex, key, annex->evictions++ % MOST_PROBES)];
}
