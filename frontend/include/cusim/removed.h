// What CUDA 12 had and CUDA 13 dropped, for the many programs that still use it. The prelude
// includes this.
#pragma once

#include <cusim/cuda12/cuda.h>
#include <cusim/cuda12/cuda_runtime_api.h>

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
      maxTexture1DLinear, singleToDoublePrecisionPerfRatio, cooperativeMultiDeviceLaunch;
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
          attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio),
          0};
}
template <class T>
typename only_if<!is_device_properties<T>::value, T &&>::type with_lost_fields(T &&other) {
  return static_cast<T &&>(other);
}
} // namespace __cusim

#if CUSIM_CUDA_VERSION == 12
#undef __CUDACC_VER_MAJOR__
#define __CUDACC_VER_MAJOR__ 12
#undef __CUDACC_VER_MINOR__
#define __CUDACC_VER_MINOR__ 9
#endif
