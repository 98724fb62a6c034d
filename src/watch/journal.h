/* Puts records in the log, each after the device and kernel that it refers to. */
#pragma once

#include "watch/sink.h"

/* One kernel of an instantiated graph. */
struct smw_graph_kernel {
    struct smw_tally *tally;
    struct smw_dim3 grid;
};

/* Whether a repeat would be written, and so needs its time. */
static inline bool smw_journal_takes_repeats(void)
{
    return atomic_load_explicit(&smw_intake, memory_order_acquire) != SMW_DROP;
}

/* A launch, attribute call or replay. If `at_once`, it is in the file on return. A repeat's tally
 * must be a remembered one. */
void smw_journal_call(const struct smw_entry *entry, bool is_repeat, bool at_once);
void smw_journal_finding(const struct smw_finding_record *finding, struct smw_kernel *kernel,
                         struct smw_device *device);
void smw_journal_measured(const struct smw_tally *tally, int32_t carveout_bytes);
void smw_journal_graph(const struct smw_graph_record *graph, const struct smw_graph_kernel *kernels,
                       size_t count, const struct smw_occasion *occasion);
/* The last line. Does nothing if no log was opened. */
void smw_journal_summary(const struct smw_totals *totals);
