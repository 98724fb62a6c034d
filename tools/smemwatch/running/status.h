/* Makes and removes the file of host/run_status.h, through which a run's processes reach it. */
#pragma once

#include "host/run_status.h"
#include "settings/settings.h"

struct status_file {
    struct smw_run_status *own;
    struct smw_run_status *outer; /* of the `smemwatch run` that we are under; NULL if none */
    char folder[PATH_MAX], path[PATH_MAX];
    bool is_disabled; /* the whole run is, so a disabled process is no loss */
};

/* Names it in the environment. Fails if it cannot be made. */
void open_status(struct status_file *status, const char *log_folder,
                 const struct smw_settings *settings);
/* Whether a process that has called CUDA is still running. */
bool has_live_process(const struct status_file *status);
void remove_status(const struct status_file *status);
