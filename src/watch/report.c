#include "watch/report.h"

#include "base/escape.h"
#include "check/finding.h"
#include "check/judge.h"
#include "host/output.h"
#include "watch/call.h"
#include "watch/driver.h"
#include "watch/opt_ins.h"
#include "watch/policy.h"

enum {
    MOST_NOTES_PER_CODE = 3,
};

static atomic_int notes_printed[SMW_CODE_COUNT];

struct smw_event smw_event_for(enum smw_action action, const char *api,
                               const struct smw_target *target, int result)
{
    return (struct smw_event){
        .action = action,
        .api = api,
        .kernel = &target->kernel->record,
        .device = target->device ? &target->device->record : NULL,
        .result_name = result == SMW_SUCCESS ? NULL : smw_result_name(result),
        .change = {.device = smw_ordinal_of(target->device), .result = result},
        .shape = {.device = smw_ordinal_of(target->device), .result = result},
        .max_threads = target->max_threads,
    };
}

/* The user cannot change NVIDIA's prebuilt kernels, so only their refusals are worth a word. */
static smw_codes quiet_among(const struct smw_event *event, smw_codes codes)
{
    bool is_refused_launch = (event->action == SMW_LAUNCH || event->action == SMW_GRAPH_NODE) &&
                             event->shape.result != SMW_SUCCESS;
    return event->kernel->prebuilt && !is_refused_launch ? codes : 0;
}

struct smw_tally *smw_tally_event(struct smw_event *event, const struct smw_target *target,
                                  struct smw_tally *draft)
{
    smw_codes codes = event->change.findings = event->shape.findings = smw_judge(event);
    memset(draft, 0, sizeof *draft);
    draft->kernel = target->kernel;
    draft->device = target->device;
    draft->id = SMW_UNKNOWN;
    draft->quiet = quiet_among(event, codes);
    draft->is_attribute = event->action == SMW_SET_ATTRIBUTE;
    if (draft->is_attribute)
        draft->change = event->change;
    else
        draft->shape = event->shape;
    struct smw_tally *remembered = smw_remember(draft, event->captured);
    return remembered ? remembered : draft;
}

void smw_record_call(struct smw_tally *tally, struct smw_occasion occasion)
{
    bool refused =
        (tally->is_attribute ? tally->change.result : tally->shape.result) != SMW_SUCCESS;
    bool in_graph = occasion.captured && !refused;
    bool is_repeat = false;
    if (tally->id == SMW_UNKNOWN)
        smw_count_other(tally, in_graph);
    else
        is_repeat = atomic_fetch_add_explicit(in_graph ? &tally->captured : &tally->calls, 1,
                                              memory_order_relaxed);
    if (is_repeat && !smw_journal_takes_repeats())
        return;
    occasion.thread = smw_thread_id();
    if (!occasion.time_ns)
        occasion.time_ns = smw_elapsed_ns();
    smw_journal_call(&(struct smw_entry){.tally = tally, .occasion = occasion}, is_repeat, refused);
}

static smw_codes claim(_Atomic smw_codes *claimed, smw_codes codes)
{
    return codes & ~*claimed ? codes & ~atomic_fetch_or(claimed, codes) : 0;
}

static smw_codes choose_printed(smw_codes codes, smw_codes failing)
{
    smw_codes printed = 0;
    SMW_FOR_CODES (code, codes) {
        enum smw_severity severity = smw_code_severity(code);
        if (severity >= smw_session.settings.lowest_printed &&
            (severity != SMW_NOTE || failing & SMW_BIT(code) ||
             notes_printed[code]++ < MOST_NOTES_PER_CODE))
            printed |= SMW_BIT(code);
    }
    return printed;
}

static enum smw_dialect dialect_of(const struct smw_target *target, const struct smw_caller *caller)
{
    const char *binary = caller->frame_count ? caller->frames[0].binary : NULL;
    if (caller->through_runtime)
        return SMW_RUNTIME_API;
    if (binary && strstr(binary, "/cupy_backends/"))
        return SMW_CUPY_API;
    return target->handle_is_kernel ? SMW_KERNEL_API : SMW_FUNCTION_API;
}

