/* Compiles an inventory's Triton kernels for the targets, and works out whether an autotuner would
 * drop an entry that does not fit. */
#pragma once

#include "binaries/inventory.h"

/* `python` may be NULL. */
void compile_triton_kernels(struct inventory *inventory, smw_gpu_set targets, const char *python);
