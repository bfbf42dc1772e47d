// Stamps in an eighth of the room. Neighbouring threads touch neighbouring cells, so the steps from
// one stamp to the next take few values, and a byte can say which.
#pragma once

#include "interp/observe/race/stamp.h"

typedef struct Packed Packed;

// Null if the stamps are too irregular. The caller frees either result.
Packed *stamps_pack(const Stamp *stamps, size_t count);
Stamp *stamps_unpack(const Packed *packed, size_t count);
