#include "base/timeline.h"

/* The latest mark has the age 0. Past the recent ones comes the start. */
static struct smw_mark mark_of_age(const struct smw_timeline *timeline, uint64_t age)
{
    return age < timeline->added && age < SMW_TIMELINE_MARKS
               ? timeline->recent[(timeline->added - 1 - age) % SMW_TIMELINE_MARKS]
               : timeline->start;
}

bool smw_timeline_covers(const struct smw_timeline *timeline, int64_t count)
{
    return count > timeline->start.count && count <= mark_of_age(timeline, 0).count;
}

bool smw_timeline_add(struct smw_timeline *timeline, struct smw_mark mark)
{
    if (mark.count <= mark_of_age(timeline, 0).count)
        return false;
    timeline->recent[timeline->added++ % SMW_TIMELINE_MARKS] = mark;
    return true;
}

int64_t smw_timeline_ns(const struct smw_timeline *timeline, int64_t count)
{
    uint64_t age = 0;
    while (count <= mark_of_age(timeline, age + 1).count)
        age++;
    struct smw_mark before = mark_of_age(timeline, age + 1);
    struct smw_mark after = mark_of_age(timeline, age);
    /* Days of counts times days of nanoseconds overflow 64 bits. */
    __int128 scaled = (__int128)(count - before.count) * (after.ns - before.ns);
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a covered count lies between the two */
    return before.ns + (int64_t)(scaled / (after.count - before.count));
}
