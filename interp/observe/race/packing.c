// Cells as a table of steps, and the queue of those that wait to be stored so.
#include "interp/observe/race/packing.h"

#include "interp/base/containers.h"

enum { MAX_STEPS = 64, STRETCH = 16, LEAST_ROOM = 96, MOST_AUTHORS = 8 };

typedef struct Packed {
  Cell steps[MAX_STEPS];
  uint8_t choices[];
} Packed;

typedef struct Packing {
  Chunk *chunk;
  ShadowCells *cells;
  Packed *newest, *concurrent;   // while they are packed
  struct Packing *older, *newer; // in the queue, while they are not
  uint32_t packed_in;            // the launch during which they were last packed
} Packing;

// When the queue is full, the oldest is packed. If a launch comes back to cells that it had packed,
// the queue was too short for that kernel, and is allowed one more.
static struct {
  Packing ends; // its `newer` is the oldest
  size_t count, extra_room;
  uint32_t launch;
} queue = {.ends = {.older = &queue.ends, .newer = &queue.ends}};

// Whether so many cells, from this one on, are each one step from the one before.
static bool keeps_step(const Cell *cells, Cell step) {
  Cell differences = 0;
  for (int i = 0; i < STRETCH; i++) differences |= cells[i] - cells[i - 1] - step;
  return !differences;
}

// Null if the cells are too irregular.
static Packed *pack_cells(const Cell *cells, size_t count) {
  Packed *packed = reallocate(nullptr, sizeof *packed + count);
  size_t known = 0;
  for (size_t i = 0; i < count;) {
    Cell step = cells[i] - (i ? cells[i - 1] : 0);
    size_t choice = 0;
    while (choice < known && packed->steps[choice] != step) choice++;
    if (choice == MAX_STEPS) {
      free(packed);
      return nullptr;
    }
    if (choice == known) packed->steps[known++] = step;
    packed->choices[i++] = (uint8_t)choice;
    for (; i + STRETCH <= count && keeps_step(cells + i, step); i += STRETCH)
      memset(packed->choices + i, (int)choice, STRETCH);
    for (; i < count && cells[i] - cells[i - 1] == step; i++) packed->choices[i] = (uint8_t)choice;
  }
  return packed;
}

// Frees the packed form.
static Cell *unpack_cells(CellPool *pool, Packed *packed, size_t count) {
  if (!packed) return nullptr;
  Cell *cells = cells_allocate(pool, count), cell = 0;
  for (size_t i = 0; i < count; i++) cells[i] = cell += packed->steps[packed->choices[i]];
  free(packed);
  return cells;
}

// Lets one cell stand for all that an instruction left in one piece of work, where that is as good.
static void make_alike(const StampTable *table, Cell *cells, size_t count) {
  struct {
    uint64_t key;
    Cell cell;
  } authors[MOST_AUTHORS];
  size_t known = 0;
  for (size_t i = 0; i < count; i++) {
    Stamp stamp = cell_stamp(table, cells[i]);
    uint32_t work = stamp_epoch(table->history, stamp)->work;
    if (!stamp) continue;
    if (!table->history->works[work].acts_as_one) return;
    uint64_t key = (uint64_t)work << STAMP_THREAD_SHIFT | stamp % (1 << STAMP_THREAD_SHIFT);
    size_t author = 0;
    while (author < known && authors[author].key != key) author++;
    if (author == MOST_AUTHORS) return;
    if (author == known) authors[known++] = (typeof(*authors)){key, cells[i]};
    cells[i] = authors[author].cell;
  }
}

static bool pack(Packing *packing) {
  ShadowCells *cells = packing->cells;
  size_t count = CHUNK_BYTES >> cells->shift;
  Packed *newest = pack_cells(cells->newest, count), *concurrent = nullptr;
  if (newest && cells->concurrent) concurrent = pack_cells(cells->concurrent, count);
  if (!newest || (cells->concurrent && !concurrent)) {
    free(newest);
    return false;
  }
  chunk_free_cells(packing->chunk, cells);
  packing->newest = newest;
  packing->concurrent = concurrent;
  packing->packed_in = queue.launch;
  return true;
}

static bool pack_somehow(Packing *packing) {
  if (pack(packing)) return true;
  const ShadowCells *cells = packing->cells;
  size_t count = CHUNK_BYTES >> cells->shift;
  make_alike(packing->chunk->table, cells->newest, count);
  if (cells->concurrent) make_alike(packing->chunk->table, cells->concurrent, count);
  return pack(packing);
}

static void leave_queue(const Packing *packing) {
  packing->older->newer = packing->newer;
  packing->newer->older = packing->older;
  queue.count--;
}

static void append(Packing *packing) {
  packing->older = queue.ends.older;
  packing->newer = &queue.ends;
  queue.ends.older = queue.ends.older->newer = packing;
  queue.count++;
}

// The other cells of its chunk are in use.
static void join_queue(Packing *packing) {
  while (queue.count >= LEAST_ROOM + queue.extra_room) {
    Packing *oldest = queue.ends.newer;
    leave_queue(oldest);
    if (oldest->chunk != packing->chunk && pack_somehow(oldest)) continue;
    append(oldest);
    queue.extra_room++;
  }
  append(packing);
}

void packing_enrol(Chunk *chunk, AccessClass access_class) {
  ShadowCells *cells = &chunk->cells[access_class];
  cells->packing = reallocate(nullptr, sizeof(Packing));
  *cells->packing = (Packing){.chunk = chunk, .cells = cells};
  join_queue(cells->packing);
}

void packing_open(ShadowCells *cells) {
  Packing *packing = cells->packing;
  cells->newest = unpack_cells(packing->chunk->pool, packing->newest, CHUNK_BYTES >> cells->shift);
  cells->concurrent =
      unpack_cells(packing->chunk->pool, packing->concurrent, CHUNK_BYTES >> cells->shift);
  packing->newest = packing->concurrent = nullptr;
}

void packing_close(ShadowCells *cells) {
  if (!pack(cells->packing)) append(cells->packing);
}

void packing_unpack(ShadowCells *cells) {
  packing_open(cells);
  queue.extra_room += cells->packing->packed_in == queue.launch;
  join_queue(cells->packing);
}

void packing_forget(ShadowCells *cells) {
  if (cells->newest) leave_queue(cells->packing);
  free(cells->packing->newest);
  free(cells->packing->concurrent);
  free(cells->packing);
}

Cell packing_read(CellReader *reader, const ShadowCells *cells, size_t index) {
  if (cells->newest) return cells->newest[index];
  if (reader->cells != cells || reader->passed > index + 1) *reader = (CellReader){.cells = cells};
  const Packed *packed = cells->packing->newest;
  while (reader->passed <= index) reader->last += packed->steps[packed->choices[reader->passed++]];
  return reader->last;
}

void packing_note_launch(void) {
  queue.launch++;
  queue.extra_room /= 2;
}
