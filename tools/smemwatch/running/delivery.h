/* Puts a run's logs under the name that the user gave. The logs that it gives one name are joined,
 * so that one name holds one run. */
#pragma once

#include "running/folder.h"
#include "settings/settings.h"

/* Points each log's `name` at its copy. If one cannot be made, the folder is kept. */
void deliver_logs(struct log_folder *folder, struct files *logs, const struct smw_log_setting *log);
/* Call after deliver_logs(). Where none of them took the name, an earlier run's log would read as
 * that of this one. */
void remove_earlier_log(const struct log_folder *folder, const struct files *logs,
                        const struct smw_log_setting *log);
/* Writes them one after another to the path. On failure errno says why. */
bool join_logs(const char *path, struct file *const *logs, size_t count);
/* Whether a file is there that is neither a log nor empty. */
bool is_other_file(const char *path);
