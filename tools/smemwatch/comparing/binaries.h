/* Reads binaries or a Triton cache into a snapshot, as if each kernel had been launched once on the
 * GPU that it was compiled for. */
#pragma once

#include "comparing/snapshot.h"

/* The findings that such a snapshot can have. */
#define BINARY_CODES (SMW_BIT(SMW_OVER_DEVICE_LIMIT) | SMW_BIT(SMW_OVER_48K))

/* A file that begins like code, or like a zip file. */
bool is_binary_file(const char *path);
/* Returns whether it found any GPU code. `filter` is that of --kernel, or NULL. */
bool snapshot_binaries(struct snapshot *snapshot, const char *path, const char *filter);
