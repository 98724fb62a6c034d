#include "logs/rows.h"

#include "model/search.h"

bool row_request(const struct row *row, struct smw_request *request)
{
    const struct row_key *key = &row->key;
    int64_t threads = smw_volume(key->block);
    int percent = smw_percent_in_force(key->carveout_percent, key->carveout_override);
    *request = (struct smw_request){
        .threads = threads > INT32_MAX ? INT32_MAX : (int)threads,
        .registers = key->kernel->record.registers,
        .shared_bytes = requested_bytes(row, row->dynamic.most),
        .carveout_percent = percent >= 0 && percent <= 100 ? percent : SMW_NO_CARVEOUT,
        .cache_config = key->cache_config == SMW_UNKNOWN ? SMW_CACHE_NONE : key->cache_config,
    };
    return key->kernel->record.static_bytes != SMW_UNKNOWN;
}

int64_t row_headroom(const struct row *row)
{
    const struct smw_gpu *gpu = row->key.device->gpu;
    struct smw_request request;
    /* Where the model does not give what was logged, it has no say on what more would get. */
    if (!gpu || row->key.result || !row_request(row, &request) ||
        smw_grant(gpu, &request).blocks_per_sm != row->largest.blocks_per_sm)
        return SMW_UNKNOWN;
    return smw_headroom(gpu, request);
}

struct prospect row_prospect(const struct row *row, const struct smw_gpu *gpu)
{
    struct smw_request request;
    row_request(row, &request);
    return (struct prospect){
        .gpu = gpu,
        .spare_bytes = gpu->max_block_bytes - request.shared_bytes,
        .grant = smw_grant(gpu, &request),
        .headroom_bytes = smw_headroom(gpu, request),
    };
}

bool has_prospects(const struct row *row)
{
    const struct smw_kernel_record *kernel = &row->key.kernel->record;
    return !kernel->prebuilt && kernel->static_bytes != SMW_UNKNOWN;
}
