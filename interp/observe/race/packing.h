// Cells of one or two bytes take much memory, so they are packed once the kernel has moved on.
//
// Neighbouring threads touch neighbouring bytes, so the difference from one cell to the next is
// mostly "one thread on", and takes few other values. Those go in a small table, and each cell
// becomes a byte that indexes it. Cells that were touched in no such order have to wait until their
// work has ended. Then it no longer matters which thread it was, and they can be made alike.
#pragma once

#include "interp/observe/race/shadow.h"

// Has the cells packed in due course. This, and unpacking any, may pack those of other chunks.
void packing_enrol(Chunk *chunk, AccessClass access_class);
// Unpacks them only for a moment, in which their numbers may change.
void packing_open(ShadowCells *cells);
void packing_close(ShadowCells *cells);
// The cells are about to be freed.
void packing_forget(ShadowCells *cells);

// Where the last read of packed cells ended. A zeroed one is ready for use.
typedef struct CellReader {
  const ShadowCells *cells;
  size_t passed;
  Cell last;
} CellReader;

// One of the newest cells, packed or not. It changes nothing, so a signal handler may call it.
// Reads in rising order are quick. The cells must not change while the reader is in use.
Cell packing_read(CellReader *reader, const ShadowCells *cells, size_t index);

void packing_note_launch(void);
