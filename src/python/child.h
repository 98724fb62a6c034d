/* The child process that runs compile_child.py. It answers one request, and exits. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

/* How long a caller waits for it. compile_child.py gives up on one trial a little sooner. */
#define SMW_CHILD_SECONDS 60

struct smw_child {
    pid_t pid;
    int output; /* its stdout and stderr */
};

/* `python` is a path, or a name in PATH. An isolated Python reads no PYTHON variable and no site
 * folder, so the request must say where Triton is. Returns an errno. */
int smw_start_child(struct smw_child *child, const char *python, bool is_isolated,
                    const char *request);
/* Adds what the child has written, after a short wait that a signal can end. Returns false once
 * there will be no more. */
bool smw_read_child(const struct smw_child *child, struct smw_text *output);
/* Kills it and its workers, if they still run, and reaps it. */
void smw_end_child(const struct smw_child *child);
