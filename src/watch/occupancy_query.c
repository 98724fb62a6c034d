#include "watch/occupancy_query.h"

#include "host/thread.h"
#include "watch/driver.h"
#include "watch/report.h"

void smw_examine_empty_answer(const char *api, const struct smw_launch_request *request)
{
    struct smw_borrowed borrowed = smw_borrow_thread();
    struct smw_target target = smw_target_in_context(request->handle, true);
    struct smw_event event = smw_event_for(SMW_OCCUPANCY_QUERY, api, &target, SMW_SUCCESS);
    /* A query has no grid to be wrong about. */
    event.grid = event.shape.cluster = (struct smw_dim3){1, 1, 1};
    event.shape.block = request->block;
    event.shape.dynamic_bytes = request->dynamic_bytes;
    event.shape.dynamic_limit = smw_target_attribute(&target, SMW_FUNC_MAX_DYNAMIC);
    event.shape.carveout_percent = smw_target_attribute(&target, SMW_FUNC_CARVEOUT);
    event.shape.cache_config = (int32_t)smw_target_cache_config(&target);
    smw_report_event(&event, &target);
    smw_return_thread(borrowed);
}
