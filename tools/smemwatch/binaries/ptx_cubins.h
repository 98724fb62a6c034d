/* Matches a fatbin's PTX with the cubins that were built from it. A GPU that has no cubin runs the
 * PTX, and such a cubin has the exact sizes that the PTX lacks. */
#pragma once

#include "binaries/inventory.h"

/* A cubin records the number of its PTX, but not the suffix. sm_90a is taken to come from
 * compute_90a, whose source can take other branches than compute_90's. */
static inline struct smw_arch ptx_arch_of(const struct compiled *cubin)
{
    return (struct smw_arch){cubin->ptx_number, cubin->arch.suffix};
}

/* The kernels from `first` on are those of one fatbin. A PTX kernel that has such a cubin is
 * removed, and the cubin stands for it. The cubins learn what the PTX shows of a dynamic array. */
void fold_ptx_into_cubins(struct inventory *inventory, size_t first);
