#include "host/run_status.h"

#include <fcntl.h>
#include <stddef.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define FLAGS (O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY | O_NONBLOCK)

struct smw_run_status *smw_map_run_status(const char *path)
{
    int fd = path ? open(path, FLAGS) : -1;
    if (fd < 0)
        return NULL;
    struct stat file;
    void *memory = fstat(fd, &file) == 0 && file.st_size == sizeof(struct smw_run_status)
                       ? mmap(NULL, (size_t)file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                       : MAP_FAILED;
    close(fd);
    return memory == MAP_FAILED ? NULL : memory;
}

void smw_lock_run_status(const struct smw_run_status *status)
{
    int fd = open(status->path, FLAGS);
    if (fd < 0)
        return;
    /* A mapping keeps the open file alive, and so its lock, with no descriptor for the host to see
     * or close. */
    flock(fd, LOCK_SH | LOCK_NB);
    void *memory = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);
    if (memory != MAP_FAILED)
        madvise(memory, 1, MADV_DONTFORK);
    close(fd);
}
