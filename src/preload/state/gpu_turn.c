#include "state/gpu_turn.h"

#include <pthread.h>

/* It prefers writers, or a thread that replays graphs without a pause could starve a check. */
static pthread_rwlock_t turn = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

void smw_take_shared_turn(void)
{
    if (smw_checks_launches())
        pthread_rwlock_rdlock(&turn);
}

void smw_take_exclusive_turn(void)
{
    if (smw_checks_launches())
        pthread_rwlock_wrlock(&turn);
}

void smw_end_turn(void)
{
    if (smw_checks_launches())
        pthread_rwlock_unlock(&turn);
}

void smw_gpu_turn_after_fork(void)
{
    turn = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}
