/* Looks in a kernel's machine code for an instruction whose result padding would change. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether the code reads %dynamic_smem_size or %total_smem_size. `major` is the GPU's. Where the
 * encoding is not known, the answer is true. */
bool smw_code_reads_own_size(const void *code, size_t size, int major);
