#include "process/flushers.h"

#include <stdlib.h>

#include "host/clock.h"
#include "host/thread.h"

#define HEAD_START_NS (SMW_SECOND_NS / 10)
#define PATIENCE_NS (5 * (int64_t)SMW_SECOND_NS)

/* Never freed: the process is about to end. */
struct flusher {
    struct smw_flushers *group;
    void (*flush)(void *);
    void *file;
    atomic_bool is_done;
};

void smw_pause_briefly(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
}

static void *run(void *data)
{
    struct flusher *flusher = data;
    flusher->flush(flusher->file);
    flusher->group->finished++;
    flusher->is_done = true;
    return NULL;
}

void smw_start_flusher(struct smw_flushers *group, void (*flush)(void *), void *file)
{
    struct flusher *flusher = malloc(sizeof *flusher);
    if (flusher)
        *flusher = (struct flusher){group, flush, file, false};
    group->started++;
    pthread_t thread;
    if (!flusher || !smw_start_thread(&thread, 0, run, flusher)) {
        free(flusher);
        run(&(struct flusher){group, flush, file, false});
        return;
    }
    pthread_detach(thread);
    for (int64_t deadline = 0; !flusher->is_done && !smw_has_waited(&deadline, HEAD_START_NS);)
        smw_pause_briefly();
}

bool smw_await_flushers(const struct smw_flushers *group)
{
    int64_t deadline = 0;
    for (int finished_before = 0;; smw_pause_briefly()) {
        /* It is read first, since a flusher can start others before it finishes. */
        int finished = group->finished;
        if (finished == group->started)
            return true;
        if (finished != finished_before)
            deadline = 0;
        if (smw_has_waited(&deadline, PATIENCE_NS))
            return false;
        finished_before = finished;
    }
}
