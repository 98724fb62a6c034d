#include "watch/launch.h"

#include "base/hot.h"
#include "watch/call.h"
#include "watch/driver.h"
#include "watch/emulation.h"
#include "watch/launch_event.h"
#include "watch/measure.h"
#include "watch/report.h"
#include "watch/streams.h"

static void override_carveout(struct smw_launch *launch, const struct smw_target *target,
                              const struct smw_event *event)
{
    bool is_attribute = launch->request.has_carveout;
    if (is_attribute ? !launch->can_change_attribute : launch->keeps_hint) {
        launch->carveout_override =
            launch->replaces ? launch->replaces->carveout_override : SMW_UNKNOWN;
        return;
    }
    launch->carveout_override = launch->known ? launch->memo.tally->shape.carveout_override
                                              : smw_choose_carveout(target, event);
    if (is_attribute || launch->carveout_override == SMW_UNKNOWN)
        return;
    launch->loan = smw_lend_carveout(target, launch->carveout_override);
    if (!launch->loan.handle) {
        launch->carveout_override = SMW_UNKNOWN;
        launch->known = launch->has_key = false;
    }
}

/* Lets the settings that act before a launch have their say. */
static void intervene(struct smw_launch *launch)
{
    const struct smw_settings *settings = &smw_session.settings;
    if (settings->measure)
        smw_start_measuring();
    if (!settings->emulated && !settings->fix_opt_in && !settings->carveouts.count)
        return;
    /* A known shape has been through this, but whether a cooperative grid fits is no part of it. */
    if (launch->known && launch->memo.tally->shape.carveout_override == SMW_UNKNOWN &&
        !(launch->request.cooperative && settings->emulated))
        return;

    struct smw_borrowed borrowed = smw_borrow_thread();
    bool entered = smw_enter_context(launch->context);
    struct smw_target target = smw_target_in_context(launch->request.handle, launch->context);
    struct smw_event event = smw_launch_event(launch, &target, SMW_SUCCESS);
    if (settings->fix_opt_in && smw_event_dynamic(&event) > event.shape.dynamic_limit) {
        launch->limit_before_bytes = smw_raise_limit(&target, &event);
        launch->stamp = smw_now;
        event = smw_launch_event(launch, &target, SMW_SUCCESS);
    }
    smw_leave_context(entered);
    launch->loan.handle = NULL;
    if (smw_event_is_sized(&event))
        override_carveout(launch, &target, &event);
    event.shape.carveout_override = launch->carveout_override;
    launch->refusal = smw_emulated_launch_result(&event);
    smw_return_thread(borrowed);
}

void smw_launch_begin(struct smw_launch *launch)
{
    launch->stamp = atomic_load_explicit(&smw_now, memory_order_acquire);
    launch->captured = launch->is_node;
    if (!launch->is_node) {
        launch->request.dynamic_bytes = smw_uncut_bytes(launch->request.dynamic_bytes);
        launch->captured = smw_is_captured(launch->stream);
        launch->context = smw_context_of_stream(launch->stream, launch->captured);
    }
    /* A node that keeps something of its former self has more to it than a key can hold. */
    bool inherits = launch->keeps_hint ||
                    (launch->replaces && launch->replaces->carveout_override != SMW_UNKNOWN) ||
                    (launch->request.has_carveout && !launch->can_change_attribute);
    launch->has_key = !inherits && smw_launch_key(&launch->key, &launch->request, launch->context);
    /* A launch that runs is new to the log even where its shape is known from a graph. */
    if (launch->has_key && launch->captured)
        smw_mark_key_captured(&launch->key);
    launch->known = launch->has_key && smw_memo_find(&launch->key, &launch->memo);
    launch->carveout_override = launch->limit_before_bytes = SMW_UNKNOWN;
    launch->refusal = SMW_SUCCESS;
    if (smw_session.acts_before_launches)
        intervene(launch);
}

/* Whether the driver got far enough to show that the handle is one. */
static bool vouches_for_handle(int result)
{
    return result != SMW_INVALID_HANDLE && result != SMW_INVALID_CONTEXT &&
           result != SMW_NOT_INITIALIZED && result != SMW_CU_DEINITIALIZED &&
           result != SMW_CU_CONTEXT_IS_DESTROYED;
}

static void record(struct smw_launch *launch, struct smw_tally *tally, uint32_t correlation)
{
    if (correlation && !launch->captured)
        smw_expect_measurement(correlation, tally);
    smw_record_call(&(struct smw_entry){.tally = tally,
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

static enum smw_call_kind kind_of(const struct smw_launch *launch)
{
    return launch->is_node ? SMW_GRAPH_CALL : SMW_LAUNCH_CALL;
}

static bool is_repeat(const struct smw_launch *launch, int result)
{
    return launch->known && result == SMW_SUCCESS &&
           smw_memo_still_holds(&launch->memo, launch->stamp);
}

struct smw_tally *smw_launch_end(struct smw_launch *launch, int result)
{
    struct smw_borrowed borrowed = smw_borrow_thread();
    uint32_t correlation = smw_take_correlation();
    if (launch->carveout_override != SMW_UNKNOWN && launch->loan.handle)
        smw_end_loan(&launch->loan);
    struct smw_tally *tally = NULL;
    if (!smw_is_runtime_first_try(result)) {
        launch->api = smw_claim_api(kind_of(launch), launch->api);
        if (is_repeat(launch, result) && launch->limit_before_bytes == SMW_UNKNOWN)
            record(launch, tally = launch->memo.tally, correlation);
        else
            tally = examine(launch, result, correlation);
    }
    smw_return_thread(borrowed);
    return tally;
}

SMW_COLD void smw_launch_unseen(const char *api, const struct smw_launch_request *request,
                                int result)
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
    smw_record_call(&(struct smw_entry){.tally = tally, .api = api, .grid = request->grid});
    smw_report_tally(&event, &target, tally);
    smw_return_thread(borrowed);
}
