/* The files that an operand stands for. */
#pragma once

#include <sys/stat.h>

#include "cli/memory.h"

struct file {
    struct smw_link link;
    const char *path;
    struct stat status;
    bool is_named; /* by the user, and not found in a folder */
};

/* All zeros is an empty set. */
struct files {
    struct arena arena;
    struct smw_table by_inode;
    LIST_OF(struct file *) list;
};

/* Adds a file, "-" for stdin, or those under a folder whose names `wanted` takes, in natural order.
 * A file that is there already is left out. Fails on what cannot be read. */
void add_files(struct files *files, const char *path, bool (*wanted)(const char *name));
/* Fails if writing `output`, which may be NULL, would destroy one of them. */
void refuse_to_replace(const struct files *files, const char *output);
void free_files(struct files *files);
