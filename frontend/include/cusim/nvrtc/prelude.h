// Included before every source that is given to NVRTC, which has none of the host's headers. Such a
// source is free to define its own int64_t, INFINITY or std::true_type, so this declares little
// more than NVRTC does. It is the usual prelude, read with empty files in place of the host's
// headers: see frontend/clang/precompile.c.
#pragma once

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef long clock_t;
typedef __builtin_va_list va_list;
#define va_start __builtin_va_start
#define va_arg __builtin_va_arg
#define va_copy __builtin_va_copy
#define va_end __builtin_va_end
#define NULL 0
#define __THROW

// What the usual prelude declares and NVRTC does not gets another name.
#define std __cusim_std
#define fpclassify __cusim_fpclassify
#define isgreater __cusim_isgreater
#define isgreaterequal __cusim_isgreaterequal
#define isless __cusim_isless
#define islessequal __cusim_islessequal
#define islessgreater __cusim_islessgreater
#define isnormal __cusim_isnormal
#define isunordered __cusim_isunordered
#define powi __cusim_powi
#define powif __cusim_powif

// What the usual prelude needs of the host's headers and of cuda.h. The macros are taken back.
#pragma push_macro("CUDA_VERSION")
#define CUDA_VERSION 13000
#define cuuint32_t unsigned
#define INT_MAX __INT_MAX__
#define INT_MIN (-INT_MAX - 1)
#define HUGE_VAL __builtin_inf()
#define HUGE_VALF __builtin_inff()
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
namespace std {
template <class T> struct numeric_limits {
  static const bool is_integer = __is_integral(T), is_specialized = __is_arithmetic(T);
};
template <class T> T &&forward(T &);
} // namespace std
// Only host code, which is never run, calls these.
extern "C" {
double cos(double), erfc(double), exp(double), exp2(double), fabs(double), floor(double),
    log(double), log1p(double), log2(double), round(double), sin(double), sqrt(double),
    copysign(double, double);
int __isinf(double), __isnan(double), __signbit(double);
void *memcpy(void *, const void *, size_t), sincosf(float, float *, float *);
}

#define __CUSIM_NVRTC
#include <cusim/prelude.h>
#include <nv/target>

#undef std
#undef fpclassify
#undef isgreater
#undef isgreaterequal
#undef isless
#undef islessequal
#undef islessgreater
#undef isnormal
#undef isunordered
#undef powi
#undef powif
#pragma pop_macro("CUDA_VERSION")
#undef cuuint32_t
#undef INT_MAX
#undef INT_MIN
#undef HUGE_VAL
#undef HUGE_VALF
#undef FP_NAN
#undef FP_INFINITE
#undef FP_ZERO
#undef FP_SUBNORMAL
#undef FP_NORMAL

// Libraries must take the compiler for NVRTC, or they would look for the host's headers.
#undef __clang__
#undef __clang_major__
#undef __CUDA__
#undef __GNUC__
#undef __GNUG__
#undef __NVPTX__
#undef __linux
#undef __linux__
#undef __unix__
#undef __x86_64__
#undef __aarch64__
#undef __CUDACC_VER_MINOR__
#undef __CUDA_API_VER_MINOR__
#define __CUDACC_VER_MINOR__ (CUDART_VERSION % 1000 / 10)
#define __CUDA_API_VER_MINOR__ __CUDACC_VER_MINOR__
#undef __CUDACC__
#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
#define __CUDACC_RTC_BUILTIN_VECTOR_TYPES__ 1
#define __CUDACC_DEVICE_ATOMIC_BUILTINS__ 1
// From version 12.3, NVRTC has the functions on halves built in, and NVIDIA's headers leave them
// out. The files in search/ claim an older version, for which the headers define them inline. A
// header that is reached some other way defines them too, though they then take longer to compile.
#define __FORCE_INCLUDE_CUDA_FP16_HPP_FROM_FP16_H__
#define __FORCE_INCLUDE_CUDA_BF16_HPP_FROM_BF16_H__

// CCCL asks whether these exist. NVRTC says no, and clang would call a library that no GPU has.
#define __builtin_frexp __cusim_absent
#define __builtin_ilogb __cusim_absent
#define __builtin_memcmp __cusim_absent
#define __builtin_modf __cusim_absent

#ifndef __NV_BUILTIN_MOVE_FORWARD
#define __NV_BUILTIN_MOVE_FORWARD 1
#endif
#ifndef __NV_BUILTIN_INITIALIZER_LIST
#define __NV_BUILTIN_INITIALIZER_LIST 1
#endif

#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
#define assert(condition)                                                                          \
  ((condition) ? (void)0 : __assertfail(#condition, __FILE__, __LINE__, __PRETTY_FUNCTION__, 1))
#endif

#include <cusim/nvrtc/library.h>

#ifdef __CUSIM_DEFAULT_DEVICE
#pragma clang force_cuda_host_device begin
#endif
