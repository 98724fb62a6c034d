/* The rows of a scan's tables of kernels. A row is one build on one GPU, and has that GPU's
 * figures. */
#pragma once

#include "binaries/assessment.h"

struct kernel_row {
    const struct assessment *build;
    /* One target, or all those for which it has no code. With none, the row is for the GPU that it
     * was built for. */
    smw_gpu_set targets;
    struct smw_outcome outcome;
    smw_codes findings;
};

typedef LIST_OF(struct kernel_row) kernel_rows;

/* In the order of the builds. Free its items. */
kernel_rows rows_of(const struct assessments *all);

/* One table. `folder_length` is for a table of several libraries, whose names it leaves that many
 * bytes out of; it is NO_LIBRARY_COLUMN for any other. */
#define NO_LIBRARY_COLUMN SIZE_MAX
void print_kernel_rows(const struct kernel_row *rows, size_t count, const struct smw_goals *goals,
                       size_t folder_length);
