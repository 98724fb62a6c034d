/* The short way for a launch whose shape is known: a key, a look-up and a queued entry. Anything
 * else goes the full way, through launch.h. */
#pragma once

#include "watch/launch.h"

struct smw_glance {
    struct smw_memo_key key;
    struct smw_memo_slot *slot;
    smw_stamp stamp;
    struct smw_dim3 grid;
    bool cooperative;
};

/* Starts to fetch the variables that a glance reads. */
void smw_prefetch_glance(void);

/* The driver is about to read the object behind a handle, and fetching it during our work hides
 * some of that work. A prefetch never faults, so the handle may be anything. */
static inline void smw_prefetch_handle(const void *handle)
{
    __builtin_prefetch(handle);
    __builtin_prefetch((const void *)((uintptr_t)handle + SMW_LINE_BYTES));
}
/* Before the real call. False if the launch must go the full way from the start. */
bool smw_glance(struct smw_glance *glance, const struct smw_launch_request *request, void *stream);
/* After it. Records the launch, one way or the other, and returns `result`. Might not return, by
 * policy. */
int smw_end_glance(const struct smw_glance *glance, const char *api, void *stream, int result);
