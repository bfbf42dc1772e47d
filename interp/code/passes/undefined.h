// Bytecode that knows which of its values are defined, for DECODE_UNDEFINED.
#pragma once

#include "interp/code/draft.h"

// What a thread does with a value that must be defined.
typedef enum Use {
  USE_BRANCH,
  USE_ADDRESS,
  USE_SIZE,
  USE_COLLECTIVE, // an operand of a vote, a barrier or the like
  USE_ARGUMENT,   // of a function that the module only declares
  USE_PRINT,
  USE_STORE, // to global memory, after computing with it
  USE_UPDATE,
  USE_COPY_FOR_HOST // to managed or pinned memory, without computing
} Use;

// A store, an atomic and a shuffle each get one more input, their last. For the first two it is the
// shadow of the value written; a shuffle gives it in place of the value of a lane that is absent.
void draft_track_undefined(Draft *draft);
