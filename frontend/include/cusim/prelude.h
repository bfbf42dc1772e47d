// Included before every CUDA source: what nvcc gives a program unasked, and clang does not.
#pragma once

// Without this, CUDA's headers define some of the device's runtime as stubs that fail.
#ifdef __CLANG_RDC__
#define __CUDACC_RDC__ 1
#endif

// clang's versions of these names are put aside, and others defined below.
#define threadIdx __clang_threadIdx
#define blockIdx __clang_blockIdx
#define blockDim __clang_blockDim
#define gridDim __clang_gridDim
#include <__clang_cuda_builtin_vars.h>
#undef threadIdx
#undef blockIdx
#undef blockDim
#undef gridDim
// CUDA's __vimax3_u32 and its kin call these before the wrapper has declared more than int's.
static inline __attribute__((device)) unsigned min(unsigned, unsigned);
static inline __attribute__((device)) unsigned max(unsigned, unsigned);
// The wrapper would include this header of cuRAND's, which uses them, too early.
#define CURAND_MTGP32_KERNEL_H
#define __ldcg __clang_ldcg
#define __ldcs __clang_ldcs
#define __ldcv __clang_ldcv
#define __stwt __clang_stwt
#include <__clang_cuda_runtime_wrapper.h>
#undef CURAND_MTGP32_KERNEL_H
#undef __ldcg
#undef __ldcs
#undef __ldcv
#undef __stwt
// The wrapper has defined what these declare, and some programs include them.
#define __SM_20_ATOMIC_FUNCTIONS_H__
#define __SM_20_INTRINSICS_H__
#define __SM_32_ATOMIC_FUNCTIONS_H__
#define __SM_60_ATOMIC_FUNCTIONS_H__
#define __SM_61_INTRINSICS_H__

#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include <cusim/openmp.h>
#include <cusim/own_runtime.h>

// clang's cannot be copied or passed on, and are not of CUDA's types. The preparation of the IR
// turns a read of these into a read of the register.
extern const __device__ __attribute__((weak)) uint3 threadIdx, blockIdx;
extern const __device__ __attribute__((weak)) dim3 blockDim, gridDim;

// clang ignores the attribute. The runtime binds the device's symbol to the host's copy.
#undef __managed__
#define __managed__ __attribute__((device, used, annotate("cusim.managed")))

#include <cusim/clusters.h>

// Lets the hierarchy levels of a recent CCCL answer questions about groups, whichever comes first.
#define _CUDAX_ENABLE_GROUP_FEATURES_IN_LIBCUDACXX

// Unlike nvcc's, clang's pass for the host instantiates a kernel's cuda::atomic on 16 bytes.
#if !defined(__CUDA_ARCH__) && !defined(CCCL_ENABLE_EXPERIMENTAL_HOST_ATOMICS_128B)
#define CCCL_ENABLE_EXPERIMENTAL_HOST_ATOMICS_128B
#endif

// CUTLASS leaves the attribute out for clang, so each thread would copy a kernel's tensor maps.
#ifdef __CUDA_ARCH__
#define CUTLASS_GRID_CONSTANT __grid_constant__
#endif

// A place before all constructors of the program's, which object.c gives to clang's registration.
#ifndef __CUDA_ARCH__
__attribute__((constructor(100))) static void __cusim_first_constructor() { __asm__(""); }
#endif

#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ (CUDA_VERSION % 1000 / 10)
#define __CUDACC_VER_BUILD__ 0
#define __CUDA_API_VER_MAJOR__ __CUDACC_VER_MAJOR__
#define __CUDA_API_VER_MINOR__ __CUDACC_VER_MINOR__

// These ask for the stand-ins that nvcc gives the host for a lambda. With clang there are none.
#define __nv_is_extended_device_lambda_closure_type(...) (::__cusim::never<__VA_ARGS__>::value)
#define __nv_is_extended_host_device_lambda_closure_type(...) (::__cusim::never<__VA_ARGS__>::value)
#define __nv_is_extended_device_lambda_with_preserved_return_type(...)                             \
  (::__cusim::never<__VA_ARGS__>::value)

namespace __cusim {
// A plain false would not depend on the type, and so could not switch a specialisation off.
template <class> struct never {
  static constexpr bool value = false;
};
template <class T> struct identity {
  typedef T type;
};
template <bool, class A, class B> struct common_number {};
template <class A, class B> struct common_number<true, A, B> {
  typedef decltype(A() + B()) type;
};
template <class A, class B>
using number = typename common_number<
    (__is_arithmetic(A) || __is_enum(A)) && (__is_arithmetic(B) || __is_enum(B)), A, B>::type;
} // namespace __cusim

#include <cusim/builtins.h>
#include <cusim/dialect.h>
#ifndef __CUSIM_NVRTC
#include <cusim/removed.h>
#endif

