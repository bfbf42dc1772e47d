// Follows single bits through and, or and shifts, so that a bit mask may be built in words that
// were never cleared. The shadow of a partly defined byte refers to an origin that lists the bits.
#pragma once

#include "interp/observe/init/origin.h"

uint64_t undefined_bits(const Origins *origins, uint32_t shadow);
// A shadow with the origin and the history of this one, in which just these bits are undefined.
uint32_t shadow_with_bits(Origins *origins, uint32_t shadow, uint64_t bits);

typedef struct ShadowedValue {
  uint64_t value;
  uint32_t shadow;
} ShadowedValue;

// The opcode is that of an and, an or or a shift, of either width.
uint32_t shadow_of_bitwise(Origins *origins, Opcode opcode, ShadowedValue a, ShadowedValue b);
