/* Another preload, which counts the launches that pass through it. It exports cuLaunchKernel, and
 * finds the real one as RIVAL_STYLE says: by `next` or by `handle`. With HOOKS_DLSYM it hooks dlsym
 * and cuGetProcAddress instead. It also wraps getppid by RTLD_NEXT, as a test of that. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int launches;
static __typeof__(cuLaunchKernel) *real_launch;

static bool style_is(const char *style)
{
    const char *chosen = getenv("RIVAL_STYLE");
    return chosen && strcmp(chosen, style) == 0;
}

static CUresult counting_launch(CUfunction function, unsigned gx, unsigned gy, unsigned gz,
                                unsigned bx, unsigned by, unsigned bz, unsigned bytes,
                                CUstream stream, void **arguments, void **extra)
{
    launches++;
    if (!real_launch)
        real_launch = dlsym(style_is("handle") ? dlopen("libcuda.so.1", RTLD_NOW) : RTLD_NEXT,
                            "cuLaunchKernel");
    return real_launch(function, gx, gy, gz, bx, by, bz, bytes, stream, arguments, extra);
}

#ifdef HOOKS_DLSYM
static __typeof__(cuGetProcAddress) *real_resolver;

static CUresult resolver(const char *name, void **found, int version, cuuint64_t flags,
                         CUdriverProcAddressQueryResult *status)
{
    CUresult result = real_resolver(name, found, version, flags, status);
    if (strcmp(name, "cuGetProcAddress") == 0)
        *found = (void *)resolver;
    if (strcmp(name, "cuLaunchKernel") == 0) {
        real_launch = *found;
        *found = (void *)counting_launch;
    }
    return result;
}

void *dlsym(void *handle, const char *name)
{
    /* The next dlsym, whoever's it is. */
    void *(*next)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    next = next(RTLD_NEXT, "dlsym");
    void *found = next(handle, name);
    if (found && strcmp(name, "cuGetProcAddress_v2") == 0) {
        real_resolver = found;
        return (void *)resolver;
    }
    if (found && strcmp(name, "cuLaunchKernel") == 0) {
        real_launch = found;
        return (void *)counting_launch;
    }
    return found;
}
#else
__typeof__(cuLaunchKernel) cuLaunchKernel __attribute__((alias("counting_launch")));

pid_t getppid(void)
{
    pid_t (*next)(void) = (pid_t(*)(void))dlsym(RTLD_NEXT, "getppid");
    return next == getppid ? -1 : next();
}
#endif

__attribute__((destructor)) static void report(void)
{
    printf("rival %d\nrival-found-itself %d\n", launches, getppid() == -1);
}
