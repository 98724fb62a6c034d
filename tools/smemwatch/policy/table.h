/* Prints the table of check/evidence.h as Markdown, for docs/verdicts.md. */
#pragma once

void print_evidence_table(void);
