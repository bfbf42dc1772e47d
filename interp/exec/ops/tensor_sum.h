// The arithmetic of wgmma, apart from where its operands come from.
#pragma once

#include "interp/code/matrix.h"

// A row of a, or a column of b: its elements in order along k, as they lie in memory.
typedef struct TensorLine {
  uint8_t bytes[32];
} TensorLine;

// d = a * b + c for several warps. Each has 16 rows of a, and all share b, so one call for four
// warps is quicker than four calls.
typedef struct TensorSum {
  MatrixElement a_element, b_element;
  MatrixElement sum_element; // of c and d: f32, f16 or s32
  bool negate_a, negate_b;   // of floats
  bool saturate;             // of integers
  unsigned warps, n;         // up to 8 warps; n is a multiple of 8, up to 256
  const TensorLine *a, *b;   // 16 * warps rows, and n columns
  // The accumulators as the registers hold them: d[r][32 * w + l] is register r of lane l of warp
  // w. There are n / 2 registers, or n / 4 of paired halves. c[r] may be d[r]. A null c is zero.
  const uint32_t *const *c;
  uint32_t *const *d;
} TensorSum;

// By the rule of sum_rule.h. `reference` keeps it to the plain, scalar code.
void tensor_sum(const TensorSum *sum, bool reference);
