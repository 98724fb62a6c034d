/* A stand-in for the CUDA runtime, since the real one refuses any driver but NVIDIA's. It reaches
 * the driver as the real one does: by dlopen, dlsym and cuGetProcAddress, with CUkernel handles. */
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are the runtime's */
#define DRIVER_CALLS(X)                                                                            \
    X(cuInit)                                                                                      \
    X(cuGetExportTable)                                                                            \
    X(cuCtxSetCurrent)                                                                             \
    X(cuCtxSetCacheConfig)                                                                         \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuDevicePrimaryCtxRetain)                                                                    \
    X(cuDevicePrimaryCtxReset)                                                                     \
    X(cuLibraryLoadData)                                                                           \
    X(cuLibraryGetKernel)                                                                          \
    X(cuKernelGetFunction)                                                                         \
    X(cuKernelSetAttribute)                                                                        \
    X(cuKernelSetCacheConfig)                                                                      \
    X(cuLaunchKernel)                                                                              \
    X(cuLaunchKernelEx)                                                                            \
    X(cuLaunchCooperativeKernel)                                                                   \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)

/* The second set is for the per-thread default stream. */
static struct {
#define X(name) __typeof__(name) *name##_;
    DRIVER_CALLS(X)
#undef X
} driver[2];

struct image {
    const void *bytes;
    CUlibrary library;
};

static struct registration {
    const void *stub;
    struct image *image;
    const char *name;
    CUkernel kernel;
} registrations[64];
static size_t registration_count;

static _Thread_local cudaError_t last_error;
static _Thread_local cudaLaunchConfig_t pushed;

static void cudart_load_driver(void)
{
    __typeof__(cuGetProcAddress) *resolve =
        dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
    resolve("cuGetProcAddress", (void **)&resolve, 12000, 0, NULL);
    for (int i = 0; i < 2; i++) {
#define X(name) resolve(#name, (void **)&driver[i].name##_, 12000, i ? 2 : 0, NULL);
        DRIVER_CALLS(X)
#undef X
    }
    driver->cuInit_(0);
}

static void cudart_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, cudart_load_driver);
}

static void cudart_make_context(void)
{
    CUcontext context;
    cudart_start();
    driver->cuDevicePrimaryCtxRetain_(&context, 0);
    driver->cuCtxSetCurrent_(context);
}

static cudaError_t cudart_keep(CUresult result)
{
    if (result)
        last_error = (cudaError_t)result;
    return (cudaError_t)result;
}

/* NULL for a kernel that this copy of the runtime was never told of. */
static CUkernel cudart_kernel(const void *stub_or_kernel)
{
    cudart_start();
    for (struct registration *it = registrations; it < registrations + registration_count; it++) {
        if (it->stub != stub_or_kernel && it->kernel != stub_or_kernel)
            continue;
        if (!it->image->library)
            driver->cuLibraryLoadData_(&it->image->library, it->image->bytes, 0, 0, 0, 0, 0, 0);
        if (!it->kernel)
            driver->cuLibraryGetKernel_(&it->kernel, it->image->library, it->name);
        return it->kernel;
    }
    return NULL;
}

void **__cudaRegisterFatBinary(const void *const *wrapper)
{
    struct image *image = calloc(1, sizeof *image);
    image->bytes = wrapper[1];
    return (void **)image;
}

void __cudaRegisterFatBinaryEnd(void)
{
}

void __cudaUnregisterFatBinary(void)
{
}

char __cudaInitModule(void)
{
    return 1;
}

void __cudaRegisterFunction(void **image, const void *stub, const char *name)
{
    registrations[registration_count++] =
        (struct registration){stub, (struct image *)image, name, 0};
}

cudaError_t __cudaGetKernel(CUkernel *kernel, const void *stub)
{
    *kernel = cudart_kernel(stub);
    return cudaSuccess;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t bytes, cudaStream_t stream)
{
    pushed = (cudaLaunchConfig_t){grid, block, bytes, stream, NULL, 0};
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *bytes, cudaStream_t *stream)
{
    *grid = pushed.gridDim;
    *block = pushed.blockDim;
    *bytes = pushed.dynamicSmemBytes;
    *stream = pushed.stream;
    return cudaSuccess;
}

enum form {
    PLAIN,
    COOPERATIVE,
    CONFIGURED,
};

