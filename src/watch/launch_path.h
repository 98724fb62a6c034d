/* Knows, by name, the functions that nvcc and the runtime put between a call and the driver. */
#pragma once

#include "log/record.h"

struct smw_launch_path {
    const struct smw_kernel_record *kernel; /* may be NULL */
    bool after_device_stub;
    bool past_host_stub;
};

/* Ask of each function in turn, innermost first. `function` may be mangled, or NULL. */
bool smw_is_launch_path(struct smw_launch_path *path, const char *function);
