/* Keeps arbitrary bytes (kernel names, paths) harmless text in JSON and on a terminal. */
#pragma once

#include "base/text.h"

/* A quoted JSON string, or null. A byte that is not UTF-8 becomes the four characters \xNN. */
void smw_add_json_string(struct smw_text *text, const char *string);
/* Control characters, direction overrides and bytes that are not UTF-8 become \xNN. */
void smw_add_printable(struct smw_text *text, const char *string);
/* The same for whole lines, whose newlines stay. No line comes to begin with "::". Make each name
 * printable before it goes into such lines. */
void smw_add_printable_lines(struct smw_text *text, const char *string);
