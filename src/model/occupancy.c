#include "model/occupancy.h"

enum {
    MOST_REGISTERS = 255,
    REGISTER_UNIT = 256,
    PARTITIONS = 4,
};

static int blocks_by_registers(const struct smw_gpu *gpu, int warps, int registers)
{
    if (registers > MOST_REGISTERS)
        return 0;
    if (gpu->major == 1) { /* allocates by the block, for an even number of warps */
        int unit = gpu->minor < 2 ? REGISTER_UNIT : 2 * REGISTER_UNIT;
        return (int)(gpu->registers_per_sm /
                     smw_round_up(smw_round_up(warps, 2) * 32 * registers, unit));
    }
    /* Each partition of the SM has its own share of the registers, and holds whole warps. The
     * launch check takes four partitions even on 6.0, which has two. */
    int per_warp = (int)smw_round_up((int64_t)registers * 32, REGISTER_UNIT);
    if (per_warp * smw_round_up(warps, PARTITIONS) > gpu->registers_per_block)
        return 0;
    int partitions = gpu->major == 6 && gpu->minor == 0 ? 2 : PARTITIONS;
    return gpu->registers_per_sm / partitions / per_warp * partitions / warps;
}

struct smw_residency smw_residency(const struct smw_gpu *gpu, int threads, int registers)
{
    if (threads < 1 || threads > smw_gpu_threads_per_block(gpu))
        return (struct smw_residency){0, SMW_LIMITER_THREADS};
    int warps = smw_warps(threads);
    struct smw_residency most = {gpu->threads_per_sm / 32 / warps, SMW_LIMITER_THREADS};
    if (gpu->blocks_per_sm < most.blocks)
        most = (struct smw_residency){gpu->blocks_per_sm, SMW_LIMITER_BLOCKS};
    int by_registers = registers > 0 ? blocks_by_registers(gpu, warps, registers) : most.blocks;
    if (by_registers < most.blocks)
        most = (struct smw_residency){by_registers, SMW_LIMITER_REGISTERS};
    return most;
}

int smw_most_threads(const struct smw_gpu *gpu, int registers)
{
    int threads = smw_gpu_threads_per_block(gpu);
    while (threads && !smw_residency(gpu, threads, registers).blocks)
        threads -= 32;
    return threads;
}

int smw_most_registers(const struct smw_gpu *gpu, int threads)
{
    int registers = MOST_REGISTERS;
    while (registers && !smw_residency(gpu, threads, registers).blocks)
        registers--;
    return registers;
}
