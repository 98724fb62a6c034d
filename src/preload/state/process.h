/* What holds for the whole process: its settings, its identity, and whether it is being watched. */
#pragma once

#include <stdatomic.h>

#include "host/identity.h"
#include "host/run_status.h"
#include "settings/settings.h"

enum smw_phase {
    SMW_NOT_STARTED,
    SMW_WATCHING,
    SMW_STOPPED, /* finished, or disabled */
};

struct smw_process {
    _Atomic enum smw_phase phase;
    bool acts_before_launches; /* some setting does */
    int64_t started_ns;        /* by the wall clock */
    atomic_bool cuda_initialised;
    atomic_bool was_stopped; /* by us, since a setting could not work */
    struct smw_settings settings;
    struct smw_identity identity;
    struct smw_run_status *run; /* NULL unless it is under `smemwatch run` */
};

extern struct smw_process smw_process;
