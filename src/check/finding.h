/* A finding in words. All of its text is safe to print. */
#pragma once

#include "base/text.h"
#include "check/event.h"

struct smw_finding {
    enum smw_code code;
    struct smw_text headline; /* what happened */
    struct smw_text detail;   /* the arithmetic: lines, each ended by a newline */
    struct smw_text fix;
    struct smw_text message; /* as the log has it: headline, detail and place, a line each */
};

/* `code` is one that smw_judge() gave for this event. `place` is smw_add_place()'s, or "". */
struct smw_finding smw_describe(enum smw_code code, const struct smw_event *event,
                                const char *place);
void smw_finding_free(struct smw_finding *finding);

/* Any of these can be unknown. */
struct smw_place {
    const char *caller;
    const char *python_caller;
    const char *test;
    int rank;
};

/* "called from f (a.cu:4), device 0 (...)", and a second line for Python. */
void smw_add_place(struct smw_text *out, const struct smw_event *event,
                   const struct smw_place *place);
/* A message and its fix as they are printed, from the severity on. */
void smw_add_printed_finding(struct smw_text *out, enum smw_severity severity, const char *code,
                             const char *message, const char *fix);

/* The carveouts that some percentage yields for this block: "64 KiB, 100 KiB". */
void smw_add_carveout_choices(struct smw_text *out, const struct smw_gpu *gpu,
                              struct smw_request request);

/* Statements that work as written, in the event's dialect. */
enum smw_statement {
    SMW_SAY_OPT_IN,
    SMW_SAY_CARVEOUT,
    SMW_SAY_LARGE_CLUSTERS,
};
void smw_say_statement(struct smw_text *out, const struct smw_event *event,
                       enum smw_statement statement, int64_t value);
