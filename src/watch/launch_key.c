#include "watch/launch_key.h"

/* The third word is the block, and above it the dynamic bytes. */
enum {
    BLOCK_BITS = 11, /* of x and y */
    BLOCK_Z_BITS = 7,
};

/* The last is the key's kind, these flags, and a byte for each of the cluster's sizes and for the
 * carveout. */
enum {
    HAS_CLUSTER_AT = 4,
    HAS_CARVEOUT_AT,
    CAPTURED_AT,
    CLUSTER_AT = 8,
    CLUSTER_BITS = 8,
    CARVEOUT_AT = CLUSTER_AT + 3 * CLUSTER_BITS,
};

static inline uint32_t pack(struct smw_dim3 size, int bits)
{
    return size.x | size.y << bits | size.z << 2 * bits;
}

static struct smw_dim3 unpack(uint32_t packed, int bits)
{
    uint32_t mask = (1U << bits) - 1;
    return (struct smw_dim3){packed & mask, packed >> bits & mask, packed >> 2 * bits & mask};
}

bool smw_launch_key(struct smw_memo_key *key, const struct smw_launch_request *request,
                    void *context)
{
    struct smw_dim3 block = request->block;
    struct smw_dim3 cluster = request->cluster;
    *key = (struct smw_memo_key){{
        (uintptr_t)request->handle,
        (uintptr_t)context,
        request->dynamic_bytes << 32 | pack(block, BLOCK_BITS),
        SMW_MEMO_LAUNCH | (uint64_t)request->has_cluster << HAS_CLUSTER_AT |
            (uint64_t)request->has_carveout << HAS_CARVEOUT_AT |
            (uint64_t)pack(cluster, CLUSTER_BITS) << CLUSTER_AT |
            (uint64_t)request->carveout_percent << CARVEOUT_AT,
    }};
    return !(
        request->dynamic_bytes >> 32 | (block.x | block.y) >> BLOCK_BITS | block.z >> BLOCK_Z_BITS |
        (cluster.x | cluster.y | cluster.z | (uint32_t)request->carveout_percent) >> CLUSTER_BITS);
}

struct smw_launch_request smw_request_of_key(const struct smw_memo_key *key)
{
    uint64_t last = key->words[3];
    return (struct smw_launch_request){
        .handle = (void *)key->words[0],
        .dynamic_bytes = key->words[2] >> 32,
        .block = unpack((uint32_t)key->words[2], BLOCK_BITS),
        .cluster = unpack((uint32_t)(last >> CLUSTER_AT), CLUSTER_BITS),
        .carveout_percent = (int32_t)(last >> CARVEOUT_AT),
        .has_cluster = last >> HAS_CLUSTER_AT & 1,
        .has_carveout = last >> HAS_CARVEOUT_AT & 1,
    };
}

void smw_mark_key_captured(struct smw_memo_key *key)
{
    key->words[3] |= 1U << CAPTURED_AT;
}
