/* Pairs the variants of each kernel: a config with the same config, and an architecture with its
 * like. */
#pragma once

#include "check/evidence.h"
#include "comparing/snapshot.h"

struct change {
    enum smw_diff_kind kind;
    const char *words;
    int64_t bytes;                 /* that it grew or shrank by, or has if it is new or gone */
    const struct finding *finding; /* NULL for the other kinds */
    bool is_suppressed, fails;     /* policy/ sets these */
};

/* Registers and blocks per SM always differ between architectures, so they are compared only like
 * with like. */
enum compared_figures {
    ALL_FIGURES,
    SIZES_AND_FINDINGS,
    FINDINGS_ONLY,
};

/* One side of a pair. Where the other side alone has the kernel, its pointers are NULL and it has
 * no_figures. */
struct side {
    const struct compared_kernel *kernel;
    const struct variant *variant;
    const struct figures *figures;
};

struct pair {
    struct side before, after;
    enum compared_figures compared;
    const char *label;           /* with what tells its config from the kernel's others */
    const char *other_arguments; /* "2 -> 4" if the kernel's name has changed; else NULL */
    LIST_OF(struct change) changes;
};

struct pairs {
    LIST_OF(struct pair) list;
    LIST_OF(struct figures *) merged; /* those that stand for several configs */
};

/* The kernels must have their counterparts. */
struct pairs pair_variants(const struct snapshot *before, const struct snapshot *after);
void free_pairs(struct pairs *pairs);

/* The new side, unless the kernel or its config is gone. */
static inline const struct side *latest_side(const struct pair *pair)
{
    return pair->after.variant ? &pair->after : &pair->before;
}
