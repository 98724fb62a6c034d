/* All that `diff` finds between two logs, or between two builds. */
#pragma once

#include "comparing/kernel_pairs.h"
#include "comparing/library_changes.h"
#include "comparing/pairs.h"

struct comparison {
    struct arena arena;
    struct snapshot before, after;
    library_changes libraries;
    struct pairs pairs;
    ambiguities ambiguities;
};

/* Two folders can each have both logs and binaries. */
#define MOST_COMPARISONS 2

struct comparisons {
    struct comparison **items;
    size_t count;
};

/* Its snapshots are then ready to be filled. */
void start_comparison(struct comparison *comparison);
/* Where a log may lack shapes, the changes that their absence could explain are left out. `targets`
 * are the GPUs whose loss counts; none means any. */
void compare_snapshots(struct comparison *comparison, smw_gpu_set targets,
                       const struct smw_rules *suppressions);
void free_comparison(struct comparison *comparison);

static inline bool is_of_binaries(const struct comparison *comparison)
{
    return !comparison->after.digest;
}

/* What --suppress covers of either side's kernel. */
struct smw_suppressed suppressed_of(const struct pair *pair);
