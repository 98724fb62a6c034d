/* SMEMWATCH_BOUNDS: measures how far one launch reaches, with patches, padding and paint.
 * calls/launch_check.h decides which launches those are, and gives each the GPU alone. */
#pragma once

#include "check/usage.h"
#include "measure/padding.h"
#include "measure/sanitizer.h"

struct smw_bounds_probe {
    struct smw_workspace *workspace;
    struct smw_patching patching;
    struct smw_padding padding;
    struct smw_evidence evidence;
    void *stream;
    bool is_painted;
};

/* Call before the driver starts. The first call does the work, and others wait for it. Returns
 * whether launches can be checked. */
bool smw_start_bounds(void);
/* NULL, or why the setting cannot work in this process, which must then end. */
const char *smw_bounds_failure(void);

/* The launch's context must be current, and idle. If this returns true, launch at once with the
 * bytes of `probe->padding`, and then call smw_end_bounds_probe(). */
bool smw_begin_bounds_probe(struct smw_bounds_probe *probe, const struct smw_loaded_kernel *loaded,
                            const struct smw_event *event, void *stream);

enum smw_probe_launch {
    SMW_PROBE_REFUSED,
    SMW_PROBE_RAN,
    SMW_PROBE_RAN_UNPADDED, /* the driver refused the padded bytes, and took the program's own */
};

/* Waits for the launch, and puts the kernel back as it was. `fault` gets the driver's result for
 * that wait. Returns whether the launch was measured, and `figure` is filled in. */
bool smw_end_bounds_probe(struct smw_bounds_probe *probe, enum smw_probe_launch launch,
                          struct smw_usage_figure *figure, int *fault);

void smw_bounds_after_fork(void);
