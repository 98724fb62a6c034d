/* A library as Python loads them: bound to a runtime of its own, and opened with RTLD_LOCAL. */
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <stddef.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are the runtime's */
void **__cudaRegisterFatBinary(const void *wrapper);
void __cudaRegisterFunction(void **image, const void *stub, const char *name);
/* NOLINTEND(bugprone-reserved-identifier) */

static const char stub;
static void *arguments[] = {&(void *){NULL}};

int run(long bytes)
{
    dim3 one = {1, 1, 1};
    return cudaLaunchKernel(&stub, one, one, arguments, (size_t)bytes, NULL);
}

int run_by_dlsym(long bytes)
{
    dim3 one = {1, 1, 1};
    __typeof__(cudaLaunchKernel) *launch = dlsym(dlopen(RUNTIME, RTLD_NOW), "cudaLaunchKernel");
    return launch(&stub, one, one, arguments, (size_t)bytes, NULL);
}

int run_unregistered(long bytes)
{
    dim3 one = {1, 1, 1};
    return cudaLaunchKernel(arguments, one, one, arguments, (size_t)bytes, NULL);
}

int do_nothing(long value)
{
    return (int)value;
}

__attribute__((constructor)) static void register_kernel(void)
{
    static const void *const wrapper[] = {NULL, ".entry " KERNEL "()"};
    __cudaRegisterFunction(__cudaRegisterFatBinary(wrapper), &stub, KERNEL);
}
