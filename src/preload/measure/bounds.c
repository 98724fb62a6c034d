#include "measure/bounds.h"

#include <stdlib.h>

#include "cuda/driver.h"
#include "host/thread.h"
#include "measure/high_mark.h"
#include "measure/paint.h"
#include "state/gpu_turn.h"
#include "state/process.h"

/* What a context needs for its checks. The driver frees its parts with the context. */
struct smw_workspace {
    struct smw_workspace *next;
    unsigned long long context_id;
    void *patched_context; /* see context_for_patches() */
    unsigned long long patched_context_id;
    unsigned long long mark; /* a struct smw_high_mark on the device */
    uint32_t *overrun_end_on_host;
    struct smw_painter painter;
};

static struct smw_workspace *workspaces; /* only the thread that has the GPU alone uses them */
static pthread_mutex_t starting = SMW_MUTEX_INITIALIZER;
static atomic_bool is_started;
static const char *_Atomic failure;

static void start(void)
{
    static struct smw_text why;
    if (smw_process.settings.measure)
        failure = "it cannot run with SMEMWATCH_MEASURE, since its padding changes the carveout";
    else if (!smw_sanitizer_start(&why))
        failure = smw_text_string(&why);
    is_started = true;
}

bool smw_start_bounds(void)
{
    /* The start loads a library. A thread that launches from a constructor holds the loader's lock,
     * so it cannot wait for ever: it gives up, and its launch counts as unchecked. */
    if (!is_started && smw_lock_if_possible(&starting)) {
        if (!is_started)
            start();
        pthread_mutex_unlock(&starting);
    }
    return is_started && !failure;
}

const char *smw_bounds_failure(void)
{
    return failure;
}

/* The API neither takes patches for a green context nor reads its code, but does both for the
 * primary context that it belongs to. */
static void *context_for_patches(const struct smw_device *device)
{
    void *primary;
    if (!smw_is_green_context(device) ||
        !SMW_ASK(cuDevicePrimaryCtxRetain, &primary, device->record.ordinal))
        return smw_current_context();
    /* The green context holds a reference of its own. */
    (void)SMW_ASK(cuDevicePrimaryCtxRelease_v2, device->record.ordinal);
    return primary;
}

static bool add_patches_once(struct smw_workspace *workspace, const struct smw_device *device)
{
    static struct smw_text why;
    void *context = workspace->patched_context = context_for_patches(device);
    (void)SMW_ASK(cuCtxGetId, context, &workspace->patched_context_id);
    for (const struct smw_workspace *other = workspaces; other; other = other->next)
        if (other->patched_context_id == workspace->patched_context_id)
            return true;
    if (smw_add_patches(context, &why))
        return true;
    failure = smw_text_string(&why);
    return false;
}

static bool set_up(struct smw_workspace *workspace, const struct smw_device *device)
{
    if (!add_patches_once(workspace, device))
        return false;
    bool is_ready =
        SMW_ASK(cuMemAlloc_v2, &workspace->mark, sizeof(struct smw_high_mark)) &&
        SMW_ASK(cuMemHostAlloc, (void **)&workspace->overrun_end_on_host, sizeof(uint32_t), 0) &&
        smw_set_up_painter(&workspace->painter, device);
    if (!is_ready)
        failure = "the driver could not give it a few bytes of memory, or run its own kernels";
    return is_ready;
}

static struct smw_workspace *find_workspace(const struct smw_device *device)
{
    unsigned long long id;
    if (!SMW_ASK(cuCtxGetId, smw_current_context(), &id)) {
        failure = "it needs a driver for CUDA 12 or later";
        return NULL;
    }
    for (struct smw_workspace *known = workspaces; known; known = known->next)
        if (known->context_id == id)
            return known;
    struct smw_workspace *workspace = malloc(sizeof *workspace);
    if (workspace)
        *workspace = (struct smw_workspace){.next = workspaces, .context_id = id};
    if (workspace && set_up(workspace, device))
        return workspaces = workspace;
    free(workspace);
    return NULL;
}

static bool reset_mark(const struct smw_workspace *workspace, const struct smw_evidence *evidence)
{
    struct smw_high_mark mark = {.requested_end = evidence->requested_end,
                                 .given_end = evidence->given_end,
                                 .overrun_end_on_host = workspace->overrun_end_on_host};
    *workspace->overrun_end_on_host = 0;
    return SMW_ASK(cuMemcpyHtoD_v2, workspace->mark, &mark, sizeof mark);
}

static void restore_kernel(const struct smw_bounds_probe *probe)
{
    smw_unpatch(&probe->patching);
    smw_end_padding(&probe->padding);
}

