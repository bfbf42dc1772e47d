// Where the elements of one tensor copy lie.
#pragma once

#include "interp/code/tensor_map.h"
#include "interp/exec/ops/transfer.h"

// A valid map's box at some coordinates. In shared memory it is a list of rows, each of which runs
// along dimension 0.
typedef struct TensorBox {
  const TensorMap *map;
  uint64_t unit;                     // the bytes of an element, or of an interleaved slice
  uint64_t counts[MAX_TENSOR_RANK];  // how many it takes in each dimension
  uint64_t strides[MAX_TENSOR_RANK]; // the bytes between two of those in the tensor
  // In each dimension, those from `first` up to `end` lie within the tensor.
  uint64_t first[MAX_TENSOR_RANK], end[MAX_TENSOR_RANK];
  uint64_t address, reach; // from the first byte of them to the last; the reach is 0 if none do
  uint64_t rows, row_pitch;
} TensorBox;

TensorBox tensor_box_at(const TensorMap *map, const int32_t *coordinates);

// Adds the pieces of a load or a store, as the work's kind says. Their offsets in the tensor count
// from the box's `address`. If the reach is 0, a load is all filled.
void tensor_box_add_pieces(const TensorBox *box, Transfer *transfer);
