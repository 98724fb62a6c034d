/* How many blocks an SM holds, shared memory aside. */
#pragma once

#include "model/gpu.h"

enum smw_limiter {
    SMW_LIMITER_UNKNOWN,
    SMW_LIMITER_THREADS,
    SMW_LIMITER_REGISTERS,
    SMW_LIMITER_BLOCKS,
    SMW_LIMITER_SHARED_MEMORY,
};

struct smw_residency {
    int blocks; /* 0 if not even one block can run */
    enum smw_limiter limiter;
};

static inline int64_t smw_round_up(int64_t value, int64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static inline int smw_warps(int threads)
{
    return (threads + 31) / 32;
}

/* `registers` is per thread; 0 or less sets no limit. */
struct smw_residency smw_residency(const struct smw_gpu *gpu, int threads, int registers);
/* The largest block that a kernel with this many registers can launch. */
int smw_most_threads(const struct smw_gpu *gpu, int registers);
/* The most registers per thread with which a block of this size launches. */
int smw_most_registers(const struct smw_gpu *gpu, int threads);
