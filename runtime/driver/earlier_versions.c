// The driver API: the symbols that earlier releases of cuda.h gave to functions that have changed.
// Wheels for CUDA 12 ask for them, and so do scripts that load the driver with ctypes. Each calls
// the present version. Those from before CUDA 3.2, whose sizes have 32 bits, are left out.
#include "runtime/driver/driver.h"

// The label gives the symbol, since cuda.h's macros would add the present version to the name.
#define EARLIER(name, ...)                                                                         \
  EXPORT CUresult earlier_##name(API_EACH(API_DECLARE, __VA_ARGS__)) __asm__(#name);               \
  CUresult earlier_##name(API_EACH(API_DECLARE, __VA_ARGS__))
// One whose parameters have stayed the same.
#define RENAMED(name, ...)                                                                         \
  EXPORT CUresult earlier_##name(API_EACH(API_DECLARE, __VA_ARGS__)) __asm__(#name);               \
  CUresult earlier_##name(API_EACH(API_DECLARE, __VA_ARGS__)) {                                    \
    return name(API_EACH(API_PASS, __VA_ARGS__));                                                  \
  }

RENAMED(cuCtxDestroy, (CUcontext, context))
RENAMED(cuCtxPopCurrent, (CUcontext *, context))
RENAMED(cuCtxPushCurrent, (CUcontext, context))
RENAMED(cuDeviceGetUuid, (CUuuid *, uuid), (CUdevice, device))
RENAMED(cuDevicePrimaryCtxRelease, (CUdevice, device))
RENAMED(cuDevicePrimaryCtxReset, (CUdevice, device))
RENAMED(cuDevicePrimaryCtxSetFlags, (CUdevice, device), (unsigned, flags))
RENAMED(cuEventDestroy, (CUevent, event))
RENAMED(cuEventElapsedTime, (float *, milliseconds), (CUevent, start), (CUevent, end))
RENAMED(cuLinkAddData, (CUlinkState, state), (CUjitInputType, type), (void *, data), (size_t, size),
        (const char *, name), (unsigned, count), (CUjit_option *, options), (void **, values))
RENAMED(cuLinkAddFile, (CUlinkState, state), (CUjitInputType, type), (const char *, path),
        (unsigned, count), (CUjit_option *, options), (void **, values))
RENAMED(cuLinkCreate, (unsigned, count), (CUjit_option *, options), (void **, values),
        (CUlinkState *, state))
RENAMED(cuMemHostRegister, (void *, pointer), (size_t, size), (unsigned, flags))
RENAMED(cuStreamDestroy, (CUstream, stream))

EARLIER(cuCtxCreate, (CUcontext *, context), (unsigned, flags), (CUdevice, device)) {
  return cuCtxCreate(context, nullptr, flags, device);
}

EARLIER(cuCtxCreate_v3, (CUcontext *, context), (CUexecAffinityParam *, shares), (int, count),
        (unsigned, flags), (CUdevice, device)) {
  return cuCtxCreate(context, &(CUctxCreateParams){shares, count, nullptr}, flags, device);
}

EARLIER(cuGetProcAddress, (const char *, name), (void **, function), (int, version),
        (cuuint64_t, flags)) {
  CUresult result = cuGetProcAddress(name, function, version, flags, nullptr);
  return result || *function ? result : CUDA_ERROR_NOT_FOUND;
}

static CUmemLocation location_of(CUdevice device) {
  return device == CU_DEVICE_CPU ? (CUmemLocation){CU_MEM_LOCATION_TYPE_HOST, 0}
                                 : (CUmemLocation){CU_MEM_LOCATION_TYPE_DEVICE, device};
}

EARLIER(cuMemAdvise, (CUdeviceptr, pointer), (size_t, size), (CUmem_advise, advice),
        (CUdevice, device)) {
  return cuMemAdvise(pointer, size, advice, location_of(device));
}

EARLIER(cuMemPrefetchAsync, (CUdeviceptr, pointer), (size_t, size), (CUdevice, device),
        (CUstream, stream)) {
  return cuMemPrefetchAsync(pointer, size, location_of(device), 0, stream);
}

// The rest have since gained the data of edges.

EARLIER(cuStreamGetCaptureInfo_v2, (CUstream, stream), (CUstreamCaptureStatus *, status),
        (cuuint64_t *, id), (CUgraph *, graph), (const CUgraphNode **, dependencies),
        (size_t *, count)) {
  return cuStreamGetCaptureInfo(stream, status, id, graph, dependencies, nullptr, count);
}

EARLIER(cuStreamUpdateCaptureDependencies, (CUstream, stream), (CUgraphNode *, dependencies),
        (size_t, count), (unsigned, flags)) {
  return cuStreamUpdateCaptureDependencies(stream, dependencies, nullptr, count, flags);
}

EARLIER(cuGraphAddNode, (CUgraphNode *, added), (CUgraph, graph),
        (const CUgraphNode *, dependencies), (size_t, count), (CUgraphNodeParams *, parameters)) {
  return cuGraphAddNode(added, graph, dependencies, nullptr, count, parameters);
}

EARLIER(cuGraphAddDependencies, (CUgraph, graph), (const CUgraphNode *, from),
        (const CUgraphNode *, to), (size_t, count)) {
  return cuGraphAddDependencies(graph, from, to, nullptr, count);
}

EARLIER(cuGraphRemoveDependencies, (CUgraph, graph), (const CUgraphNode *, from),
        (const CUgraphNode *, to), (size_t, count)) {
  return cuGraphRemoveDependencies(graph, from, to, nullptr, count);
}

EARLIER(cuGraphGetEdges, (CUgraph, graph), (CUgraphNode *, from), (CUgraphNode *, to),
        (size_t *, count)) {
  return cuGraphGetEdges(graph, from, to, nullptr, count);
}

EARLIER(cuGraphNodeGetDependencies, (CUgraphNode, node), (CUgraphNode *, nodes),
        (size_t *, count)) {
  return cuGraphNodeGetDependencies(node, nodes, nullptr, count);
}

EARLIER(cuGraphNodeGetDependentNodes, (CUgraphNode, node), (CUgraphNode *, nodes),
        (size_t *, count)) {
  return cuGraphNodeGetDependentNodes(node, nodes, nullptr, count);
}
