/* Hooks the calls that redirect stderr on purpose. Any other new file on descriptor 2 got that
 * number by chance, after a close, and our messages would spoil it. */

/* freopen and freopen64 are both defined here, so the headers must not rename one to the other. */
#undef _FILE_OFFSET_BITS

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "hook/table.h"
#include "host/loader.h"
#include "host/output.h"

enum function {
    DUP2,
    DUP3,
    FREOPEN,
    FREOPEN64,
    FUNCTION_COUNT,
};

static _Atomic pid_t own_pid;

static void *next_function(enum function function)
{
    static const char *const names[] = {"dup2", "dup3", "freopen", "freopen64"};
    static void *_Atomic found[FUNCTION_COUNT];
    if (!found[function]) {
        int error = errno;
        found[function] = smw_symbol(RTLD_NEXT, names[function], NULL);
        errno = error;
    }
    return found[function];
}

static void note_pid(void)
{
    own_pid = getpid();
}

/* Programs call dup2 in signal handlers and after vfork, where a look-up is not safe. */
__attribute__((constructor)) static void prepare_redirections(void)
{
    for (enum function function = 0; function < FUNCTION_COUNT; function++)
        next_function(function);
    note_pid();
    pthread_atfork(NULL, NULL, note_pid);
}

static int note_redirection(int fd)
{
    /* A vfork child shares our memory, but redirects only its own descriptors. */
    if (fd == STDERR_FILENO && (!own_pid || own_pid == getpid()))
        smw_note_stderr();
    return fd;
}

SMW_EXPORT int dup2(int fd, int fd2)
{
    return note_redirection(((__typeof__(dup2) *)next_function(DUP2))(fd, fd2));
}

SMW_EXPORT int dup3(int fd, int fd2, int flags)
{
    return note_redirection(((__typeof__(dup3) *)next_function(DUP3))(fd, fd2, flags));
}

static FILE *reopen(enum function function, const char *path, const char *modes, FILE *stream)
{
    FILE *result = ((__typeof__(freopen) *)next_function(function))(path, modes, stream);
    if (result && stream == stderr)
        note_redirection(fileno(result));
    return result;
}

SMW_EXPORT FILE *freopen(const char *filename, const char *modes, FILE *stream)
{
    return reopen(FREOPEN, filename, modes, stream);
}

SMW_EXPORT FILE *freopen64(const char *filename, const char *modes, FILE *stream)
{
    return reopen(FREOPEN64, filename, modes, stream);
}
