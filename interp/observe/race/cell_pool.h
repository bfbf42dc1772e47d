// Memory for the cells of one large object. It comes in huge pages and is used again, since a page
// fault for each chunk would cost more than the checks do.
#pragma once

#include "interp/observe/race/cell.h"

typedef struct CellPool CellPool;

CellPool *cell_pool_create(void);
void cell_pool_free(CellPool *pool);

// The cells hold anything. With a pool, their count is a power of two, up to 4,096. Without, they
// are on the heap.
Cell *cells_allocate(CellPool *pool, size_t count);
void cells_free(CellPool *pool, Cell *cells, size_t count);
