// The driver API: streams, events and capture.
#include "runtime/driver/driver.h"

DRIVER_IN_CONTEXT(cuStreamCreate, (CUstream *, stream), (unsigned, flags)) {
  return cudaStreamCreateWithFlags(stream, flags);
}

DRIVER_IN_CONTEXT(cuStreamCreateWithPriority, (CUstream *, stream), (unsigned, flags),
                  (int, priority)) {
  return cudaStreamCreateWithPriority(stream, flags, priority);
}

DRIVER(cuStreamDestroy, (CUstream, stream)) { return cudaStreamDestroy(stream); }

DRIVER_PTSZ(cuStreamQuery, (CUstream, stream)) { return cudaStreamQuery(stream); }

DRIVER_PTSZ(cuStreamSynchronize, (CUstream, stream)) { return cudaStreamSynchronize(stream); }

DRIVER_PTSZ(cuStreamGetId, (CUstream, stream), (unsigned long long *, id)) {
  return cudaStreamGetId(stream, id);
}

DRIVER_PTSZ(cuStreamGetFlags, (CUstream, stream), (unsigned *, flags)) {
  return cudaStreamGetFlags(stream, flags);
}

DRIVER_PTSZ(cuStreamGetPriority, (CUstream, stream), (int *, priority)) {
  return cudaStreamGetPriority(stream, priority);
}

DRIVER_PTSZ(cuStreamGetDevice, (CUstream, stream), (CUdevice *, device)) {
  return cudaStreamGetDevice(stream, device);
}

DRIVER_PTSZ(cuStreamIsCapturing, (CUstream, stream), (CUstreamCaptureStatus *, status)) {
  return cudaStreamIsCapturing(stream, (enum cudaStreamCaptureStatus *)status);
}

DRIVER_PTSZ(cuStreamWaitEvent, (CUstream, stream), (CUevent, event), (unsigned, flags)) {
  return cudaStreamWaitEvent(stream, event, flags);
}

DRIVER_PTSZ(cuStreamAddCallback, (CUstream, stream), (CUstreamCallback, callback), (void *, data),
            (unsigned, flags)) {
  return cudaStreamAddCallback(stream, (cudaStreamCallback_t)callback, data, flags);
}

DRIVER_PTSZ(cuLaunchHostFunc, (CUstream, stream), (CUhostFn, function), (void *, data)) {
  return cudaLaunchHostFunc(stream, function, data);
}

DRIVER_IN_CONTEXT(cuEventCreate, (CUevent *, event), (unsigned, flags)) {
  return cudaEventCreateWithFlags(event, flags);
}

DRIVER(cuEventDestroy, (CUevent, event)) { return cudaEventDestroy(event); }

DRIVER_PTSZ(cuEventRecord, (CUevent, event), (CUstream, stream)) {
  return cudaEventRecord(event, stream);
}

DRIVER(cuEventQuery, (CUevent, event)) { return cudaEventQuery(event); }

DRIVER(cuEventSynchronize, (CUevent, event)) { return cudaEventSynchronize(event); }

DRIVER(cuEventElapsedTime, (float *, milliseconds), (CUevent, start), (CUevent, end)) {
  return cudaEventElapsedTime(milliseconds, start, end);
}

DRIVER_PTSZ(cuStreamGetCtx, (CUstream, stream), (CUcontext *, context)) {
  return driver_stream_context(stream, context);
}

DRIVER_PTSZ(cuStreamGetCtx_v2, (CUstream, stream), (CUcontext *, context), (CUgreenCtx *, green)) {
  if (green) *green = nullptr;
  return do_cuStreamGetCtx(stream, context);
}

DRIVER(cuStreamGetGreenCtx, (CUstream, stream), (CUgreenCtx *, green)) {
  return do_cuStreamGetCtx(stream, &(CUcontext){}) ?: API_RESULT(green, nullptr);
}

DRIVER_PTSZ(cuEventRecordWithFlags, (CUevent, event), (CUstream, stream), (unsigned, flags)) {
  return cudaEventRecordWithFlags(event, stream, flags);
}

DRIVER_PTSZ(cuStreamBeginCapture, (CUstream, stream), (CUstreamCaptureMode, mode)) {
  return cudaStreamBeginCapture(stream, (enum cudaStreamCaptureMode)mode);
}

DRIVER_PTSZ(cuStreamEndCapture, (CUstream, stream), (CUgraph *, graph)) {
  return cudaStreamEndCapture(stream, graph);
}

DRIVER_PTSZ(cuStreamBeginCaptureToGraph, (CUstream, stream), (CUgraph, graph),
            (const CUgraphNode *, dependencies), (const CUgraphEdgeData *, edges), (size_t, count),
            (CUstreamCaptureMode, mode)) {
  return cudaStreamBeginCaptureToGraph(stream, graph, dependencies,
                                       (const cudaGraphEdgeData *)edges, count,
                                       (enum cudaStreamCaptureMode)mode);
}

DRIVER(cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode *, mode)) {
  return cudaThreadExchangeStreamCaptureMode((enum cudaStreamCaptureMode *)mode);
}

DRIVER_PTSZ(cuStreamGetCaptureInfo, (CUstream, stream), (CUstreamCaptureStatus *, status),
            (cuuint64_t *, id), (CUgraph *, graph), (const CUgraphNode **, dependencies),
            (const CUgraphEdgeData **, edges), (size_t *, count)) {
  return cudaStreamGetCaptureInfo(stream, (enum cudaStreamCaptureStatus *)status,
                                  (unsigned long long *)id, graph, dependencies,
                                  (const cudaGraphEdgeData **)edges, count);
}

DRIVER_PTSZ(cuStreamUpdateCaptureDependencies, (CUstream, stream), (CUgraphNode *, dependencies),
            (const CUgraphEdgeData *, edges), (size_t, count), (unsigned, flags)) {
  return cudaStreamUpdateCaptureDependencies(stream, dependencies, (const cudaGraphEdgeData *)edges,
                                             count, flags);
}

DRIVER_PTSZ(cuStreamAttachMemAsync, (CUstream, stream), (CUdeviceptr, pointer), (size_t, size),
            (unsigned, flags)) {
  return cudaStreamAttachMemAsync(stream, (void *)pointer, size, flags);
}

DRIVER_PTSZ(cuStreamGetAttribute, (CUstream, stream), (CUstreamAttrID, id),
            (CUstreamAttrValue *, value)) {
  return cudaStreamGetAttribute(stream, (cudaLaunchAttributeID)id,
                                (cudaLaunchAttributeValue *)value);
}

DRIVER_PTSZ(cuStreamSetAttribute, (CUstream, stream), (CUstreamAttrID, id),
            (const CUstreamAttrValue *, value)) {
  return cudaStreamSetAttribute(stream, (cudaLaunchAttributeID)id,
                                (const cudaLaunchAttributeValue *)value);
}

DRIVER_PTSZ(cuStreamCopyAttributes, (CUstream, to), (CUstream, from)) {
  return cudaStreamCopyAttributes(to, from);
}
