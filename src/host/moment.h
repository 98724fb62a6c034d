/* When a call was made: quick to take, and turned into nanoseconds only when it is written. */
#pragma once

#include <stdatomic.h>

#include "base/hot.h"
#include "host/clock.h"

/* Never 0. The monotonic clock's nanoseconds, or a reading of the processor's counter, negated. */
typedef int64_t smw_moment;

extern atomic_bool smw_counter_keeps_time;

/* Makes this the start, before any moment is taken. */
void smw_start_moments(smw_clock_reader *read_clock);
smw_moment smw_moment_by_clock(void);
/* For one thread at a time. */
int64_t smw_ns_since_start(smw_moment moment);

static inline smw_moment smw_this_moment(void)
{
#ifdef __x86_64__
    if (SMW_USUALLY(atomic_load_explicit(&smw_counter_keeps_time, memory_order_relaxed)))
        return -(int64_t)__builtin_ia32_rdtsc();
#endif
    return smw_moment_by_clock();
}
