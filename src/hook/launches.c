/* Hooks the driver's launch calls. */
#include "hook/launches.h"

#include <stdlib.h>

#include "hook/table.h"
#include "host/thread.h"
#include "watch/driver.h"
#include "watch/graph_nodes.h"
#include "watch/handles.h"

static inline void begin(struct smw_launch *launch, const struct smw_call *call, void *stream,
                         bool takes_override)
{
    launch->api = call->api;
    launch->stream =
        !stream && call->null_stream == SMW_PER_THREAD ? SMW_STREAM_PER_THREAD : stream;
    launch->context = NULL;
    launch->is_node = launch->keeps_hint = false;
    launch->takes_override = takes_override;
    launch->replaces = NULL;
    smw_launch_begin(launch);
}

static inline int end(struct smw_launch *launch, int result)
{
    struct smw_tally *tally = smw_launch_end(launch, result);
    if (launch->captured && result == SMW_SUCCESS) {
        struct smw_borrowed borrowed = smw_borrow_thread();
        smw_keep_captured_node(launch, tally);
        smw_return_thread(borrowed);
    }
    return result;
}

static inline bool is_overridden(const struct smw_launch *launch)
{
    return launch->carveout_override != SMW_UNKNOWN && !launch->refusal;
}

/* Makes the launch with our carveout as a launch attribute, which leaves the kernel's own state
 * alone. `given` is the program's configuration, if it had one. */
static int launch_overridden(const struct smw_launch *launch,
                             const struct smw_cu_launch_config *given, void **arguments,
                             void **extra)
{
    const struct smw_launch_request *request = &launch->request;
    unsigned given_count = given && given->attributes ? given->attribute_count : 0;
    struct smw_cu_launch_attribute *attributes = calloc(given_count + 2, sizeof *attributes);
    if (!attributes)
        return SMW_CU_OUT_OF_MEMORY;
    unsigned count = 0;
    for (unsigned i = 0; i < given_count; i++)
        if (given->attributes[i].id != SMW_LAUNCH_CARVEOUT)
            attributes[count++] = given->attributes[i];
    if (!given && request->cooperative)
        attributes[count++] =
            (struct smw_cu_launch_attribute){SMW_LAUNCH_COOPERATIVE, {.number = 1}};
    attributes[count++] = (struct smw_cu_launch_attribute){SMW_LAUNCH_CARVEOUT,
                                                           {.number = launch->carveout_override}};
    struct smw_cu_launch_config config = {
        request->grid,  request->block, (unsigned)request->dynamic_bytes,
        launch->stream, attributes,     count};
    int result = smw_driver->cuLaunchKernelEx(&config, request->handle, arguments, extra);
    free(attributes);
    return result;
}

SMW_HANDLER(launch)
{
    struct smw_launch launch;
    launch.request = (struct smw_launch_request){
        .handle = handle, .dynamic_bytes = bytes, .grid = {gx, gy, gz}, .block = {bx, by, bz}};
    begin(&launch, call, stream, true);
    if (is_overridden(&launch))
        return end(&launch, launch_overridden(&launch, NULL, arguments, extra));
    return end(&launch, SMW_FORWARD_UNLESS_REFUSED(launch, launch));
}

SMW_HANDLER(launch_cooperative)
{
    struct smw_launch launch;
    launch.request = (struct smw_launch_request){.handle = handle,
                                                 .dynamic_bytes = bytes,
                                                 .grid = {gx, gy, gz},
                                                 .block = {bx, by, bz},
                                                 .cooperative = true};
    begin(&launch, call, stream, true);
    if (is_overridden(&launch))
        return end(&launch, launch_overridden(&launch, NULL, arguments, NULL));
    return end(&launch, SMW_FORWARD_UNLESS_REFUSED(launch, launch_cooperative));
}

bool smw_apply_attribute(struct smw_launch_request *request, int id,
                         const union smw_cu_launch_value *value)
{
    if (id == SMW_LAUNCH_COOPERATIVE) {
        request->cooperative = value->number;
    } else if (id == SMW_LAUNCH_CLUSTER) {
        request->cluster = value->cluster;
        request->has_cluster = true;
    } else if (id == SMW_LAUNCH_CARVEOUT) {
        request->carveout_percent = value->number;
        request->has_carveout = true;
    } else {
        return false;
    }
    return true;
}

