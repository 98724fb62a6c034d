#include "comparing/matching.h"

#include <stdlib.h>

void add_candidate(struct candidates *candidates, struct key key, bool is_new, void *item)
{
    size_t order = candidates->list.count;
    APPEND(candidates->list, (struct candidate){key, is_new, item, order});
}

static int by_key(const struct candidate *a, const struct candidate *b)
{
    return a->key.first != b->key.first ? ORDER(a->key.first, b->key.first)
                                        : ORDER(a->key.second, b->key.second);
}

static int by_key_and_side(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (by_key(a, b))
        return by_key(a, b);
    return a->is_new != b->is_new ? ORDER(a->is_new, b->is_new) : ORDER(a->order, b->order);
}

bool next_match(struct candidates *candidates, struct match *match)
{
    if (!candidates->taken)
        SORT(candidates->list, by_key_and_side);
    while (candidates->taken < candidates->list.count) {
        const struct candidate *first = candidates->list.items + candidates->taken;
        *match = (struct match){.old = first};
        for (const struct candidate *next = first;
             candidates->taken < candidates->list.count && by_key(first, next) == 0; next++) {
            ++*(next->is_new ? &match->new_count : &match->old_count);
            candidates->taken++;
        }
        match->new = first + match->old_count;
        if (match->old_count && match->new_count)
            return true;
    }
    free(candidates->list.items);
    *candidates = (struct candidates){0};
    return false;
}
