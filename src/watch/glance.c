#include "watch/glance.h"

#include "base/hot.h"
#include "watch/call.h"
#include "watch/report.h"
#include "watch/streams.h"

bool smw_glance(struct smw_glance *glance, const struct smw_launch_request *request, void *stream)
{
    if (SMW_RARELY(smw_session.acts_before_launches || smw_has_open_captures() ||
                   smw_uncut_bytes(request->dynamic_bytes) != request->dynamic_bytes))
        return false;
    glance->stamp = atomic_load_explicit(&smw_now, memory_order_acquire);
    if (SMW_RARELY(!smw_launch_key(&glance->key, request, smw_context_of_stream(stream, false))))
        return false;
    smw_memo_prefetch(&glance->key);
    glance->time_ns = SMW_USUALLY(smw_journal_takes_repeats()) ? smw_elapsed_ns() : 0;
    return true;
}

/* By value, so that the short way need not keep these in memory. */
SMW_COLD static void go_the_full_way(struct smw_glance glance, const char *api,
                                     struct smw_dim3 grid, bool cooperative, int result)
{
    struct smw_launch launch = {
        .api = api,
        .request = smw_request_of_key(&glance.key),
        .context = (void *)glance.key.words[1],
        .carveout_override = SMW_UNKNOWN,
        .limit_before_bytes = SMW_UNKNOWN,
        .has_key = true,
        .time_ns = glance.time_ns,
        .stamp = glance.stamp,
        .key = glance.key,
    };
    launch.request.grid = grid;
    launch.request.cooperative = cooperative;
    smw_launch_end(&launch, result);
}

void smw_end_glance(const struct smw_glance *glance, const char *api,
                    const struct smw_launch_request *request, int result)
{
    struct smw_dim3 grid = {request->grid.x, request->grid.y, request->grid.z};
    struct smw_memo_value known;
    if (SMW_RARELY(result != SMW_SUCCESS || !smw_memo_find(&glance->key, &known) ||
                   !smw_memo_still_holds(&known, glance->stamp))) {
        go_the_full_way(*glance, api, grid, request->cooperative, result);
        return;
    }
    /* Programs launch their kernels in the same order each time round. */
    __builtin_prefetch(atomic_load_explicit(&known.tally->next, memory_order_relaxed), 1);
    smw_record_accepted(known.tally,
                        (struct smw_occasion){.time_ns = glance->time_ns,
                                              .api = smw_claim_api(SMW_LAUNCH_CALL, api),
                                              .grid = grid});
}
