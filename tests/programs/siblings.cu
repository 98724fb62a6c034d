// Opts one instance of a template in, asks about the other, and launches it.
#include <cstdio>

#ifndef FIX
#define FIX
#endif

struct half_word {
    unsigned short bits;
};

namespace
{
template <typename T> __global__ void fill(T *out)
{
    extern __shared__ char bytes[];
    if (out)
        *out = *reinterpret_cast<T *>(bytes);
}
} // namespace

int main()
{
    int blocks = 0;
    cudaFuncSetAttribute(fill<float>, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536);
    FIX;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, fill<half_word>, 128, 65536);
    fill<half_word><<<1, 128, 65536>>>(nullptr);
    printf("query %d\nlaunch %d\n", blocks, cudaGetLastError());
    return cudaDeviceSynchronize();
}
