/* Device memory, and the one thing that a kernel does here: touch shared memory, and fault past its
 * allocation. Our two paint kernels are known by their names.
 *
 * STANDIN_SHARED_START moves the start of a block's own bytes. STANDIN_NEIGHBOUR puts other work on
 * the GPU: a `process` wipes the paint; a `hidden` kernel, or another thread's `memset`, changes
 * 50,000 B of it; and a kernel that is `holding` an SM keeps the paint from that. With `mps`, the
 * device says that it is shared. */
#include <fcntl.h>
#include <unistd.h>

#include "observer.h"
#include "standin.h"

struct paint_result {
    unsigned window_start, changed_bytes, wiped_sms, timed_out, painters, readers;
};

static void (*_Atomic tracer)(const struct standin_accesses *accesses);

void standin_trace(void (*given)(const struct standin_accesses *accesses))
{
    tracer = given;
}

bool has_neighbour(const char *kind)
{
    const char *given = getenv("STANDIN_NEIGHBOUR");
    return given && strcmp(given, kind) == 0;
}

static unsigned window_start(const struct device *device)
{
    const char *moved = getenv("STANDIN_SHARED_START");
    return moved ? (unsigned)strtoul(moved, NULL, 10) : (unsigned)device->reserved_bytes;
}

static void change_words(CUcontext context, unsigned bytes)
{
    bytes = (bytes + 3) / 4 * 4;
    for (unsigned old = context->changed_bytes;
         old < bytes && !atomic_compare_exchange_weak(&context->changed_bytes, &old, bytes);)
        continue;
}

static void paint(CUcontext context, struct paint_result *result)
{
    context->changed_bytes = has_neighbour("hidden") || has_neighbour("memset") ? 50000 : 0;
    result->window_start = window_start(device_of(context));
    result->painters = result->readers = (unsigned)sms_of(context);
    result->timed_out = has_neighbour("holding");
    usleep(100); /* so that a thread that was not held back gets a kernel in */
}

static void read_paint(CUcontext context, struct paint_result *result)
{
    result->wiped_sms = has_neighbour("process");
    result->changed_bytes =
        result->wiped_sms ? (unsigned)device_of(context)->block_bytes : context->changed_bytes;
}

static void touch(const struct launch *launch, bool is_in_graph)
{
    CUcontext context = launch->function->context;
    const struct code *code = &launch->function->code;
    const struct device *device = device_of(context);
    unsigned touched = code->reads_own_size ? launch->bytes : (unsigned)launch->argument;
    unsigned end = touched ? code->static_bytes + touched : 0;
    unsigned given = code->static_bytes + launch->bytes;
    void (*trace)(const struct standin_accesses *) = tracer;
    if (trace && !is_in_graph)
        trace(&(struct standin_accesses){code->module, launch->function,
                                         end ? window_start(device) + end : 0,
                                         end && code->loads_by_tma});
    /* A smaller block lies anywhere in the SM's memory. */
    if (end && !code->only_reads)
        change_words(context, given == (unsigned)device->block_bytes ? end : 200000);
    unsigned unit = (unsigned)device->unit_bytes;
    if (end > (given + unit - 1) / unit * unit)
        context->fault = CUDA_ERROR_ILLEGAL_ADDRESS;
    else if (touched && code->fault)
        context->fault = code->fault;
}

void execute(const struct launch *launch, bool is_in_graph)
{
    const struct handle *function = launch->function;
    struct paint_result *result = (struct paint_result *)(uintptr_t)launch->argument;
    if (function->code.blocks) { /* as a launch does when the driver's queue is full */
        close(creat("blocked", 0600));
        while (access("go", F_OK) != 0)
            usleep(1000);
    }
    if (!launch->argument && !tracer)
        return;
    if (result && strcmp(function->code.name, "smemwatch_paint") == 0)
        paint(function->context, result);
    else if (result && strcmp(function->code.name, "smemwatch_read_paint") == 0)
        read_paint(function->context, result);
    else
        touch(launch, is_in_graph);
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size)
{
    *address = (uintptr_t)malloc(size);
    return usable(current());
}

CUresult cuMemHostAlloc(void **address, size_t size, unsigned flags)
{
    *address = malloc(size);
    return flags ? fail(CUDA_ERROR_NOT_SUPPORTED) : usable(current());
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t size)
{
    CUresult result = usable(current());
    if (!result)
        memcpy((void *)(uintptr_t)to, from, size);
    return result;
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t size)
{
    CUresult result = usable(current());
    if (!result)
        memcpy(to, (const void *)(uintptr_t)from, size);
    return result;
}

CUresult cuStreamQuery(CUstream stream)
{
    return usable(stream ? stream->context : current());
}
