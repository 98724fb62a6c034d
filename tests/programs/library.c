/* A library that calls the driver itself. Built under several names, one of them cuBLAS's. */
#include <cuda.h>
#include <dlfcn.h>
#include <stddef.h>
#include <stdlib.h>

static const char ptx[] = ".version 8.0\n.target sm_50\n.address_size 64\n"
                          ".visible .entry in_library() { ret; }\n";
static void *arguments[1];

static CUfunction kernel(void)
{
    static CUfunction function;
    CUcontext context;
    CUmodule module;
    if (!function && !cuInit(0) && !cuDevicePrimaryCtxRetain(&context, 0) &&
        !cuCtxSetCurrent(context) && !cuModuleLoadData(&module, ptx))
        cuModuleGetFunction(&function, module, "in_library");
    return function;
}

int run(long bytes)
{
    return cuLaunchKernel(kernel(), 1, 1, 1, 128, 1, 1, (unsigned)bytes, NULL, arguments, NULL);
}

/* Its kernel writes to address 8. The stand-in reads the comments. */
int fault(long unused)
{
    static const char faulty[] = ".version 8.0\n.target sm_50\n.address_size 64\n"
                                 ".visible .entry faults_in_library(.param .u64 to) {\n"
                                 "// touches\n// faults with 700\n.reg .u64 a;\n"
                                 "ld.param.u64 a, [to];\nst.global.u64 [a], a;\nret;\n}\n";
    long address = 8;
    CUmodule module;
    CUfunction function;
    (void)unused;
    if (!kernel() || cuModuleLoadData(&module, faulty) ||
        cuModuleGetFunction(&function, module, "faults_in_library"))
        return -1;
    return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 8, NULL, (void *[]){&address}, NULL);
}

int opt_in(long bytes)
{
    return cuFuncSetAttribute(kernel(), CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                              (int)bytes);
}

int device_attribute(long attribute)
{
    int value = -1;
    cuDeviceGetAttribute(&value, (CUdevice_attribute)attribute, 0);
    return value;
}

/* Whether RTLD_DEFAULT covers this library's own symbols and its driver's, as it must. */
int finds_own_symbols(long unused)
{
    (void)unused;
    return dlsym(RTLD_DEFAULT, "finds_own_symbols") && dlsym(RTLD_DEFAULT, "cuLaunchKernel");
}

__attribute__((constructor)) static void launch_early(void)
{
    if (getenv("LIBRARY_LAUNCHES_EARLY"))
        run(128);
}

__attribute__((destructor)) static void launch_late(void)
{
    if (getenv("LIBRARY_LAUNCHES_LATE"))
        run(256);
}
