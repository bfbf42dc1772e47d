// The stamps that are remembered for each byte of an object.
//
// An object is cut into chunks, and a chunk has a track for each sort of access. A track is made
// when its first access comes, with cells as wide as its accesses so far allow: one cell for a copy
// of the whole chunk, one for each byte only where bytes are touched. Chunks with cells that fine
// are packed once the kernel has moved on from them.
#pragma once

#include "interp/observe/race/knowledge.h"
#include "interp/observe/race/stamp.h"

enum { CHUNK_SHIFT = 12, CHUNK_BYTES = 1 << CHUNK_SHIFT };

// Atomic and volatile accesses are strong.
typedef enum Sort { PLAIN_WRITE, PLAIN_READ, STRONG_WRITE, STRONG_READ, SORT_COUNT } Sort;

typedef struct Track {
  Stamp *newest;
  // Null until it is needed. An earlier access that is not ordered before the newest, from as far
  // away as possible. Of plain writes: the first of those that wrote the same value.
  Stamp *witness;
} Track;

typedef struct Chunk {
  Track tracks[SORT_COUNT];
  uint8_t shifts[SORT_COUNT]; // a cell covers 1 << shift bytes
  uint16_t bytes;
  bool strong_may_race;   // it has seen a volatile access, or an atomic one of narrow scope
  bool is_loose;          // it is in the queue of those to be packed
  uint32_t packed_in;     // the launch during which it was packed
  struct Packed **packed; // null unless some tracks are: for each, its newest and its witnesses
  struct Chunk *older, *newer; // in that queue
  Knowledge **published;       // for each word, what acquiring it tells any block; or null
} Chunk;

// It stays unpacked until the next call.
Chunk *shadow_chunk(Object *object, uint64_t index);
void shadow_free(Object *object);
void shadow_note_launch(void);

// Makes the track, or splits its cells, so that none is wider than 1 << shift.
void chunk_refine(Chunk *chunk, Sort sort, unsigned shift);
Stamp *chunk_witnesses(Chunk *chunk, Sort sort);
Knowledge **chunk_published(Chunk *chunk);
void chunk_forget(Chunk *chunk);
