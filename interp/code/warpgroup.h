// wgmma: a matrix product that the four warps of a warpgroup start together, and wait for later.
// Each warp computes 16 rows of d = a * b + d, where a is 64 by k and b is k by n. A row of a, or a
// column of b, is a line, and is always 32 bytes long.
#pragma once

#include "interp/code/asynchronous.h"
#include "interp/code/matrix.h"
#include "interp/code/op.h"

enum { WARP_ROWS = 16, LINE_BYTES = 32, MAX_COLUMNS = 256 };
enum { A_REGISTERS = 4, MAX_ACCUMULATORS = MAX_COLUMNS / 2 };

// The immediate of OP_warpgroup_multiply.
typedef struct WarpgroupProduct {
  MatrixElement elements[3]; // of a, b and the accumulators, by MatrixRole
  bool transposed[2];        // a or b lies in memory with the ends of its lines side by side
  bool negate_a : 1, negate_b : 1, saturate : 1;
  bool a_in_registers : 1;
  bool a_is_fresh : 1; // and those are worked out anew each time, not handed on by a phi
  uint16_t n;
} WarpgroupProduct;

static inline WarpgroupProduct warpgroup_product(uint64_t immediate) {
  return __builtin_bit_cast(WarpgroupProduct, immediate);
}

// Its inputs. a is one descriptor, or A_REGISTERS registers. The accumulators come last, and are
// the very registers that are its outputs.
enum { PRODUCT_ADDS, PRODUCT_B, PRODUCT_A };

// Whether it only hands bits on, as a phi does, or the packing of halves into a word. nvcc leaves
// nothing of such operations around accumulators, so they are no use of those.
static inline bool opcode_only_copies(Opcode opcode) {
  switch (opcode) {
  case OP_move:
  case OP_select_32:
  case OP_select_64:
  case OP_zext:
  case OP_trunc:
  case OP_high_half:
  case OP_join_halves:
  case OP_and_32:
  case OP_and_64:
  case OP_or_32:
  case OP_or_64:
  case OP_shl_32:
  case OP_shl_64:
  case OP_lshr_32:
  case OP_lshr_64: return true;
  default: return false;
  }
}
