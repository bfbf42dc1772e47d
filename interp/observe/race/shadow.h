// The stamps that are remembered for each byte of an object.
//
// An object is cut into chunks of 4 KiB. A chunk keeps the four classes of access apart, since a
// read need only be held against the writes. For each class it has an array of cells, each with the
// stamps for 1 << shift bytes.
//
// Cells are made at the first access, as wide as it allows, and are split when a narrower one
// comes. After a cudaMemcpy, one cell covers the chunk. When a kernel then stores floats there, it
// becomes 1,024 cells.
#pragma once

#include "interp/observe/race/cell_pool.h"
#include "interp/observe/race/sparse_clock.h"

enum { CHUNK_SHIFT = 12, CHUNK_BYTES = 1 << CHUNK_SHIFT };

// Atomic and volatile accesses are strong.
typedef enum AccessClass {
  PLAIN_WRITE,
  PLAIN_READ,
  STRONG_WRITE,
  STRONG_READ,
  ACCESS_CLASS_COUNT
} AccessClass;

static inline AccessClass site_class(const AccessSite *site) {
  if (site->order == ORDER_PLAIN) return site->kind == ACCESS_READ ? PLAIN_READ : PLAIN_WRITE;
  return site->kind == ACCESS_READ ? STRONG_READ : STRONG_WRITE;
}

// A bit for each class that an access of this one is held against, unless atomics may race.
static inline unsigned conflicting_classes(AccessClass access_class) {
  if (access_class == PLAIN_WRITE) return (1 << ACCESS_CLASS_COUNT) - 1;
  return 1 << PLAIN_WRITE | (access_class == PLAIN_READ) << STRONG_WRITE |
         (access_class == STRONG_WRITE) << PLAIN_READ;
}

typedef struct ShadowCells {
  Cell *newest; // null until it is needed, and while it is packed
  // A second access for each cell, or null until one is needed: see record.h. For plain writes, it
  // is the first of those that raced to store the same value.
  Cell *concurrent;
  struct Packing *packing; // null unless they are worth packing: see packing.h
  uint8_t shift;           // a cell covers 1 << shift bytes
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
  for (Carried each = 0; each < CARRIED_COUNT; each++) sparse_clock_clear(&carried[each]);
}

static inline void publication_join(Publication *into, const Publication *other) {
  sparse_clock_join(&into->released, other->released);
  carried_join(into->carried, other->carried);
}

static inline void publication_clear(Publication *publication) {
  sparse_clock_clear(&publication->released);
  carried_clear(publication->carried);
}

// Added to a chunk's floor while undo.h holds what the cells were before.
enum : Cell { SAVED_FOR_UNDO = 1 };

typedef struct Chunk {
  StampTable *table; // null until it is used
  // For each class, table_floor when it was last stamped, or 0. A floor rises only past all the
  // entries, so the cells are all below any higher one.
  Cell floors[ACCESS_CLASS_COUNT];
  // For repeats.h. Each names a work and a class, or is 0: their accesses would be repeats anywhere
  // in the chunk, or at the words that have a bit in `repeat_words`.
  uint32_t all_repeat, some_repeat;
  uint64_t *repeat_words; // or null
  uint8_t repeat_count;
  bool strong_may_race; // it has seen a volatile access, or an atomic one of narrow scope
  uint16_t bytes;
  ShadowCells cells[ACCESS_CLASS_COUNT];
  CellPool *pool;         // null for the heap
  Publication *published; // by word: what was released there, for any block; or null
} Chunk;

// The chunks that share a table. Only a very large object has more than one section.
typedef struct Section {
  StampTable table; // it comes first, so that a chunk's table leads to its section
  size_t first, end;
  size_t room; // when the table has so many entries, those that no cell uses are dropped
  struct Section *next;
} Section;

typedef struct Shadow {
  Section section; // the first
  CellPool *pool;
  Chunk chunks[];
} Shadow;

Shadow *shadow_create(Object *object);
static inline Shadow *shadow_of(Object *object) {
  return object->shadow[SHADOW_RACE] ?: shadow_create(object);
}
void shadow_free(Object *object);

