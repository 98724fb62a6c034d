#include "host/read_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

bool smw_read_rest(struct smw_text *out, int fd, size_t most_bytes)
{
    char piece[4096];
    for (ssize_t count; (count = read(fd, piece, sizeof piece)) != 0;) {
        if (count < 0 && errno != EINTR)
            return false;
        if (count > 0)
            smw_text_add_bytes(out, piece, (size_t)count);
        if (out->failed || out->length > most_bytes) {
            errno = out->failed ? ENOMEM : EFBIG;
            return false;
        }
    }
    return true;
}

bool smw_read_file(struct smw_text *out, const char *path, size_t most_bytes)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool whole = smw_read_rest(out, fd, most_bytes);
    int error = errno;
    close(fd);
    errno = error;
    return whole;
}
