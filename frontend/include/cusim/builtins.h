// Device functions that are built into nvcc, and that clang lacks. The prelude includes this.
#pragma once

enum {
  __NV_ATOMIC_RELAXED = __ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME = __ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE = __ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE = __ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL = __ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST = __ATOMIC_SEQ_CST
};

enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

// The order and the scope are constants, so only one arm is left once this is inlined.
#define __CUSIM_ATOMIC(name, ...)                                                                  \
  (scope <= __NV_THREAD_SCOPE_BLOCK ? __scoped_atomic_##name(__VA_ARGS__, __MEMORY_SCOPE_WRKGRP)   \
   : scope == __NV_THREAD_SCOPE_CLUSTER                                                            \
       ? __scoped_atomic_##name(__VA_ARGS__, __MEMORY_SCOPE_CLUSTR)                                \
   : scope == __NV_THREAD_SCOPE_SYSTEM                                                             \
       ? __scoped_atomic_##name(__VA_ARGS__, __MEMORY_SCOPE_SYSTEM)                                \
       : __scoped_atomic_##name(__VA_ARGS__, __MEMORY_SCOPE_DEVICE))
#define __CUSIM_TEMPLATE template <class T> __device__ __forceinline__
#define __CUSIM_VALUE typename __cusim::identity<T>::type
#define __CUSIM_ORDER int order, int scope = __NV_THREAD_SCOPE_SYSTEM

#define __CUSIM_UPDATE(name)                                                                       \
  __CUSIM_TEMPLATE T __nv_atomic_fetch_##name(T *address, __CUSIM_VALUE value, __CUSIM_ORDER) {    \
    return __CUSIM_ATOMIC(fetch_##name, address, value, order);                                    \
  }                                                                                                \
  __CUSIM_TEMPLATE void __nv_atomic_##name(T *address, __CUSIM_VALUE value, __CUSIM_ORDER) {       \
    __nv_atomic_fetch_##name(address, value, order, scope);                                        \
  }
__CUSIM_UPDATE(add)
__CUSIM_UPDATE(sub)
__CUSIM_UPDATE(and)
__CUSIM_UPDATE(or)
__CUSIM_UPDATE(xor)
__CUSIM_UPDATE(min)
__CUSIM_UPDATE(max)

__CUSIM_TEMPLATE void __nv_atomic_load(const T *address, T *result, __CUSIM_ORDER) {
  __CUSIM_ATOMIC(load, address, result, order);
}
__CUSIM_TEMPLATE T __nv_atomic_load_n(const T *address, __CUSIM_ORDER) {
  return __CUSIM_ATOMIC(load_n, address, order);
}
__CUSIM_TEMPLATE void __nv_atomic_store(T *address, T *value, __CUSIM_ORDER) {
  __CUSIM_ATOMIC(store, address, value, order);
}
__CUSIM_TEMPLATE void __nv_atomic_store_n(T *address, __CUSIM_VALUE value, __CUSIM_ORDER) {
  __CUSIM_ATOMIC(store_n, address, value, order);
}
__CUSIM_TEMPLATE void __nv_atomic_exchange(T *address, T *value, T *old, __CUSIM_ORDER) {
  __CUSIM_ATOMIC(exchange, address, value, old, order);
}
__CUSIM_TEMPLATE T __nv_atomic_exchange_n(T *address, __CUSIM_VALUE value, __CUSIM_ORDER) {
  return __CUSIM_ATOMIC(exchange_n, address, value, order);
}
__CUSIM_TEMPLATE bool __nv_atomic_compare_exchange(T *address, T *expected, T *desired, bool,
                                                   int success, __CUSIM_ORDER) {
  return __CUSIM_ATOMIC(compare_exchange, address, expected, desired, false, success, order);
}
__CUSIM_TEMPLATE bool __nv_atomic_compare_exchange_n(T *address, T *expected, __CUSIM_VALUE desired,
                                                     bool, int success, __CUSIM_ORDER) {
  return __CUSIM_ATOMIC(compare_exchange_n, address, expected, desired, false, success, order);
}
static __device__ __forceinline__ void __nv_atomic_thread_fence(__CUSIM_ORDER) {
  __CUSIM_ATOMIC(thread_fence, order);
}

#undef __CUSIM_UPDATE
#undef __CUSIM_ORDER
#undef __CUSIM_VALUE
#undef __CUSIM_TEMPLATE
#undef __CUSIM_ATOMIC

