// Where values come from, and which accesses meet: what atomic_uses.c and idioms.c ask of a draft.
#pragma once

#include "interp/code/passes/flow.h"

typedef enum SourceReach {
  THROUGH_REGISTERS,
  // Also through shuffles, votes and plain memory, where a load may get any value that is stored
  // under the same root.
  THROUGH_MEMORY
} SourceReach;

// A set of values that can be closed, so that it has all that they are computed from.
typedef struct Sources {
  const Draft *draft;
  SourceReach reach;
  // By Value: equal to `mark` if it is in the set, and if the memory that it points to is.
  uint32_t *values, *contents;
  uint32_t mark;
} Sources;

Sources sources_create(const Draft *draft, SourceReach reach);
void sources_free(Sources *sources);

static inline void sources_clear(Sources *sources) { sources->mark++; }

static inline void sources_add(Sources *sources, Value value) {
  sources->values[value] = sources->mark;
}

static inline void sources_add_contents(Sources *sources, Value pointer) {
  sources->contents[pointer] = sources->mark;
}

static inline bool sources_have(const Sources *sources, Value value) {
  return sources->values[value] == sources->mark;
}

bool sources_have_result(const Sources *sources, const DraftOp *op);

// Follows the operations from `first` up to `end`.
void sources_close(Sources *sources, size_t first, size_t end);

// Whether all the bytes of one access are among those of another, if their registers are unchanged.
bool lies_within(const Draft *draft, const DraftOp *part, const DraftOp *whole);

// The compare-and-swaps, as an stb_ds array.
const DraftOp **find_swaps(const Draft *draft);

typedef struct OpRange {
  DraftOp *first, *end;
} OpRange;

// Where to look for a swap's loads. The limit keeps the time linear in a function with many swaps.
OpRange operations_near(const Draft *draft, const DraftOp *swap);

// Marks the load as a guess, and if it is plain, makes it atomic with the swap's scope.
void relax_for_swap(DraftOp *load, const DraftOp *swap);
