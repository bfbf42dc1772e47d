// The driver API as CUDA 12 had it. This follows <cuda.h>. forms.h says how it works.
#pragma once
#pragma GCC system_header

#include "forms.h"

#ifdef __cplusplus
extern "C++" {
#endif

static __inline__ CUmemLocation __cusim_driver_location(CUdevice device) {
  CUmemLocation location = {
      device == CU_DEVICE_CPU ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE, device};
  return location;
}

__CUSIM_OLD_FORM CUresult __cusim_cuCtxCreate(CUcontext *context, unsigned flags, CUdevice device) {
  return cuCtxCreate(context, 0, flags, device);
}
__CUSIM_OLD_FORM CUresult __cusim_cuMemPrefetchAsync(CUdeviceptr address, size_t size,
                                                     CUdevice device, CUstream stream) {
  return cuMemPrefetchAsync(address, size, __cusim_driver_location(device), 0, stream);
}
__CUSIM_OLD_FORM CUresult __cusim_cuStreamGetCaptureInfo(CUstream stream,
                                                         CUstreamCaptureStatus *status,
                                                         cuuint64_t *id, CUgraph *graph,
                                                         const CUgraphNode **from, size_t *count) {
  return cuStreamGetCaptureInfo(stream, status, id, graph, from, 0, count);
}
__CUSIM_OLD_FORM CUresult __cusim_cuStreamUpdateCaptureDependencies(CUstream stream,
                                                                    CUgraphNode *from, size_t count,
                                                                    unsigned flags) {
  return cuStreamUpdateCaptureDependencies(stream, from, 0, count, flags);
}
__CUSIM_OLD_FORM CUresult __cusim_cuGraphAddNode(CUgraphNode *node, CUgraph graph,
                                                 const CUgraphNode *from, size_t count,
                                                 CUgraphNodeParams *parameters) {
  return cuGraphAddNode(node, graph, from, 0, count, parameters);
}
__CUSIM_OLD_FORM CUresult __cusim_cuGraphAddDependencies(CUgraph graph, const CUgraphNode *from,
                                                         const CUgraphNode *to, size_t count) {
  return cuGraphAddDependencies(graph, from, to, 0, count);
}
__CUSIM_OLD_FORM CUresult __cusim_cuGraphRemoveDependencies(CUgraph graph, const CUgraphNode *from,
                                                            const CUgraphNode *to, size_t count) {
  return cuGraphRemoveDependencies(graph, from, to, 0, count);
}
__CUSIM_OLD_FORM CUresult __cusim_cuGraphGetEdges(CUgraph graph, CUgraphNode *from, CUgraphNode *to,
                                                  size_t *count) {
  return cuGraphGetEdges(graph, from, to, 0, count);
}
__CUSIM_OLD_FORM CUresult __cusim_cuGraphNodeGetDependencies(CUgraphNode node, CUgraphNode *from,
                                                             size_t *count) {
  return cuGraphNodeGetDependencies(node, from, 0, count);
}
__CUSIM_OLD_FORM CUresult __cusim_cuGraphNodeGetDependentNodes(CUgraphNode node, CUgraphNode *to,
                                                               size_t *count) {
  return cuGraphNodeGetDependentNodes(node, to, 0, count);
}

// Its two forms have as many arguments, so it is only overloaded on request.
#if CUSIM_CUDA_VERSION == 12 && defined(__cplusplus)
__CUSIM_OLD_FORM CUresult cuMemAdvise(CUdeviceptr address, size_t size, CUmem_advise advice,
                                      CUdevice device) {
  return cuMemAdvise(address, size, advice, __cusim_driver_location(device));
}
#elif CUSIM_CUDA_VERSION == 12
#undef cuMemAdvise
#define cuMemAdvise(address, size, advice, device)                                                 \
  cuMemAdvise_v2(address, size, advice, __cusim_driver_location(device))
#endif

#ifdef __cplusplus
}
#endif

// <cuda.h> turns each plain name into one of these.
#define cuCtxCreate_v4(...) __CUSIM_BY_COUNT(3, 3, __cusim_cuCtxCreate, cuCtxCreate_v4, __VA_ARGS__)
#define cuMemPrefetchAsync_v2(...)                                                                 \
  __CUSIM_BY_COUNT(4, 4, __cusim_cuMemPrefetchAsync, cuMemPrefetchAsync_v2, __VA_ARGS__)
#define cuMemPrefetchAsync_v2_ptsz(...)                                                            \
  __CUSIM_BY_COUNT(4, 4, __cusim_cuMemPrefetchAsync, cuMemPrefetchAsync_v2_ptsz, __VA_ARGS__)
#define cuStreamGetCaptureInfo_v3(...)                                                             \
  __CUSIM_BY_COUNT(6, 6, __cusim_cuStreamGetCaptureInfo, cuStreamGetCaptureInfo_v3, __VA_ARGS__)
#define cuStreamGetCaptureInfo_v3_ptsz(...)                                                        \
  __CUSIM_BY_COUNT(6, 6, __cusim_cuStreamGetCaptureInfo, cuStreamGetCaptureInfo_v3_ptsz,           \
                   __VA_ARGS__)
#define cuStreamUpdateCaptureDependencies_v2(...)                                                  \
  __CUSIM_BY_COUNT(4, 4, __cusim_cuStreamUpdateCaptureDependencies,                                \
                   cuStreamUpdateCaptureDependencies_v2, __VA_ARGS__)
#define cuStreamUpdateCaptureDependencies_v2_ptsz(...)                                             \
  __CUSIM_BY_COUNT(4, 4, __cusim_cuStreamUpdateCaptureDependencies,                                \
                   cuStreamUpdateCaptureDependencies_v2_ptsz, __VA_ARGS__)
#define cuGraphAddNode_v2(...)                                                                     \
  __CUSIM_BY_COUNT(5, 5, __cusim_cuGraphAddNode, cuGraphAddNode_v2, __VA_ARGS__)
#define cuGraphAddDependencies_v2(...)                                                             \
  __CUSIM_BY_COUNT(4, 4, __cusim_cuGraphAddDependencies, cuGraphAddDependencies_v2, __VA_ARGS__)
#define cuGraphRemoveDependencies_v2(...)                                                          \
  __CUSIM_BY_COUNT(4, 4, __cusim_cuGraphRemoveDependencies, cuGraphRemoveDependencies_v2,          \
                   __VA_ARGS__)
#define cuGraphGetEdges_v2(...)                                                                    \
  __CUSIM_BY_COUNT(4, 4, __cusim_cuGraphGetEdges, cuGraphGetEdges_v2, __VA_ARGS__)
#define cuGraphNodeGetDependencies_v2(...)                                                         \
  __CUSIM_BY_COUNT(3, 3, __cusim_cuGraphNodeGetDependencies, cuGraphNodeGetDependencies_v2,        \
                   __VA_ARGS__)
#define cuGraphNodeGetDependentNodes_v2(...)                                                       \
  __CUSIM_BY_COUNT(3, 3, __cusim_cuGraphNodeGetDependentNodes, cuGraphNodeGetDependentNodes_v2,    \
                   __VA_ARGS__)

#if CUSIM_CUDA_VERSION == 12
#undef CUDA_VERSION
#define CUDA_VERSION 12090
#endif
