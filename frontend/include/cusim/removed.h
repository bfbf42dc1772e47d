// What CUDA 12 had and CUDA 13 dropped, for the many programs that still use it. The prelude
// includes this. They are templates, so that a program's own stand-ins are preferred.
#pragma once

namespace __cusim {
// The simulated devices are all alike.
inline int attribute(cudaDeviceAttr which) {
  int value = 0;
  cudaDeviceGetAttribute(&value, which, 0);
  return value;
}

// The fields that cudaDeviceProp has lost. A repair turns p.clockRate into
// with_lost_fields(p).clockRate.
struct LostProperties {
  int clockRate, memoryClockRate, computeMode, deviceOverlap, kernelExecTimeoutEnabled,
      maxTexture1DLinear, singleToDoublePrecisionPerfRatio;
};
template <class T> struct is_device_properties {
  static const bool value = __is_same(__remove_cvref(T), cudaDeviceProp);
};
template <class T>
typename only_if<is_device_properties<T>::value, LostProperties>::type with_lost_fields(T &&) {
  return {attribute(cudaDevAttrClockRate),
          attribute(cudaDevAttrMemoryClockRate),
          attribute(cudaDevAttrComputeMode),
          attribute(cudaDevAttrGpuOverlap),
          attribute(cudaDevAttrKernelExecTimeout),
          attribute(cudaDevAttrMaxTexture1DLinearWidth),
          attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio)};
}
template <class T>
typename only_if<!is_device_properties<T>::value, T &&>::type with_lost_fields(T &&other) {
  return static_cast<T &&>(other);
}

inline cudaMemLocation location(int device) {
  cudaMemLocation location = {};
  location.type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
  location.id = device;
  return location;
}
} // namespace __cusim

template <int = 0> cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
template <int = 0> cudaError_t cudaThreadExit() { return cudaDeviceReset(); }
template <int = 0> cudaError_t cudaThreadSetLimit(cudaLimit limit, size_t value) {
  return cudaDeviceSetLimit(limit, value);
}
template <int = 0> cudaError_t cudaThreadGetLimit(size_t *value, cudaLimit limit) {
  return cudaDeviceGetLimit(value, limit);
}
template <int = 0> cudaError_t cudaThreadSetCacheConfig(cudaFuncCache config) {
  return cudaDeviceSetCacheConfig(config);
}
template <int = 0> cudaError_t cudaThreadGetCacheConfig(cudaFuncCache *config) {
  return cudaDeviceGetCacheConfig(config);
}

template <int = 0>
cudaError_t cudaMemPrefetchAsync(const void *address, size_t size, int device,
                                 cudaStream_t stream = 0) {
  return cudaMemPrefetchAsync(address, size, __cusim::location(device), 0, stream);
}
template <int = 0>
cudaError_t cudaMemAdvise(const void *address, size_t size, cudaMemoryAdvise advice, int device) {
  return cudaMemAdvise(address, size, advice, __cusim::location(device));
}
