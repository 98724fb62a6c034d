// Picks its tiles as attention kernels do: by the device's limit, or by its compute capability.
// Usage: adaptive limit|capability
#include <cstdio>
#include <cstring>

__global__ void touch(int *out, int last)
{
    extern __shared__ int tile[];
    tile[last] = last;
    __syncthreads();
    *out = tile[last];
}

int main(int argc, char **argv)
{
    int *out = nullptr;
    if (argc < 2 || cudaMallocHost(&out, sizeof *out) != cudaSuccess)
        return 69;
    cudaDeviceProp device = {};
#if CUDART_VERSION >= 13000
    cudaGetDeviceProperties(&device, 0);
#else // the stand-in runtime has only the later layout of that struct
    int limit = 0;
    cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0);
    cudaDeviceGetAttribute(&device.major, cudaDevAttrComputeCapabilityMajor, 0);
    cudaDeviceGetAttribute(&device.minor, cudaDevAttrComputeCapabilityMinor, 0);
    device.sharedMemPerBlockOptin = limit;
#endif
    int capability = 10 * device.major + device.minor;
    bool is_large = strcmp(argv[1], "limit") == 0 ? device.sharedMemPerBlockOptin >= 128 << 10
                                                  : capability != 86 && capability != 89;
    int bytes = is_large ? 128 << 10 : 96 << 10;
    *out = 0;
    cudaFuncSetAttribute(touch, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    touch<<<1, 1, bytes>>>(out, bytes / 4 - 1);
    cudaDeviceSynchronize();
    printf("capability %d\nkib %d\n", capability, bytes >> 10);
    printf("error %d\nright %d\n", cudaGetLastError(), *out == bytes / 4 - 1);
    return 0;
}
