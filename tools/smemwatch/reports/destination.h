/* Where --output sends a report, and the files that a report must never replace. */
#pragma once

#include "reports/report.h"

/* Fails if the path cannot be written, or has a log. It changes nothing. */
void check_destination(const char *path);
/* Fails if the report would replace this input, which may be NULL. `what` says what that is. */
void refuse_to_replace(const char *path, const char *input, const char *what);
/* Writes the report to the path, or to `otherwise` if that is NULL. Fails if it cannot. */
void send_report(const struct report *report, const char *path, FILE *otherwise);
