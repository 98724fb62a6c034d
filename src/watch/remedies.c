#include "watch/remedies.h"

#include "check/obstacle.h"
#include "host/output.h"
#include "host/thread.h"
#include "model/search.h"
#include "watch/driver.h"
#include "watch/session.h"

enum {
    /* The driver that brought the carveout as a launch attribute. */
    FIRST_DRIVER_TO_OVERRIDE = 12050,
};

/* Held from reading a limit to setting it, or two threads could lower it between them. */
static pthread_mutex_t raising = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint64_t used_rules;

/* A limit set on the CUfunction would beat every later cudaFuncSetAttribute of the program's, so
 * the CUkernel comes first. */
static bool set_limit(const struct smw_target *target, int bytes)
{
    int ordinal = target->device->record.ordinal;
    int on_kernel;
    if (target->parent &&
        SMW_ASK(cuKernelGetAttribute, &on_kernel, SMW_FUNC_MAX_DYNAMIC, target->parent, ordinal) &&
        on_kernel < bytes)
        (void)SMW_ASK(cuKernelSetAttribute, SMW_FUNC_MAX_DYNAMIC, bytes, target->parent, ordinal);
    return smw_target_attribute(target, SMW_FUNC_MAX_DYNAMIC) >= bytes ||
           (target->function &&
            SMW_ASK(cuFuncSetAttribute, target->function, SMW_FUNC_MAX_DYNAMIC, bytes));
}

int32_t smw_raise_limit(const struct smw_target *target, const struct smw_event *event)
{
    int64_t bytes = smw_event_dynamic(event);
    if (!smw_event_is_sized(event) || bytes <= event->shape.dynamic_limit ||
        event->shape.dynamic_bytes > UINT32_MAX ||
        smw_event_total(event) > event->device->gpu.max_block_bytes ||
        smw_find_obstacle(event) != SMW_NO_OBSTACLE)
        return SMW_UNKNOWN;
    pthread_mutex_lock(&raising);
    int32_t before = smw_target_attribute(target, SMW_FUNC_MAX_DYNAMIC);
    bool raised = before != SMW_UNKNOWN && before < bytes;
    if (raised) {
        smw_begin_change(&target->kernel->limit);
        raised = set_limit(target, (int)bytes);
        smw_end_change(&target->kernel->limit, true);
    }
    pthread_mutex_unlock(&raising);
    return raised ? before : SMW_UNKNOWN;
}

static uint64_t bit_of(size_t rule)
{
    return rule < 64 ? (uint64_t)1 << rule : 0;
}

static const struct smw_rule *first_match(const struct smw_kernel_record *kernel)
{
    const struct smw_rules *rules = &smw_session.settings.carveouts;
    for (size_t i = 0; i < rules->count; i++) {
        if (smw_rule_matches(&rules->items[i], kernel)) {
            used_rules |= bit_of(i);
            return &rules->items[i];
        }
    }
    return NULL;
}

static void say_no_percentage(const struct smw_target *target, struct smw_request request,
                              int64_t bytes)
{
    const struct smw_gpu *gpu = &target->device->record.gpu;
    struct smw_text sizes = {0};
    int last = SMW_UNKNOWN;
    for (request.carveout_percent = 0; request.carveout_percent <= 100;
         request.carveout_percent++) {
        int size = smw_grant(gpu, &request).carveout_bytes;
        if (size != last)
            smw_text_addf(&sizes, "%s%s", sizes.length ? ", " : "", SMW_KIB(size));
        last = size;
    }
    smw_say("warning: SMEMWATCH_CARVEOUT: no percentage yields %s for %s, with %s B per block, so "
            "it runs as the program asked; it can have %s",
            SMW_KIB(bytes),
            target->kernel->record.short_name ? target->kernel->record.short_name : "a kernel",
            SMW_N(request.shared_bytes), sizes.length ? sizes.data : "no size that we know of");
    smw_text_free(&sizes);
}

int32_t smw_choose_carveout(const struct smw_target *target, const struct smw_event *event)
{
    static atomic_bool told_of_driver;
    const struct smw_rule *rule = smw_event_is_sized(event) ? first_match(event->kernel) : NULL;
    /* A bad attribute of the program's must still be refused. */
    if (!rule || (event->carveout_is_attribute && (uint32_t)event->shape.carveout_percent > 100))
        return SMW_UNKNOWN;
    const struct smw_device_record *real = &target->device->record;
    if (real->driver_version < FIRST_DRIVER_TO_OVERRIDE) {
        if (!atomic_exchange(&told_of_driver, true))
            smw_say("warning: SMEMWATCH_CARVEOUT needs a driver of CUDA 12.5 or later, and is "
                    "ignored");
        return SMW_UNKNOWN;
    }
    if (rule->percent >= 0)
        return rule->percent;

    struct smw_request request = smw_event_request(event);
    int percent = rule->bytes <= real->gpu.shared_per_sm_bytes
                      ? smw_percent_yielding(&real->gpu, request, (int)rule->bytes)
                      : -1;
    if (percent < 0 && !atomic_exchange(&target->kernel->told_of_carveout, true))
        say_no_percentage(target, request, rule->bytes);
    return percent < 0 ? SMW_UNKNOWN : percent;
}

void smw_say_unused_carveouts(void)
{
    const struct smw_rules *rules = &smw_session.settings.carveouts;
    for (size_t i = 0; i < rules->count; i++)
        if (bit_of(i) & ~used_rules)
            smw_say("warning: SMEMWATCH_CARVEOUT: '%s' applied to no kernel that was launched",
                    rules->items[i].kernel_glob);
}

void smw_remedies_after_fork(void)
{
    raising = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}
