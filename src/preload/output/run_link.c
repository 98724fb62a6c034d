#include "output/run_link.h"

#include <stdio.h>
#include <stdlib.h>

#include "host/output.h"
#include "state/process.h"

static struct smw_run_status *find_run(void)
{
    if (!smw_process.run) /* a forked child has its parent's */
        smw_process.run = smw_map_run_status(getenv(SMW_RUN_VARIABLE));
    return smw_process.run;
}

static bool has_other_policy(const struct smw_run_status *run)
{
    return smw_policy_hash(&smw_process.settings) != run->policy_hash;
}

void smw_join_run(void)
{
    struct smw_run_status *run = find_run();
    if (!run)
        return;
    if (smw_process.settings.disabled) {
        run->disabled_processes++;
        return;
    }
    run->used_cuda = true;
    smw_lock_run_status(run);
}

bool smw_tell_run_of_log(const char *path)
{
    struct smw_run_status *run = smw_process.run;
    if (!run)
        return false;
    if (strncmp(path, run->folder, strnlen(run->folder, sizeof run->folder)) == 0) {
        run->logs++;
        return true;
    }
    run->other_logs++;
    run->unjudged_processes += has_other_policy(run);
    return false;
}

void smw_tell_run_of_lost_log(const char *what, const char *path, int error)
{
    struct smw_run_status *run = smw_process.run;
    if (run && !run->lost_logs++)
        snprintf(run->first_loss, sizeof run->first_loss, "pid %d could not %s %.300s: %s",
                 smw_process.identity.pid, what, path, smw_error_text(error));
}

void smw_note_stop(void)
{
    struct smw_run_status *run = find_run();
    if (!atomic_exchange(&smw_process.was_stopped, true) && run)
        run->stopped_processes++;
}
