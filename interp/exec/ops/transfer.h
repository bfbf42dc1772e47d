// The bytes that one asynchronous copy moves to one block, or from it to global memory. All its
// addresses have been checked, so it can move them at any time.
#pragma once

#include "interp/base/containers.h"
#include "interp/exec/async_event.h"

// Bytes that lie together on both sides, before any swizzle. The offsets count from the work's `to`
// and `from`.
typedef struct CopyPiece {
  uint64_t to, from, size;
} CopyPiece;

// The `from` of a piece that lies outside the tensor.
static const uint64_t PIECE_IS_FILLED = UINT64_MAX;

typedef struct Transfer {
  AsyncWork work;
  Gang *gang;            // that started it
  CopyPiece *pieces;     // stb_ds array
  const uint8_t *source; // the bytes at work.from, or those that stand for them
  uint8_t *held;         // those, if it owns them
  uint64_t shared_bytes; // how far it reaches in shared memory
  uint8_t swizzle;       // as in TensorMap; it applies to the side in shared memory
  bool fills_nan, rounds_to_tf32;
  bool reduces; // by `atomic`, on each element
  AtomicKind atomic;
  uint8_t element_size;
} Transfer;

// Adds a piece, unless it is empty, or lengthens the last one.
[[gnu::always_inline]] static inline void transfer_add_piece(Transfer *transfer, CopyPiece piece) {
  if (!piece.size) return;
  CopyPiece *last = arrlen(transfer->pieces) ? &arrlast(transfer->pieces) : nullptr;
  if (last && last->to + last->size == piece.to &&
      piece.from == (last->from == PIECE_IS_FILLED ? PIECE_IS_FILLED : last->from + last->size))
    last->size += piece.size;
  else
    arrput(transfer->pieces, piece);
}

// Tells the observers of the work and of all its accesses.
void transfer_announce(Transfer *transfer);

// Moves the bytes, and then signals any mbarrier.
void transfer_finish(const Transfer *transfer);