static void publish(enum smw_code code, const struct smw_event *event,
                    const struct smw_target *target, const struct smw_caller *caller, bool quiet,
                    bool print)
{
    const char *caller_name = caller->name.length ? caller->name.data : NULL;
    struct smw_finding finding = smw_describe(code, event);
    struct smw_text place = {0};
    struct smw_text message = {0};
    smw_add_place(&place, event, caller_name, smw_session.identity.rank);
    smw_add_message(&message, &finding, smw_text_string(&place));
    struct smw_finding_record record = {
        .code = code,
        .kernel = event->kernel,
        .device = smw_ordinal_of(target->device),
        .message = smw_text_string(&message),
        .fix = smw_text_string(&finding.fix),
        .caller = caller_name,
        .callers = caller->frames,
        .caller_count = caller->frame_count,
        .exempt = quiet,
    };
    smw_journal_finding(&record, target->kernel, target->device);
    if (print) {
        struct smw_text printed = {0};
        smw_add_printed_finding(&printed, code, record.message, record.fix);
        smw_print(&printed);
        smw_text_free(&printed);
    }
    smw_text_free(&message);
    smw_text_free(&place);
    smw_finding_free(&finding);
}

static void publish_all(struct smw_event *event, const struct smw_target *target, smw_codes codes,
                        smw_codes quiet, smw_codes printed)
{
    /* A measurement arrives later, and on another thread, than the call that it is about. */
    struct smw_stack stack = {0};
    if (event->action != SMW_MEASUREMENT)
        stack = smw_capture_stack();
    struct smw_caller caller;
    smw_find_caller(&caller, &stack, event->kernel,
                    printed || codes & ~quiet & ~smw_codes_of_severity(SMW_NOTE));
    event->dialect = dialect_of(target, &caller);

    struct smw_text setter = {0};
    bool about_limit = event->action == SMW_OCCUPANCY_QUERY ||
                       (event->action != SMW_SET_ATTRIBUTE && event->shape.result != SMW_SUCCESS);
    if (about_limit && smw_tell_opt_in_story(target, event, &setter))
        event->dialect = SMW_FUNCTION_API;

    SMW_FOR_CODES (code, codes)
        publish(code, event, target, &caller, quiet & SMW_BIT(code), printed & SMW_BIT(code));
    smw_text_free(&setter);
    smw_text_free(&caller.name);
}

static void report(struct smw_event *event, const struct smw_target *target, smw_codes codes,
                   smw_codes quiet)
{
    struct smw_kernel *kernel = target->kernel;
    smw_codes failing = smw_failing_codes(event, codes & ~quiet);
    if (failing)
        smw_mark_failed();
    /* Only the thread that writes a finding acts on it, so that it is in the log by then. */
    failing = claim(&kernel->failed, failing);
    smw_codes fresh = claim(&kernel->reported, codes & ~quiet) | failing;
    smw_codes fresh_quiet = claim(&kernel->reported_quietly, quiet);
    if (fresh | fresh_quiet)
        publish_all(event, target, fresh | fresh_quiet, quiet, choose_printed(fresh, failing));
    if (failing)
        smw_enforce(smw_first_code(failing));
}

void smw_report_tally(struct smw_event *event, const struct smw_target *target,
                      const struct smw_tally *tally)
{
    report(event, target, event->shape.findings, tally->quiet);
}

void smw_report_event(struct smw_event *event, const struct smw_target *target)
{
    smw_codes codes = smw_judge(event);
    smw_count_findings(codes, quiet_among(event, codes));
    report(event, target, codes, quiet_among(event, codes));
}

void smw_report_after_fork(void)
{
    for (int code = 0; code < SMW_CODE_COUNT; code++)
        notes_printed[code] = 0;
}
