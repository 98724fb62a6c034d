/* The launch calls, and the checks that the driver makes on them, in its order. */
#include "observer.h"
#include "standin.h"

static const struct standin_observer *observer;
static atomic_uint correlations;

void standin_observe(const struct standin_observer *given)
{
    observer = given;
}

unsigned next_correlation(void)
{
    unsigned correlation = observer ? ++correlations : 0;
    if (observer)
        observer->call(correlation);
    return correlation;
}

void run_kernel(const struct launch *launch, unsigned correlation, bool is_in_graph)
{
    execute(launch, is_in_graph);
    if (observer)
        observer->kernel(&(struct standin_kernel_run){
            correlation,
            launch->function->code.name,
            launch->function->context->device,
            launch->carveout == UNSET ? launch->kernel_carveout : launch->carveout,
            {launch->block[0], launch->block[1], launch->block[2]},
            launch->bytes,
        });
}

static int attribute(const struct launch *launch, CUfunction_attribute which)
{
    return attribute_of(launch->function, launch->function->context->device, which);
}

static bool cluster_is_good(const struct launch *launch)
{
    unsigned compiled = (unsigned)launch->function->code.cluster;
    unsigned size[3] = {compiled ? compiled : 1, 1, 1};
    if (launch->has_cluster && compiled && memcmp(size, launch->cluster, sizeof size) != 0)
        return false;
    if (launch->has_cluster)
        memcpy(size, launch->cluster, sizeof size);
    for (int i = 0; i < 3; i++)
        if (!size[i] || launch->grid[i] % size[i])
            return false;
    bool is_large = launch->cluster_mode
                        ? launch->cluster_mode == 2
                        : attribute(launch, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
    unsigned most = is_large ? 16 : 8;
    return size[0] * size[1] * size[2] <=
           (device_of(launch->function->context)->major >= 9 ? most : 1);
}

static int dynamic_limit(const struct launch *launch)
{
    const struct device *device = device_of(launch->function->context);
    int mode = launch->mode ? launch->mode : attribute(launch, FUNC_MODE);
    int totals[] = {0, 49152, device->block_bytes, oversized_bytes(device),
                    oversized_bytes(device)};
    return mode ? totals[mode] - launch->function->code.static_bytes
                : attribute(launch, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
}

CUresult check_launch(const struct launch *launch, bool as_node)
{
    const unsigned *grid = launch->grid;
    const unsigned *block = launch->block;
    double blocks = (double)grid[0] * grid[1] * grid[2];
    double threads = (double)block[0] * block[1] * block[2];
    int compiled = launch->function->code.block;
    if (launch->has_bad_attribute || (compiled && threads != 1 && threads != compiled))
        return fail(CUDA_ERROR_INVALID_VALUE);
    if (launch->carveout != UNSET && (launch->carveout < 0 || launch->carveout > 100))
        return fail(CUDA_ERROR_INVALID_VALUE);
    if (blocks < 1 || grid[0] > INT32_MAX || grid[1] > 65535 || grid[2] > 65535 || threads < 1 ||
        threads > launch->function->code.bounds || block[2] > 64)
        return fail(CUDA_ERROR_INVALID_VALUE);
    if (!cluster_is_good(launch))
        return fail(CUDA_ERROR_INVALID_CLUSTER_SIZE);
    int carveout = launch->carveout == UNSET ? launch->kernel_carveout : launch->carveout;
    if (launch->cooperative &&
        blocks > resident_blocks(launch->function, (int)threads, launch->bytes, carveout) *
                     sms_of(launch->function->context))
        return fail(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    if (launch->bytes > (unsigned)dynamic_limit(launch))
        return fail(CUDA_ERROR_INVALID_VALUE);
    if (!as_node && threads > attribute(launch, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK))
        return fail(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    return CUDA_SUCCESS;
}

void apply_attribute(struct launch *launch, int id, const CUlaunchAttributeValue *value)
{
    if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        launch->cooperative = value->cooperative;
    int number = value->cooperative;
    launch->has_bad_attribute |= (id >= LAUNCH_CLUSTER_MODE && driver_version() < 13020) ||
                                 (id == LAUNCH_MODE && (number < 0 || number > 4));
    if (id == LAUNCH_MODE && !launch->has_bad_attribute)
        launch->mode = number;
    if (id == LAUNCH_CLUSTER_MODE)
        launch->cluster_mode = number;
    /* UNSET is as bad a percentage as any other negative one. */
    if (id == CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
        launch->carveout = (int)value->sharedMemCarveout < 0 ? -1 : (int)value->sharedMemCarveout;
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
        launch->has_cluster = true;
        memcpy(launch->cluster, &value->clusterDim, sizeof launch->cluster);
    }
}

static CUresult start(struct launch launch, void *handle, CUstream stream, void **arguments,
                      void **extra)
{
    unsigned correlation = next_correlation();
    CUcontext context = stream ? stream->context : current();
    CUresult result = usable(context);
    if (result)
        return result;
    launch.function = function_in(context, handle);
    if (!launch.function || launch.function->context != context)
        return fail(CUDA_ERROR_INVALID_HANDLE);
    if (stream && stream->spoiled)
        return fail(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    launch.kernel_carveout = attribute(&launch, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
    const struct code *code = &launch.function->code;
    if (arguments && (code->touches || strstr(code->name, "smemwatch_")))
        memcpy(&launch.argument, arguments[0], sizeof launch.argument);
    result = arguments || extra ? check_launch(&launch, false) : fail(CUDA_ERROR_INVALID_VALUE);
    if (stream && stream->capture && result)
        stream->spoiled = true;
    else if (stream && stream->capture)
        stream->last = add_launch(stream->capture, &launch);
    else if (!result)
        run_kernel(&launch, correlation, false);
    return !result && context->fault && getenv("CUDA_LAUNCH_BLOCKING") ? usable(context) : result;
}

static CUresult start_configured(const CUlaunchConfig *config, void *handle, bool per_thread,
                                 void **arguments, void **extra)
{
    if (!config)
        return fail(CUDA_ERROR_INVALID_VALUE);
    struct launch launch = {.grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
                            .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
                            .bytes = config->sharedMemBytes,
                            .carveout = UNSET};
    for (unsigned i = 0; i < config->numAttrs; i++)
        apply_attribute(&launch, config->attrs[i].id, &config->attrs[i].value);
    return start(launch, handle, stream_of(config->hStream, per_thread), arguments, extra);
}

#define DIMENSIONS unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz
#define PLAIN(is_cooperative)                                                                      \
    (struct launch)                                                                                \
    {                                                                                              \
        .grid = {gx, gy, gz}, .block = {bx, by, bz}, .bytes = bytes, .carveout = UNSET,            \
        .cooperative = (is_cooperative)                                                            \
    }
#define LAUNCH_CALLS(suffix, per_thread)                                                           \
    CUresult cuLaunchKernel##suffix(CUfunction handle, DIMENSIONS, unsigned bytes,                 \
                                    CUstream stream, void **arguments, void **extra)               \
    {                                                                                              \
        return start(PLAIN(false), handle, stream_of(stream, per_thread), arguments, extra);       \
    }                                                                                              \
    CUresult cuLaunchCooperativeKernel##suffix(CUfunction handle, DIMENSIONS, unsigned bytes,      \
                                               CUstream stream, void **arguments)                  \
    {                                                                                              \
        return start(PLAIN(true), handle, stream_of(stream, per_thread), arguments, NULL);         \
    }                                                                                              \
    CUresult cuLaunchKernelEx##suffix(const CUlaunchConfig *config, CUfunction handle,             \
                                      void **arguments, void **extra)                              \
    {                                                                                              \
        return start_configured(config, handle, per_thread, arguments, extra);                     \
    }

LAUNCH_CALLS(, false)
LAUNCH_CALLS(_ptsz, true)

CUresult cuFuncSetBlockShape(CUfunction function, int x, int y, int z)
{
    unsigned block[3] = {(unsigned)x, (unsigned)y, (unsigned)z};
    memcpy(((struct handle *)function)->legacy_block, block, sizeof block);
    return CUDA_SUCCESS;
}

CUresult cuFuncSetSharedSize(CUfunction function, unsigned bytes)
{
    ((struct handle *)function)->legacy_bytes = bytes;
    return CUDA_SUCCESS;
}

CUresult cuParamSetSize(CUfunction function, unsigned bytes)
{
    return function && bytes ? CUDA_SUCCESS : fail(CUDA_ERROR_INVALID_VALUE);
}

CUresult cuLaunchGridAsync(CUfunction function, int width, int height, CUstream stream)
{
    const struct handle *handle = (struct handle *)function;
    struct launch launch = {.grid = {(unsigned)width, (unsigned)height, 1},
                            .bytes = handle->legacy_bytes,
                            .carveout = UNSET};
    memcpy(launch.block, handle->legacy_block, sizeof launch.block);
    return start(launch, function, stream, NULL, (void *[]){NULL});
}

CUresult cuLaunchGrid(CUfunction function, int width, int height)
{
    return cuLaunchGridAsync(function, width, height, NULL);
}

CUresult cuLaunch(CUfunction function)
{
    return cuLaunchGrid(function, 1, 1);
}
