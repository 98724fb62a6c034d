#include "logs/ranks.h"

#include <stdlib.h>

enum {
    MOST_NAMED = 8,
};

static struct span span_in(const struct process *process, const struct row *row)
{
    const struct share *share = find_share(process, row);
    return share ? share->dynamic : NO_SPAN;
}

static const struct process *with_shares(const struct digest *digest, const struct outlier *group)
{
    FOR_EACH (process, digest->processes)
        if ((*process)->signature == group->processes.items[0]->signature &&
            (*process)->shares.count)
            return *process;
    return group->processes.items[0];
}

static void find_deviations(const struct digest *digest, struct outlier *group,
                            const struct outlier *usual)
{
    const struct process *here = with_shares(digest, group);
    const struct process *there = with_shares(digest, usual);
    FOR_EACH (row, digest->rows) {
        struct deviation deviation = {*row, span_in(here, *row), span_in(there, *row)};
        if (memcmp(&deviation.here, &deviation.usually, sizeof deviation.here) != 0)
            APPEND(group->deviations, deviation);
    }
}

static void add_to_group(struct ranks *ranks, const struct process *process)
{
    FOR_EACH (group, ranks->outliers) {
        if (group->processes.items[0]->signature == process->signature) {
            APPEND(group->processes, process);
            return;
        }
    }
    struct outlier group = {0};
    APPEND(group.processes, process);
    APPEND(ranks->outliers, group);
}

struct ranks compare_ranks(const struct digest *digest)
{
    struct ranks ranks = {0};
    bool has_ranks = false;
    bool is_one_program = true;
    FOR_EACH (process, digest->processes) {
        has_ranks |= (*process)->rank != SMW_UNKNOWN;
        is_one_program &= (*process)->program == digest->processes.items[0]->program;
    }
    FOR_EACH (process, digest->processes)
        if (has_ranks ? (*process)->rank != SMW_UNKNOWN : is_one_program)
            add_to_group(&ranks, *process);
    if (!ranks.outliers.count)
        return ranks;

    struct outlier *largest = ranks.outliers.items;
    FOR_EACH (group, ranks.outliers)
        if (group->processes.count > largest->processes.count)
            largest = group;
    ranks.usual = *largest;
    size_t later = --ranks.outliers.count - (size_t)(largest - ranks.outliers.items);
    memmove(largest, largest + 1, later * sizeof *largest);
    FOR_EACH (group, ranks.outliers)
        find_deviations(digest, group, &ranks.usual);
    return ranks;
}

void free_ranks(struct ranks *ranks)
{
    FOR_EACH (group, ranks->outliers) {
        free(group->processes.items);
        free(group->deviations.items);
    }
    free(ranks->outliers.items);
    free(ranks->usual.processes.items);
}

static int by_value(const void *a, const void *b)
{
    return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static void add_runs(struct smw_text *out, const int64_t *ranks, size_t count)
{
    smw_text_add(out, ranks[0] == ranks[count - 1] ? "rank " : "ranks ");
    for (size_t first = 0, last, runs = 0; first < count; first = last + 1) {
        for (last = first; last + 1 < count && ranks[last + 1] <= ranks[last] + 1;)
            last++;
        if (runs++ == MOST_NAMED) {
            smw_text_addf(out, " and %zu more", count - first);
            return;
        }
        smw_text_addf(out, "%s%lld", first ? ", " : "", (long long)ranks[first]);
        if (ranks[last] != ranks[first])
            smw_text_addf(out, "-%lld", (long long)ranks[last]);
    }
}

void add_process_names(struct smw_text *out, const struct process *const *processes, size_t count)
{
    LIST_OF(int64_t) ranks = {0};
    for (size_t i = 0; i < count; i++)
        if (processes[i]->rank != SMW_UNKNOWN)
            APPEND(ranks, processes[i]->rank);
    SORT(ranks, by_value);
    if (count && ranks.count == count)
        add_runs(out, ranks.items, count);
    else if (count && processes[0]->pid == SMW_UNKNOWN)
        smw_text_add(out, processes[0]->path);
    else if (count)
        smw_text_addf(out, "pid %d on %s", processes[0]->pid,
                      processes[0]->host ? processes[0]->host : "?");
    if (count > 1 && ranks.count != count)
        smw_text_addf(out, " and %zu more", count - 1);
    free(ranks.items);
}
