// Flags: words whose strong writes publish vector clocks, and whose strong reads pick them up.
// order.h has an example.
#pragma once

#include "interp/observe/race/order.h"

// One thread's strong access to one word, which may publish a vector clock there or pick one up.
typedef struct Signal {
  const Object *object;
  Chunk *chunk;
  uint64_t offset;
  MemoryOrder order;
  MemoryScope scope;
  bool reads; // and uses what it read
  bool writes;
  bool replaces; // the whole word, without reading it: that ends a release sequence
} Signal;

// False when order_signal would do nothing, whichever word of the chunk it is.
bool order_may_signal(const BlockState *block, const Signal *signal);
void order_signal(BlockState *block, unsigned thread, const Signal *signal);

// The word that is read was written by work of another stream: see World.escaped.
void order_note_foreign_flag(BlockState *block, const Signal *signal);
