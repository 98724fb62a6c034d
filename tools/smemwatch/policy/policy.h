/* What --fail-on asks of a command, with all that it is judged by. */
#pragma once

#include "check/evidence.h"
#include "settings/rules.h"

enum policy_use {
    FOR_RUN,
    FOR_REPORT,
    FOR_SCAN,
    FOR_DIFF,
};

/* What the user gave. Only `use` and `list` are needed. */
struct policy_request {
    enum policy_use use;
    const char *list; /* NULL for no policy */
    struct smw_goals goals;
    const struct smw_rules *suppressions;
    int64_t tolerance_bytes;
    int failed_status; /* in place of 86 */
};

struct policy {
    bool is_set;
    smw_codes codes;
    smw_codes
        named; /* by their own names; a severity covers only the codes that have their setting */
    unsigned kinds; /* of change, a bit for each enum smw_diff_kind */
    bool needs_launch;
    struct smw_goals goals;
    const struct smw_rules *suppressions; /* never NULL */
    int64_t tolerance_bytes;
    int failed_status;
};

/* Fails on a list that is empty or mistyped, or that names what this command could never judge. */
struct policy make_policy(struct policy_request request);
