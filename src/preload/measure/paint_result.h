/* What the two kernels of paint.cu tell the host, in device memory. It starts as zeros. */
#pragma once

#include <stdint.h>

struct smw_paint_result {
    uint32_t window_start;  /* the offset of a block's own first byte, after the reserved ones */
    uint32_t changed_bytes; /* from there to the end of the highest word that changed on any SM */
    uint32_t wiped_sms;     /* those on which next to no paint was left */
    uint32_t timed_out;     /* some block never ran beside the others, so an SM may be left out */
    uint32_t painters, readers; /* the blocks that have started */
};
