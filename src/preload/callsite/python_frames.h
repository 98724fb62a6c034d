/* A thread's Python stack. */
#pragma once

#include <stddef.h>

struct smw_python_frame {
    char *file, *function;
    int line;
};

/* Innermost first. All zeros is an empty stack. */
struct smw_python_frames {
    struct smw_python_frame *items;
    size_t count;
};

/* Reads this thread's without the interpreter's lock. Frameworks release that around a launch, and
 * taking it could deadlock; but the frames cannot change while the thread is in C. It adds nothing
 * outside Python, or in a Python whose frames we do not know. */
void smw_read_python_frames(struct smw_python_frames *frames);
/* `file` and `function` are Python's strings. */
void smw_add_python_frame(struct smw_python_frames *frames, const void *file, int line,
                          const void *function);
void smw_free_python_frames(struct smw_python_frames *frames);
