/* Sees every write to shared memory, by any instruction: runs paint.cu around a launch.
 *
 * Shared memory keeps its contents from one kernel to the next. NVIDIA does not promise that, and
 * another process wipes them, so check/usage.c decides each time whether the result can be used. */
#pragma once

#include "check/usage.h"
#include "state/devices.h"

/* One for each context. The driver frees its parts with the context. */
struct smw_painter {
    void *paint, *read;        /* the two kernels */
    unsigned long long result; /* a struct smw_paint_result on the device */
    uint32_t window_start;     /* where the reserved bytes lie differs by GPU */
    uint32_t window_bytes;
    uint32_t blocks;
    uint32_t seed;
    bool shares_sms; /* with kernels that we cannot hold back, so the paint would prove nothing */
};

/* Whether the current context, which is on that device, has only some of its SMs. */
static inline bool smw_is_green_context(const struct smw_device *device)
{
    int sms = smw_context_sms(device);
    return sms && sms < device->record.sm_count;
}

/* All of these need the GPU alone, and the painter's context current. */
bool smw_set_up_painter(struct smw_painter *painter, const struct smw_device *device);
/* Readies the next round. Wait for the GPU before smw_paint(). */
bool smw_reset_painter(struct smw_painter *painter);
/* Queue these two just before and after the launch, on its stream. A wait in between would give the
 * GPU to any other process that wants it. */
bool smw_paint(struct smw_painter *painter, void *stream);
bool smw_read_paint(struct smw_painter *painter, void *stream);
/* Call once the GPU is idle. Fills in the paint's part of the evidence. */
void smw_collect_paint(const struct smw_painter *painter, struct smw_evidence *evidence);
