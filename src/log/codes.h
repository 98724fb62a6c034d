/* The table of findings: each code, its severity and what it means. */
#pragma once

#include <stdint.h>

enum smw_severity {
    SMW_NOTE,
    SMW_WARNING,
    SMW_ERROR,
    SMW_SEVERITY_COUNT,
};

/* In the order in which the findings of one call are reported. */
/* clang-format off */
#define SMW_CODE_TABLE(X) \
    X(SIZE_TRUNCATED,          "size-truncated",          SMW_WARNING) \
    X(NO_OPT_IN,               "no-opt-in",               SMW_ERROR)   \
    X(OPT_IN_TOO_SMALL,        "opt-in-too-small",        SMW_ERROR)   \
    X(OVER_DEVICE_LIMIT,       "over-device-limit",       SMW_ERROR)   \
    X(COOPERATIVE_TOO_LARGE,   "cooperative-too-large",   SMW_ERROR)   \
    X(BAD_CARVEOUT,            "bad-carveout",            SMW_ERROR)   \
    X(OTHER_CAUSE,             "other-cause",             SMW_ERROR)   \
    X(NOT_PORTABLE,            "not-portable",            SMW_ERROR)   \
    X(OVER_BUDGET,             "over-budget",             SMW_ERROR)   \
    X(LOW_OCCUPANCY,           "low-occupancy",           SMW_ERROR)   \
    X(OPT_IN_REFUSED,          "opt-in-refused",          SMW_WARNING) \
    X(CARVEOUT_ROUNDED,        "carveout-rounded",        SMW_WARNING) \
    X(CARVEOUT_TOO_SMALL,      "carveout-too-small",      SMW_WARNING) \
    X(OCCUPANCY_BEFORE_OPT_IN, "occupancy-before-opt-in", SMW_WARNING) \
    X(OPT_IN_ADDED,            "opt-in-added",            SMW_WARNING) \
    X(MODEL_MISMATCH,          "model-mismatch",          SMW_WARNING) \
    X(SIZE_ROUNDED,            "size-rounded",            SMW_NOTE)    \
    X(OVER_48K,                "over-48k",                SMW_NOTE)    \
    X(OCCUPANCY_CLIFF,         "occupancy-cliff",         SMW_NOTE)
/* clang-format on */

enum smw_code {
#define X(id, name, severity) SMW_##id,
    SMW_CODE_TABLE(X)
#undef X
    SMW_CODE_COUNT
};

/* A set of codes, one bit each. */
typedef uint32_t smw_codes;

#define SMW_BIT(code) ((smw_codes)1 << (code))
#define SMW_FOR_CODES(code, set)                                                                   \
    for (enum smw_code code = smw_first_code(set); (code) < SMW_CODE_COUNT;                        \
         (code) = smw_first_code((set) & ~(2 * SMW_BIT(code) - 1)))

static inline enum smw_code smw_first_code(smw_codes set)
{
    return set ? (enum smw_code)__builtin_ctz(set) : SMW_CODE_COUNT;
}

const char *smw_code_name(enum smw_code code);
enum smw_severity smw_code_severity(enum smw_code code);
const char *smw_severity_name(enum smw_severity severity);
smw_codes smw_codes_of_severity(enum smw_severity severity);