static __attribute__((noinline, noclone)) CUresult cudart_launch(const void *stub,
                                                                 const cudaLaunchConfig_t *c,
                                                                 void **arguments, enum form form,
                                                                 bool per_thread)
{
    CUfunction kernel = (CUfunction)cudart_kernel(stub);
    if (!kernel)
        return (CUresult)cudaErrorInvalidDeviceFunction;
    CUlaunchConfig k = {c->gridDim.x,
                        c->gridDim.y,
                        c->gridDim.z,
                        c->blockDim.x,
                        c->blockDim.y,
                        c->blockDim.z,
                        (unsigned)c->dynamicSmemBytes,
                        c->stream,
                        (CUlaunchAttribute *)c->attrs,
                        c->numAttrs};
    /* It tries first, and makes a context only when that shows that there is none. */
    for (;; cudart_make_context()) {
        CUresult result;
        if (form == CONFIGURED)
            result = driver[per_thread].cuLaunchKernelEx_(&k, kernel, arguments, NULL);
        else if (form == COOPERATIVE)
            result = driver[per_thread].cuLaunchCooperativeKernel_(
                kernel, k.gridDimX, k.gridDimY, k.gridDimZ, k.blockDimX, k.blockDimY, k.blockDimZ,
                k.sharedMemBytes, k.hStream, arguments);
        else
            result = driver[per_thread].cuLaunchKernel_(
                kernel, k.gridDimX, k.gridDimY, k.gridDimZ, k.blockDimX, k.blockDimY, k.blockDimZ,
                k.sharedMemBytes, k.hStream, arguments, NULL);
        if (result != CUDA_ERROR_INVALID_CONTEXT && result != CUDA_ERROR_CONTEXT_IS_DESTROYED)
            return result;
    }
}

#define LAUNCH(name, form, per_thread)                                                             \
    cudaError_t name(const void *stub, dim3 grid, dim3 block, void **arguments, size_t bytes,      \
                     cudaStream_t stream)                                                          \
    {                                                                                              \
        cudaLaunchConfig_t config = {grid, block, bytes, stream, NULL, 0};                         \
        return cudart_keep(cudart_launch(stub, &config, arguments, form, per_thread));             \
    }
#define LAUNCH_CALLS(suffix, per_thread)                                                           \
    LAUNCH(cudaLaunchKernel##suffix, PLAIN, per_thread)                                            \
    LAUNCH(__cudaLaunchKernel##suffix, PLAIN, per_thread)                                          \
    LAUNCH(cudaLaunchCooperativeKernel##suffix, COOPERATIVE, per_thread)                           \
    cudaError_t cudaLaunchKernelExC##suffix(const cudaLaunchConfig_t *config, const void *stub,    \
                                            void **arguments)                                      \
    {                                                                                              \
        return cudart_keep(cudart_launch(stub, config, arguments, CONFIGURED, per_thread));        \
    }

LAUNCH_CALLS(, false)
LAUNCH_CALLS(_ptsz, true)
/* NOLINTEND(bugprone-reserved-identifier) */

static __attribute__((noinline, noclone)) cudaError_t cudart_set(const void *stub, int attribute,
                                                                 int value)
{
    CUfunction function;
    cudart_make_context();
    driver->cuKernelGetFunction_(&function, cudart_kernel(stub));
    return cudart_keep(
        attribute < 0 ? driver->cuKernelSetCacheConfig_(cudart_kernel(stub), value, 0)
                      : driver->cuKernelSetAttribute_(attribute, value, cudart_kernel(stub), 0));
}

cudaError_t cudaFuncSetAttribute(const void *stub, enum cudaFuncAttribute attribute, int value)
{
    return cudart_keep((CUresult)cudart_set(stub, attribute, value));
}

cudaError_t cudaFuncSetCacheConfig(const void *stub, enum cudaFuncCache config)
{
    return cudart_keep((CUresult)cudart_set(stub, -1, config));
}

cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache config)
{
    cudart_make_context();
    return cudart_keep(driver->cuCtxSetCacheConfig_((CUfunc_cache)config));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *stub,
                                                                   int threads, size_t bytes,
                                                                   unsigned flags)
{
    cudart_make_context();
    return cudart_keep(driver->cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags_(
        blocks, (CUfunction)cudart_kernel(stub), threads, bytes, flags));
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device)
{
    cudart_start();
    return cudart_keep(driver->cuDeviceGetAttribute_(value, (CUdevice_attribute)attribute, device));
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
    int limit = 0;
    cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    properties->sharedMemPerBlockOptin = (size_t)limit;
    cudaDeviceGetAttribute(&properties->major, cudaDevAttrComputeCapabilityMajor, device);
    return cudaDeviceGetAttribute(&properties->minor, cudaDevAttrComputeCapabilityMinor, device);
}

cudaError_t cudaDeviceReset(void)
{
    cudart_start();
    return cudart_keep(driver->cuDevicePrimaryCtxReset_(0));
}

cudaError_t cudaDeviceSynchronize(void)
{
    cudart_make_context();
    return cudaSuccess;
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return error == cudaSuccess             ? "no error"
           : error == cudaErrorInvalidValue ? "invalid argument"
                                            : "another error";
}

/* No kernel runs, so this memory stays zero. */
cudaError_t cudaHostAlloc(void **memory, size_t bytes, unsigned flags)
{
    cudart_make_context();
    *memory = flags ? NULL : calloc(1, bytes);
    return cudaSuccess;
}
