// Slabs that are cut into arrays of cells, and a list of spare arrays for each size.
#include "interp/observe/race/cell_pool.h"

#include <sys/mman.h>

enum { SLAB_BYTES = 2 << 20, SLAB_CELLS = SLAB_BYTES / sizeof(Cell), SIZES = 13 };

// The one cell that a copy leaves in each chunk is not worth a slab.
enum { LEAST_POOLED = 64 };

// Each array is an stb_ds array.
struct CellPool {
  Cell **slabs;
  size_t used;          // cells of the last slab
  Cell **spares[SIZES]; // by the logarithm of their count
};

CellPool *cell_pool_create(void) { return allocate_zeroed(1, sizeof(CellPool)); }

void cell_pool_free(CellPool *pool) {
  if (!pool) return;
  for (size_t i = 0; i < arrlenu(pool->slabs); i++) free(pool->slabs[i]);
  arrfree(pool->slabs);
  for (size_t i = 0; i < SIZES; i++) arrfree(pool->spares[i]);
  free(pool);
}

Cell *cells_allocate(CellPool *pool, size_t count) {
  if (!pool || count < LEAST_POOLED) return reallocate(nullptr, count * sizeof(Cell));
  Cell **spares = pool->spares[__builtin_ctzll(count)];
  if (arrlen(spares)) return arrpop(spares);
  if (!pool->slabs || pool->used + count > SLAB_CELLS) {
    arrput(pool->slabs, require_memory(aligned_alloc(SLAB_BYTES, SLAB_BYTES)));
    madvise(arrlast(pool->slabs), SLAB_BYTES, MADV_HUGEPAGE);
    pool->used = 0;
  }
  pool->used += count;
  return arrlast(pool->slabs) + pool->used - count;
}

void cells_free(CellPool *pool, Cell *cells, size_t count) {
  if (!pool || count < LEAST_POOLED)
    free(cells);
  else if (cells)
    arrput(pool->spares[__builtin_ctzll(count)], cells);
}
