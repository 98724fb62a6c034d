/* The steps that capture, build and replay graphs. `via=v1|v2|generic|generic-v1` picks the ABI. */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "steps.h"

static void *handle_at(const struct step *step, int index)
{
    return thing(step->words[index])->handle;
}

static void *place_at(const struct step *step, int index)
{
    return &thing(step->words[index])->handle;
}

static CUgraphNodeParams parameters_of(const struct step *step, int index)
{
    const struct thing *kernel = thing(step->words[index]);
    bool is_kernel = kernel->handle == kernel->kernel;
    CUgraphNodeParams any;
    memset(&any, 0, sizeof any);
    any.kernel = (CUDA_KERNEL_NODE_PARAMS_v3){
        .func = is_kernel ? NULL : kernel->handle,
        .kern = is_kernel ? kernel->kernel : NULL,
        .gridDimX = (unsigned)number_of(step, "blocks", 1),
        .gridDimY = 1,
        .gridDimZ = 1,
        .blockDimX = (unsigned)number_of(step, "threads", 128),
        .blockDimY = 1,
        .blockDimZ = 1,
        .sharedMemBytes = (unsigned)number_of(step, "dynamic", 0),
        .kernelParams = no_arguments,
    };
    return any;
}

/* Asks as the runtime of that version would. */
static void *of_version(const struct step *step, const char *name)
{
    void *function = NULL;
    cuGetProcAddress(name, &function, (int)number_of(step, "version", 0), 0);
    return function;
}

/* capture STREAM [GRAPH [version=: recapture]] */
static int begin_capture(const struct step *step)
{
    if (number_of(step, "version", 0)) {
        CUresult (*recapture)(CUstream, int, CUgraph, void *, void *) =
            of_version(step, "cuStreamBeginRecaptureToGraph");
        return recapture(handle_at(step, 1), 0, handle_at(step, 2), NULL, NULL);
    }
    if (step->count > 2)
        return CALL_NEWER(cuStreamBeginCaptureToGraph)(handle_at(step, 1), handle_at(step, 2), NULL,
                                                       NULL, 0, CU_STREAM_CAPTURE_MODE_GLOBAL);
    return CALL(cuStreamBeginCapture_v2)(handle_at(step, 1), CU_STREAM_CAPTURE_MODE_GLOBAL);
}

/* end-capture STREAM GRAPH */
static int end_capture(const struct step *step)
{
    return CALL(cuStreamEndCapture)(handle_at(step, 1), place_at(step, 2));
}

static int create(const struct step *step)
{
    return cuGraphCreate(place_at(step, 1), 0);
}

/* node GRAPH NODE K [blocks= threads= dynamic=] */
static int add_node(const struct step *step)
{
    CUgraph graph = handle_at(step, 1);
    CUgraphNode *node = place_at(step, 2);
    CUgraphNodeParams any = parameters_of(step, 3);
    if (goes_via(step, "v1"))
        return CALL(cuGraphAddKernelNode)(node, graph, NULL, 0, (void *)&any.kernel);
    if (goes_via(step, "v2"))
        return CALL_NEWER(cuGraphAddKernelNode_v2)(node, graph, NULL, 0, (void *)&any.kernel);
    if (number_of(step, "version", 0))
        return ((__typeof__(cuGraphAddNode_v2) *)of_version(step, "cuGraphAddNode"))(
            node, graph, NULL, NULL, 0, &any);
    if (goes_via(step, "v99"))
        return ((__typeof__(cuGraphAddNode_v2) *)by_route("cuGraphAddNode_v99", NULL))(
            node, graph, NULL, NULL, 0, &any);
    if (goes_via(step, "generic-v1"))
        return CALL_NEWER(cuGraphAddNode)(node, graph, NULL, 0, &any);
    return CALL_NEWER(cuGraphAddNode_v2)(node, graph, NULL, NULL, 0, &any);
}

/* conditional GRAPH BODY: an `if` that is taken */
static int add_conditional(const struct step *step)
{
    CUgraphNode node;
    CUgraphNodeParams any;
    memset(&any, 0, sizeof any);
    any.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
    any.conditional = (CUDA_CONDITIONAL_NODE_PARAMS){.size = 1, .ctx = context};
    CUresult result = CALL_NEWER(cuGraphConditionalHandleCreate)(
        &any.conditional.handle, handle_at(step, 1), context, 1, CU_GRAPH_COND_ASSIGN_DEFAULT);
    if (!result)
        result = CALL_NEWER(cuGraphAddNode_v2)(&node, handle_at(step, 1), NULL, NULL, 0, &any);
    if (!result)
        thing(step->words[2])->handle = any.conditional.phGraph_out[0];
    return result;
}

