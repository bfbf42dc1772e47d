// How each GPU adds up the products of a row and a column. PTX leaves that open, and it is no order
// of IEEE additions. This follows the measurements of Khattak and Mikaitis ("Accurate Models of
// NVIDIA Tensor Cores") and Xie et al. ("MMA-Sim"), and the machine code that nvcc generates.
//
// A tensor core takes the products in order, a block at a time, and adds each block to the sum:
//
//  1. Products are exact. A product's exponent is the sum of its factors' exponents, although its
//     significand may then be as much as 4.
//  2. E is the largest exponent of any term but a zero. The sum so far is one of the terms.
//  3. Each term is truncated to a multiple of 2^(E - kept_bits), and these are added exactly.
//  4. The result is truncated to a float, or rounded to the nearest half.
#pragma once

#include "interp/code/matrix.h"

typedef enum SumMethod : uint8_t {
  SUM_OF_INTEGERS,
  SUM_IN_BLOCKS,
  // 9.0 has no mma for fp8, so nvcc widens it to halves. One block has the first two products of
  // each four, and the next the others. They start from zero, and c is added last, as in IEEE.
  SUM_WIDENED,
  // From 8.0 on there is no mma.m8n8k4 for halves, so nvcc adds floats.
  SUM_OF_FLOATS
} SumMethod;

typedef struct SumRule {
  SumMethod method;
  MatrixElement sum_element;       // of the sum from one block to the next
  unsigned block;                  // how many products
  int kept_bits;                   // below E
  u32 float_mask;                  // the bits of a float that step 4 keeps
  int least_a, least_b, least_sum; // the exponent that a subnormal counts as having
  int least_largest;               // E is never less
} SumRule;

enum { LARGEST_BLOCK = 32 };

// For the simulated GPU. It does not look at m and n, and means nothing for doubles.
SumRule sum_rule(MatrixProduct product);

// Steps 1 to 4, for one block.
f64 add_block(const SumRule *rule, const f64 *row, const f64 *column, f64 sum);

// All of c + row * column, which encode_element then rounds to the element of d.
f64 add_products(const SumRule *rule, const f64 *row, const f64 *column, unsigned count, f64 c);
