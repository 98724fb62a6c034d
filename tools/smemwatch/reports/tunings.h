/* Folds the configs that an autotuner dropped or did not pick into a line for each function. */
#pragma once

#include "reports/report.h"

/* A finding that fails the policy, or is more than a note, is never folded, and nor is a refused
 * row. Nothing is under --all or --kernel. */
bool is_folded_finding(const struct report *report, const struct finding *finding);
bool is_losing_row(const struct report *report, const struct row *row);
void write_tunings(FILE *out, const struct report *report);
