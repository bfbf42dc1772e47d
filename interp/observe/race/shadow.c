// The memory of chunks and their cells, and of the tables that those point into.
#include "interp/observe/race/shadow.h"

#include "interp/base/containers.h"
#include "interp/observe/race/packing.h"
#include "interp/observe/race/undo.h"

#include <sys/param.h>

enum {
  FINE_SHIFT = 1,
  LEAST_POOLED_BYTES = 1 << 20,
  MOST_SECTION_CHUNKS = 1 << 16,
  // A table is tidied by a look at each cell, so a large section must wait long between two.
  LEAST_ROOM = 4096,
  ROOM_FOR_A_CHUNK = 128,
};

static size_t chunk_count(const Object *object) {
  return (object->size + CHUNK_BYTES - 1) >> CHUNK_SHIFT;
}

static void set_room(Section *section) {
  size_t spare = LEAST_ROOM + (section->end - section->first) * ROOM_FOR_A_CHUNK;
  size_t count = arrlenu(section->table.entries);
  section->room = MIN(count + MAX(count, spare), MAX_ENTRIES);
}

// Gives the section's chunks from this one on to a new section, which has no table yet.
static Section *split_section(Section *section, size_t first) {
  Section *rest = reallocate(nullptr, sizeof *rest);
  *rest = (Section){.first = first, .end = section->end, .next = section->next};
  section->end = first;
  return section->next = rest;
}

Shadow *shadow_create(Object *object) {
  size_t bytes = sizeof(Shadow) + chunk_count(object) * sizeof(Chunk);
  Shadow *shadow = object->shadow[SHADOW_RACE] = allocate_zeroed(1, bytes);
  if (object->size >= LEAST_POOLED_BYTES) shadow->pool = cell_pool_create();
  shadow->section.end = chunk_count(object);
  for (Section *section = &shadow->section; section; section = section->next) {
    if (section->end - section->first > MOST_SECTION_CHUNKS)
      split_section(section, section->first + MOST_SECTION_CHUNKS);
    table_start(&section->table);
    set_room(section);
  }
  return shadow;
}

void shadow_free(Object *object) {
  Shadow *shadow = object->shadow[SHADOW_RACE];
  if (!shadow) return;
  for (size_t i = 0; i < chunk_count(object); i++)
    if (shadow->chunks[i].table) chunk_forget(&shadow->chunks[i]);
  for (Section *section = &shadow->section, *next; section; section = next) {
    next = section->next;
    arrfree(section->table.entries);
    if (section != &shadow->section) free(section);
  }
  cell_pool_free(shadow->pool);
  free(shadow);
  object->shadow[SHADOW_RACE] = nullptr;
}

Chunk *shadow_chunk(Object *object, uint64_t index) {
  Shadow *shadow = shadow_of(object);
  Chunk *chunk = &shadow->chunks[index];
  if (chunk->table) return chunk;
  Section *section = &shadow->section;
  while (index >= section->end) section = section->next;
  chunk->table = &section->table;
  chunk->bytes = (uint16_t)MIN(object->size - (index << CHUNK_SHIFT), CHUNK_BYTES);
  if (chunk->bytes == CHUNK_BYTES) chunk->pool = shadow->pool;
  return chunk;
}

// Marks the entries that the section's cells use; or else gives the cells their new numbers.
static void visit_cells(Shadow *shadow, Section *section, uint32_t *numbers, bool marks) {
  for (Chunk *chunk = shadow->chunks + section->first; chunk < shadow->chunks + section->end;
       chunk++) {
    if (!chunk->table) continue;
    chunk->table = &section->table;
    FOR_EACH_BIT (access_class, chunk_classes_above(chunk, 1)) {
      ShadowCells *cells = &chunk->cells[access_class];
      size_t count = chunk_cell_count(chunk, cells->shift);
      bool is_packed = !cells->newest;
      if (is_packed) packing_open(cells);
      Cell *arrays[] = {cells->newest, cells->concurrent};
      for (size_t k = 0; k < COUNT_OF(arrays) && arrays[k]; k++)
        for (Cell *cell = arrays[k]; cell < arrays[k] + count; cell++) {
          if (marks)
            numbers[*cell >> CELL_ENTRY_SHIFT] = 1;
          else
            *cell = cell_renumber(numbers, *cell);
        }
      if (is_packed) packing_close(cells);
      if (!marks) chunk->floors[access_class] = cell_renumber(numbers, chunk->floors[access_class]);
    }
  }
}

