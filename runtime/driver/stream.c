// The driver API: streams, events, and capturing and launching graphs.
#include "runtime/driver/driver.h"

DRIVER(cuStreamCreate, (CUstream *, stream), (unsigned, flags)) {
  return cudaStreamCreateWithFlags(stream, flags);
}

DRIVER(cuStreamCreateWithPriority, (CUstream *, stream), (unsigned, flags), (int, priority)) {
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

DRIVER(cuEventCreate, (CUevent *, event), (unsigned, flags)) {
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
  int device;
  return cudaStreamGetDevice(stream, &device) ?: API_RESULT(context, device_context(device));
}

DRIVER_PTSZ(cuStreamGetCtx_v2, (CUstream, stream), (CUcontext *, context), (CUgreenCtx *, green)) {
  if (green) *green = nullptr;
  return do_cuStreamGetCtx(stream, context);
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

DRIVER(cuGraphCreate, (CUgraph *, graph), (unsigned, flags)) {
  return cudaGraphCreate(graph, flags);
}

DRIVER(cuGraphDestroy, (CUgraph, graph)) { return cudaGraphDestroy(graph); }

DRIVER(cuGraphInstantiateWithFlags, (CUgraphExec *, exec), (CUgraph, graph),
       (unsigned long long, flags)) {
  return cudaGraphInstantiate(exec, graph, flags);
}

DRIVER_PTSZ(cuGraphLaunch, (CUgraphExec, exec), (CUstream, stream)) {
  return cudaGraphLaunch(exec, stream);
}

DRIVER(cuGraphExecDestroy, (CUgraphExec, exec)) { return cudaGraphExecDestroy(exec); }
