/* libc's own dlsym, found by dlvsym, so that a preloaded dlsym does not see the look-up. */
#pragma once

#include <dlfcn.h>

static inline void *libc_dlsym(void *handle, const char *name)
{
    void *(*look_up)(void *, const char *) = dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.34");
    if (!look_up)
        look_up = dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.2.5");
    return look_up(handle, name);
}
