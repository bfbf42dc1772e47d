// The types of generated kernels, and the hash that they fold their results into.
#pragma once

#include "expect.cuh"

#include <stdint.h>

using u8 = uint8_t;
using i8 = int8_t;
using u16 = uint16_t;
using i16 = int16_t;
using u32 = uint32_t;
using i32 = int32_t;
using u64 = uint64_t;
using i64 = int64_t;
using u128 = unsigned __int128;
using i128 = __int128;

#define CALLED static __host__ __device__ __noinline__
#define INLINED static __host__ __device__ __forceinline__

template <typename T> INLINED u64 mix(u64 hash, T value) {
  u64 bits = 0;
  if constexpr (sizeof(T) > sizeof(u64))
    bits = u64(value) + 3 * u64(value >> 64);
  else if constexpr (!std::is_floating_point_v<T>)
    bits = u64(value);
  else if (value == value)
    memcpy(&bits, &value, sizeof value);
  return (hash ^ hash >> 29) * 0x100000001b3 + bits;
}
