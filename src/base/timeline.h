/* Turns readings of a counter into nanoseconds, between marks at which both were read. So the
 * counter's rate need not be known, and the result follows the clock when that is slewed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SMW_TIMELINE_MARKS 64

struct smw_mark {
    int64_t count;
    int64_t ns;
};

struct smw_timeline {
    struct smw_mark start;
    struct smw_mark recent[SMW_TIMELINE_MARKS]; /* a ring */
    uint64_t added;
};

/* Whether `count` lies between the start and the latest mark. */
bool smw_timeline_covers(const struct smw_timeline *timeline, int64_t count);
/* False, and nothing is added, if the counter has not gone forward since the latest mark. */
bool smw_timeline_add(struct smw_timeline *timeline, struct smw_mark mark);
/* For a count that is covered. The answer stays the same while its marks are among the recent. */
int64_t smw_timeline_ns(const struct smw_timeline *timeline, int64_t count);
