/* The findings about what a kernel does with its shared memory as it runs. */
#include "check/checks.h"

bool smw_finds_overrun(const struct smw_event *event)
{
    return event->action == SMW_USAGE && event->usage.dynamic_bytes > smw_event_dynamic(event);
}

static void say_likely_mistake(struct smw_text *out, int64_t asked, int64_t used)
{
    if (!asked)
        smw_text_add(out, ": is the launch's size left out?");
    else if (used % asked)
        smw_text_addf(out, ", which is %s more", SMW_N(used - asked));
    else
        smw_text_addf(out, ", which is %s times as many: %s", SMW_N(used / asked),
                      used == 4 * asked || used == 8 * asked || used == 16 * asked
                          ? "elements for bytes?"
                          : "another type, block size or number of stages?");
}

/* The dynamic array starts where the static ones end, and compiled code does not say whether a
 * kernel has one. So with no dynamic bytes, either kind of array can be the one that was overrun.
 */
static bool may_be_static_array(const struct smw_event *event)
{
    return !smw_event_dynamic(event) && event->kernel->static_bytes > 0;
}

static int64_t total_used(const struct smw_event *event)
{
    return (int64_t)event->kernel->static_bytes + event->usage.dynamic_bytes;
}

static void say_what_was_touched(struct smw_text *out, const struct smw_event *event)
{
    const struct smw_gpu *gpu = &event->device->gpu;
    const struct smw_usage_figure *usage = &event->usage;
    const char *least = usage->gap ? "at least " : "";
    if (may_be_static_array(event)) {
        smw_text_addf(out, "it has %s static bytes and asked for no dynamic ones, and touched %s%s",
                      SMW_N(event->kernel->static_bytes), least, SMW_N(total_used(event)));
    } else {
        smw_text_addf(out, "it asked for %s B and touched %s%s", SMW_N(smw_event_dynamic(event)),
                      least, SMW_N(usage->dynamic_bytes));
        if (!usage->gap)
            say_likely_mistake(out, smw_event_dynamic(event), usage->dynamic_bytes);
    }
    smw_text_add(out, "\n");
    if (usage->gap)
        smw_text_addf(out, "its whole need is not known: %s\n", smw_gap_reason(usage->gap));
    if (smw_allocated_bytes(gpu, total_used(event)) >
        smw_allocated_bytes(gpu, smw_event_total(event))) {
        if (usage->was_padded && usage->gap != SMW_GAP_FAULT)
            smw_text_add(out, "the check gave it more bytes, which may have hidden a crash\n");
    } else if (!usage->gap) {
        smw_text_add(out, "that is within the allocation's padding, so this GPU lets it by\n");
    }
}

static void say_dynamic_fix(struct smw_text *out, const struct smw_event *event)
{
    const struct smw_usage_figure *usage = &event->usage;
    if (usage->gap) {
        /* Passing a lower bound can still crash, so it is not offered. */
        smw_text_add(out, "work the launch's size out from the kernel's arrays, and check its "
                          "indexes");
        if (smw_gap_remedy(usage->gap))
            smw_text_addf(out, "; to measure the size, %s", smw_gap_remedy(usage->gap));
        return;
    }
    smw_text_addf(out, "pass %d dynamic bytes to the launch", usage->dynamic_bytes);
    if (usage->dynamic_bytes > event->shape.dynamic_limit) {
        smw_text_add(out, ", and before it, ");
        smw_say_statement(out, event, SMW_SAY_OPT_IN, usage->dynamic_bytes);
    }
}

static void say_static_fix(struct smw_text *out, const struct smw_event *event)
{
    smw_text_add(out, "if the kernel has no extern __shared__ array, it ran past a static one: "
                      "clamp the index");
    if (total_used(event) <= SMW_DEFAULT_LIMIT_BYTES) {
        smw_text_add(out, ", or enlarge the array");
        if (!event->usage.gap)
            smw_text_addf(out, " until the static bytes come to %s", SMW_N(total_used(event)));
    }
    smw_text_add(out, "; if it has one, ");
}

void smw_describe_overrun(struct smw_finding *finding, const struct smw_event *event)
{
    smw_say_kernel(&finding->headline, "launch of ", event, " ran past its shared memory");
    say_what_was_touched(&finding->detail, event);
    if (total_used(event) > event->device->gpu.max_block_bytes) {
        smw_text_add(&finding->fix,
                     "no launch can have that many: check the kernel's indexes, or ");
        smw_say_shrink(&finding->fix, event, event->device->gpu.max_block_bytes);
        return;
    }
    if (may_be_static_array(event))
        say_static_fix(&finding->fix, event);
    say_dynamic_fix(&finding->fix, event);
}

static struct smw_request request_for_used(const struct smw_event *event)
{
    struct smw_request request = smw_event_request(event);
    request.shared_bytes = event->kernel->static_bytes + event->usage.dynamic_bytes;
    return request;
}

static int blocks_for_used(const struct smw_event *event)
{
    struct smw_request request = request_for_used(event);
    return smw_grant(&event->device->gpu, &request).blocks_per_sm;
}

static bool spares_opt_in(const struct smw_event *event)
{
    return smw_event_total(event) > SMW_DEFAULT_LIMIT_BYTES &&
           request_for_used(event).shared_bytes <= SMW_DEFAULT_LIMIT_BYTES;
}

static bool gains_a_block(const struct smw_event *event)
{
    return event->shape.grant.blocks_per_sm > 0 &&
           blocks_for_used(event) > event->shape.grant.blocks_per_sm;
}

bool smw_finds_unused_bytes(const struct smw_event *event)
{
    return event->action == SMW_FINAL_USAGE && !event->usage.gap &&
           event->usage.dynamic_bytes < smw_event_dynamic(event) &&
           (gains_a_block(event) || spares_opt_in(event));
}

void smw_describe_unused_bytes(struct smw_finding *finding, const struct smw_event *event)
{
    smw_say_kernel(&finding->headline, "", event, "");
    smw_text_addf(&finding->headline, " asks for %s dynamic bytes, and touched %s",
                  SMW_N(smw_event_dynamic(event)), SMW_N(event->usage.dynamic_bytes));
    if (gains_a_block(event))
        smw_text_addf(&finding->detail,
                      "with only those, an SM would hold %d blocks in place of %d\n",
                      blocks_for_used(event), event->shape.grant.blocks_per_sm);
    if (spares_opt_in(event))
        smw_text_add(&finding->detail, "with only those, it would need no opt-in\n");
    if (event->has_unchecked_repeats) {
        smw_text_add(&finding->detail, "only one of its launches was checked, and the others may "
                                       "have touched more\n");
        smw_text_add(&finding->fix, "run with `--bounds all`, which gives the size to pass");
        return;
    }
    smw_text_add(&finding->detail, "this holds for the inputs seen; others may touch more\n");
    smw_text_addf(&finding->fix, "if no input needs more, pass %d dynamic bytes to the launch",
                  event->usage.dynamic_bytes);
}
