#include "check/finding.h"

#include "base/escape.h"
#include "check/wording.h"

static smw_describer *const describers[SMW_CODE_COUNT] = {
    [SMW_SIZE_TRUNCATED] = smw_describe_size_truncated,
    [SMW_NO_OPT_IN] = smw_describe_no_opt_in,
    [SMW_OPT_IN_TOO_SMALL] = smw_describe_opt_in_too_small,
    [SMW_OVER_DEVICE_LIMIT] = smw_describe_over_device_limit,
    [SMW_COOPERATIVE_TOO_LARGE] = smw_describe_cooperative_too_large,
    [SMW_BAD_CARVEOUT] = smw_describe_bad_carveout,
    [SMW_OTHER_CAUSE] = smw_describe_other_cause,
    [SMW_NOT_PORTABLE] = smw_describe_not_portable,
    [SMW_OVER_BUDGET] = smw_describe_over_budget,
    [SMW_LOW_OCCUPANCY] = smw_describe_low_occupancy,
    [SMW_OPT_IN_ADDED] = smw_describe_opt_in_added,
    [SMW_OPT_IN_REFUSED] = smw_describe_opt_in_refused,
    [SMW_CARVEOUT_ROUNDED] = smw_describe_carveout_rounded,
    [SMW_CARVEOUT_TOO_SMALL] = smw_describe_carveout_too_small,
    [SMW_OCCUPANCY_BEFORE_OPT_IN] = smw_describe_occupancy_before_opt_in,
    [SMW_MODEL_MISMATCH] = smw_describe_model_mismatch,
    [SMW_SIZE_ROUNDED] = smw_describe_size_rounded,
    [SMW_OVER_48K] = smw_describe_over_48k,
    [SMW_OCCUPANCY_CLIFF] = smw_describe_occupancy_cliff,
};

struct smw_finding smw_describe(enum smw_code code, const struct smw_event *event,
                                const char *place)
{
    struct smw_finding finding = {.code = code};
    describers[code](&finding, event);
    if (event->action == SMW_LAUNCH && event->captured && event->shape.result != SMW_SUCCESS &&
        !event->refused_by_emulation && smw_code_severity(code) == SMW_ERROR)
        smw_text_add(&finding.detail, "the stream was being captured: the capture is now invalid, "
                                      "and ending it will fail with error 901\n");
    smw_text_addf(&finding.message, "%s\n%s%s", smw_text_string(&finding.headline),
                  smw_text_string(&finding.detail), place);
    if (!place[0] && finding.message.length)
        smw_text_cut(&finding.message, finding.message.length - 1);
    return finding;
}

void smw_finding_free(struct smw_finding *finding)
{
    smw_text_free(&finding->headline);
    smw_text_free(&finding->detail);
    smw_text_free(&finding->fix);
    smw_text_free(&finding->message);
}

static void add_part(struct smw_text *out, size_t start, const char *words, const char *part)
{
    if (!part)
        return;
    smw_text_addf(out, "%s%s", out->length > start ? ", " : "", words);
    smw_add_printable(out, part);
}

void smw_add_place(struct smw_text *out, const struct smw_event *event,
                   const struct smw_place *place)
{
    size_t start = out->length;
    add_part(out, start, "called from ", place->caller);
    add_part(out, start, "rank ", place->rank == SMW_UNKNOWN ? NULL : SMW_N(place->rank));
    if (event->device) {
        smw_text_addf(out, "%sdevice %d (", out->length > start ? ", " : "",
                      event->device->ordinal);
        smw_add_printable(out, event->device->name);
        if (event->device->is_emulated)
            smw_text_addf(out, " emulating sm_%d", smw_gpu_number(&event->device->gpu));
        smw_text_addf(out, ", up to %s B per block)", SMW_N(event->device->gpu.max_block_bytes));
    }
    if (out->length > start && (place->python_caller || place->test))
        smw_text_add(out, "\n");
    start = out->length;
    add_part(out, start, "in Python, from ", place->python_caller);
    add_part(out, start, "during the test ", place->test);
}

void smw_add_printed_finding(struct smw_text *out, enum smw_severity severity, const char *code,
                             const char *message, const char *fix)
{
    int length = (int)strcspn(message, "\n");
    smw_text_addf(out, "%s: %.*s [%s]\n", smw_severity_name(severity), length, message, code);
    for (message += length; *message; message += length) {
        message++;
        length = (int)strcspn(message, "\n");
        smw_text_addf(out, "  %.*s\n", length, message);
    }
    smw_text_addf(out, "  fix: %s\n", fix);
}
