#include "symbols/demangle.h"

#include <setjmp.h>

#include "host/thread.h"

typedef void piece_function(const char *piece, size_t length, void *data);

#if defined(SMW_HAVE_LIBIBERTY)
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

static bool run_demangler(const char *mangled, piece_function *add, void *data)
{
    return cplus_demangle_v3_callback(mangled, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT, add,
                                      data);
}
#elif defined(SMW_HAVE_LIBSUPCXX)
/* The same demangler, but it gives up on names past 1,024 characters. */
int supcxx_demangle(const char *mangled, piece_function *add,
                    void *data) __asm__("__gcclibcxx_demangle_callback");

static bool run_demangler(const char *mangled, piece_function *add, void *data)
{
    return supcxx_demangle(mangled, add, data) == 0;
}
#else
static bool run_demangler(const char *mangled, piece_function *add, void *data)
{
    add(mangled, strlen(mangled), data);
    return true;
}
#endif

enum {
    /* The demangler keeps its tree on the stack, and recurses as deep as the name nests. A host
     * thread's stack can be small, so longer names get a thread with a stack to match. */
    LONGEST_ON_HOST_STACK = 128,
    STACK_BYTES_PER_CHARACTER = 1024,
    BASE_STACK_BYTES = 2 << 20,
    /* Back-references let a short name unfold exponentially. */
    LONGEST_RESULT = 4 << 20,
};

struct job {
    const char *mangled;
    struct smw_text *out;
    size_t start;
    bool done;
    jmp_buf give_up;
};

static void add_piece(const char *piece, size_t length, void *data)
{
    struct job *job = data;
    if (job->out->length - job->start > LONGEST_RESULT)
        longjmp(job->give_up, 1); /* safe: this form of the demangler holds no heap memory */
    smw_text_add_bytes(job->out, piece, length);
}

static void *run_job(void *data)
{
    struct job *job = data;
    if (setjmp(job->give_up) == 0)
        job->done = run_demangler(job->mangled, add_piece, job);
    return NULL;
}

size_t smw_add_demangled_within(struct smw_text *out, const char *mangled, size_t stack_bytes)
{
    struct job job = {.mangled = mangled, .out = out, .start = out->length};
    size_t length = strlen(mangled);
    pthread_t thread;
    if (!smw_starts_with(mangled, "_Z"))
        job.done = false;
    else if (length * STACK_BYTES_PER_CHARACTER <= stack_bytes)
        run_job(&job);
    else if (smw_start_thread(&thread, BASE_STACK_BYTES + length * STACK_BYTES_PER_CHARACTER,
                              run_job, &job))
        pthread_join(thread, NULL);
    size_t unfolded_bytes = out->length - job.start;
    if (!job.done) {
        smw_text_cut(out, job.start);
        smw_text_add(out, mangled);
    }
    return unfolded_bytes;
}

void smw_add_demangled(struct smw_text *out, const char *mangled)
{
    smw_add_demangled_within(out, mangled, LONGEST_ON_HOST_STACK * STACK_BYTES_PER_CHARACTER);
}
