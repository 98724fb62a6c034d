/* The steps that do what programs do around their kernels: threads, forks, exits, descriptors. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "steps.h"

/* threads N [stack-kib=] */
static int threads(const struct step *step)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (pthread_attr_setstacksize(&attributes, (size_t)number_of(step, "stack-kib", 0) << 10) == 0)
        pthread_setattr_default_np(&attributes);
    return run_next_step((int)number_at(step, 1));
}

static int launch_once(CUfunction function, unsigned bytes)
{
    return cuLaunchKernel(function, 1, 1, 1, 128, 1, 1, bytes, NULL, no_arguments, NULL);
}

static atomic_bool stop;

/* Sets the kernel's limit high and low in turn. */
static void *toggle_limit(void *function)
{
    cuCtxSetCurrent(context);
    for (int i = 0; !stop; i++)
        cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                           i % 2 ? 65536 : 4);
    return NULL;
}

static void *keep_launching(void *function)
{
    cuCtxSetCurrent(context);
    for (unsigned i = 0; !stop; i++)
        launch_once(function, i % 64 ? 0 : i / 64 % 384 * 128);
    return NULL;
}

static pthread_t busy[8];
static int busy_count;

/* busy K [toggle=1]: starts a thread that goes on until `calm`. */
static int start_busy(const struct step *step)
{
    return pthread_create(&busy[busy_count++], NULL,
                          number_of(step, "toggle", 0) ? toggle_limit : keep_launching,
                          thing(step->words[1])->handle);
}

static void *open_library(void *path)
{
    return dlopen(path, RTLD_NOW);
}

/* open-aside PATH: opens a library on a thread, which `calm` waits for. */
static int open_aside(const struct step *step)
{
    return pthread_create(&busy[busy_count++], NULL, open_library, strdup(step->words[1]));
}

static void *keep_opening(void *path)
{
    while (!stop)
        dlclose(dlopen(path, RTLD_NOW));
    return NULL;
}

/* churn PATH: opens and closes a library on a thread, until `calm`. */
static int churn(const struct step *step)
{
    return pthread_create(&busy[busy_count++], NULL, keep_opening, step->words[1]);
}

static void *launch_aside(void *data)
{
    const struct step *step = data;
    cuCtxSetCurrent(context);
    launch_once(thing(step->words[1])->handle, (unsigned)number_at(step, 2));
    return NULL;
}

/* aside K [BYTES]: launches it once on a thread, which `calm` waits for. */
static int start_aside(const struct step *step)
{
    return pthread_create(&busy[busy_count++], NULL, launch_aside, (void *)step);
}

static int calm(const struct step *step)
{
    (void)step;
    stop = true;
    while (busy_count)
        pthread_join(busy[--busy_count], NULL);
    return 0;
}

static int status_of(pid_t child)
{
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

/* The child runs the steps up to `join`; the parent waits, and prints the child's status. */
static int fork_child(const struct step *step)
{
    (void)step;
    fflush(stdout);
    pid_t child = fork();
    if (!child)
        return 0;
    skip_past("join");
    return status_of(child);
}

static int join(const struct step *step)
{
    exit((int)number_at(step, 1));
}

static int vfork_child(const struct step *step)
{
    (void)step;
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork): hosts do */
    if (!child)
        _exit(0);
    return status_of(child);
}

static void exit_from_handler(int signal_number)
{
    _exit(signal_number);
}

/* end HOW [STATUS] */
static int end(const struct step *step)
{
    const char *how = step->words[1];
    int status = (int)number_at(step, 2);
    if (strcmp(how, "exit") == 0)
        exit(status);
    if (strcmp(how, "pthread_exit") == 0)
        pthread_exit(NULL);
    fflush(stdout);
    if (strcmp(how, "term") == 0)
        raise(SIGTERM);
    if (strcmp(how, "quick_exit") == 0)
        quick_exit(status);
    if (strcmp(how, "_Exit") == 0)
        _Exit(status);
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "exec") == 0)
        execl("/bin/true", "true", NULL);
    if (strcmp(how, "_exit") == 0)
        _exit(status);
    return raise(strcmp(how, "kill") == 0 ? SIGKILL : SIGSEGV);
}

/* again K: replaces this program with one that launches a kernel of that name. */
static int exec_again(const struct step *step)
{
    char load[64];
    char launch[64];
    snprintf(load, sizeof load, "kernel %s", step->words[1]);
    snprintf(launch, sizeof launch, "launch %s", step->words[1]);
    return execl("/proc/self/exe", "steps", load, launch, NULL);
}

/* alarm MICROSECONDS: ends the process then, wherever it is. */
static int set_alarm(const struct step *step)
{
    signal(SIGALRM, exit_from_handler);
    return (int)ualarm((useconds_t)number_at(step, 1), 0);
}

static CUfunction last_kernel;

static void clean_up(void)
{
    dprintf(STDOUT_FILENO, "cleaned-up %d\n", last_kernel ? launch_once(last_kernel, 0) : 0);
}

/* at-exit [K]: registers a handler, which launches K. */
static int at_exit(const struct step *step)
{
    last_kernel = step->count > 1 ? thing(step->words[1])->handle : NULL;
    return atexit(clean_up) | at_quick_exit(clean_up);
}

static int shell(const struct step *step)
{
    fflush(stdout);
    return system(step->words[1]); /* NOLINT(cert-env33-c): that is the step */
}

static int log_descriptor(void)
{
    char link[64];
    char path[4096];
    for (int fd = 0; fd < 1024; fd++) {
        snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
        ssize_t length = readlink(link, path, sizeof path);
        if (length > 0 && memmem(path, (size_t)length, ".jsonl", 6))
            return fd;
    }
    return -1;
}

