/* Tells a forked child's own files from those of its parent. The child has a copy of what the
 * parent had not yet flushed, and to flush that too would write it twice. */
#pragma once

#include <stdbool.h>

/* To be called in the child, right after a fork. */
void smw_note_inherited_files(void);
/* Whether to flush the file with this descriptor, which is negative if it has none. The standard
 * streams are always flushed, since every child writes to those. */
bool smw_is_own_file(int fd);