/* set-node NODE K ... */
static int set_node(const struct step *step)
{
    CUgraphNodeParams any = parameters_of(step, 2);
    if (goes_via(step, "v1"))
        return CALL(cuGraphKernelNodeSetParams)(handle_at(step, 1), (void *)&any.kernel);
    if (goes_via(step, "v2"))
        return CALL_NEWER(cuGraphKernelNodeSetParams_v2)(handle_at(step, 1), (void *)&any.kernel);
    if (number_of(step, "version", 0))
        return ((__typeof__(cuGraphNodeSetParams) *)of_version(step, "cuGraphNodeSetParams"))(
            handle_at(step, 1), &any);
    return CALL_NEWER(cuGraphNodeSetParams)(handle_at(step, 1), &any);
}

/* set-exec-node EXEC NODE K ... */
static int set_exec_node(const struct step *step)
{
    CUgraphExec exec = handle_at(step, 1);
    CUgraphNode node = handle_at(step, 2);
    CUgraphNodeParams any = parameters_of(step, 3);
    if (goes_via(step, "v1"))
        return CALL(cuGraphExecKernelNodeSetParams)(exec, node, (void *)&any.kernel);
    if (goes_via(step, "v2"))
        return CALL_NEWER(cuGraphExecKernelNodeSetParams_v2)(exec, node, (void *)&any.kernel);
    return CALL_NEWER(cuGraphExecNodeSetParams)(exec, node, &any);
}

/* node-attribute NODE carveout=|cluster=|attribute= value= */
static int set_node_attribute(const struct step *step)
{
    if (text_of(step, "attribute", NULL))
        return CALL(cuGraphKernelNodeSetAttribute)(
            handle_at(step, 1), (int)number_of(step, "attribute", 0),
            &(CUkernelNodeAttrValue){.priority = (int)number_of(step, "value", 0)});
    bool is_cluster = text_of(step, "cluster", NULL);
    CUkernelNodeAttrValue value = {.clusterDim = {(unsigned)number_of(step, "cluster", 0), 1, 1}};
    if (!is_cluster)
        value.sharedMemCarveout = (unsigned)number_of(step, "carveout", 0);
    return CALL(cuGraphKernelNodeSetAttribute)(
        handle_at(step, 1),
        is_cluster ? CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION
                   : CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
        &value);
}

/* copy-attributes TO FROM */
static int copy_attributes(const struct step *step)
{
    return CALL_NEWER(cuGraphKernelNodeCopyAttributes)(handle_at(step, 1), handle_at(step, 2));
}

/* child GRAPH NODE CHILD */
static int add_child(const struct step *step)
{
    if (!goes_via(step, "generic"))
        return CALL(cuGraphAddChildGraphNode)(place_at(step, 2), handle_at(step, 1), NULL, 0,
                                              handle_at(step, 3));
    CUgraphNodeParams any;
    memset(&any, 0, sizeof any);
    any.type = CU_GRAPH_NODE_TYPE_GRAPH;
    any.graph.graph = handle_at(step, 3);
    return CALL_NEWER(cuGraphAddNode_v2)(place_at(step, 2), handle_at(step, 1), NULL, NULL, 0,
                                         &any);
}

/* set-exec-child EXEC NODE CHILD */
static int set_exec_child(const struct step *step)
{
    return CALL(cuGraphExecChildGraphNodeSetParams)(handle_at(step, 1), handle_at(step, 2),
                                                    handle_at(step, 3));
}

/* clone COPY GRAPH */
static int clone_graph(const struct step *step)
{
    return CALL(cuGraphClone)(place_at(step, 1), handle_at(step, 2));
}

/* instantiate EXEC GRAPH */
static int instantiate(const struct step *step)
{
    CUDA_GRAPH_INSTANTIATE_PARAMS parameters = {0};
    if (goes_via(step, "v1"))
        return CALL_NEWER(cuGraphInstantiate_v2)(place_at(step, 1), handle_at(step, 2), NULL, NULL,
                                                 0);
    if (goes_via(step, "generic"))
        return CALL_NEWER(cuGraphInstantiateWithParams)(place_at(step, 1), handle_at(step, 2),
                                                        &parameters);
    return CALL(cuGraphInstantiateWithFlags)(place_at(step, 1), handle_at(step, 2), 0);
}