bool smw_begin_bounds_probe(struct smw_bounds_probe *probe, const struct smw_loaded_kernel *loaded,
                            const struct smw_event *event, void *stream)
{
    struct smw_workspace *workspace = failure ? NULL : find_workspace(loaded->device);
    if (!workspace)
        return false;
    struct smw_painter *painter = &workspace->painter;
    *probe = (struct smw_bounds_probe){
        .workspace = workspace, .patching.data = workspace->mark, .stream = stream};
    struct smw_evidence *evidence = &probe->evidence;
    /* The driver's static size ends where the dynamic array starts, whatever its alignment. */
    evidence->dynamic_start = painter->window_start + (uint32_t)event->kernel->static_bytes;
    evidence->requested_end = evidence->dynamic_start + (uint32_t)smw_event_dynamic(event);
    evidence->window_end = painter->window_start + painter->window_bytes;
    evidence->is_prebuilt = event->kernel->prebuilt;
    bool entered = smw_enter_context(workspace->patched_context);
    evidence->reads_own_size = smw_kernel_reads_own_size(loaded->function, event->kernel->mangled,
                                                         loaded->device->record.gpu.major);
    smw_leave_context(entered);
    if (!evidence->reads_own_size)
        probe->padding = smw_pad(loaded, event);
    evidence->given_end = probe->padding.dynamic_bytes
                              ? evidence->dynamic_start + probe->padding.dynamic_bytes
                              : evidence->requested_end;

    /* A block with fewer bytes than the painter's can lie anywhere in the SM's shared memory. */
    bool can_paint = evidence->given_end == evidence->window_end && !painter->shares_sms;
    evidence->paint = painter->shares_sms ? SMW_PAINT_SHARED_SMS : SMW_PAINT_NOT_USED;
    /* The wait comes last, so that other work has either ended by then or is noticed. */
    if (!smw_patch(&probe->patching, loaded->function) || !reset_mark(workspace, evidence) ||
        (can_paint && !smw_reset_painter(painter)) || smw_wait_for_gpu() != SMW_SUCCESS) {
        restore_kernel(probe);
        return false;
    }
    probe->is_painted = can_paint && smw_paint(painter, stream);
    smw_await_launch(&probe->patching);
    return true;
}

/* After a fault, only what the patches sent to the host is left. */
static void collect_mark(struct smw_bounds_probe *probe, int fault)
{
    const struct smw_workspace *workspace = probe->workspace;
    struct smw_evidence *evidence = &probe->evidence;
    struct smw_high_mark mark;
    evidence->misses_a_kind = probe->patching.misses_a_kind;
    evidence->faulted = fault || !SMW_ASK(cuMemcpyDtoH_v2, &mark, workspace->mark, sizeof mark);
    if (evidence->faulted) {
        evidence->access_end = *workspace->overrun_end_on_host;
        return;
    }
    /* A kernel that runs past one of its buffers in global memory can write over the mark. */
    evidence->mark_was_overwritten = mark.requested_end != evidence->requested_end ||
                                     mark.overrun_end_on_host != workspace->overrun_end_on_host;
    if (evidence->mark_was_overwritten)
        return;
    evidence->access_end = mark.access_end;
    evidence->operand_row_end = mark.operand_row_end;
    evidence->mbarrier_init_end = mark.mbarrier_init_end;
    evidence->mbarrier_use_end = mark.mbarrier_use_end;
    evidence->used_mbarrier = mark.used_mbarrier;
}

bool smw_end_bounds_probe(struct smw_bounds_probe *probe, enum smw_probe_launch launch,
                          struct smw_usage_figure *figure, int *fault)
{
    struct smw_painter *painter = &probe->workspace->painter;
    struct smw_evidence *evidence = &probe->evidence;
    smw_await_launch(NULL);
    bool has_paint =
        probe->is_painted && launch == SMW_PROBE_RAN && smw_read_paint(painter, probe->stream);
    *fault = smw_wait_for_gpu();
    collect_mark(probe, *fault);
    if (has_paint && !evidence->faulted && !evidence->mark_was_overwritten)
        smw_collect_paint(painter, evidence);
    evidence->saw_other_work = smw_saw_other_work();
    if (launch == SMW_PROBE_RAN_UNPADDED)
        evidence->given_end = evidence->requested_end;
    restore_kernel(probe);
    *figure = smw_usage_from(evidence);
    return launch != SMW_PROBE_REFUSED && probe->patching.has_data;
}

void smw_bounds_after_fork(void)
{
    starting = (pthread_mutex_t)SMW_MUTEX_INITIALIZER;
    workspaces = NULL;
    smw_gpu_turn_after_fork();
}
