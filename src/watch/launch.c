#include "watch/launch.h"

#include "watch/call.h"
#include "watch/driver.h"
#include "watch/emulation.h"
#include "watch/launch_event.h"
#include "watch/measure.h"
#include "watch/remedies.h"
#include "watch/report.h"

static atomic_int open_captures;

void smw_count_open_captures(int change)
{
    open_captures += change;
}

static void find_stream(struct smw_launch *launch)
{
    int status = 0;
    launch->captured = atomic_load_explicit(&open_captures, memory_order_relaxed) &&
                       (uintptr_t)launch->stream >= (uintptr_t)SMW_STREAM_PER_THREAD &&
                       SMW_ASK(cuStreamIsCapturing, launch->stream, &status) && status;
    /* A CUkernel runs in its stream's context, whichever is current. Asking about the legacy
     * stream would spoil a capture on any other, and the answer is the current context anyway. */
    if (launch->captured || (uintptr_t)launch->stream <= (uintptr_t)SMW_STREAM_PER_THREAD ||
        !SMW_ASK(cuStreamGetCtx, launch->stream, &launch->context))
        launch->context = smw_current_context();
}

/* False for a request too odd to pack: those are refused, or at least rare. */
static bool make_key(const struct smw_launch *launch, struct smw_memo_key *key)
{
    const struct smw_launch_request *request = &launch->request;
    struct smw_dim3 block = request->block;
    struct smw_dim3 cluster = request->cluster;
    if (request->dynamic_bytes >> 32 || (block.x | block.y) >> 11 || block.z >> 7 ||
        (cluster.x | cluster.y | cluster.z | (uint32_t)request->carveout_percent) >> 8)
        return false;
    const struct smw_shape *old = launch->replaces;
    uint64_t kept =
        old && old->carveout_override != SMW_UNKNOWN ? (uint64_t)old->carveout_override + 1 : 0;
    if (old && launch->keeps_hint)
        kept |= 1U << 7 | (uint64_t)(uint8_t)(old->cache_config + 1) << 8 |
                (uint64_t)(uint8_t)(old->carveout_percent + 128) << 16;
    *key = (struct smw_memo_key){{
        (uintptr_t)request->handle,
        (uintptr_t)launch->context,
        request->dynamic_bytes << 32 | block.x | block.y << 11 | block.z << 22,
        SMW_MEMO_LAUNCH | (uint64_t)request->has_cluster << 4 |
            (uint64_t)request->has_carveout << 5 | (uint64_t)launch->takes_override << 6 |
            cluster.x << 8 | cluster.y << 16 | (uint64_t)cluster.z << 24 |
            (uint64_t)request->carveout_percent << 32 | kept << 40,
    }};
    return true;
}

/* Lets the settings that change a launch have their say. */
static void intervene(struct smw_launch *launch)
{
    const struct smw_settings *settings = &smw_session.settings;
    struct smw_borrowed borrowed = smw_borrow_thread();
    bool entered = smw_enter_context(launch->context);
    struct smw_target target = smw_target_in_context(launch->request.handle, launch->context);
    struct smw_event event = smw_launch_event(launch, &target, SMW_SUCCESS);
    if (settings->fix_opt_in) {
        launch->limit_before_bytes = smw_raise_limit(&target, &event);
        launch->stamp = smw_now;
        event = smw_launch_event(launch, &target, SMW_SUCCESS);
    }
    smw_leave_context(entered);
    int32_t percent = launch->takes_override ? smw_choose_carveout(&target, &event) : SMW_UNKNOWN;
    if (percent != SMW_UNKNOWN)
        launch->carveout_override = event.shape.carveout_override = percent;
    launch->refusal = smw_emulated_launch_result(&event);
    smw_return_thread(borrowed);
}

