/* The finding for a refusal that the call's own size did not cause. */
#include "check/checks.h"
#include "check/other_cause.h"
#include "check/refusal.h"

static void say_dim3(struct smw_text *out, const char *before, struct smw_dim3 size)
{
    smw_text_addf(out, "%s%s x %s x %s", before, SMW_N(size.x), SMW_N(size.y), SMW_N(size.z));
}

static void say_registers(struct smw_finding *finding, const struct smw_event *event)
{
    const struct smw_gpu *gpu = &event->device->gpu;
    struct smw_request request = smw_event_request(event);
    int registers = smw_most_registers(gpu, request.threads);
    smw_text_addf(&finding->detail,
                  "too many registers: %s threads of %d registers, once rounded up, need more than "
                  "the %s that a block can have\n",
                  SMW_N(request.threads), request.registers, SMW_N(gpu->registers_per_block));
    smw_text_addf(&finding->fix,
                  "launch at most %s threads per block, or compile for %d registers with "
                  "__launch_bounds__(%d) or -maxrregcount=%d",
                  SMW_N(smw_most_threads(gpu, request.registers)), registers, request.threads,
                  registers);
}

static void say_cluster(struct smw_finding *finding, const struct smw_event *event,
                        enum smw_other_cause cause)
{
    struct smw_text *detail = &finding->detail;
    int64_t blocks = smw_volume(event->shape.cluster);
    say_dim3(detail, "the cluster size, ", event->shape.cluster);
    if (cause == SMW_CLUSTER_UNSUPPORTED) {
        smw_text_add(detail, ", needs compute capability 9.0 or later\n");
        smw_text_add(&finding->fix, "launch without clusters on this GPU");
    } else if (cause == SMW_CLUSTER_NOT_AS_COMPILED) {
        say_dim3(detail, ", is not the kernel's own ", event->compiled_cluster);
        smw_text_add(detail, "\n");
        smw_text_add(&finding->fix, "leave the cluster attribute out of the launch");
    } else if (cause == SMW_CLUSTER_SPLITS_GRID) {
        say_dim3(detail, ", does not divide the grid of ", event->grid);
        smw_text_add(detail, "\n");
        smw_text_add(&finding->fix, "make each dimension of the grid a multiple of the cluster's");
    } else {
        int most =
            event->large_clusters_allowed ? SMW_MOST_CLUSTER_BLOCKS : SMW_PORTABLE_CLUSTER_BLOCKS;
        smw_text_addf(detail, ", is %s blocks, over the limit of %d\n", SMW_N(blocks), most);
        smw_text_addf(&finding->fix, "use clusters of at most %d blocks", most);
        if (blocks <= SMW_MOST_CLUSTER_BLOCKS) {
            smw_text_add(&finding->fix, "; or before the launch, ");
            smw_say_statement(&finding->fix, event, SMW_SAY_LARGE_CLUSTERS, 1);
        }
    }
}

static void say_grid_not_resident(struct smw_finding *finding, const struct smw_event *event)
{
    const struct smw_gpu *gpu = &event->device->gpu;
    struct smw_request request = smw_event_request(event);
    struct smw_residency resident = smw_residency(gpu, request.threads, request.registers);
    int promised = smw_promised_blocks(gpu, &request);
    int64_t sms = smw_event_sms(event);
    smw_text_addf(&finding->detail,
                  "a cooperative grid must be resident at once: it has %s blocks, and even without "
                  "shared memory the limit on %s allows %s\n",
                  SMW_N(smw_volume(event->grid)), smw_limiter_name(resident.limiter),
                  SMW_N(resident.blocks * sms));
    smw_text_addf(&finding->fix, "launch at most %s blocks",
                  SMW_N((promised ? promised : resident.blocks) * sms));
}

