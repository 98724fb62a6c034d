/* Reads the steps and runs them. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

#include "steps.h"

CUcontext context;
static void *null_pointer;
void *no_arguments[] = {&null_pointer};

static struct step *steps;
static int step_count;
static int position;
static const char *route = "link";

const char *text_of(const struct step *step, const char *key, const char *otherwise)
{
    size_t length = strlen(key);
    for (int i = 1; i < step->count; i++)
        if (strncmp(step->words[i], key, length) == 0 && step->words[i][length] == '=')
            return step->words[i] + length + 1;
    return otherwise;
}

long number_of(const struct step *step, const char *key, long otherwise)
{
    const char *text = text_of(step, key, NULL);
    return text ? strtol(text, NULL, 0) : otherwise;
}

long number_at(const struct step *step, int index)
{
    return index < step->count ? strtol(step->words[index], NULL, 0) : 0;
}

bool goes_via(const struct step *step, const char *form)
{
    return strcmp(text_of(step, "via", "v2"), form) == 0;
}

struct thing *thing(const char *name)
{
    static struct thing things[256];
    struct thing *found = things;
    while (found->name && strcmp(found->name, name) != 0)
        found++;
    if (!found->name)
        found->name = strdup(name);
    return found;
}

static void *from_driver(const char *name)
{
    return dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
}

/* The resolver takes a name and a version, where dlsym takes a symbol. */
static void *resolve(const char *symbol)
{
    char name[96];
    snprintf(name, sizeof name, "%s", symbol);
    char *suffix = strstr(name, "_v2");
    int version = suffix ? 12030 : 12020;
    if (suffix)
        *suffix = '\0';
    else if (strstr(name, "KernelNode"))
        version = 11030;
    if (strcmp(name, "cuCtxCreate") == 0)
        version = 3020;
    cuuint64_t flags = strstr(route, "ptsz") ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : 0;
    void *found = NULL;
    if (strstr(route, "v1")) {
        ((__typeof__(cuGetProcAddress) *)from_driver("cuGetProcAddress"))(name, &found, version,
                                                                          flags);
        return found;
    }
    __typeof__(cuGetProcAddress_v2) *resolver = from_driver("cuGetProcAddress_v2");
    resolver("cuGetProcAddress", (void **)&resolver, 12000, 0, NULL);
    resolver(name, &found, version, flags, NULL);
    return found;
}

void *by_route(const char *name, void *linked)
{
    int error = errno;
    char per_thread[96];
    snprintf(per_thread, sizeof per_thread, "%s_ptsz", name);
    const char *symbol = strstr(route, "ptsz") && from_driver(per_thread) ? per_thread : name;
    void *function = linked;
    if (strncmp(route, "resolver", 8) == 0)
        function = resolve(name);
    else if (strncmp(route, "dlsym", 5) == 0)
        function = from_driver(symbol);
    else if (!linked || symbol != name)
        function = dlsym(RTLD_DEFAULT, symbol);
    errno = error;
    return function;
}

static int run_step(const struct step *step)
{
    const struct verb *lists[] = {kernel_verbs, context_verbs, graph_verbs, host_verbs};
    for (size_t i = 0; i < COUNT(lists); i++)
        for (const struct verb *verb = lists[i]; verb->name; verb++)
            if (step->count && strcmp(verb->name, step->words[0]) == 0)
                return verb->run(step);
    fprintf(stderr, "steps: no such step: %s\n", step->words[0]);
    exit(64);
}

static void *run_on_thread(void *step)
{
    cuCtxSetCurrent(context);
    return (void *)(intptr_t)run_step(step);
}

int run_next_step(int threads)
{
    struct step *step = &steps[++position];
    pthread_t running[256];
    int result = threads ? 0 : run_step(step);
    for (int i = 0; i < threads; i++)
        pthread_create(&running[i], NULL, run_on_thread, step);
    for (int i = 0; i < threads; i++) {
        void *returned;
        pthread_join(running[i], &returned);
        result |= (int)(intptr_t)returned;
    }
    return result;
}

void skip_past(const char *verb)
{
    while (position + 1 < step_count && strcmp(steps[position].words[0], verb) != 0)
        position++;
}

static void parse(struct step *step, char *text)
{
    /* A shell command is one word, blanks and all. */
    const char *separator = strncmp(text, "shell ", 6) == 0 ? "" : " ";
    char *rest;
    for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, separator, &rest))
        step->words[step->count++] = word;
}

int main(int argc, char **argv)
{
    step_count = argc - 1;
    steps = calloc((size_t)argc, sizeof *steps);
    for (int i = 0; i < step_count; i++)
        parse(&steps[i], argv[i + 1]);
    for (; position < step_count; position++) {
        const struct step *step = &steps[position];
        if (step->count == 2 && strcmp(step->words[0], "route") == 0) {
            route = step->words[1];
            continue;
        }
        if (!context && (CALL(cuInit)(0) || CALL(cuDevicePrimaryCtxRetain)(&context, 0) ||
                         cuCtxSetCurrent(context))) {
            fputs("steps: no usable GPU\n", stderr);
            return 69;
        }
        int result = run_step(step);
        printf("%s %d\n", step->words[0], result);
    }
    if (context)
        cuCtxSynchronize();
    return 0;
}
