// Two kernels that run before and after a checked launch. The first fills the shared memory of each
// SM with a pattern, and the second finds the highest word that no longer has it. Both have one
// block for each SM, with so much shared memory that no SM can hold two.
#include "paint_result.h"

extern __shared__ uint32_t window[];

namespace
{

constexpr long long LONGEST_WAIT_CYCLES = 4000000;
// Foreign data matches the pattern in a word or two by chance, but not in this many.
constexpr int FEWEST_KEPT_WORDS = 16;

// Each byte is from 1 to 16. That is a tiny finite number in every floating-point format, so a
// kernel that multiplies a word that it never wrote by 0 still gets 0.
__device__ uint32_t pattern(uint32_t index, uint32_t seed)
{
    uint32_t mixed = (index + seed) * 0x9e3779b1;
    return ((mixed ^ mixed >> 15) & 0x0f0f0f0f) + 0x01010101;
}

// A block keeps its SM until all have started. Otherwise one SM could run two, and another none.
// The wait has a limit, because the process may have fewer SMs than the driver says.
__device__ void wait_for_all_blocks(smw_paint_result *result, uint32_t *started)
{
    if (threadIdx.x != 0)
        return;
    atomicAdd(started, 1U);
    for (long long start = clock64(); *static_cast<volatile uint32_t *>(started) < gridDim.x;) {
        if (clock64() - start > LONGEST_WAIT_CYCLES) {
            result->timed_out = 1;
            return;
        }
    }
}

} // namespace

extern "C" __global__ void smemwatch_paint(smw_paint_result *result, uint32_t words, uint32_t seed)
{
    volatile uint32_t *painted = window;
    for (uint32_t i = threadIdx.x; i < words; i += blockDim.x)
        painted[i] = pattern(i, seed);
    if (threadIdx.x == 0)
        result->window_start = static_cast<uint32_t>(__cvta_generic_to_shared(window)) & 0xffffff;
    wait_for_all_blocks(result, &result->painters);
}

extern "C" __global__ void smemwatch_read_paint(smw_paint_result *result, uint32_t words,
                                                uint32_t seed)
{
    const volatile uint32_t *painted = window;
    uint32_t changed_bytes = 0;
    bool kept_a_word = false;
    for (uint32_t i = threadIdx.x; i < words; i += blockDim.x) {
        if (painted[i] == pattern(i, seed))
            kept_a_word = true;
        else
            changed_bytes = (i + 1) * sizeof(uint32_t);
    }
    if (changed_bytes > *static_cast<volatile uint32_t *>(&result->changed_bytes))
        atomicMax(&result->changed_bytes, changed_bytes);
    if (__syncthreads_count(kept_a_word) < FEWEST_KEPT_WORDS && threadIdx.x == 0)
        atomicAdd(&result->wiped_sms, 1U);
    wait_for_all_blocks(result, &result->readers);
}
