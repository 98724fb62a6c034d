#include "watch/launch.h"

#include "watch/call.h"
#include "watch/driver.h"
#include "watch/measure.h"
#include "watch/opt_ins.h"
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
    uint64_t kept = 0;
    if (launch->keeps_hint_of)
        kept = 1U | (uint64_t)(uint8_t)launch->keeps_hint_of->cache_config << 1 |
               (uint64_t)(uint8_t)(launch->keeps_hint_of->carveout_percent + 128) << 9;
    *key = (struct smw_memo_key){{
        (uintptr_t)request->handle,
        (uintptr_t)launch->context,
        request->dynamic_bytes << 32 | block.x | block.y << 11 | block.z << 22,
        SMW_MEMO_LAUNCH | (uint64_t)request->has_cluster << 4 |
            (uint64_t)request->has_carveout << 5 | cluster.x << 8 | cluster.y << 16 |
            (uint64_t)cluster.z << 24 | (uint64_t)request->carveout_percent << 32 | kept << 40,
    }};
    return true;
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
    if (smw_session.settings.measure)
        smw_start_measuring();
    launch->time_ns = smw_journal_takes_repeats() ? smw_elapsed_ns() : 0;
}

static void describe_request(struct smw_event *event, const struct smw_launch_request *request)
{
    event->grid = request->grid;
    event->cooperative = request->cooperative;
    event->carveout_is_attribute = request->has_carveout;
    event->shape.dynamic_bytes = request->dynamic_bytes;
    event->shape.block = request->block;
    event->shape.cluster = request->has_cluster ? request->cluster : (struct smw_dim3){1, 1, 1};
    event->shape.dynamic_limit = event->shape.cache_config = SMW_UNKNOWN;
    event->shape.carveout_percent = request->has_carveout ? request->carveout_percent : SMW_UNKNOWN;
}

static uint32_t cluster_attribute(const struct smw_target *target, int attribute)
{
    int32_t value = smw_target_attribute(target, attribute);
    return value > 0 ? (uint32_t)value : 0;
}

static void read_cluster(struct smw_event *event, const struct smw_target *target, bool is_given)
{
    if (!target->device || target->device->record.gpu.major < 9)
        return;
    struct smw_dim3 *compiled = &event->compiled_cluster;
    compiled->x = cluster_attribute(target, SMW_FUNC_CLUSTER_WIDTH);
    if (compiled->x) {
        compiled->y = cluster_attribute(target, SMW_FUNC_CLUSTER_HEIGHT);
        compiled->z = cluster_attribute(target, SMW_FUNC_CLUSTER_DEPTH);
    }
    if (!is_given && smw_volume(*compiled))
        event->shape.cluster = *compiled;
    if (event->shape.result != SMW_SUCCESS)
        event->large_clusters_allowed = cluster_attribute(target, SMW_FUNC_LARGE_CLUSTERS);
}

static void read_back(struct smw_event *event, const struct smw_target *target,
                      const struct smw_launch *launch)
{
    struct smw_shape *shape = &event->shape;
    read_cluster(event, target, launch->request.has_cluster);
    int32_t limit = smw_target_attribute(target, SMW_FUNC_MAX_DYNAMIC);
    int32_t percent = smw_target_attribute(target, SMW_FUNC_CARVEOUT);
    int32_t cache_config = (int32_t)smw_target_cache_config(target);

    /* What another thread changed during the call may or may not be what the driver used. */
    if (smw_unchanged_since(&target->kernel->limit, launch->stamp))
        shape->dynamic_limit = limit;
    if (launch->keeps_hint_of) {
        percent = launch->keeps_hint_of->carveout_percent;
        cache_config = launch->keeps_hint_of->cache_config;
    } else if (!smw_unchanged_since(&target->kernel->hint, launch->stamp)) {
        percent = cache_config = SMW_UNKNOWN;
    }
    shape->cache_config = cache_config;
    if (!launch->request.has_carveout)
        shape->carveout_percent = percent;
    if (shape->result != SMW_SUCCESS)
        smw_recall_opt_in(target, event);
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
    struct smw_event event =
        smw_event_for(launch->is_node ? SMW_GRAPH_NODE : SMW_LAUNCH, launch->api, &target, result);
    event.captured = launch->captured;
    describe_request(&event, &launch->request);
    if (target.kernel != &smw_unknown_kernel)
        read_back(&event, &target, launch);
    smw_leave_context(entered);

    struct smw_tally draft;
    struct smw_tally *tally = smw_tally_event(&event, &target, &draft);
    record(launch, tally, correlation);
    smw_report_tally(&event, &target, tally);
    if (tally == &draft)
        return NULL;
    if (result == SMW_SUCCESS && launch->has_key && target.kernel != &smw_unknown_kernel)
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
    struct smw_event event = smw_event_for(SMW_LAUNCH, api, &target, result);
    event.stopped_in_runtime = true;
    event.result_name = NULL; /* the code is the runtime's */
    describe_request(&event, request);
    struct smw_tally draft;
    struct smw_tally *tally = smw_tally_event(&event, &target, &draft);
    smw_record_call(tally, (struct smw_occasion){.api = api, .grid = request->grid});
    smw_report_tally(&event, &target, tally);
    smw_return_thread(borrowed);
}
