// Stores stamps in an eighth of the room. Neighbouring threads touch neighbouring cells, so the
// difference from one stamp to the next is mostly "one thread on", and takes few other values.
// Those go in a small table, and each stamp becomes a byte that indexes it. Nothing is lost.
#pragma once

#include "interp/observe/race/stamp.h"

typedef struct Packed Packed;

// Null if the stamps are too irregular. The caller frees either result.
Packed *stamps_pack(const Stamp *stamps, size_t count);
Stamp *stamps_unpack(const Packed *packed, size_t count);
