/* For LD_AUDIT: holds the loader for a while, in the middle of opening the library that
 * SLOW_LIBRARY names. It does so once, and creates the file `loading` to say that it has begun. */
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

unsigned la_version(unsigned version)
{
    return version;
}

unsigned la_objopen(struct link_map *map, Lmid_t space, uintptr_t *cookie)
{
    (void)space;
    (void)cookie;
    const char *slow = getenv("SLOW_LIBRARY");
    if (slow && strstr(map->l_name, slow) && close(open("loading", O_CREAT | O_EXCL, 0600)) == 0)
        usleep(300 * 1000);
    return 0;
}
