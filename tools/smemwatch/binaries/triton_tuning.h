/* Reads what a Triton cache records of autotuning. */
#pragma once

#include "binaries/item.h"

#define TUNING_RECORD_ENDING ".autotune.json"

/* Gives the kernels from `first` on their `origin`, from the IR beside their metadata. It takes out
 * those that Inductor's max-autotune only tried, and counts them. */
bool read_origin(struct inventory *inventory, const struct item *metadata, size_t first);
/* Reads the timings that an autotuner saves with cache_results=True. A damaged file adds nothing,
 * so it proves nothing. It changes the text. */
void read_tuning_record(struct inventory *inventory, const struct item *item, char *json);
