#include "cli/files.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/terminal.h"

static bool has_file(const struct files *files, const struct stat *status)
{
    const struct file *file;
    SMW_TABLE_FOR_HASH (file, &files->by_inode, smw_hash_word(status->st_dev, status->st_ino))
        if (file->status.st_dev == status->st_dev && file->status.st_ino == status->st_ino)
            return true;
    return false;
}

static void add_file(struct files *files, const char *path, const struct stat *status,
                     bool is_named)
{
    if (has_file(files, status))
        return;
    struct file *file = arena_take(&files->arena, sizeof *file);
    *file = (struct file){
        .path = arena_string(&files->arena, path), .status = *status, .is_named = is_named};
    table_add(&files->by_inode, &file->link, smw_hash_word(status->st_dev, status->st_ino));
    APPEND(files->list, file);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static void add_folder(struct files *files, const char *path, bool (*wanted)(const char *name))
{
    char *roots[] = {(char *)path, NULL};
    FTS *walk = must_have(fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name));
    for (const FTSENT *entry; (entry = fts_read(walk));) {
        struct stat status;
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
            fail("cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno));
        /* A link to a file is followed, but not one to a folder. */
        if (wanted(entry->fts_name) && stat(entry->fts_path, &status) == 0 &&
            S_ISREG(status.st_mode))
            add_file(files, entry->fts_path, &status, false);
    }
    fts_close(walk);
}

void add_files(struct files *files, const char *path, bool (*wanted)(const char *name))
{
    struct stat status;
    if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0)
        fail("cannot read %s: %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode))
        add_folder(files, path, wanted);
    else
        add_file(files, path, &status, true);
}

void refuse_to_replace(const struct files *files, const char *output)
{
    struct stat status;
    if (output && stat(output, &status) == 0 && S_ISREG(status.st_mode) && has_file(files, &status))
        fail("--output %s is one of the inputs, and would be replaced", output);
}

void free_files(struct files *files)
{
    free(files->list.items);
    free(files->by_inode.buckets);
    arena_free(&files->arena);
}
