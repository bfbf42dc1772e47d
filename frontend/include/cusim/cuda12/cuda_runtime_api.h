// The runtime API as CUDA 12 had it. This follows <cuda_runtime_api.h>. forms.h says how it works.
#pragma once
#pragma GCC system_header

#include "forms.h"

#ifdef __cplusplus
extern "C++" {
#define __CUSIM_OR_ZERO = 0
#else
#define __CUSIM_OR_ZERO
#endif

__CUSIM_OLD_FORM cudaError_t cudaThreadSynchronize(void) { return cudaDeviceSynchronize(); }
__CUSIM_OLD_FORM cudaError_t cudaThreadExit(void) { return cudaDeviceReset(); }
__CUSIM_OLD_FORM cudaError_t cudaThreadSetLimit(enum cudaLimit limit, size_t value) {
  return cudaDeviceSetLimit(limit, value);
}
__CUSIM_OLD_FORM cudaError_t cudaThreadGetLimit(size_t *value, enum cudaLimit limit) {
  return cudaDeviceGetLimit(value, limit);
}
__CUSIM_OLD_FORM cudaError_t cudaThreadSetCacheConfig(enum cudaFuncCache config) {
  return cudaDeviceSetCacheConfig(config);
}
__CUSIM_OLD_FORM cudaError_t cudaThreadGetCacheConfig(enum cudaFuncCache *config) {
  return cudaDeviceGetCacheConfig(config);
}

static __inline__ struct cudaMemLocation __cusim_location(int device) {
  struct cudaMemLocation location = {
      device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
  return location;
}

__CUSIM_OLD_FORM cudaError_t __cusim_cudaMemPrefetchAsync(const void *address, size_t size,
                                                          int device,
                                                          cudaStream_t stream __CUSIM_OR_ZERO) {
  return cudaMemPrefetchAsync(address, size, __cusim_location(device), 0, stream);
}
__CUSIM_OLD_FORM cudaError_t __cusim_cudaStreamGetCaptureInfo(
    cudaStream_t stream, enum cudaStreamCaptureStatus *status, unsigned long long *id,
    cudaGraph_t *graph, const cudaGraphNode_t **from, size_t *count) {
  return cudaStreamGetCaptureInfo(stream, status, id, graph, from, 0, count);
}
__CUSIM_OLD_FORM cudaError_t __cusim_cudaStreamUpdateCaptureDependencies(
    cudaStream_t stream, cudaGraphNode_t *from, size_t count, size_t flags __CUSIM_OR_ZERO) {
  return cudaStreamUpdateCaptureDependencies(stream, from, 0, count, (unsigned)flags);
}
__CUSIM_OLD_FORM cudaError_t __cusim_cudaGraphAddNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                                      const cudaGraphNode_t *from, size_t count,
                                                      struct cudaGraphNodeParams *parameters) {
  return cudaGraphAddNode(node, graph, from, 0, count, parameters);
}
__CUSIM_OLD_FORM cudaError_t __cusim_cudaGraphAddDependencies(cudaGraph_t graph,
                                                              const cudaGraphNode_t *from,
                                                              const cudaGraphNode_t *to,
                                                              size_t count) {
  return cudaGraphAddDependencies(graph, from, to, 0, count);
}
__CUSIM_OLD_FORM cudaError_t __cusim_cudaGraphRemoveDependencies(cudaGraph_t graph,
                                                                 const cudaGraphNode_t *from,
                                                                 const cudaGraphNode_t *to,
                                                                 size_t count) {
  return cudaGraphRemoveDependencies(graph, from, to, 0, count);
}
__CUSIM_OLD_FORM cudaError_t __cusim_cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t *from,
                                                       cudaGraphNode_t *to, size_t *count) {
  return cudaGraphGetEdges(graph, from, to, 0, count);
}
__CUSIM_OLD_FORM cudaError_t __cusim_cudaGraphNodeGetDependencies(cudaGraphNode_t node,
                                                                  cudaGraphNode_t *from,
                                                                  size_t *count) {
  return cudaGraphNodeGetDependencies(node, from, 0, count);
}
__CUSIM_OLD_FORM cudaError_t __cusim_cudaGraphNodeGetDependentNodes(cudaGraphNode_t node,
                                                                    cudaGraphNode_t *to,
                                                                    size_t *count) {
  return cudaGraphNodeGetDependentNodes(node, to, 0, count);
}

#ifdef __cplusplus
__CUSIM_OLD_FORM cudaError_t cudaMemAdvise(const void *address, size_t size,
                                           enum cudaMemoryAdvise advice, int device) {
  return cudaMemAdvise(address, size, advice, __cusim_location(device));
}

