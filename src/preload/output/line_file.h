/* An open log: gathers whole lines, appends them, and notices what others did to the file. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/text.h"

struct smw_line_file {
    int fd;
    char path[PATH_MAX];
    dev_t device;
    ino_t inode;
    bool is_stderr;
    bool is_own_file;      /* a regular file that nobody else writes */
    int64_t size;          /* written so far */
    int64_t whole_size;    /* up to the end of the last whole line */
    struct smw_text batch; /* gathered, not yet written */
};

enum smw_file_health {
    SMW_FILE_SOUND,
    SMW_FILE_FD_LOST, /* closed, or now another file's */
    SMW_FILE_DELETED,
    SMW_FILE_EMPTIED,
};

/* Takes over `fd`, which is open on file->path. */
void smw_line_file_adopt(struct smw_line_file *file, int fd);
void smw_line_file_adopt_stderr(struct smw_line_file *file);
void smw_line_file_close(struct smw_line_file *file);
/* Opens the same file again after SMW_FILE_FD_LOST. */
bool smw_line_file_reopen(struct smw_line_file *file);
/* Gives the calling thread a descriptor table of its own, with nothing in it but the log, so that
 * no close or dup2 by the host can redirect its writes. -1 where the system does not allow it. */
int smw_line_file_open_privately(const struct smw_line_file *file);

enum smw_file_health smw_line_file_check(const struct smw_line_file *file, int fd);
/* Goes on from the file's present size, after SMW_FILE_EMPTIED. */
void smw_line_file_measure(struct smw_line_file *file);

/* Ends the JSON object that begins at `start` in the batch. If that would take the file past
 * `limit`, drops it and returns false. No blanks are added past `padding_limit`. */
bool smw_line_file_end_line(struct smw_line_file *file, size_t start, int64_t limit,
                            int64_t padding_limit);
bool smw_line_file_batch_is_full(const struct smw_line_file *file);
/* Writes the batch. On failure errno says why, and the file ends with its last whole line. */
bool smw_line_file_flush(struct smw_line_file *file, int fd, int64_t limit);
/* Writes over bytes of a whole line, if the file has them. Nothing can be appended afterwards. */
void smw_line_file_overwrite(const struct smw_line_file *file, int fd, int64_t offset,
                             const char *bytes);
