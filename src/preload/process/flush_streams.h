/* Writes out the buffers of C's streams, and of C++'s standard streams, as we end a process. */
#pragma once

#include <stdbool.h>

/* Returns false if one was stuck. */
bool smw_flush_streams(void);
