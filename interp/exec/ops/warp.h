// Operations that lanes of a warp do together.
#pragma once

#include "interp/exec/gang.h"

// Completes the operations that lanes wait at, wherever all that they name have come or ended.
void complete_warp_operations(Gang *gang);

// The lane that shfl.sync reads, as the PTX ISA defines it; *in_range is its predicate.
static inline unsigned shuffle_source(ShuffleMode mode, int lane, uint32_t b, uint32_t c,
                                      bool *in_range) {
  int distance = b & 31, segment = c >> 8 & 31;
  int bound = (lane & segment) | (int)(c & 31 & ~(unsigned)segment);
  int source = mode == SHUFFLE_UP          ? lane - distance
               : mode == SHUFFLE_DOWN      ? lane + distance
               : mode == SHUFFLE_BUTTERFLY ? lane ^ distance
                                           : (lane & segment) | (distance & ~segment);
  *in_range = mode == SHUFFLE_UP ? source >= bound : source <= bound;
  return (unsigned)(*in_range ? source : lane);
}
