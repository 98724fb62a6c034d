#include "host/clock.h"

#include "host/loader.h"

static smw_clock_reader *look_up(void)
{
    void *kernel = smw_pin("linux-vdso.so.1");
#ifdef __aarch64__
    void *found = kernel ? smw_symbol(kernel, "__kernel_clock_gettime", "LINUX_2.6.39") : NULL;
#else
    void *found = kernel ? smw_symbol(kernel, "__vdso_clock_gettime", "LINUX_2.6") : NULL;
#endif
    return found ? (smw_clock_reader *)found : clock_gettime;
}

smw_clock_reader *smw_find_clock_reader(void)
{
    /* Kept, so that a forked child need not use the loader. */
    static smw_clock_reader *_Atomic found;
    if (!found)
        found = look_up();
    return found;
}
