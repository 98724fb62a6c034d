/* A launch's request, and the same packed into the key by which its repeats are known. */
#pragma once

#include "watch/memo.h"

/* What the program asks for. */
struct smw_launch_request {
    void *handle; /* a CUfunction or a CUkernel */
    uint64_t dynamic_bytes;
    struct smw_dim3 grid;
    struct smw_dim3 block;
    /* From launch or node attributes. */
    struct smw_dim3 cluster;
    int32_t carveout_percent;
    bool has_cluster;
    bool has_carveout;
    bool cooperative;
};

/* False for a request too odd to pack: those are refused, or at least rare. */
bool smw_launch_key(struct smw_memo_key *key, const struct smw_launch_request *request,
                    void *context);
/* The reverse, but for the grid and `cooperative`, which are no part of a key. */
struct smw_launch_request smw_request_of_key(const struct smw_memo_key *key);
void smw_mark_key_captured(struct smw_memo_key *key);
