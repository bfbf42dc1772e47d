// What `ptxas -v` says of each function.
#pragma once

#include "interp/base/words.h"

typedef struct PtxasFunction {
  const char *signature, *name; // readable, with and without the parameters
  unsigned registers, frame_bytes, shared_bytes;
  bool is_kernel, saves_registers;
} PtxasFunction;

// Those compiled for an architecture such as "90a", in an stb_ds array that the caller frees.
PtxasFunction *ptxas_read(const char *printed, const char *architecture);

// By the linkage name that clang gives it. Null if there is none.
const PtxasFunction *ptxas_find(const PtxasFunction *functions, const char *linkage_name);
