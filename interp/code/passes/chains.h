// A value that arithmetic has worked out is undefined if any of its terms is: the values that it
// started from. So sqrt(a * a + b * b) needs only its last shadow, made from those of a and b, and
// the shadows of the steps between are dead. Operations are given in order, each with its index.
#pragma once

#include "interp/code/draft.h"

typedef struct Terms {
  Value values[3]; // that may be undefined
  unsigned count;  // 0 for a value that is no such result
  size_t index;    // of the latest operation that assigns the value
} Terms;

typedef struct Chains {
  const Value *shadows; // by Value; 0 for one that is always defined
  Terms *terms;         // by Value; the caller frees it
  size_t label;         // the index of the latest
} Chains;

Chains chains_begin(const Draft *draft, const Value *shadows);
// Returns the terms of an arithmetic operation's result: none if they are too many.
Terms chains_extend(Chains *chains, const Draft *draft, const DraftOp *op, size_t index);
// Call it last, for every operation.
void chains_pass(Chains *chains, const Draft *draft, const DraftOp *op, size_t index);
