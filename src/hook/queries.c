/* Hooks the occupancy queries. */
#include "check/event.h"
#include "hook/table.h"
#include "watch/occupancy_query.h"

enum {
    WARP_THREADS = 32, /* stands in where the query is for the block size */
};

static int examine(const struct smw_call *call, int result, const int *answer, void *handle,
                   struct smw_dim3 block, size_t bytes)
{
    if (result == SMW_SUCCESS && answer && *answer == 0)
        smw_examine_empty_answer(
            call->api,
            &(struct smw_launch_request){.handle = handle, .dynamic_bytes = bytes, .block = block});
    return result;
}

static struct smw_dim3 row_of(int threads)
{
    return (struct smw_dim3){(uint32_t)threads, 1, 1};
}

SMW_HANDLER(query_blocks)
{
    return examine(call, SMW_FORWARD(query_blocks), blocks, handle, row_of(threads), bytes);
}

SMW_HANDLER(query_blocks_flags)
{
    return examine(call, SMW_FORWARD(query_blocks_flags), blocks, handle, row_of(threads), bytes);
}

/* With a `sizer` the bytes depend on the block, and calling it once more would be a side effect. */
SMW_HANDLER(query_threads)
{
    return examine(call, SMW_FORWARD(query_threads), sizer ? NULL : threads, handle,
                   row_of(WARP_THREADS), bytes);
}

SMW_HANDLER(query_threads_flags)
{
    return examine(call, SMW_FORWARD(query_threads_flags), sizer ? NULL : threads, handle,
                   row_of(WARP_THREADS), bytes);
}

SMW_HANDLER(query_clusters)
{
    int result = SMW_FORWARD(query_clusters);
    return config ? examine(call, result, answer, handle, config->block, config->dynamic_bytes)
                  : result;
}