// atomicCAS and atomicExch on types of 16 bytes. An exchange makes no use of `compared`.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
namespace __cusim {
template <class T, bool = sizeof(T) == 16 && __alignof(T) >= 16 && __is_trivially_copyable(T)>
struct wide {};
template <class T> struct wide<T, true> {
  typedef T type;
};
} // namespace __cusim
#define __CUSIM_WIDE_SWAP(instruction, operands, compared)                                         \
  unsigned long long words[6];                                                                     \
  __builtin_memcpy(words + 2, __builtin_addressof(compared), 16);                                  \
  __builtin_memcpy(words + 4, __builtin_addressof(value), 16);                                     \
  __asm__ volatile("{ .reg .b128 old, compared, value; mov.b128 compared, {%3, %4};"               \
                   "mov.b128 value, {%5, %6};" instruction ".b128 old, [%2], " operands ";"        \
                   "mov.b128 {%0, %1}, old; }"                                                     \
                   : "=l"(words[0]), "=l"(words[1])                                                \
                   : "l"(address), "l"(words[2]), "l"(words[3]), "l"(words[4]), "l"(words[5])      \
                   : "memory");                                                                    \
  __builtin_memcpy((void *)__builtin_addressof(value), words, 16);                                 \
  return value
#define __CUSIM_WIDE template <class T> __device__ __forceinline__ typename __cusim::wide<T>::type
#define __CUSIM_WIDE_ATOMICS(suffix, scope)                                                        \
  __CUSIM_WIDE atomicCAS##suffix(T *address, T compared, T value) {                                \
    __CUSIM_WIDE_SWAP("atom" scope ".cas", "compared, value", compared);                           \
  }                                                                                                \
  __CUSIM_WIDE atomicExch##suffix(T *address, T value) {                                           \
    __CUSIM_WIDE_SWAP("atom" scope ".exch", "value", value);                                       \
  }
__CUSIM_WIDE_ATOMICS(, ".gpu")
__CUSIM_WIDE_ATOMICS(_block, ".cta")
__CUSIM_WIDE_ATOMICS(_system, ".sys")
#undef __CUSIM_WIDE_ATOMICS
#undef __CUSIM_WIDE
#undef __CUSIM_WIDE_SWAP
#endif

// Arithmetic on two floats at once. As in nvcc, the host's pass knows it for any architecture.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 1000
#define __CUSIM_PAIRS(rounding)                                                                    \
  static __device__ inline float2 __fadd2_##rounding(float2 a, float2 b) {                         \
    return {__fadd_##rounding(a.x, b.x), __fadd_##rounding(a.y, b.y)};                             \
  }                                                                                                \
  static __device__ inline float2 __fmul2_##rounding(float2 a, float2 b) {                         \
    return {__fmul_##rounding(a.x, b.x), __fmul_##rounding(a.y, b.y)};                             \
  }                                                                                                \
  static __device__ inline float2 __ffma2_##rounding(float2 a, float2 b, float2 c) {               \
    return {__fmaf_##rounding(a.x, b.x, c.x), __fmaf_##rounding(a.y, b.y, c.y)};                   \
  }
__CUSIM_PAIRS(rn)
__CUSIM_PAIRS(rz)
__CUSIM_PAIRS(rd)
__CUSIM_PAIRS(ru)
#undef __CUSIM_PAIRS
#endif

static __device__ inline int __signbit(double x) { return __nv_signbitd(x); }

extern "C" __device__ float __nv_fast_tanhf(float x);
static __device__ inline float __tanhf(float x) { return __nv_fast_tanhf(x); }

extern "C" {
__device__ inline unsigned short __nv_bswap16_impl(unsigned short x) {
  return __builtin_bswap16(x);
}
__device__ inline unsigned __nv_bswap32_impl(unsigned x) { return __builtin_bswap32(x); }
__device__ inline unsigned long long __nv_bswap64_impl(unsigned long long x) {
  return __builtin_bswap64(x);
}
__device__ inline unsigned __nv_isGridConstant_impl(const void *address) {
  unsigned is_inside;
  asm("{ .reg .pred p; isspacep.param p, %1; selp.u32 %0, 1, 0, p; }"
      : "=r"(is_inside)
      : "l"(address));
  return is_inside;
}
// There is no cache for the property to steer.
__device__ inline void *__nv_associate_access_property_impl(const void *address,
                                                            unsigned long long) {
  return const_cast<void *>(address);
}
}
