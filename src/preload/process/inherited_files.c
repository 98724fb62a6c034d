#include "process/inherited_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/table.h"
#include "base/text.h"

static bool was_forked, has_list;
/* By descriptor, at the fork. The child can close one and open another file under its number. */
static uint64_t inherited[1024];

/* 0 if it is unknown. Unlike fstat, this does not make a network file system write the file out. */
static uint64_t identity_of(int fd)
{
    struct statx file;
    if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &file) != 0)
        return 0;
    return smw_hash_word(smw_hash_word(file.stx_dev_major, file.stx_dev_minor), file.stx_ino) | 1;
}

/* Not with opendir: the host's allocator may still be locked for the fork. */
static bool list_files(void)
{
    int folder = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return false;
    memset(inherited, 0, sizeof inherited);
    struct dirent64 entries[4];
    long length;
    while ((length = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0) {
        for (const char *next = (const char *)entries; next < (const char *)entries + length;) {
            const struct dirent64 *entry = (const struct dirent64 *)next;
            long fd = strtol(entry->d_name, NULL, 10);
            if (fd > STDERR_FILENO && fd < (long)SMW_COUNT(inherited))
                inherited[fd] = identity_of((int)fd);
            next += entry->d_reclen;
        }
    }
    close(folder);
    return length == 0;
}

static bool has_settings(void)
{
    for (char **entry = environ; entry && *entry; entry++)
        if (smw_starts_with(*entry, "SMEMWATCH_"))
            return true;
    return false;
}

void smw_note_inherited_files(void)
{
    int error = errno;
    was_forked = true;
    /* Only a setting makes us end a process, so without one a fork does not pay for the list. */
    has_list = has_settings() && list_files();
    errno = error;
}

bool smw_is_own_file(int fd)
{
    if (!was_forked || fd == STDOUT_FILENO || fd == STDERR_FILENO)
        return true;
    return has_list && fd >= 0 && fd < (int)SMW_COUNT(inherited) &&
           identity_of(fd) != inherited[fd];
}
