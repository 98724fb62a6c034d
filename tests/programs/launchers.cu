// launchers WAY: makes a launch that is refused, through code that is not the program's own. The
// finding must name the line that is marked with that way.
#include <cstring>

__global__ void kernel(int * /*out*/)
{
}

constexpr size_t TOO_MANY_BYTES = 65536;

// These stand for a template library's launchers, of which the compiler inlines only some.
namespace cutlass
{

struct Launcher {
    __attribute__((noinline)) static cudaError_t launch(const cudaLaunchConfig_t &config)
    {
        return cudaLaunchKernelEx(&config, kernel, nullptr) ? cudaErrorUnknown : cudaSuccess;
    }
};

__attribute__((always_inline)) inline cudaError_t run(const cudaLaunchConfig_t &config)
{
    return Launcher::launch(config);
}

} // namespace cutlass

// Its name only starts like the library's.
namespace cutlass_user
{

__attribute__((noinline)) int launch(const cudaLaunchConfig_t &config)
{
    return cudaLaunchKernelEx(&config, kernel, nullptr) != cudaSuccess; // namespace
}

} // namespace cutlass_user

int main(int argc, char **argv)
{
    cudaLaunchConfig_t config = {1, 128, TOO_MANY_BYTES};
    if (argc < 2 || cudaDeviceSynchronize() != cudaSuccess)
        return 69;
    if (strcmp(argv[1], "runtime") == 0)
        return cudaLaunchKernelEx(&config, kernel, nullptr) != cudaSuccess; // runtime
    if (strcmp(argv[1], "library") == 0)
        return cutlass::run(config) != cudaSuccess; // library
    return cutlass_user::launch(config) != 0;
}
