/* cuGetProcAddress, and the names of errors. */
#include <dlfcn.h>
#include <stdio.h>

#include "libc_dlsym.h"
#include "observer.h"
#include "standin.h"

#ifndef OWN_NAME
#define OWN_NAME "libcuda.so.1"
#endif

static atomic_long failures;
static _Atomic CUlogsCallback log_callback;

#ifndef OLD_DRIVER
CUresult cuLogsRegisterCallback(CUlogsCallback callback, void *data, CUlogsCallbackHandle *handle)
{
    *handle = data;
    log_callback = callback;
    return CUDA_SUCCESS;
}
#endif

CUresult fail(CUresult result)
{
    char message[] = "Returning 700 (CUDA_ERROR_ILLEGAL_ADDRESS) from a call";
    if (log_callback && result == CUDA_ERROR_ILLEGAL_ADDRESS)
        log_callback(NULL, CU_LOG_LEVEL_ERROR, message, strlen(message));
    failures++;
    return result;
}

long standin_failed_calls(void)
{
    return failures;
}

/* The names that stand for another ABI from some version on. */
static const struct {
    const char *name;
    int since;
} second_versions[] = {
    {"cuGraphNodeSetParams", 13040},
    {"cuGetProcAddress", 12000},
    {"cuGraphAddKernelNode", 12000},
    {"cuGraphKernelNodeSetParams", 12000},
    {"cuGraphExecKernelNodeSetParams", 12000},
    {"cuGraphExecUpdate", 12000},
    {"cuGraphAddNode", 12030},
    {"cuDevicePrimaryCtxReset", 11000},
    {"cuDevicePrimaryCtxRelease", 11000},
    {"cuStreamBeginCapture", 10010},
    {"cuCtxCreate", 3020},
    {"cuCtxDestroy", 4000},
    {"cuStreamDestroy", 4000},
};

/* Past a preloaded dlsym, which the real driver does not use for this either. */
static void *own_symbol(const char *name, const char *version, const char *stream)
{
    char symbol[128];
    snprintf(symbol, sizeof symbol, "%s%s%s", name, version, stream);
    void *self = dlopen(OWN_NAME, RTLD_LAZY | RTLD_NOLOAD);
    void *found = libc_dlsym(self, symbol);
    dlerror();
    return found;
}

CUresult cuGetProcAddress(const char *name, void **found, int version, cuuint64_t flags)
{
    if (!name || !found)
        return fail(CUDA_ERROR_INVALID_VALUE);
    const char *suffix = "";
    for (size_t i = 0; i < COUNT(second_versions); i++)
        if (strcmp(second_versions[i].name, name) == 0 && version >= second_versions[i].since)
            suffix = "_v2";
    if (strcmp(name, "cuGraphAddNode") == 0 && version >= 13040)
        suffix = version >= 99000 ? "_v99" : "_v3";
    *found = flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                 ? own_symbol(name, suffix, "_ptsz")
                 : NULL;
    if (!*found)
        *found = own_symbol(name, suffix, "");
    return *found ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

#ifndef OLD_DRIVER
CUresult cuGetProcAddress_v2(const char *name, void **found, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *status)
{
    CUresult result = cuGetProcAddress(name, found, version, flags);
    if (status)
        *status = result ? CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND : CU_GET_PROC_ADDRESS_SUCCESS;
    return result == CUDA_ERROR_NOT_FOUND ? CUDA_SUCCESS : result;
}
#endif

CUresult cuGetExportTable(const void **table, const CUuuid *id)
{
    (void)id;
    *table = NULL;
    return fail(CUDA_ERROR_NOT_SUPPORTED);
}

#define NAMED(error)                                                                               \
    case error:                                                                                    \
        *name = #error;                                                                            \
        return CUDA_SUCCESS

CUresult cuGetErrorName(CUresult error, const char **name)
{
    switch (error) {
        NAMED(CUDA_ERROR_INVALID_VALUE);
        NAMED(CUDA_ERROR_INVALID_DEVICE);
        NAMED(CUDA_ERROR_INVALID_CONTEXT);
        NAMED(CUDA_ERROR_INVALID_HANDLE);
        NAMED(CUDA_ERROR_ILLEGAL_ADDRESS);
        NAMED(CUDA_ERROR_MISALIGNED_ADDRESS);
        NAMED(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
        NAMED(CUDA_ERROR_CONTEXT_IS_DESTROYED);
        NAMED(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
        NAMED(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
        NAMED(CUDA_ERROR_INVALID_CLUSTER_SIZE);
    default:
        return fail(CUDA_ERROR_INVALID_VALUE);
    }
}
