// Moves the bytes of an asynchronous copy, and describes them to observers.
#include "interp/exec/ops/transfer.h"

#include "interp/base/containers.h"
#include "interp/exec/ops/atomic.h"
#include "interp/exec/ops/mbarrier.h"

#include <sys/param.h>

// A swizzle exchanges chunks within each span of its width, by the bits of the address above the
// lowest seven. Here a part is a whole span, or else lies within one chunk.
typedef struct Part {
  CopyPiece piece;
  uint8_t swizzle; // byte b of a whole span goes to b ^ swizzle, in either direction
} Part;

static inline uint64_t bytes_together(Part part) {
  return part.swizzle ? SWIZZLE_CHUNK_BYTES : part.piece.size;
}

// Cuts the next part off the piece. Without a swizzle that is all of it.
static inline Part next_part(const Transfer *transfer, CopyPiece *rest) {
  Part part = {.piece = *rest};
  if (transfer->swizzle) {
    bool stores = transfer->work.kind == ASYNC_BULK;
    ObjectPlace start = stores ? transfer->work.from : transfer->work.to;
    uint64_t *offset = stores ? &part.piece.from : &part.piece.to;
    uint64_t width = SWIZZLE_CHUNK_BYTES << transfer->swizzle;
    uint64_t bits =
        (start.object->address + start.offset + *offset) >> 3 & (width - SWIZZLE_CHUNK_BYTES);
    if (!(*offset & (width - 1)) && rest->size >= width) {
      part.piece.size = width;
      part.swizzle = (uint8_t)bits;
    } else {
      part.piece.size = MIN(rest->size, SWIZZLE_CHUNK_BYTES - *offset % SWIZZLE_CHUNK_BYTES);
      *offset ^= bits;
    }
  }
  rest->to += part.piece.size;
  if (rest->from != PIECE_IS_FILLED) rest->from += part.piece.size;
  rest->size -= part.piece.size;
  return part;
}

static void announce_access(const Transfer *transfer, Access access, ObjectPlace start,
                            uint64_t offset) {
  offset += start.offset;
  access.object = start.object;
  access.starts = &offset;
  notify_access(transfer->gang, &access);
}

static bool stores_same_bytes(const Transfer *transfer, Part part) {
  if (transfer->work.kind != ASYNC_BULK || transfer->reduces) return false;
  const uint8_t *to = transfer->work.to.object->storage + transfer->work.to.offset + part.piece.to;
  const uint8_t *from = transfer->source + part.piece.from;
  for (uint64_t at = 0, step = bytes_together(part); at < part.piece.size; at += step)
    if (memcmp(to + at, from + (at ^ part.swizzle), step) != 0) return false;
  return true;
}

static void announce_part(const Transfer *transfer, Part part) {
  const AsyncWork *work = &transfer->work;
  Access access = {.op = work->op,
                   .size = part.piece.size,
                   .lanes = work->lanes,
                   .row_shift = WHOLE_GANG,
                   .kind = ACCESS_READ,
                   .flags.of_copy = work->from.object && part.piece.from != PIECE_IS_FILLED,
                   .work = work};
  if (access.flags.of_copy) announce_access(transfer, access, work->from, part.piece.from);
  access.kind = ACCESS_WRITE;
  access.swizzle = part.swizzle;
  if (stores_same_bytes(transfer, part)) access.unchanged = &work->lanes;
  if (transfer->reduces) {
    access.kind = ACCESS_UPDATE;
    access.order = ORDER_RELAXED;
    access.scope = SCOPE_DEVICE;
    access.flags.atomic = access.flags.discards = true;
  }
  announce_access(transfer, access, work->to, part.piece.to);
}

void transfer_announce(Transfer *transfer) {
  const Observer *const *observers = transfer->gang->block->observers;
  if (!observers) return;
  NOTIFY(observers, async_begin, transfer->gang, &transfer->work);
  for (size_t i = 0; i < arrlenu(transfer->pieces); i++)
    for (CopyPiece rest = transfer->pieces[i]; rest.size;)
      announce_part(transfer, next_part(transfer, &rest));
}

static void reduce(const Transfer *transfer, uint8_t *to, const uint8_t *from, uint64_t bytes) {
  unsigned size = transfer->element_size;
  bool contended = is_contended(transfer->gang, transfer->work.to.object);
  for (uint64_t at = 0; at < bytes; at += size) {
    uint64_t operand = load_bits(from + at, size), old, value;
    do {
      old = load_ordered(to + at, size);
      value = atomic_result(transfer->atomic, size, old, operand, 0);
    } while (contended && !compare_and_swap(to + at, size, old, value));
    if (!contended) store_bits(to + at, size, value);
  }
}

// To the nearest, and to even in a tie. Infinities and NaNs keep all their bits.
static void round_to_tf32(uint8_t *floats, uint64_t bytes) {
  enum : uint32_t { DROPPED_BITS = 13, DROPPED = (1 << DROPPED_BITS) - 1, EXPONENT = 0x7f800000 };
  for (uint64_t at = 0; at < bytes; at += 4) {
    uint32_t bits = (uint32_t)load_bits(floats + at, 4);
    uint32_t rounded = (bits + DROPPED / 2 + (bits >> DROPPED_BITS & 1)) & ~DROPPED;
    store_bits(floats + at, 4, (bits & EXPONENT) == EXPONENT ? bits : rounded);
  }
}

static void fill(const Transfer *transfer, uint8_t *to, uint64_t bytes) {
  enum { NAN_BITS = 0x7ff7 }; // repeated, it is the NaN that a GPU gives for every type
  memset(to, 0, bytes);
  for (uint64_t at = 0; transfer->fills_nan && at < bytes; at += 2)
    store_bits(to + at, 2, NAN_BITS);
}

static inline void move_part(const Transfer *transfer, uint8_t *to, Part part) {
  uint64_t size = part.piece.size;
  if (part.piece.from == PIECE_IS_FILLED) {
    fill(transfer, to, size);
    return;
  }
  const uint8_t *from = transfer->source + part.piece.from;
  if (transfer->reduces) {
    for (uint64_t at = 0, step = bytes_together(part); at < size; at += step)
      reduce(transfer, to + at, from + (at ^ part.swizzle), step);
  } else if (part.swizzle) {
    for (uint64_t at = 0; at < size; at += SWIZZLE_CHUNK_BYTES)
      memcpy(to + at, from + (at ^ part.swizzle), SWIZZLE_CHUNK_BYTES);
  } else {
    memmove(to, from, size);
  }
  if (transfer->rounds_to_tf32) round_to_tf32(to, size);
}

// Device code may have freed one side since the copy started.
static bool is_freed(ObjectPlace place) { return place.object && place.object->freed; }

void transfer_finish(const Transfer *transfer) {
  const AsyncWork *work = &transfer->work;
  size_t count = is_freed(work->to) || is_freed(work->from) ? 0 : arrlenu(transfer->pieces);
  for (size_t i = 0; i < count; i++)
    for (CopyPiece rest = transfer->pieces[i]; rest.size;) {
      Part part = next_part(transfer, &rest);
      move_part(transfer, work->to.object->storage + work->to.offset + part.piece.to, part);
    }
  if (work->barrier.object) mbarrier_complete_work(transfer->gang, work);
}