// Gives the section a table with only those entries of `old` that it uses. If they are too many,
// each half of it gets one.
static void tidy(Shadow *shadow, Section *section, const StampTable *old) {
  uint32_t *numbers = allocate_zeroed(arrlenu(old->entries) + 1, sizeof *numbers);
  visit_cells(shadow, section, numbers, true);
  StampTable selected = table_select(old, numbers);
  if (arrlenu(selected.entries) > MAX_ENTRIES / 4 * 3) {
    arrfree(selected.entries);
    tidy(shadow, split_section(section, (section->first + section->end) / 2), old);
    tidy(shadow, section, old);
  } else {
    visit_cells(shadow, section, numbers, false);
    section->table = selected;
    set_room(section);
  }
  free(numbers);
}

void section_make_room(Shadow *shadow, Section *section) {
  if (arrlenu(section->table.entries) < section->room) return;
  StampTable old = section->table;
  tidy(shadow, section, &old);
  arrfree(old.entries);
}

Cell shadow_add_entry(Object *object, Chunk *chunk, const struct BlockState *block, Stamp stamp) {
  if (!chunk->table->undo) section_make_room(object->shadow[SHADOW_RACE], (Section *)chunk->table);
  return table_add(chunk->table, block, stamp);
}

ByteStamps chunk_stamps(Chunk *chunk, AccessClass access_class, unsigned offset) {
  const ShadowCells *cells = chunk_cells(chunk, access_class);
  size_t index = offset >> cells->shift;
  return (ByteStamps){cell_stamp(chunk->table, cells->newest ? cells->newest[index] : 0),
                      cell_stamp(chunk->table, cells->concurrent ? cells->concurrent[index] : 0)};
}

static Cell *empty_cells(const Chunk *chunk, unsigned shift) {
  size_t count = chunk_cell_count(chunk, shift);
  return memset(cells_allocate(chunk->pool, count), 0, count * sizeof(Cell));
}

static Cell *split_cells(const Chunk *chunk, Cell *cells, unsigned old_shift, unsigned shift) {
  size_t count = chunk_cell_count(chunk, shift), old_count = chunk_cell_count(chunk, old_shift);
  Cell *split = cells_allocate(chunk->pool, count), first = *cells;
  if (old_count == 1)
    for (size_t i = 0; i < count; i++) split[i] = first;
  else
    for (size_t i = 0; i < count; i++) split[i] = cells[i >> (old_shift - shift)];
  cells_free(chunk->pool, cells, old_count);
  return split;
}

// Shared memory is small and busy.
static bool is_worth_packing(const Object *object, const Chunk *chunk, unsigned shift) {
  return shift <= FINE_SHIFT && object->kind != OBJECT_SHARED && chunk->bytes == CHUNK_BYTES;
}

void chunk_refine(const Object *object, Chunk *chunk, AccessClass access_class, unsigned shift) {
  ShadowCells *cells = chunk_cells(chunk, access_class);
  if (chunk->table->undo && !(chunk->floors[access_class] & SAVED_FOR_UNDO))
    undo_save(chunk, access_class);
  chunk->floors[access_class] = stamping_floor(chunk->table);
  chunk_forget_repeats(chunk);
  if (!cells->newest) {
    cells->newest = empty_cells(chunk, shift);
  } else if (shift < cells->shift) {
    cells->newest = split_cells(chunk, cells->newest, cells->shift, shift);
    if (cells->concurrent)
      cells->concurrent = split_cells(chunk, cells->concurrent, cells->shift, shift);
  } else {
    return;
  }
  cells->shift = (uint8_t)shift;
  if (access_class <= PLAIN_READ && !cells->packing && is_worth_packing(object, chunk, shift))
    packing_enrol(chunk, access_class);
}

Cell *chunk_concurrent(Chunk *chunk, AccessClass access_class) {
  ShadowCells *cells = &chunk->cells[access_class];
  if (!cells->concurrent) cells->concurrent = empty_cells(chunk, cells->shift);
  return cells->concurrent;
}

Publication *chunk_published(Chunk *chunk) {
  if (!chunk->published)
    chunk->published = allocate_zeroed(chunk_cell_count(chunk, 2), sizeof(Publication));
  return chunk->published;
}

void chunk_free_cells(const Chunk *chunk, ShadowCells *cells) {
  if (!cells->newest) return;
  cells_free(chunk->pool, cells->newest, chunk_cell_count(chunk, cells->shift));
  cells_free(chunk->pool, cells->concurrent, chunk_cell_count(chunk, cells->shift));
  cells->newest = cells->concurrent = nullptr;
}

void chunk_forget(Chunk *chunk) {
  for (ShadowCells *cells = chunk->cells; cells < chunk->cells + ACCESS_CLASS_COUNT; cells++) {
    if (cells->packing) packing_forget(cells);
    chunk_free_cells(chunk, cells);
  }
  for (size_t i = 0; chunk->published && i < chunk_cell_count(chunk, 2); i++)
    publication_clear(&chunk->published[i]);
  free(chunk->published);
  free(chunk->repeat_words);
  *chunk = (Chunk){.table = chunk->table, .bytes = chunk->bytes, .pool = chunk->pool};
}