Chunk *shadow_chunk(Object *object, uint64_t index);

// Drops the entries that no cell uses, if the table is full.
void section_make_room(Shadow *shadow, Section *section);

// As table_add, for the chunk's table. That may be another one afterwards, with new numbers.
Cell shadow_add_entry(Object *object, Chunk *chunk, const struct BlockState *block, Stamp stamp);

// Visits the cells that these bytes cover.
#define FOR_EACH_CELL(cell, offset, size, shift)                                                   \
  for (unsigned cell = (unsigned)(offset) >> (shift),                                              \
                cell##_last = ((offset) + (size) - 1U) >> (shift);                                 \
       cell <= cell##_last; cell++)

static inline size_t chunk_cell_count(const Chunk *chunk, unsigned shift) {
  return ((chunk->bytes - 1U) >> shift) + 1;
}

// A bit for each class that may have cells above this floor; with 1, for each that has cells.
static inline unsigned chunk_classes_above(const Chunk *chunk, Cell floor) {
  typedef Cell Floors __attribute__((ext_vector_type(ACCESS_CLASS_COUNT), aligned(sizeof(Cell))));
  typedef bool Bits __attribute__((ext_vector_type(8)));
  auto above = *(const Floors *)chunk->floors >= floor;
  auto twice = __builtin_shufflevector(above, above, 0, 1, 2, 3, 0, 1, 2, 3); // to fill a byte
  return __builtin_bit_cast(uint8_t, __builtin_convertvector(twice, Bits)) % 16;
}

// For when the chunk gets another kind of access.
static inline void chunk_forget_repeats(Chunk *chunk) {
  __atomic_store_n(&chunk->all_repeat, 0, __ATOMIC_RELAXED);
  __atomic_store_n(&chunk->some_repeat, 0, __ATOMIC_RELAXED);
}

// An atomic update has more to do than a sweep does, where it may race with a strong access or
// outdate a strong read.
static inline bool chunk_suits_sweep(const Chunk *chunk, AccessClass access_class) {
  return access_class != STRONG_WRITE || (!chunk->strong_may_race && !chunk->floors[STRONG_READ]);
}

void packing_unpack(ShadowCells *cells); // see packing.h

// The cells are unpacked, and stay so until another chunk is used.
static inline ShadowCells *chunk_cells(Chunk *chunk, AccessClass access_class) {
  ShadowCells *cells = &chunk->cells[access_class];
  if (__builtin_expect(!cells->newest && cells->packing, false)) packing_unpack(cells);
  return cells;
}

// The stamps of one byte.
typedef struct ByteStamps {
  Stamp newest, concurrent;
} ByteStamps;

ByteStamps chunk_stamps(Chunk *chunk, AccessClass access_class, unsigned offset);

// The slow half of chunk_prepare.
void chunk_refine(const Object *object, Chunk *chunk, AccessClass access_class, unsigned shift);

// What a chunk's `floors` hold for the classes that are ready to be stamped.
static inline Cell stamping_floor(const StampTable *table) {
  return table_floor(table) | (table->undo ? SAVED_FOR_UNDO : 0);
}

// Gets the cells of a class ready to be stamped. None is then wider than the lowest set bit of
// `bits`, which is for the caller's offsets and sizes, or-ed. The floor is the stamping_floor.
static inline ShadowCells *chunk_prepare(const Object *object, Chunk *chunk,
                                         AccessClass access_class, unsigned bits, Cell floor) {
  ShadowCells *cells = &chunk->cells[access_class];
  if (__builtin_expect(chunk->floors[access_class] != floor || !cells->newest ||
                           bits & ((1U << cells->shift) - 1),
                       false))
    chunk_refine(object, chunk, access_class, (unsigned)__builtin_ctz(bits | CHUNK_BYTES));
  return cells;
}

Cell *chunk_concurrent(Chunk *chunk, AccessClass access_class);
Publication *chunk_published(Chunk *chunk);
void chunk_free_cells(const Chunk *chunk, ShadowCells *cells);
void chunk_forget(Chunk *chunk);