/* update EXEC GRAPH */
static int update(const struct step *step)
{
    CUgraphExecUpdateResultInfo outcome;
    if (goes_via(step, "v1"))
        return CALL_NEWER(cuGraphExecUpdate)(handle_at(step, 1), handle_at(step, 2),
                                             &outcome.errorNode, &outcome.result);
    return CALL_NEWER(cuGraphExecUpdate_v2)(handle_at(step, 1), handle_at(step, 2), &outcome);
}

/* enable EXEC NODE 0|1 */
static int enable(const struct step *step)
{
    return CALL(cuGraphNodeSetEnabled)(handle_at(step, 1), handle_at(step, 2),
                                       (unsigned)number_at(step, 3));
}

static int replay(const struct step *step)
{
    CUresult result = CUDA_SUCCESS;
    for (long i = number_of(step, "times", 1); i > 0; i--)
        result |= CALL(cuGraphLaunch)(handle_at(step, 1), NULL);
    return result | cuCtxSynchronize();
}

static pthread_t repeater;
static atomic_bool has_repeated, stops_repeating;

static CUresult capture_once(CUstream stream)
{
    CUgraph graph;
    CUresult result = CALL(cuStreamBeginCapture_v2)(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    usleep(50);
    result = result ? result : CALL(cuStreamEndCapture)(stream, &graph);
    return result ? result : CALL(cuGraphDestroy)(graph);
}

static void *keep_repeating(void *data)
{
    const struct step *step = data;
    CUstream stream = handle_at(step, 1);
    CUresult result = cuCtxSetCurrent(context);
    while (!result && !stops_repeating) {
        result = step->count > 2 ? CALL(cuGraphLaunch)(handle_at(step, 2), stream)
                                 : capture_once(stream);
        has_repeated = true;
        usleep(50);
    }
    has_repeated = true;
    return (void *)(intptr_t)result;
}

/* repeat STREAM [EXEC]: another thread replays the graph, or else makes empty captures, until
 * `stop-repeating`. That prints its first error. */
static int start_repeating(const struct step *step)
{
    int error = pthread_create(&repeater, NULL, keep_repeating, (void *)step);
    while (!error && !has_repeated)
        usleep(100);
    return error;
}

static int stop_repeating(const struct step *step)
{
    (void)step;
    void *result;
    stops_repeating = true;
    pthread_join(repeater, &result);
    return (int)(intptr_t)result;
}

static CUgraphNode many_nodes[100000];

/* nodes GRAPH K N [blocks= threads= dynamic=] */
static int add_nodes(const struct step *step)
{
    CUgraphNodeParams any = parameters_of(step, 2);
    int result = 0;
    for (long i = 0; i < number_at(step, 3); i++)
        result |= CALL(cuGraphAddKernelNode)(&many_nodes[i], handle_at(step, 1), NULL, 0,
                                             (void *)&any.kernel);
    for (int i = 0; i < 2; i++)
        thing(i ? "second" : "first")->handle = many_nodes[i];
    return result;
}

/* update-nodes EXEC K N [replay=1]: gives the first N of those another grid, the last first. */
static int update_nodes(const struct step *step)
{
    CUgraphNodeParams any = parameters_of(step, 2);
    CUgraphExec exec = handle_at(step, 1);
    bool replays = number_of(step, "replay", 0);
    int result = 0;
    for (long i = number_at(step, 3); i-- > 0;) {
        any.kernel.gridDimX = 2 + (unsigned)i;
        result |= CALL(cuGraphExecKernelNodeSetParams)(exec, many_nodes[i], (void *)&any.kernel);
        if (replays)
            result |= CALL(cuGraphLaunch)(exec, NULL);
    }
    return result;
}

static int destroy_graph(const struct step *step)
{
    return CALL(cuGraphDestroy)(handle_at(step, 1));
}

static int destroy_exec(const struct step *step)
{
    return CALL(cuGraphExecDestroy)(handle_at(step, 1));
}

const struct verb graph_verbs[] = {
    {"capture", begin_capture},
    {"end-capture", end_capture},
    {"graph", create},
    {"node", add_node},
    {"conditional", add_conditional},
    {"nodes", add_nodes},
    {"update-nodes", update_nodes},
    {"set-node", set_node},
    {"set-exec-node", set_exec_node},
    {"node-attribute", set_node_attribute},
    {"copy-attributes", copy_attributes},
    {"child", add_child},
    {"set-exec-child", set_exec_child},
    {"clone", clone_graph},
    {"instantiate", instantiate},
    {"update", update},
    {"enable", enable},
    {"replay", replay},
    {"repeat", start_repeating},
    {"stop-repeating", stop_repeating},
    {"destroy-graph", destroy_graph},
    {"destroy-exec", destroy_exec},
    {NULL, NULL},
};
