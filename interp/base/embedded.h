// The header before device code, which the frontend writes and the runtime reads.
#pragma once

#include "interp/base/part.h"

// What the runtime loads: prepared bitcode.
#define MAGIC_PREPARED "CUSIMBC1"
// clang's own bitcode, which waits for the device link.
#define MAGIC_RELOCATABLE "CUSIMRD1"

typedef struct EmbeddedHeader {
  char magic[8];
  uint32_t size;   // of the bitcode that follows
  CodeParts parts; // zero in the objects of earlier releases
} EmbeddedHeader;
