#include "host/moment.h"

#include "base/timeline.h"
#include "host/read_file.h"

#define CLOCK_SOURCE_FILE "/sys/devices/system/clocksource/clocksource0/current_clocksource"

enum {
    TRIES_PER_MARK = 3,
};

SMW_HOT_DATA atomic_bool smw_counter_keeps_time;
SMW_HOT_DATA static smw_clock_reader *reader;
static struct smw_timeline timeline;

/* In order with the code around it. 0 where there is no counter that we use. */
static int64_t read_counter(void)
{
#ifdef __x86_64__
    __builtin_ia32_lfence();
    return (int64_t)__builtin_ia32_rdtsc();
#else
    return 0;
#endif
}

/* An interrupt can come between the two readings, so the tightest of a few tries is taken. */
static struct smw_mark take_mark(void)
{
    struct smw_mark best = {0};
    uint64_t least = UINT64_MAX;
    for (int try = 0; try < TRIES_PER_MARK; try++) {
        uint64_t before = read_counter();
        int64_t ns = smw_moment_by_clock();
        int64_t after = read_counter();
        if (after - before <= least) {
            least = after - before;
            best = (struct smw_mark){after, ns};
        }
    }
    return best;
}

/* Linux keeps time by the counter only if it runs evenly and agrees between the processors. */
static bool linux_trusts_counter(void)
{
    struct smw_text name = {0};
    bool trusts =
        smw_read_file(&name, CLOCK_SOURCE_FILE, 64) && strcmp(smw_text_string(&name), "tsc\n") == 0;
    smw_text_free(&name);
    return trusts;
}

void smw_start_moments(smw_clock_reader *read_clock)
{
    reader = read_clock;
    bool trusted = linux_trusts_counter();
    /* Where Linux does not read the counter, a process may have forbidden it. */
    timeline = (struct smw_timeline){
        .start = trusted ? take_mark() : (struct smw_mark){.ns = smw_moment_by_clock()}};
    smw_counter_keeps_time = timeline.start.count > 0 && timeline.start.count < INT64_MAX / 2;
}

SMW_WARM smw_moment smw_moment_by_clock(void)
{
    return smw_clock_ns_by(reader, CLOCK_MONOTONIC);
}

static int64_t ns_of_count(int64_t count)
{
    if (smw_timeline_covers(&timeline, count) ||
        (smw_timeline_add(&timeline, take_mark()) && smw_timeline_covers(&timeline, count)))
        return smw_timeline_ns(&timeline, count);
    /* The counter has gone back, as it can when a machine wakes or a process is restored. */
    smw_counter_keeps_time = false;
    return smw_moment_by_clock();
}

int64_t smw_ns_since_start(smw_moment moment)
{
    return (moment < 0 ? ns_of_count(-moment) : moment) - timeline.start.ns;
}
