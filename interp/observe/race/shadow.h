// The stamps that are remembered for each byte of an object.
//
// An object is cut into chunks of 4 KiB. A chunk keeps the four classes of access apart, since a
// read need only be held against the writes. For each class it has an array of cells, each with the
// stamps for 1 << shift bytes.
//
// Cells are made at the first access, as wide as it allows, and are split when a narrower one
// comes. After a cudaMemcpy, one cell covers the chunk. When a kernel then stores floats there, it
// becomes 1,024 cells. Cells of one or two bytes take much memory, so chunks with those are packed
// (packing.h) once the kernel has moved on.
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
  // A second stamp for each cell, or null until one is needed. If threads 0 and 1 read a word and
  // thread 1 then writes it, the newest read is its own, and only thread 0's shows the race. So
  // this is an earlier access that does not happen before the newest, from the thread farthest
  // away. For plain writes, it is the first of those that raced to store the same value.
  Stamp *concurrent;
} ShadowCells;

// Sets of accesses that go wherever knowledge goes, from thread to thread, but order nothing.
typedef enum Carried {
  RELAYED,    // released, but read by a thread that passed them on without acquiring them
  TOO_NARROW, // released to another block's mbarrier; if they are not known too, a scope is amiss
  PROXIED_SHARED, // followed by a proxy fence for shared memory
  PROXIED_GLOBAL,
  UNCOMMITTED, // bulk copies whose thread has waited for all its groups, but put these in none
  CARRIED_COUNT
} Carried;

// What the strong writes to a word offer to those that read it.
typedef struct Publication {
  SparseClock *released;
  SparseClock *carried[CARRIED_COUNT];
} Publication;

static inline void carried_join(SparseClock **into, SparseClock *const *other) {
  for (Carried each = 0; each < CARRIED_COUNT; each++)
    if (other[each]) sparse_clock_join(&into[each], other[each]);
}

static inline void carried_clear(SparseClock **carried) {
  for (Carried each = 0; each < CARRIED_COUNT; each++)
    if (carried[each]) sparse_clock_clear(&carried[each]);
}

static inline void publication_join(Publication *into, const Publication *other) {
  sparse_clock_join(&into->released, other->released);
  carried_join(into->carried, other->carried);
}

static inline void publication_clear(Publication *publication) {
  sparse_clock_clear(&publication->released);
  carried_clear(publication->carried);
}

typedef struct Chunk {
  ShadowCells cells[ACCESS_CLASS_COUNT];
  uint8_t shifts[ACCESS_CLASS_COUNT]; // a cell covers 1 << shift bytes
  uint16_t bytes;
  bool strong_may_race;        // it has seen a volatile access, or an atomic one of narrow scope
  bool is_loose;               // it is worth packing, and waits in the queue for that
  uint32_t packed_in;          // the launch during which it was packed
  struct Packed **packed;      // null unless it is packed: two arrays of stamps for each class
  struct Chunk *older, *newer; // in that queue
  Publication *published;      // by word: what was released there, for any block; or null
} Chunk;

// The chunk is unpacked, and stays so until the next call, which may pack it to make room.
Chunk *shadow_chunk(Object *object, uint64_t index);
void shadow_free(Object *object);
void shadow_note_launch(void);

// Makes the cells of a class, or splits them, so that none is wider than 1 << shift.
void chunk_refine(Chunk *chunk, AccessClass access_class, unsigned shift);
Stamp *chunk_concurrent(Chunk *chunk, AccessClass access_class);
Publication *chunk_published(Chunk *chunk);
void chunk_forget(Chunk *chunk);