SMW_HANDLER(launch_ex)
{
    struct smw_launch launch;
    launch.request = (struct smw_launch_request){.handle = handle};
    if (config) {
        launch.request.dynamic_bytes = config->dynamic_bytes;
        launch.request.grid = config->grid;
        launch.request.block = config->block;
        for (unsigned i = 0; config->attributes && i < config->attribute_count; i++)
            smw_apply_attribute(&launch.request, config->attributes[i].id,
                                &config->attributes[i].value);
    }
    begin(&launch, call, config ? config->stream : NULL, config);
    if (is_overridden(&launch))
        return end(&launch, launch_overridden(&launch, config, arguments, extra));
    return end(&launch, SMW_FORWARD_UNLESS_REFUSED(launch, launch_ex));
}

/* One record for each device. */
SMW_HANDLER(launch_on_devices)
{
    struct smw_launch *watched =
        launches && count <= 256 ? calloc(count + 1, sizeof *watched) : NULL;
    for (unsigned i = 0; watched && i < count; i++) {
        watched[i].request = (struct smw_launch_request){.handle = launches[i].function,
                                                         .dynamic_bytes = launches[i].dynamic_bytes,
                                                         .grid = launches[i].grid,
                                                         .block = launches[i].block,
                                                         .cooperative = true};
        begin(&watched[i], call, launches[i].stream, false);
    }
    int result = SMW_FORWARD(launch_on_devices);
    for (unsigned i = 0; watched && i < count; i++)
        end(&watched[i], result);
    free(watched);
    return result;
}

/* The launches of CUDA 3 and before take their block and size from earlier calls. */
static int keep_legacy(void *function, const struct smw_dim3 *block, const unsigned *bytes,
                       int result)
{
    smw_lock();
    struct smw_handle *handle = result == SMW_SUCCESS ? smw_handle(function, SMW_ANY_DEVICE) : NULL;
    if (handle && block)
        handle->legacy_block = *block;
    if (handle && bytes)
        handle->legacy_dynamic_bytes = *bytes;
    smw_unlock();
    return result;
}

SMW_HANDLER(set_legacy_block)
{
    struct smw_dim3 block = {(uint32_t)x, (uint32_t)y, (uint32_t)z};
    return keep_legacy(function, &block, NULL, SMW_FORWARD(set_legacy_block));
}

SMW_HANDLER(set_legacy_bytes)
{
    return keep_legacy(function, NULL, &bytes, SMW_FORWARD(set_legacy_bytes));
}

static void begin_legacy(struct smw_launch *launch, const struct smw_call *call, void *function,
                         int width, int height, void *stream)
{
    launch->request = (struct smw_launch_request){
        .handle = function, .grid = {(uint32_t)width, (uint32_t)height, 1}, .block = {1, 1, 1}};
    smw_lock();
    const struct smw_handle *handle = smw_find_handle(function, SMW_ANY_DEVICE);
    if (handle && handle->legacy_block.x)
        launch->request.block = handle->legacy_block;
    if (handle)
        launch->request.dynamic_bytes = handle->legacy_dynamic_bytes;
    smw_unlock();
    begin(launch, call, stream, false);
}

SMW_HANDLER(launch_one_block)
{
    struct smw_launch launch;
    begin_legacy(&launch, call, function, 1, 1, NULL);
    return end(&launch, SMW_FORWARD_UNLESS_REFUSED(launch, launch_one_block));
}

SMW_HANDLER(launch_grid)
{
    struct smw_launch launch;
    begin_legacy(&launch, call, function, width, height, NULL);
    return end(&launch, SMW_FORWARD_UNLESS_REFUSED(launch, launch_grid));
}

SMW_HANDLER(launch_grid_async)
{
    struct smw_launch launch;
    begin_legacy(&launch, call, function, width, height, stream);
    return end(&launch, SMW_FORWARD_UNLESS_REFUSED(launch, launch_grid_async));
}
