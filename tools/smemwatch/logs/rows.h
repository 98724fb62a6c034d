/* What the model can add to a row of a digest. Each is for the row's largest request. */
#pragma once

#include "logs/digest.h"

/* False if the log lacks a figure that it takes. */
bool row_request(const struct row *row, struct smw_request *request);
/* The bytes by which a block can grow before one is lost, or else before the GPU refuses it. */
int64_t row_headroom(const struct row *row);

/* The same request on another GPU. */
struct prospect {
    const struct smw_gpu *gpu;
    int64_t spare_bytes; /* up to the most that a block can have there; negative if it is over */
    struct smw_grant grant;
    int64_t headroom_bytes;
};

struct prospect row_prospect(const struct row *row, const struct smw_gpu *gpu);
/* NVIDIA's prebuilt kernels are chosen for each GPU, so they have no prospect on another. */
bool has_prospects(const struct row *row);