/* take-descriptor PATH: opens the file under the number that the log has. */
static int take_descriptor(const struct step *step)
{
    int theirs = log_descriptor();
    return dup2(open(step->words[1], O_WRONLY | O_CREAT, 0600), theirs) != theirs || theirs < 0;
}

/* close-stderr [PATH]: and then opens a file, which gets its number. */
static int close_stderr(const struct step *step)
{
    close(STDERR_FILENO);
    return step->count > 1 ? open(step->words[1], O_WRONLY | O_CREAT, 0600) : 0;
}

/* redirect-stderr PATH [via=dup2|dup3|freopen|vfork]: with vfork, only a child does it. */
static int redirect_stderr(const struct step *step)
{
    if (goes_via(step, "freopen"))
        return !freopen(step->words[1], "w", stderr);
    int fd = fcntl(open(step->words[1], O_WRONLY | O_CREAT, 0600), F_DUPFD, STDERR_FILENO + 1);
    if (goes_via(step, "dup3"))
        return dup3(fd, STDERR_FILENO, O_CLOEXEC) < 0;
    if (!goes_via(step, "vfork"))
        return dup2(fd, STDERR_FILENO) < 0;
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork): as Python
     */
    pid_t child = vfork();
    if (!child)
        _exit(dup2(fd, STDERR_FILENO) < 0);
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    return status_of(child);
}

static int next_descriptor(const struct step *step)
{
    (void)step;
    int fd = dup(STDOUT_FILENO);
    close(fd);
    return fd;
}

/* These wrap the next step, and print what it left behind or used. */
static int errno_after(const struct step *step)
{
    (void)step;
    errno = EDOM;
    run_next_step(0);
    return errno;
}

static int dlerror_after(const struct step *step)
{
    (void)step;
    dlerror();
    run_next_step(0);
    return dlerror() != NULL;
}

/* counted FUNCTION: how far the stand-in's counter moves. */
static int counted(const struct step *step)
{
    long (*counter)(void) = (long (*)(void))dlsym(RTLD_DEFAULT, step->words[1]);
    long before = counter();
    run_next_step(0);
    return (int)(counter() - before);
}

/* Microseconds since the first such step. */
static int clock_us(const struct step *step)
{
    (void)step;
    static long first;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long us = now.tv_sec * 1000000 + now.tv_nsec / 1000;
    first = first ? first : us;
    return (int)(us - first);
}

static int peak_kib(const struct step *step)
{
    (void)step;
    char line[256];
    long kib = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            kib = strtol(line + 6, NULL, 10);
    fclose(status);
    return (int)kib;
}

/* How many signals have a handler or are blocked, and whether one is pending. */
static int signal_state(const struct step *step)
{
    (void)step;
    sigset_t blocked;
    sigset_t pending;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    sigpending(&pending);
    int count = 0;
    for (int number = 1; number < SIGRTMIN - 2; number++) {
        struct sigaction action;
        sigaction(number, NULL, &action);
        count += (action.sa_handler != SIG_DFL) + sigismember(&blocked, number) +
                 sigismember(&pending, number);
    }
    return count;
}

static int has_symbol(const struct step *step)
{
    bool found = dlsym(RTLD_DEFAULT, step->words[1]);
    return found == (dlerror() != NULL) ? -1 : found;
}

/* plugin PATH [global=1 call= value= close=1]: opens it as Python would, and calls its `run`. */
static int plugin(const struct step *step)
{
    void *library =
        dlopen(step->words[1], RTLD_NOW | (number_of(step, "global", 0) ? RTLD_GLOBAL : 0));
    int (*run)(long) = library ? (int (*)(long))dlsym(library, text_of(step, "call", "run")) : NULL;
    if (!run)
        fprintf(stderr, "steps: %s\n", dlerror());
    int result = run ? run(number_of(step, "value", 0)) : -1;
    if (library && number_of(step, "close", 0))
        dlclose(library);
    return result;
}

/* await PATH: until the file exists. */
static int await_file(const struct step *step)
{
    while (access(step->words[1], F_OK) != 0)
        usleep(1000);
    return 0;
}

static int sleep_ms(const struct step *step)
{
    return usleep((useconds_t)number_at(step, 1) * 1000);
}

static int await_input(const struct step *step)
{
    (void)step;
    fflush(stdout);
    return getchar() != EOF;
}

static int change_folder(const struct step *step)
{
    return chdir(step->words[1]);
}

/* become UID */
static int become(const struct step *step)
{
    return setuid((uid_t)number_at(step, 1));
}

const struct verb host_verbs[] = {
    {"threads", threads},
    {"busy", start_busy},
    {"open-aside", open_aside},
    {"churn", churn},
    {"aside", start_aside},
    {"chdir", change_folder},
    {"calm", calm},
    {"fork", fork_child},
    {"join", join},
    {"vfork", vfork_child},
    {"end", end},
    {"again", exec_again},
    {"alarm", set_alarm},
    {"at-exit", at_exit},
    {"shell", shell},
    {"become", become},
    {"take-descriptor", take_descriptor},
    {"close-stderr", close_stderr},
    {"redirect-stderr", redirect_stderr},
    {"next-descriptor", next_descriptor},
    {"errno", errno_after},
    {"dlerror", dlerror_after},
    {"counted", counted},
    {"clock-us", clock_us},
    {"peak-kib", peak_kib},
    {"signals", signal_state},
    {"has-symbol", has_symbol},
    {"plugin", plugin},
    {"await", await_file},
    {"sleep", sleep_ms},
    {"pause", await_input},
    {NULL, NULL},
};
