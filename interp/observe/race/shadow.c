// The memory of chunks and their cells.
#include "interp/observe/race/shadow.h"

#include "interp/base/containers.h"
#include "interp/observe/race/packing.h"

enum { FINE_SHIFT = 1, LEAST_LOOSE_CHUNKS = 64, PARTS = 2 * ACCESS_CLASS_COUNT };

// The queue of loose chunks: those that are worth packing but not yet packed. When it is full, the
// oldest is packed. If a launch comes back to a chunk that it had packed, the queue was too short
// for that kernel, and is allowed one more.
static struct {
  Chunk ends; // its `newer` is the oldest
  size_t count, extra_room;
  uint32_t launch;
} loose = {.ends = {.older = &loose.ends, .newer = &loose.ends}};

static size_t chunk_count(const Object *object) {
  return (object->size + CHUNK_BYTES - 1) >> CHUNK_SHIFT;
}

static size_t cell_count(const Chunk *chunk, unsigned shift) {
  return ((chunk->bytes - 1U) >> shift) + 1;
}

static Stamp **part_cells(Chunk *chunk, unsigned part) {
  ShadowCells *shadow = &chunk->cells[part / 2];
  return part % 2 ? &shadow->concurrent : &shadow->newest;
}

static bool is_fine(const Chunk *chunk, AccessClass access_class) {
  return chunk->cells[access_class].newest && chunk->shifts[access_class] <= FINE_SHIFT;
}

static void leave_queue(Chunk *chunk) {
  if (!chunk->is_loose) return;
  chunk->older->newer = chunk->newer;
  chunk->newer->older = chunk->older;
  chunk->is_loose = false;
  loose.count--;
}

static void pack(Chunk *chunk) {
  leave_queue(chunk);
  chunk->packed = (Packed **)allocate_zeroed(PARTS, sizeof(Packed *));
  chunk->packed_in = loose.launch;
  for (unsigned part = 0; part < PARTS; part++) {
    Stamp **cells = part_cells(chunk, part);
    if (*cells)
      chunk->packed[part] = stamps_pack(*cells, cell_count(chunk, chunk->shifts[part / 2]));
    if (!chunk->packed[part]) continue;
    free(*cells);
    *cells = nullptr;
  }
}

static void drop_packed(Chunk *chunk) {
  for (unsigned part = 0; chunk->packed && part < PARTS; part++) free(chunk->packed[part]);
  free((void *)chunk->packed);
  chunk->packed = nullptr;
}

static void unpack(Chunk *chunk) {
  for (unsigned part = 0; part < PARTS; part++)
    if (chunk->packed[part])
      *part_cells(chunk, part) =
          stamps_unpack(chunk->packed[part], cell_count(chunk, chunk->shifts[part / 2]));
  drop_packed(chunk);
  loose.extra_room += chunk->packed_in == loose.launch;
}

static void join_queue(Chunk *chunk) {
  while (loose.count >= LEAST_LOOSE_CHUNKS + loose.extra_room) pack(loose.ends.newer);
  chunk->older = loose.ends.older;
  chunk->newer = &loose.ends;
  loose.ends.older = loose.ends.older->newer = chunk;
  chunk->is_loose = true;
  loose.count++;
}

void shadow_note_launch(void) {
  loose.launch++;
  loose.extra_room /= 2;
}

// Shared memory is small and busy, and host threads look at the stamps of what they can reach.
static bool is_worth_packing(const Object *object, const Chunk *chunk) {
  if (object->kind == OBJECT_SHARED || object->shadow[SHADOW_HOST] || chunk->bytes < CHUNK_BYTES)
    return false;
  return is_fine(chunk, PLAIN_WRITE) || is_fine(chunk, PLAIN_READ);
}

Chunk *shadow_chunk(Object *object, uint64_t index) {
  if (!object->shadow[SHADOW_RACE])
    object->shadow[SHADOW_RACE] = allocate_zeroed(chunk_count(object), sizeof(Chunk));
  Chunk *chunk = (Chunk *)object->shadow[SHADOW_RACE] + index;
  if (!chunk->bytes) {
    uint64_t rest = object->size - (index << CHUNK_SHIFT);
    chunk->bytes = (uint16_t)(rest < CHUNK_BYTES ? rest : CHUNK_BYTES);
  }
  if (chunk->packed) unpack(chunk);
  if (!chunk->is_loose && is_worth_packing(object, chunk)) join_queue(chunk);
  return chunk;
}

void shadow_free(Object *object) {
  Chunk *chunks = object->shadow[SHADOW_RACE];
  for (size_t i = 0; chunks && i < chunk_count(object); i++)
    if (chunks[i].bytes) chunk_forget(&chunks[i]);
  free(chunks);
  object->shadow[SHADOW_RACE] = nullptr;
}

static Stamp *split_cells(Stamp *cells, size_t count, unsigned halvings) {
  Stamp *split = reallocate(nullptr, count * sizeof *split);
  for (size_t i = 0; i < count; i++) split[i] = cells[i >> halvings];
  free(cells);
  return split;
}

void chunk_refine(Chunk *chunk, AccessClass access_class, unsigned shift) {
  ShadowCells *shadow = &chunk->cells[access_class];
  size_t count = cell_count(chunk, shift);
  if (!shadow->newest) {
    shadow->newest = allocate_zeroed(count, sizeof(Stamp));
  } else if (shift < chunk->shifts[access_class]) {
    unsigned halvings = chunk->shifts[access_class] - shift;
    shadow->newest = split_cells(shadow->newest, count, halvings);
    if (shadow->concurrent) shadow->concurrent = split_cells(shadow->concurrent, count, halvings);
  } else {
    return;
  }
  chunk->shifts[access_class] = (uint8_t)shift;
}

Stamp *chunk_concurrent(Chunk *chunk, AccessClass access_class) {
  ShadowCells *shadow = &chunk->cells[access_class];
  if (!shadow->concurrent)
    shadow->concurrent =
        allocate_zeroed(cell_count(chunk, chunk->shifts[access_class]), sizeof(Stamp));
  return shadow->concurrent;
}

Publication *chunk_published(Chunk *chunk) {
  if (!chunk->published)
    chunk->published = allocate_zeroed(cell_count(chunk, 2), sizeof(Publication));
  return chunk->published;
}

void chunk_forget(Chunk *chunk) {
  leave_queue(chunk);
  drop_packed(chunk);
  for (AccessClass access_class = 0; access_class < ACCESS_CLASS_COUNT; access_class++) {
    free(chunk->cells[access_class].newest);
    free(chunk->cells[access_class].concurrent);
  }
  for (size_t i = 0; chunk->published && i < cell_count(chunk, 2); i++)
    publication_clear(&chunk->published[i]);
  free(chunk->published);
  *chunk = (Chunk){.bytes = chunk->bytes};
}
