/* Private to check/: the function that words each finding, and the phrases that they share. */
#pragma once

#include "check/finding.h"

typedef void smw_describer(struct smw_finding *finding, const struct smw_event *event);

/* wording_limit.c */
smw_describer smw_describe_no_opt_in, smw_describe_opt_in_too_small, smw_describe_over_device_limit,
    smw_describe_opt_in_refused, smw_describe_occupancy_before_opt_in, smw_describe_size_truncated,
    smw_describe_opt_in_added;
/* wording_carveout.c */
smw_describer smw_describe_bad_carveout, smw_describe_carveout_rounded,
    smw_describe_carveout_too_small, smw_describe_model_mismatch;
/* wording_size.c */
smw_describer smw_describe_size_rounded, smw_describe_over_48k, smw_describe_occupancy_cliff,
    smw_describe_cooperative_too_large;
/* wording_goals.c */
smw_describer smw_describe_not_portable, smw_describe_over_budget, smw_describe_low_occupancy;
/* wording_other.c */
smw_describer smw_describe_other_cause;

/* `before`, the kernel's short name, `after`. */
void smw_say_kernel(struct smw_text *out, const char *before, const struct smw_event *event,
                    const char *after);
/* The headline "launch of k refused", or its like for a node or an attribute. */
void smw_say_refused(struct smw_finding *finding, const struct smw_event *event);
/* "49,152 dynamic + 4,096 static = 53,248 B (52 KiB)" */
void smw_say_sum(struct smw_text *out, const struct smw_event *event);
/* "error 400 (CUDA_ERROR_INVALID_HANDLE)" */
void smw_say_result(struct smw_text *out, const struct smw_event *event);
/* The reason and fix for a result that has nothing to do with sizes. */
void smw_say_unrelated_result(struct smw_finding *finding, const struct smw_event *event);
/* Says that the kernel itself must come down to `total_bytes`, static and dynamic together. */
void smw_say_shrink(struct smw_text *out, const struct smw_event *event, int64_t total_bytes);
