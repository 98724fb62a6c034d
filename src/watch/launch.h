/* Watches one launch, or one kernel node being put in a graph, from before the real call to after.
 */
#pragma once

#include "watch/memo.h"
#include "watch/remedies.h"
#include "watch/tallies.h"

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

struct smw_launch {
    const char *api;
    struct smw_launch_request request;
    void *stream;  /* with a null per-thread stream made explicit */
    void *context; /* a node's; for a launch, smw_launch_begin() finds it */
    bool is_node;
    bool can_change_attribute; /* the hook can replace a carveout that is given as one */
    /* The shape of the node that is being changed, or NULL; and whether its hint stays. */
    const struct smw_shape *replaces;
    bool keeps_hint;

    /* Set by smw_launch_begin(). */
    int refusal; /* if not SMW_SUCCESS, the answer to give without making the real call */
    int32_t carveout_override;  /* SMW_UNKNOWN for none */
    int32_t limit_before_bytes; /* SMW_UNKNOWN unless SMEMWATCH_FIX raised it */
    bool captured;
    bool has_key;
    bool known;
    smw_stamp stamp;
    struct smw_memo_key key;
    struct smw_memo_value memo;
    struct smw_loan loan; /* set only where there is a `carveout_override` */
};

/* Whether the hook is to put `carveout_override` in place of the program's attribute. */
static inline bool smw_overrides_attribute(const struct smw_launch *launch)
{
    return launch->carveout_override != SMW_UNKNOWN && launch->request.has_carveout &&
           launch->can_change_attribute;
}

/* False for a request too odd to pack: those are refused, or at least rare. */
bool smw_launch_key(struct smw_memo_key *key, const struct smw_launch_request *request,
                    void *context);
/* The reverse, but for the grid and `cooperative`, which are no part of a key. */
struct smw_launch_request smw_request_of_key(const struct smw_memo_key *key);

void smw_launch_begin(struct smw_launch *launch);
/* Returns the launch's tally if it is remembered, or NULL. Might not return, by policy. */
struct smw_tally *smw_launch_end(struct smw_launch *launch, int result);

/* For a runtime call that came back without our having seen it reach the driver. */
void smw_launch_unseen(const char *api, const struct smw_launch_request *request, int result);
