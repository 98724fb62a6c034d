/* Flushes files on threads of their own, as we end a process. A flush can wait for ever: for a lock
 * that another thread holds, or for a pipe that nobody reads. That must neither hang the process,
 * nor keep the other files from being flushed. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

/* All zeros is an empty group. It must be static, since a thread can outlive the wait for it. */
struct smw_flushers {
    atomic_int started, finished;
};

/* Gives the flush a head start, so that the files are written in order unless one is stuck. */
void smw_start_flusher(struct smw_flushers *group, void (*flush)(void *), void *file);
/* Returns false if it gave up, which it does once none has finished for five seconds. */
bool smw_await_flushers(const struct smw_flushers *group);
/* One step of a wait for another thread. */
void smw_pause_briefly(void);
