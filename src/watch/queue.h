/* Repeats on their way to the log: a ring that any thread fills without a lock, and that one
 * thread at a time empties. Its size bounds what a killed process can lose. */
#pragma once

#include "watch/tallies.h"

#define SMW_QUEUE_LENGTH 16384

/* One record to be written: a launch or attribute call, or with no tally a graph's replay. */
struct smw_entry {
    const struct smw_tally *tally;
    struct smw_occasion occasion;
    int32_t graph_id;
    int32_t kernel_count;
};

/* Field by field. Given a plain copy, the compiler builds each entry on the stack first. */
static inline struct smw_entry smw_copy_entry(const struct smw_entry *entry)
{
    const struct smw_occasion *from = &entry->occasion;
    struct smw_dim3 grid = {from->grid.x, from->grid.y, from->grid.z};
    struct smw_occasion occasion = {from->time_ns, from->api,      from->thread,
                                    grid,          from->captured, from->result};
    return (struct smw_entry){entry->tally, occasion, entry->graph_id, entry->kernel_count};
}

/* Makes the ring, if it has not been made. Not thread-safe. */
bool smw_queue_open(void);
/* Returns how many entries were ever put in, this one included; 0 if the ring is full. */
uint64_t smw_queue_put(const struct smw_entry *entry);
uint64_t smw_queue_length(void);
/* Hands over what was put in before this call. Where a thread is still filling its entry, it
 * stops, or if `patient` waits a little and then passes it over. */
void smw_queue_drain(void (*take)(const struct smw_entry *entry), bool patient);

void smw_queue_after_fork(void);
