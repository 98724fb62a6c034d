#include "host/clock.h"

#include "host/loader.h"

smw_clock_reader *smw_find_clock_reader(void)
{
    void *kernel = smw_pin("linux-vdso.so.1");
#ifdef __aarch64__
    void *found = kernel ? smw_symbol(kernel, "__kernel_clock_gettime", "LINUX_2.6.39") : NULL;
#else
    void *found = kernel ? smw_symbol(kernel, "__vdso_clock_gettime", "LINUX_2.6") : NULL;
#endif
    return found ? (smw_clock_reader *)found : clock_gettime;
}
