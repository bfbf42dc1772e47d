// The stamps that are remembered for each byte of an object.
//
// An object is cut into chunks, and a chunk has cells for each access class. They are made
// when the first access comes, as wide as the accesses so far allow: one cell for a copy
// of the whole chunk, one for each byte only where bytes are touched. Chunks with cells that fine
// are packed once the kernel has moved on from them.
#pragma once

#include "interp/observe/race/sparse_clock.h"
#include "interp/observe/race/stamp.h"

enum { CHUNK_SHIFT = 12, CHUNK_BYTES = 1 << CHUNK_SHIFT };

// Atomic and volatile accesses are strong.
typedef enum AccessClass {
  PLAIN_WRITE,
  PLAIN_READ,
  STRONG_WRITE,
  STRONG_READ,
  ACCESS_CLASS_COUNT
} AccessClass;

typedef struct ShadowCells {
  Stamp *newest;
  // Null until it is needed. An earlier access that is not ordered before the newest, from as far
  // away as possible. Of plain writes: the first of those that wrote the same value.
  Stamp *concurrent;
} ShadowCells;

typedef struct Chunk {
  ShadowCells cells[ACCESS_CLASS_COUNT];
  uint8_t shifts[ACCESS_CLASS_COUNT]; // a cell covers 1 << shift bytes
  uint16_t bytes;
  bool strong_may_race;        // it has seen a volatile access, or an atomic one of narrow scope
  bool is_loose;               // it is in the queue of those to be packed
  uint32_t packed_in;          // the launch during which it was packed
  struct Packed **packed;      // null unless it is packed: two arrays of stamps for each class
  struct Chunk *older, *newer; // in that queue
  SparseClock **published;     // for each word, what acquiring it tells any block; or null
} Chunk;

// It stays unpacked until the next call.
Chunk *shadow_chunk(Object *object, uint64_t index);
void shadow_free(Object *object);
void shadow_note_launch(void);

// Makes the cells of a class, or splits them, so that none is wider than 1 << shift.
void chunk_refine(Chunk *chunk, AccessClass access_class, unsigned shift);
Stamp *chunk_concurrent(Chunk *chunk, AccessClass access_class);
SparseClock **chunk_published(Chunk *chunk);
void chunk_forget(Chunk *chunk);
