// Clips a box to its tensor, and cuts it into pieces.
#include "interp/exec/ops/tensor_box.h"

#include "interp/base/containers.h"

#include <sys/param.h>

// How many steps it takes to go at least this far, up to `most`.
static uint64_t steps_to_cover(int64_t distance, uint64_t step, uint64_t most) {
  return distance <= 0 ? 0 : MIN(howmany((uint64_t)distance, step), most);
}

TensorBox tensor_box_at(const TensorMap *map, const int32_t *coordinates) {
  uint64_t unit = map->interleave ? 8U << map->interleave : tensor_element_bytes(map->type);
  TensorBox box = {.map = map, .unit = unit, .address = map->address, .reach = unit, .rows = 1};
  bool is_outside = false;
  for (unsigned i = 0; i <= map->last_dimension; i++) {
    uint64_t step = i || map->interleave ? map->steps[i] : 1;
    uint64_t stride = i ? map->strides[i - 1] : unit, count = howmany(map->box[i], step);
    int64_t start = coordinates[i];
    box.counts[i] = count;
    box.strides[i] = stride * step;
    box.first[i] = steps_to_cover(-start, step, count);
    box.end[i] = steps_to_cover((int64_t)map->last_index[i] + 1 - start, step, count);
    box.address += ((uint64_t)start + box.first[i] * step) * stride;
    box.reach += (box.end[i] - box.first[i] - 1) * box.strides[i];
    is_outside |= box.first[i] == box.end[i];
    if (i) box.rows *= count;
  }
  if (is_outside) box.reach = 0;
  // A row that is narrower than the swizzle still takes up all of its width.
  box.row_pitch =
      map->swizzle && !map->interleave ? tensor_swizzle_bytes(map) : box.counts[0] * unit;
  return box;
}

static void add_fill(Transfer *transfer, uint64_t offset, uint64_t size) {
  if (transfer->work.kind != ASYNC_BULK)
    transfer_add_piece(transfer, (CopyPiece){offset, PIECE_IS_FILLED, size});
}

static void add_row(const TensorBox *box, Transfer *transfer, uint64_t in_shared,
                    uint64_t in_tensor) {
  uint64_t unit = box->unit, first = box->first[0], end = box->end[0];
  uint64_t together = box->strides[0] == unit ? end - first : 1;
  add_fill(transfer, in_shared, first * unit);
  for (uint64_t i = first; i < end; i += together, in_tensor += box->strides[0])
    transfer_add_piece(transfer,
                       transfer->work.kind == ASYNC_BULK
                           ? (CopyPiece){in_tensor, in_shared + i * unit, together * unit}
                           : (CopyPiece){in_shared + i * unit, in_tensor, together * unit});
  add_fill(transfer, in_shared + end * unit, (box->counts[0] - end) * unit);
}

void tensor_box_add_pieces(const TensorBox *box, Transfer *transfer) {
  unsigned last = box->map->last_dimension;
  uint64_t indices[MAX_TENSOR_RANK] = {};
  arrsetcap(transfer->pieces, box->rows);
  for (uint64_t row = 0; row < box->rows; row++) {
    bool is_inside = box->reach;
    uint64_t in_tensor = 0;
    for (unsigned i = 1; i <= last; i++) {
      is_inside &= indices[i] >= box->first[i] && indices[i] < box->end[i];
      in_tensor += (indices[i] - box->first[i]) * box->strides[i];
    }
    if (is_inside)
      add_row(box, transfer, row * box->row_pitch, in_tensor);
    else
      add_fill(transfer, row * box->row_pitch, box->counts[0] * box->unit);
    for (unsigned i = 1; i <= last && ++indices[i] == box->counts[i]; i++) indices[i] = 0;
  }
}
