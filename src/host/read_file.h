/* Reads a whole file. */
#pragma once

#include "base/text.h"

/* On failure errno says why: EFBIG for a file of more than `most_bytes`. */
bool smw_read_file(struct smw_text *out, const char *path, size_t most_bytes);
/* The same from a descriptor's present position. */
bool smw_read_rest(struct smw_text *out, int fd, size_t most_bytes);
