// The elements of a matrix product as doubles, which hold each product of two of them exactly.
#pragma once

#include "interp/code/arithmetic.h"
#include "interp/code/matrix.h"

#include <float.h>
#include <math.h>

[[gnu::always_inline]] static inline f64 decode_element(MatrixElement element, u64 bits) {
  unsigned width = element_bits(element);
  bits &= low_bits(width);
  switch (element) {
  case ELEMENT_S4:
  case ELEMENT_S8:
  case ELEMENT_S32: return (i32)sign_extend(bits, width);
  case ELEMENT_E4M3: return widen_e4m3((u32)bits);
  case ELEMENT_E5M2: return widen_f16((u32)bits << 8);
  case ELEMENT_F16: return widen_f16((u32)bits);
  case ELEMENT_BF16: return f32_of(bits << 16);
  case ELEMENT_TF32: return f32_of(bits & 0xffffe000);
  case ELEMENT_F32: return f32_of(bits);
  case ELEMENT_F64: return f64_of(bits);
  default: return (i32)bits;
  }
}

[[gnu::always_inline]] static inline u64 encode_element(MatrixElement element, f64 value,
                                                        bool saturate) {
  if (element == ELEMENT_F64) return f64_bits(value);
  if (element == ELEMENT_S32)
    return saturate ? (u32)saturate_f64_to_i32(value) : (u32)saturate_f64_to_i64(value);
  if (saturate && isnan(value)) return 0;
  if (element == ELEMENT_F16)
    return narrow_rounded(value, FORMAT_F16 + (saturate ? FORMAT_SATURATED : 0), ROUND_NEAREST);
  return f32_bits(canonical((f32)(saturate ? fmax(fmin(value, FLT_MAX), -FLT_MAX) : value)));
}
