#include "base/timeline.h"
#include "host/moment.h"
#include "suites.h"

#define DAY_NS (86400 * (int64_t)SMW_SECOND_NS)

/* Two counts to the nanosecond, then four, and then two for a year. */
static const struct smw_mark marks[] = {
    {3000, 1500}, {7000, 2500}, {7000 + 730 * DAY_NS, 2500 + 365 * DAY_NS}};
static const struct smw_mark readings[] = {
    {1002, 501},  {2000, 1000}, {3000, 1500},
    {3004, 1501}, {7000, 2500}, {7010 + 200 * DAY_NS, 2505 + 100 * DAY_NS},
};

START_TEST(counts_lie_on_the_line_between_their_marks)
{
    struct smw_timeline timeline = {.start = {1000, 500}};
    for (size_t i = 0; i < SMW_COUNT(marks); i++)
        ck_assert(smw_timeline_add(&timeline, marks[i]));
    ck_assert(smw_timeline_covers(&timeline, readings[_i].count));
    ck_assert_int_eq(smw_timeline_ns(&timeline, readings[_i].count), readings[_i].ns);
}

START_TEST(covers_only_what_lies_between_marks)
{
    struct smw_timeline timeline = {.start = {1000, 500}};
    ck_assert(!smw_timeline_covers(&timeline, 1001));
    ck_assert(smw_timeline_add(&timeline, marks[0]));
    ck_assert(!smw_timeline_add(&timeline, marks[0]));
    ck_assert(!smw_timeline_add(&timeline, (struct smw_mark){2000, 9000}));
    ck_assert(!smw_timeline_covers(&timeline, 1000));
    ck_assert(smw_timeline_covers(&timeline, 3000));
    ck_assert(!smw_timeline_covers(&timeline, 3001));
}

START_TEST(times_keep_their_order_under_uneven_marks)
{
    uint64_t seed = 4;
    struct smw_mark mark = {1000, 500};
    struct smw_timeline timeline = {.start = mark};
    for (int i = 0; i < 3 * SMW_TIMELINE_MARKS; i++) {
        mark.count += 1 + random_below(&seed, 50);
        mark.ns += random_below(&seed, 50);
        ck_assert(smw_timeline_add(&timeline, mark));
    }
    int64_t earlier = timeline.start.ns;
    for (int64_t count = timeline.start.count + 1; count <= mark.count; count++) {
        int64_t ns = smw_timeline_ns(&timeline, count);
        ck_assert_int_ge(ns, earlier);
        earlier = ns;
    }
    ck_assert_int_eq(earlier, mark.ns);
}

static int64_t monotonic_ns(void)
{
    return smw_clock_ns(CLOCK_MONOTONIC);
}

/* From before the start, and from the future. */
static const smw_moment impossible_moments[] = {-1, -INT64_MAX};

START_TEST(counter_that_goes_back_gives_way_to_the_clock)
{
    int64_t before = monotonic_ns();
    smw_start_moments(clock_gettime);
    int64_t first = smw_ns_since_start(smw_this_moment());
    int64_t second = smw_ns_since_start(impossible_moments[_i]);
    smw_moment later = smw_this_moment();
    ck_assert_int_ge(later, before);
    int64_t third = smw_ns_since_start(later);
    ck_assert(0 <= first && first <= second && second <= third);
    ck_assert_int_le(third, monotonic_ns() - before);
}

void add_times_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, counts_lie_on_the_line_between_their_marks, readings);
    tcase_add_test(tests, covers_only_what_lies_between_marks);
    tcase_add_test(tests, times_keep_their_order_under_uneven_marks);
    ADD_TABLE_TEST(tests, counter_that_goes_back_gives_way_to_the_clock, impossible_moments);
}
