/* The findings about a kernel that Triton refused by itself. */
#include "base/escape.h"
#include "check/checks.h"

static void say_arithmetic(struct smw_text *out, const struct smw_event *event)
{
    const struct smw_triton_refusal *refusal = event->triton;
    int64_t over = refusal->required - refusal->limit;
    smw_say_config(out, event);
    if (smw_is_about_shared_memory(refusal)) {
        smw_text_addf(out, "it needs %s, %s over the %s that a block can have on this GPU\n",
                      SMW_SIZE(refusal->required), SMW_N(over), SMW_SIZE(refusal->limit));
        return;
    }
    smw_text_addf(out, "it needs %s %s", SMW_N(refusal->required),
                  strcmp(refusal->resource, "tensor memory") == 0 ? "columns of " : "");
    smw_add_printable(out, refusal->resource);
    smw_text_addf(out, ", %s over the limit of %s\n", SMW_N(over), SMW_N(refusal->limit));
}

static void say_edit(struct smw_text *out, const struct smw_triton_refusal *refusal)
{
    int stages = refusal->stages;
    switch (refusal->origin) {
    case SMW_IN_LAUNCH:
        smw_text_addf(out, "pass num_stages=%d to the launch", stages);
        break;
    case SMW_IN_AUTOTUNER:
        smw_text_addf(out, "give that triton.Config num_stages=%d", stages);
        break;
    case SMW_IN_EITHER:
        smw_text_addf(out, "give its launch, or that triton.Config, num_stages=%d", stages);
        break;
    case SMW_IN_INDUCTOR:
        smw_text_addf(out, "Inductor chose this config, and has no option for num_stages=%d",
                      stages);
        break;
    case SMW_IN_FLEX_ATTENTION:
    case SMW_IN_FLEX_BACKWARD:
        smw_text_addf(out, "pass kernel_options={\"%s_num_stages\": %d} to flex_attention",
                      refusal->origin == SMW_IN_FLEX_ATTENTION ? "fwd" : "bwd", stages);
        break;
    }
    if (refusal->stages_in_loops)
        smw_text_addf(out, ", and give its tl.range loops at most num_stages=%d", stages);
}

static void say_smaller_tiles(struct smw_text *out, const struct smw_triton_refusal *refusal)
{
    smw_text_add(out, "the tile sizes");
    if (refusal->tiles[0]) {
        smw_text_add(out, " (");
        smw_add_printable(out, refusal->tiles);
        smw_text_add(out, ")");
    }
    if (refusal->origin >= SMW_IN_FLEX_ATTENTION)
        smw_text_add(out, " in flex_attention's kernel_options");
}

static void say_fix_for_size(struct smw_text *out, const struct smw_triton_refusal *refusal)
{
    if (refusal->stages_bytes < 0) {
        smw_text_add(out, "lower num_stages, or ");
        say_smaller_tiles(out, refusal);
        smw_text_add(out, "; this fix was not compiled");
        smw_text_add(out, refusal->why_unknown ? ": " : "");
        smw_add_printable(out, refusal->why_unknown ? refusal->why_unknown : "");
    } else if (refusal->stages_bytes > refusal->limit) {
        smw_text_addf(out, "no stage count fits (num_stages=1 needs %s B), so shrink ",
                      SMW_N(refusal->stages_bytes));
        say_smaller_tiles(out, refusal);
    } else {
        smw_text_addf(out, "num_stages=%d needs %s B and fits: ", refusal->stages,
                      SMW_N(refusal->stages_bytes));
        say_edit(out, refusal);
        smw_text_addf(out, "; %s run with SMEMWATCH_FIX=stages",
                      refusal->origin == SMW_IN_INDUCTOR ? "so" : "or");
    }
}

void smw_describe_triton_refusal(struct smw_finding *finding, const struct smw_event *event)
{
    const struct smw_triton_refusal *refusal = event->triton;
    const struct smw_triton *triton = event->kernel->build.triton;
    smw_say_kernel(&finding->headline, "Triton refused ", event, ": out of resource: ");
    smw_add_printable(&finding->headline, refusal->resource);
    say_arithmetic(&finding->detail, event);
    if (triton && triton->autotuner)
        smw_text_add(&finding->detail, "the autotuner was left with no config that runs\n");
    if (smw_is_about_shared_memory(refusal)) {
        say_fix_for_size(&finding->fix, refusal);
    } else if (strcmp(refusal->resource, "threads") == 0) {
        smw_text_addf(&finding->fix, "lower num_warps to at most %d, or the registers with maxnreg",
                      refusal->limit < 32 ? 1 : 1 << (63 - __builtin_clzll(refusal->limit / 32)));
    } else {
        smw_text_add(&finding->fix, "lower num_stages, or ");
        say_smaller_tiles(&finding->fix, refusal);
    }
}

static bool ends_with(const struct smw_event *event, enum smw_refusal_outcome outcome)
{
    return event->action == SMW_TRITON_REFUSAL && event->triton->outcome == outcome;
}

bool smw_finds_stages_lowered(const struct smw_event *event)
{
    return ends_with(event, SMW_STAGES_ARE_LOWERED);
}

void smw_describe_stages_lowered(struct smw_finding *finding, const struct smw_event *event)
{
    smw_say_kernel(&finding->headline, "SMEMWATCH_FIX lowered the stages of ", event, "");
    smw_text_addf(&finding->headline, " to %d", event->triton->stages);
    say_arithmetic(&finding->detail, event);
    smw_text_addf(&finding->detail, "num_stages=%d needs %s B and fits; it may be slower\n",
                  event->triton->stages, SMW_N(event->triton->stages_bytes));
    say_edit(&finding->fix, event->triton);
}

bool smw_finds_config_skipped(const struct smw_event *event)
{
    return ends_with(event, SMW_AUTOTUNER_DROPS_IT);
}

void smw_describe_config_skipped(struct smw_finding *finding, const struct smw_event *event)
{
    smw_say_kernel(&finding->headline, "the autotuner dropped a config of ", event, "");
    say_arithmetic(&finding->detail, event);
    smw_text_add(&finding->fix, "none needed while another config fits");
}

bool smw_finds_one_stage_retry(const struct smw_event *event)
{
    return ends_with(event, SMW_INDUCTOR_RETRIES_IT);
}

void smw_describe_one_stage_retry(struct smw_finding *finding, const struct smw_event *event)
{
    const struct smw_triton_refusal *refusal = event->triton;
    smw_say_kernel(&finding->headline, "Triton refused ", event,
                   ", so Inductor runs it with one stage");
    say_arithmetic(&finding->detail, event);
    smw_text_add(&finding->detail,
                 "one stage overlaps no load with the work, and can be far slower\n");
    if (!smw_is_about_shared_memory(refusal) || refusal->stages == 1) {
        smw_text_add(&finding->fix, "none needed for it to run; for more stages, shrink ");
        say_smaller_tiles(&finding->fix, refusal);
    } else {
        say_fix_for_size(&finding->fix, refusal);
    }
}
