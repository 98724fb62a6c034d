// Starts one kernel by every call of the runtime, each with a size of its own, and makes no
// mistake.
#include <cstdio>
#include <thread>

__global__ void count(int *total)
{
    extern __shared__ int scratch[];
    scratch[threadIdx.x] = 1;
    __syncthreads();
    if (total && threadIdx.x == 0)
        *total += scratch[blockDim.x - 1];
}

int main()
{
    // The first call of all: there is no context yet.
    count<<<1, 32, 128>>>(nullptr);

    int *total = nullptr;
    cudaMallocHost(&total, sizeof *total);
    *total = 0;
    void *arguments[] = {&total};
    cudaLaunchKernel(reinterpret_cast<const void *>(count), 1, 32, arguments, 256, nullptr);
    cudaLaunchCooperativeKernel(reinterpret_cast<const void *>(count), 1, 32, arguments, 384,
                                nullptr);
    cudaLaunchConfig_t config = {1, 32, 512, nullptr, nullptr, 0};
    cudaLaunchKernelEx(&config, count, total);
    cudaDeviceSynchronize();
    std::thread([total] { count<<<1, 32, 640>>>(total); }).join();
    cudaDeviceSynchronize();

    cudaDeviceSetCacheConfig(cudaFuncCachePreferShared);
    count<<<1, 32, 768>>>(total);
    cudaFuncSetCacheConfig(count, cudaFuncCachePreferL1);
    count<<<1, 32, 896>>>(total);
    cudaFuncSetAttribute(count, cudaFuncAttributePreferredSharedMemoryCarveout, 100);
    cudaFuncSetAttribute(count, cudaFuncAttributeMaxDynamicSharedMemorySize, 8192);
    count<<<1, 32, 1024>>>(total);
    cudaDeviceSynchronize();
    printf("total %d\n", *total);

    cudaDeviceReset();
    count<<<1, 32, 1152>>>(nullptr);
    cudaDeviceSynchronize();
    printf("error %d\n", cudaGetLastError());
    return 0;
}