static void say_other_cause(struct smw_finding *finding, const struct smw_event *event,
                            enum smw_other_cause cause)
{
    struct smw_text *detail = &finding->detail;
    struct smw_text *fix = &finding->fix;
    int64_t threads = smw_volume(event->shape.block);
    switch (cause) {
    case SMW_EMPTY_GRID:
        say_dim3(detail, "the grid is empty: ", event->grid);
        smw_text_add(detail, "\n");
        smw_text_add(fix, "skip the launch when there is no work, and round the block count up");
        break;
    case SMW_EMPTY_BLOCK:
        say_dim3(detail, "the block is empty: ", event->shape.block);
        smw_text_add(detail, "\n");
        smw_text_add(fix, "give each dimension of the block at least 1 thread");
        break;
    case SMW_TOO_MANY_THREADS:
        smw_text_addf(detail, "too many threads: %s per block, over the limit of %s\n",
                      SMW_N(threads), SMW_N(smw_event_most_threads(event)));
        smw_text_addf(
            fix, "launch at most %s threads per block",
            SMW_N(event->max_threads > 0 ? event->max_threads : smw_event_most_threads(event)));
        break;
    case SMW_BLOCK_TOO_DEEP:
        say_dim3(detail, "the block is too deep: ", event->shape.block);
        smw_text_addf(detail, ", where z can be %d at most\n", SMW_MOST_BLOCK_Z);
        smw_text_add(fix, "put the long side of the block in x or y");
        break;
    case SMW_GRID_TOO_LARGE:
        say_dim3(detail, "the grid is too large: ", event->grid);
        smw_text_addf(detail, ", where x can be %s at most, and y and z %s\n", SMW_N(INT32_MAX),
                      SMW_N(SMW_MOST_GRID_YZ));
        smw_text_add(fix, "put the long side of the grid in x, or split the launch");
        break;
    case SMW_BLOCK_NOT_AS_COMPILED:
        say_dim3(detail, "the block is ", event->shape.block);
        say_dim3(detail, ", but the kernel was compiled for ", event->compiled_block);
        smw_text_add(detail, "\n");
        say_dim3(fix, "launch it with a block of ", event->compiled_block);
        break;
    case SMW_TOO_MANY_REGISTERS:
        say_registers(finding, event);
        break;
    case SMW_PAST_LAUNCH_BOUNDS:
        smw_text_addf(detail,
                      "too many threads: %s per block, over the kernel's launch bounds of %s\n",
                      SMW_N(threads), SMW_N(event->max_threads));
        smw_text_addf(fix, "launch at most %s threads per block, or declare __launch_bounds__(%d)",
                      SMW_N(event->max_threads), (int)threads);
        break;
    case SMW_GRID_NOT_RESIDENT:
        say_grid_not_resident(finding, event);
        break;
    default:
        say_cluster(finding, event, cause);
    }
}

bool smw_finds_other_cause(const struct smw_event *event)
{
    /* A launch that ran was not refused. If its call returned a fault, kernel-fault says so. */
    return !event->ran_alone && smw_refusal_causes(event) & SMW_BIT(SMW_OTHER_CAUSE);
}

void smw_describe_other_cause(struct smw_finding *finding, const struct smw_event *event)
{
    bool is_attribute = event->action == SMW_SET_ATTRIBUTE;
    bool also_size = !is_attribute && smw_exceeds_limit(event);
    smw_say_refused(finding, event);
    if (smw_is_fault(smw_event_result(event))) {
        smw_text_add(&finding->headline, ", because an earlier kernel faulted");
        smw_say_unrelated_result(finding, event);
        return;
    }
    enum smw_other_cause cause = smw_find_other_cause(event);
    if (cause == SMW_NO_OTHER_CAUSE && event->shape.has_unknown_attribute) {
        smw_text_add(&finding->headline, ", for a cause that is not known");
        smw_text_add(&finding->detail, "it has a launch attribute that smemwatch or this driver "
                                       "does not know, which may concern shared memory\n");
        smw_text_add(&finding->fix,
                     "launch without that attribute, or upgrade the driver and smemwatch");
        return;
    }
    smw_text_add(&finding->headline, also_size ? ", for a fault apart from its shared memory"
                                               : ", and shared memory is not why");
    if (cause == SMW_NO_OTHER_CAUSE)
        smw_say_unrelated_result(finding, event);
    else
        say_other_cause(finding, event, cause);

    if (is_attribute || !smw_event_is_sized(event) || !smw_event_total(event) ||
        event->shape.dynamic_limit == SMW_UNKNOWN)
        return;
    smw_say_sum(&finding->detail, event);
    smw_text_add(&finding->detail, also_size ? " is over the kernel's limit as well\n"
                                             : " is within the kernel's limit\n");
}