// Templates, so that a program's own min and max, and std's, are preferred. Like fmin and fmax,
// they pass over a NaN.
template <class A, class B> inline __cusim::number<A, B> min(A a, B b) {
  __cusim::number<A, B> left = a, right = b;
  return right < left || left != left ? right : left;
}
template <class A, class B> inline __cusim::number<A, B> max(A a, B b) {
  __cusim::number<A, B> left = a, right = b;
  return right > left || left != left ? right : left;
}
#define __CUSIM_EXTREMES(prefix, T)                                                                \
  static inline T prefix##min(T a, T b) { return b < a ? b : a; }                                  \
  static inline T prefix##max(T a, T b) { return b > a ? b : a; }
__CUSIM_EXTREMES(u, unsigned)
__CUSIM_EXTREMES(ll, long long)
__CUSIM_EXTREMES(ull, unsigned long long)
#undef __CUSIM_EXTREMES

// Where clang's function gives another result than nvcc's. The condition ranks these above clang's.
#define __CUSIM_OVERRIDE(signature, result)                                                        \
  static __device__ inline signature __attribute__((enable_if(true, ""))) { return result; }
__CUSIM_OVERRIDE(double pow(float base, int exponent), __nv_pow(base, exponent))
__CUSIM_OVERRIDE(double pow(double base, int exponent), __nv_pow(base, exponent))
__CUSIM_OVERRIDE(double scalbln(double x, long n), __nv_scalbn(x, max(min(n, 9999L), -9999L)))
__CUSIM_OVERRIDE(float scalbln(float x, long n), __nv_scalbnf(x, max(min(n, 9999L), -9999L)))
__CUSIM_OVERRIDE(float scalblnf(float x, long n), scalbln(x, n))
#undef __CUSIM_OVERRIDE
namespace std {
using ::pow;
using ::scalbln;
using ::scalblnf;
} // namespace std

#ifndef __CUSIM_NVRTC
#include <cusim/texture_reference.h>
#endif

template <int = 0> void sincos(float angle, float *sine, float *cosine) {
  sincosf(angle, sine, cosine);
}

// There are no caches to steer. clang lacks some of these, and lets the rest move past stores.
#define __CUSIM_LOAD(name)                                                                         \
  template <class T> __device__ __forceinline__ T name(const T *address) { return *address; }
#define __CUSIM_STORE(name)                                                                        \
  template <class T>                                                                               \
  __device__ __forceinline__ void name(T *address, typename __cusim::identity<T>::type value) {    \
    *address = value;                                                                              \
  }
__CUSIM_LOAD(__ldca)
__CUSIM_LOAD(__ldcg)
__CUSIM_LOAD(__ldcs)
__CUSIM_LOAD(__ldlu)
__CUSIM_LOAD(__ldcv)
__CUSIM_STORE(__stwb)
__CUSIM_STORE(__stcg)
__CUSIM_STORE(__stcs)
__CUSIM_STORE(__stwt)
#undef __CUSIM_LOAD
#undef __CUSIM_STORE

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
__device__ inline int __reduce_add_sync(unsigned mask, int value) {
  return (int)__reduce_add_sync(mask, (unsigned)value);
}
#endif

extern "C" __device__ void *__nv_aligned_device_malloc(size_t size, size_t alignment);

// clang declares these and defines them nowhere.
static __device__ inline double nan(const char *tag) { return __nv_nan((const signed char *)tag); }
static __device__ inline float nanf(const char *tag) { return __nv_nanf((const signed char *)tag); }

// CUDA's headers only declare the device's forms of these, for nvcc to take the host's bodies.
#ifdef __CUDA_ARCH__
template <typename T> static __inline__ __device__ cudaError_t cudaMalloc(T **devPtr, size_t size) {
  return cudaMalloc((void **)(void *)devPtr, size);
}
template <typename T>
static __inline__ __device__ cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attr, T *entry) {
  return cudaFuncGetAttributes(attr, (const void *)entry);
}
template <typename T>
static __inline__ __device__ cudaError_t
cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, T func, int threads, size_t shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)func, threads, shared);
}
template <typename T>
static __inline__ __device__ cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *blocks, T func, int threads, size_t shared, unsigned flags) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, (const void *)func, threads,
                                                                shared, flags);
}
#endif

// nvcc lets device code use the default arguments that only the host's declarations have.
__device__ cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned = 0);
__device__ cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t = 0);
__device__ cudaError_t cudaEventRecordWithFlags(cudaEvent_t, cudaStream_t = 0, unsigned = 0);
__device__ cudaError_t cudaMemcpyAsync(void *, const void *, size_t, cudaMemcpyKind,
                                       cudaStream_t = 0);
__device__ cudaError_t cudaMemcpy2DAsync(void *, size_t, const void *, size_t, size_t, size_t,
                                         cudaMemcpyKind, cudaStream_t = 0);
__device__ cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *, cudaStream_t = 0);
__device__ cudaError_t cudaMemsetAsync(void *, int, size_t, cudaStream_t = 0);
__device__ cudaError_t cudaMemset2DAsync(void *, size_t, int, size_t, size_t, cudaStream_t = 0);
__device__ cudaError_t cudaMemset3DAsync(cudaPitchedPtr, int, cudaExtent, cudaStream_t = 0);
