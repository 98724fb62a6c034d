// A reduction with 4,096 static bytes that forgets that they count toward the 48 KiB.
// Usage: reduce DYNAMIC_BYTES [OPT_IN_BYTES...]. Tests compile suggested calls in as FIX.
#include <cstdio>
#include <cstdlib>

#ifndef FIX
#define FIX
#endif

template <typename T, int THREADS> __global__ void reduce(T *sum, int count)
{
    __shared__ T partial[4 * THREADS];
    extern __shared__ T staged[];
    for (int i = static_cast<int>(threadIdx.x); i < count; i += THREADS)
        staged[i] = 1;
    __syncthreads();
    partial[threadIdx.x] = 0;
    for (int i = static_cast<int>(threadIdx.x); i < count; i += THREADS)
        partial[threadIdx.x] += staged[i];
    __syncthreads();
    if (threadIdx.x == 0)
        for (int i = 0; i < THREADS; i++)
            *sum += partial[i];
}

static void set_limit(int bytes)
{
    cudaError_t error = cudaFuncSetAttribute(reduce<float, 256>,
                                             cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    printf("opt-in %d\n", error);
}

static void run_reduce(float *sum, size_t bytes)
{
    FIX;
    reduce<float, 256><<<1, 256, bytes>>>(sum, static_cast<int>(static_cast<unsigned>(bytes) / 4));
    printf("launch %d\n", cudaGetLastError());
}

int main(int argc, char **argv)
{
    float *sum = nullptr;
    if (argc < 2 || cudaMallocHost(&sum, sizeof *sum) != cudaSuccess)
        return 69;
    *sum = 0;
    for (int i = 2; i < argc; i++)
        set_limit(static_cast<int>(strtol(argv[i], nullptr, 0)));
    run_reduce(sum, strtoull(argv[1], nullptr, 0));
    cudaDeviceSynchronize();
    printf("sum %d\n", static_cast<int>(*sum));
    return 0;
}
