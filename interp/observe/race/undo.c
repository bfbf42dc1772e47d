// The copies of a section's table and cells.
#include "interp/observe/race/undo.h"

enum { MOST_COPIED_BYTES = 16 << 20, FEW_CELLS = 64 };

typedef struct SavedCells {
  Chunk *chunk;
  AccessClass access_class;
  uint8_t shift;
  bool is_copied;
  Cell floor;
  Cell *newest, *concurrent; // each may be null
} SavedCells;

typedef struct Undo {
  StampTable table;
  Cell end; // the table's
  size_t copied_bytes;
  SavedCells *saved; // stb_ds array
} Undo;

#define FOR_EACH_SECTION(section, shadow)                                                          \
  for (Section *section = &(shadow)->section; section; section = section->next)

bool undo_begin(Object *object) {
  Shadow *shadow = shadow_of(object);
  if (shadow->section.table.undo) return false;
  FOR_EACH_SECTION (section, shadow) section_make_room(shadow, section);
  FOR_EACH_SECTION (section, shadow) {
    Undo *undo = reallocate(nullptr, sizeof *undo);
    *undo = (Undo){.table = section->table, .end = table_end(&section->table)};
    section->table.undo = undo;
  }
  return true;
}

bool undo_has_room(const Object *object) {
  FOR_EACH_SECTION (section, (Shadow *)object->shadow[SHADOW_RACE])
    if (section->table.undo->copied_bytes > MOST_COPIED_BYTES ||
        arrlenu(section->table.entries) >= MAX_ENTRIES)
      return false;
  return true;
}

static Cell *copy_cells(Undo *undo, const Cell *cells, size_t count) {
  if (!cells) return nullptr;
  undo->copied_bytes += count * sizeof *cells;
  return memcpy(reallocate(nullptr, count * sizeof *cells), cells, count * sizeof *cells);
}

void undo_save(Chunk *chunk, AccessClass access_class) {
  Undo *undo = chunk->table->undo;
  const ShadowCells *cells = chunk_cells(chunk, access_class);
  SavedCells saved = {chunk, access_class, cells->shift, .floor = chunk->floors[access_class]};
  size_t count = chunk_cell_count(chunk, cells->shift);
  saved.is_copied = count <= FEW_CELLS || saved.floor >= chunk->table->bounds.floor;
  if (saved.is_copied) {
    saved.newest = copy_cells(undo, cells->newest, count);
    saved.concurrent = copy_cells(undo, cells->concurrent, count);
  }
  arrput(undo->saved, saved);
}

// The cells may have been split since.
static void restore_array(const Undo *undo, const SavedCells *saved, Cell *cells,
                          const Cell *copy) {
  unsigned shift = saved->chunk->cells[saved->access_class].shift;
  for (size_t i = 0; cells && i < chunk_cell_count(saved->chunk, shift); i++)
    if (saved->is_copied || cells[i] >= undo->end)
      cells[i] = copy ? copy[i << shift >> saved->shift] : 0;
}

static void restore_cells(const Undo *undo, const SavedCells *saved) {
  const ShadowCells *cells = chunk_cells(saved->chunk, saved->access_class);
  restore_array(undo, saved, cells->newest, saved->newest);
  restore_array(undo, saved, cells->concurrent, saved->concurrent);
  saved->chunk->floors[saved->access_class] = saved->floor;
  chunk_forget_repeats(saved->chunk);
}

void undo_end(Object *object, bool is_kept) {
  FOR_EACH_SECTION (section, shadow_of(object)) {
    Undo *undo = section->table.undo;
    for (SavedCells *saved = undo->saved; saved < undo->saved + arrlen(undo->saved); saved++) {
      saved->chunk->floors[saved->access_class] &= ~SAVED_FOR_UNDO;
      if (!is_kept) restore_cells(undo, saved);
      free(saved->newest);
      free(saved->concurrent);
    }
    section->table.undo = nullptr;
    if (!is_kept) {
      undo->table.entries = section->table.entries;
      section->table = undo->table;
      arrsetlen(section->table.entries, undo->end >> CELL_ENTRY_SHIFT);
    }
    arrfree(undo->saved);
    free(undo);
  }
}
