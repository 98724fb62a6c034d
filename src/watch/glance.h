/* The short way for a launch whose shape is known: a key, a look-up, a count and a queued entry.
 * Anything else goes the full way, through launch.h. */
#pragma once

#include "watch/launch.h"

struct smw_glance {
    struct smw_memo_key key;
    smw_stamp stamp;
    int64_t time_ns;
};

/* Before the real call. False if the launch must go the full way from the start. */
bool smw_glance(struct smw_glance *glance, const struct smw_launch_request *request, void *stream);
/* After it. Records the launch, one way or the other. Might not return, by policy. */
void smw_end_glance(const struct smw_glance *glance, const char *api,
                    const struct smw_launch_request *request, int result);
