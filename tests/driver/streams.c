/* Streams and their capture. */
#include "standin.h"

static _Thread_local struct CUstream_st own_stream;
static _Thread_local CUstream capturing;
static _Thread_local CUstream spare; /* its address is the next to be handed out */

CUstream stream_of(CUstream stream, bool per_thread)
{
    if (stream == CU_STREAM_PER_THREAD || (!stream && per_thread)) {
        own_stream.context = current();
        return &own_stream;
    }
    return stream == CU_STREAM_LEGACY ? NULL : stream;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    (void)flags;
    *stream = spare ? spare : calloc(1, sizeof **stream);
    spare = NULL;
    (*stream)->context = current();
    return usable(current());
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext *context)
{
    CUstream stream = stream_of(handle, false);
    if (!stream && capturing) {
        capturing->spoiled = true;
        return fail(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    }
    if (stream && stream->spoiled)
        return fail(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    *context = stream ? stream->context : current();
    return usable(*context);
}

CUresult cuStreamBeginCapture_v2(CUstream handle, CUstreamCaptureMode mode)
{
    (void)mode;
    CUstream stream = stream_of(handle, false);
    if (!stream || stream->capture)
        return fail(stream ? CUDA_ERROR_ILLEGAL_STATE : CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    capturing = stream;
    stream->waits = stream->context->waits;
    return cuGraphCreate(&stream->capture, 0);
}

CUresult cuStreamBeginCaptureToGraph(CUstream handle, CUgraph graph, const CUgraphNode *after,
                                     const CUgraphEdgeData *edges, size_t count,
                                     CUstreamCaptureMode mode)
{
    CUresult result = after || edges || count ? fail(CUDA_ERROR_NOT_SUPPORTED)
                                              : cuStreamBeginCapture_v2(handle, mode);
    if (!result) {
        cuGraphDestroy(capturing->capture);
        capturing->capture = graph;
    }
    return result;
}

/* The real one holds the launches to the graph's nodes; this one adds them. */
CUresult cuStreamBeginRecaptureToGraph(CUstream handle, CUstreamCaptureMode mode, CUgraph graph,
                                       void *callback, void *data);
CUresult cuStreamBeginRecaptureToGraph(CUstream handle, CUstreamCaptureMode mode, CUgraph graph,
                                       void *callback, void *data)
{
    return callback || data ? fail(CUDA_ERROR_NOT_SUPPORTED)
                            : cuStreamBeginCaptureToGraph(handle, graph, NULL, NULL, 0, mode);
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph)
{
    CUstream stream = stream_of(handle, false);
    if (!stream || !stream->capture)
        return fail(CUDA_ERROR_ILLEGAL_STATE);
    /* A wait for the whole context, on any thread, spoils a capture. */
    stream->spoiled |= stream->waits != stream->context->waits;
    *graph = stream->spoiled ? NULL : stream->capture;
    if (stream->spoiled)
        cuGraphDestroy(stream->capture);
    *stream = (struct CUstream_st){.context = stream->context};
    capturing = NULL;
    return *graph ? CUDA_SUCCESS : fail(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status)
{
    CUstream stream = stream_of(handle, false);
    if (!stream && capturing)
        return fail(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    *status = !stream || !stream->capture ? CU_STREAM_CAPTURE_STATUS_NONE
              : stream->spoiled           ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                          : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCaptureInfo_v2(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **nodes, size_t *count)
{
    CUstream stream = stream_of(handle, false);
    if (id)
        *id = (uintptr_t)stream;
    if (stream && graph)
        *graph = stream->capture;
    if (stream && nodes) {
        *nodes = &stream->last;
        *count = stream->last != NULL;
    }
    return cuStreamIsCapturing(handle, status);
}

CUresult cuStreamDestroy_v2(CUstream stream)
{
    free(spare);
    spare = stream;
    return CUDA_SUCCESS;
}
