// One wgmma by neighbouring warps of a gang. See code/warpgroup.h.
#pragma once

#include "interp/exec/frame.h"
#include "interp/exec/ops/matrix_descriptor.h"
#include "interp/exec/ops/tensor_sum.h"

// What the warps give when they start it: all but shared memory and the accumulators.
typedef struct StartedProduct {
  Gang *gang;
  Frame *frame;
  const Op *op;
  unsigned first_warp, warps; // of the gang; they have the same b, which is then decoded once
  bool adds;
  uint64_t b_descriptor, a_descriptors[GANG_WARPS];
  TensorLine a[GANG_WARPS * WARP_ROWS]; // if it is in registers
} StartedProduct;

// Reads shared memory, and updates the accumulators. The gang need not be running.
void finish_product(StartedProduct *started);