void smw_launch_begin(struct smw_launch *launch)
{
    launch->stamp = atomic_load_explicit(&smw_now, memory_order_acquire);
    launch->captured = launch->is_node;
    if (!launch->is_node) {
        const struct smw_runtime_call *outer = smw_runtime_call(SMW_LAUNCH_CALL);
        if (outer && (uint32_t)outer->dynamic_bytes == launch->request.dynamic_bytes)
            launch->request.dynamic_bytes = outer->dynamic_bytes;
        find_stream(launch);
    }
    launch->has_key = make_key(launch, &launch->key);
    launch->known = launch->has_key && smw_memo_find(&launch->key, &launch->memo);

    const struct smw_settings *settings = &smw_session.settings;
    const struct smw_shape *model = launch->known ? &launch->memo.tally->shape : launch->replaces;
    launch->carveout_override = model ? model->carveout_override : SMW_UNKNOWN;
    launch->limit_before_bytes = SMW_UNKNOWN;
    launch->refusal = SMW_SUCCESS;
    /* A known shape has been through this, but whether a cooperative grid fits is no part of it. */
    if (launch->known ? launch->request.cooperative && settings->emulated
                      : settings->emulated || settings->fix_opt_in || settings->carveouts.count)
        intervene(launch);
    if (settings->measure)
        smw_start_measuring();
    launch->time_ns = smw_journal_takes_repeats() ? smw_elapsed_ns() : 0;
}

/* Whether the driver got far enough to show that the handle is one. */
static bool vouches_for_handle(int result)
{
    return result != SMW_INVALID_HANDLE && result != SMW_INVALID_CONTEXT &&
           result != SMW_NOT_INITIALIZED && result != SMW_CU_DEINITIALIZED &&
           result != SMW_CU_CONTEXT_IS_DESTROYED;
}

static inline void record(struct smw_launch *launch, struct smw_tally *tally, uint32_t correlation)
{
    if (correlation && !launch->captured)
        smw_expect_measurement(correlation, tally);
    smw_record_call(tally, (struct smw_occasion){.time_ns = launch->time_ns,
                                                 .api = launch->api,
                                                 .grid = launch->request.grid,
                                                 .captured = launch->captured});
}

static struct smw_tally *examine(struct smw_launch *launch, int result, uint32_t correlation)
{
    bool entered = smw_enter_context(launch->context);
    struct smw_target target =
        smw_target_in_context(launch->request.handle, vouches_for_handle(result));
    struct smw_event event = smw_launch_event(launch, &target, result);
    smw_leave_context(entered);

    struct smw_tally draft;
    struct smw_tally *tally = smw_tally_event(&event, &target, &draft);
    record(launch, tally, correlation);
    smw_report_tally(&event, &target, tally);
    if (tally == &draft)
        return NULL;
    if (result == SMW_SUCCESS && launch->has_key && !event.limit_was_raised &&
        target.kernel != &smw_unknown_kernel)
        smw_memo_keep(&launch->key, &(struct smw_memo_value){target.kernel, tally, launch->stamp});
    return tally;
}

struct smw_tally *smw_launch_end(struct smw_launch *launch, int result)
{
    enum smw_call_kind kind = launch->is_node ? SMW_GRAPH_CALL : SMW_LAUNCH_CALL;
    uint32_t correlation = smw_session.settings.measure ? smw_take_correlation() : 0;
    if (launch->known && result == SMW_SUCCESS &&
        smw_kernel_unchanged_since(launch->memo.kernel, launch->memo.stamp)) {
        launch->api = smw_claim_api(kind, launch->api);
        record(launch, launch->memo.tally, correlation);
        return launch->memo.tally;
    }
    struct smw_borrowed borrowed = smw_borrow_thread();
    struct smw_tally *tally = NULL;
    if (!smw_is_runtime_first_try(result)) {
        launch->api = smw_claim_api(kind, launch->api);
        tally = examine(launch, result, correlation);
    }
    smw_return_thread(borrowed);
    return tally;
}

void smw_launch_unseen(const char *api, const struct smw_launch_request *request, int result)
{
    struct smw_borrowed borrowed = smw_borrow_thread();
    smw_find_driver();
    struct smw_target target = {.kernel = &smw_unknown_kernel, .device = smw_current_device()};
    struct smw_launch launch = {.api = api,
                                .request = *request,
                                .carveout_override = SMW_UNKNOWN,
                                .limit_before_bytes = SMW_UNKNOWN};
    struct smw_event event = smw_launch_event(&launch, &target, result);
    event.stopped_in_runtime = true;
    event.result_name = NULL; /* the code is the runtime's */
    struct smw_tally draft;
    struct smw_tally *tally = smw_tally_event(&event, &target, &draft);
    smw_record_call(tally, (struct smw_occasion){.api = api, .grid = request->grid});
    smw_report_tally(&event, &target, tally);
    smw_return_thread(borrowed);
}