// Default arguments let these calls of the new form have as few arguments as the old.
__CUSIM_OLD_FORM cudaError_t __cusim_cudaMemPrefetchAsync(const void *address, size_t size,
                                                          struct cudaMemLocation location,
                                                          unsigned flags) {
  return cudaMemPrefetchAsync(address, size, location, flags);
}
template <class Edge>
static inline cudaError_t
__cusim_cudaStreamGetCaptureInfo(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                 unsigned long long *id, cudaGraph_t *graph,
                                 const cudaGraphNode_t **from, Edge **edges) {
  return cudaStreamGetCaptureInfo(stream, status, id, graph, from, edges);
}
// A third argument of 0 fits both forms, and then this one is taken, as by CUDA 13.
#if CUSIM_CUDA_VERSION != 12
static inline cudaError_t
__cusim_cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t *from,
                                            const cudaGraphEdgeData *edges, size_t count) {
  return cudaStreamUpdateCaptureDependencies(stream, from, edges, count);
}
#endif
}
#elif CUSIM_CUDA_VERSION == 12
#define cudaMemAdvise(address, size, advice, device)                                               \
  cudaMemAdvise(address, size, advice, __cusim_location(device))
#endif

#define cudaGraphAddNode(...)                                                                      \
  __CUSIM_BY_COUNT(5, 5, __cusim_cudaGraphAddNode, cudaGraphAddNode, __VA_ARGS__)
#define cudaGraphAddDependencies(...)                                                              \
  __CUSIM_BY_COUNT(4, 4, __cusim_cudaGraphAddDependencies, cudaGraphAddDependencies, __VA_ARGS__)
#define cudaGraphRemoveDependencies(...)                                                           \
  __CUSIM_BY_COUNT(4, 4, __cusim_cudaGraphRemoveDependencies, cudaGraphRemoveDependencies,         \
                   __VA_ARGS__)
#define cudaGraphGetEdges(...)                                                                     \
  __CUSIM_BY_COUNT(4, 4, __cusim_cudaGraphGetEdges, cudaGraphGetEdges, __VA_ARGS__)
#define cudaGraphNodeGetDependencies(...)                                                          \
  __CUSIM_BY_COUNT(3, 3, __cusim_cudaGraphNodeGetDependencies, cudaGraphNodeGetDependencies,       \
                   __VA_ARGS__)
#define cudaGraphNodeGetDependentNodes(...)                                                        \
  __CUSIM_BY_COUNT(3, 3, __cusim_cudaGraphNodeGetDependentNodes, cudaGraphNodeGetDependentNodes,   \
                   __VA_ARGS__)
#ifdef __CUDART_API_PER_THREAD_DEFAULT_STREAM
#define cudaMemPrefetchAsync_ptsz(...)                                                             \
  __CUSIM_BY_COUNT(3, 4, __cusim_cudaMemPrefetchAsync, cudaMemPrefetchAsync_ptsz, __VA_ARGS__)
#define cudaStreamGetCaptureInfo_ptsz(...)                                                         \
  __CUSIM_BY_COUNT(6, 6, __cusim_cudaStreamGetCaptureInfo, cudaStreamGetCaptureInfo_ptsz,          \
                   __VA_ARGS__)
#define cudaStreamUpdateCaptureDependencies_ptsz(...)                                              \
  __CUSIM_BY_COUNT(3, 4, __cusim_cudaStreamUpdateCaptureDependencies,                              \
                   cudaStreamUpdateCaptureDependencies_ptsz, __VA_ARGS__)
#else
#define cudaMemPrefetchAsync(...)                                                                  \
  __CUSIM_BY_COUNT(3, 4, __cusim_cudaMemPrefetchAsync, cudaMemPrefetchAsync, __VA_ARGS__)
#define cudaStreamGetCaptureInfo(...)                                                              \
  __CUSIM_BY_COUNT(6, 6, __cusim_cudaStreamGetCaptureInfo, cudaStreamGetCaptureInfo, __VA_ARGS__)
#define cudaStreamUpdateCaptureDependencies(...)                                                   \
  __CUSIM_BY_COUNT(3, 4, __cusim_cudaStreamUpdateCaptureDependencies,                              \
                   cudaStreamUpdateCaptureDependencies, __VA_ARGS__)
#endif

// What CUDA 12 called the forms that are now the plain ones.
#define cudaMemAdvise_v2(...) (cudaMemAdvise)(__VA_ARGS__)
#define cudaMemPrefetchAsync_v2 cudaMemPrefetchAsync
#define cudaGraphAddNode_v2 cudaGraphAddNode
#define cudaGraphAddDependencies_v2 cudaGraphAddDependencies
#define cudaGraphRemoveDependencies_v2 cudaGraphRemoveDependencies
#define cudaGraphGetEdges_v2 cudaGraphGetEdges
#define cudaGraphNodeGetDependencies_v2 cudaGraphNodeGetDependencies
#define cudaGraphNodeGetDependentNodes_v2 cudaGraphNodeGetDependentNodes
#define cudaStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo
#define cudaStreamGetCaptureInfo_v3 cudaStreamGetCaptureInfo
#define cudaStreamUpdateCaptureDependencies_v2 cudaStreamUpdateCaptureDependencies
#define cudaGetDeviceProperties_v2 cudaGetDeviceProperties
#define cudaEventElapsedTime_v2 cudaEventElapsedTime

#define cudaDevAttrCooperativeMultiDeviceLaunch cudaDevAttrReserved96
#define cudaDevAttrMaxTimelineSemaphoreInteropSupported cudaDevAttrTimelineSemaphoreInteropSupported

#if CUSIM_CUDA_VERSION == 12
#undef CUDART_VERSION
#define CUDART_VERSION 12090
#endif
