/* The steps that make, choose and end contexts and streams. */
#include "../../driver/libc_dlsym.h"
#include "steps.h"

static CUgreenCtx green;

static int use_device(const struct step *step)
{
    CUresult result = CALL(cuDevicePrimaryCtxRetain)(&context, (int)number_at(step, 1));
    return result ? result : cuCtxSetCurrent(context);
}

static int reset(const struct step *step)
{
    CUresult result = CALL(cuDevicePrimaryCtxReset_v2)((int)number_at(step, 1));
    return result ? (int)result : use_device(step);
}

static int new_green_context(CUdevice device)
{
    CUdevResource whole;
    CUdevResource part;
    unsigned parts = 1;
    CUdevResourceDesc description;
    if (CALL_NEWER(cuDeviceGetDevResource)(device, &whole, CU_DEV_RESOURCE_TYPE_SM) ||
        CALL_NEWER(cuDevSmResourceSplitByCount)(&part, &parts, &whole, NULL, 0, 16) ||
        CALL_NEWER(cuDevResourceGenerateDesc)(&description, &part, 1) ||
        CALL_NEWER(cuGreenCtxCreate)(&green, description, device, CU_GREEN_CTX_DEFAULT_STREAM) ||
        CALL_NEWER(cuCtxFromGreenCtx)(&context, green))
        return -1;
    return cuCtxPushCurrent_v2(context);
}

/* By libc's own dlsym, which a library opened with RTLD_DEEPBIND gets too. */
static int new_unseen_context(CUdevice device)
{
    __typeof__(cuCtxCreate_v2) *create =
        libc_dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxCreate_v2");
    return create(&context, 0, device);
}

/* context DEVICE [via=v1|v2|v3|v4|green|unseen] */
static int new_context(const struct step *step)
{
    CUdevice device = (CUdevice)number_at(step, 1);
    if (goes_via(step, "v1"))
        return CALL(cuCtxCreate)(&context, 0, device);
    if (goes_via(step, "v3"))
        return CALL_NEWER(cuCtxCreate_v3)(&context, NULL, 0, 0, device);
    if (goes_via(step, "v4"))
        return CALL_NEWER(cuCtxCreate_v4)(&context, NULL, 0, device);
    if (goes_via(step, "green"))
        return new_green_context(device);
    if (goes_via(step, "unseen"))
        return new_unseen_context(device);
    return CALL(cuCtxCreate_v2)(&context, 0, device);
}

static int destroy_context(const struct step *step)
{
    (void)step;
    if (green)
        cuCtxPopCurrent_v2(&context);
    CUresult result = green ? CALL_NEWER(cuGreenCtxDestroy)(green) : CALL(cuCtxDestroy_v2)(context);
    green = NULL;
    cuCtxGetCurrent(&context);
    return result;
}

static int leave_context(const struct step *step)
{
    (void)step;
    return cuCtxSetCurrent(NULL);
}

static int new_stream(const struct step *step)
{
    CUstream *stream = (CUstream *)&thing(step->words[1])->handle;
    if (*stream)
        CALL(cuStreamDestroy_v2)(*stream);
    return cuStreamCreate(stream, 0);
}

static int synchronise(const struct step *step)
{
    (void)step;
    return cuCtxSynchronize();
}

const struct verb context_verbs[] = {
    {"device", use_device},
    {"reset", reset},
    {"context", new_context},
    {"destroy-context", destroy_context},
    {"leave-context", leave_context},
    {"stream", new_stream},
    {"sync", synchronise},
    {NULL, NULL},
};
