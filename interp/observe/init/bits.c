// The rules for and, or and shifts, bit by bit.
#include "interp/observe/init/bits.h"

#include "interp/code/evaluate.h"

static uint64_t bits_of_bytes(uint32_t bytes) {
  uint64_t bits = 0;
  FOR_EACH_BIT (byte, bytes & SHADOW_BYTES) bits |= 0xffULL << 8 * byte;
  return bits;
}

uint64_t undefined_bits(const Origins *origins, uint32_t shadow) {
  uint64_t bits = bits_of_bytes(shadow);
  return shadow & SHADOW_BITS ? bits & origin_details(origins, origin_in(shadow))->bits : bits;
}

uint32_t shadow_with_bits(Origins *origins, uint32_t shadow, uint64_t bits) {
  uint32_t bytes = nonzero_bytes(bits);
  shadow &= ~SHADOW_BITS;
  if (bits == bits_of_bytes(bytes)) return shadow_with_bytes(shadow, bytes);
  uint32_t origin = origin_with_bits(origins, origin_in(shadow), bits);
  // With no room to list the bits, a byte that is partly defined counts as defined.
  if (!origin) return shadow_with_bytes(shadow, bytes & ~nonzero_bytes(~bits));
  return origin << SHADOW_ORIGIN_SHIFT | (shadow & (SHADOW_COMPUTED | SHADOW_MASKED)) |
         SHADOW_BITS | bytes;
}

// A defined zero clears a bit, and a one lets it through. Whole bytes that get through are copied.
static uint32_t shadow_of_and(Origins *origins, ShadowedValue a, ShadowedValue b, uint64_t width) {
  const ShadowedValue sides[] = {a, b};
  uint64_t bits = 0;
  uint32_t shadow = 0;
  bool is_changed = false, is_computed = false;
  for (unsigned side = 0; side < 2; side++) {
    ShadowedValue own = sides[side], other = sides[!side];
    uint64_t kept = undefined_bits(origins, own.shadow) & width &
                    (other.value | undefined_bits(origins, other.shadow));
    if (!kept) continue;
    bits |= kept;
    shadow = shadow_union(shadow, own.shadow);
    is_changed |= nonzero_bytes(kept) & nonzero_bytes(~other.value);
    is_computed |= (own.shadow & (SHADOW_COMPUTED | SHADOW_MASKED)) == SHADOW_COMPUTED;
  }
  if (is_changed) shadow |= SHADOW_COMPUTED;
  if (shadow & SHADOW_COMPUTED && !is_computed) shadow |= SHADOW_MASKED;
  return shadow_with_bits(origins, shadow, bits);
}

// A shift by whole bytes copies them.
static uint32_t shadow_of_shift(Origins *origins, Opcode opcode, uint32_t shadow,
                                ShadowedValue amount) {
  if (amount.shadow) return shadow_computed(shadow ?: amount.shadow);
  uint64_t bits = EVALUATORS[opcode](undefined_bits(origins, shadow), amount.value, 0);
  return shadow_with_bits(
      origins, (shadow & ~SHADOW_MASKED) | (amount.value % 8 ? SHADOW_COMPUTED : 0), bits);
}

uint32_t shadow_of_bitwise(Origins *origins, Opcode opcode, ShadowedValue a, ShadowedValue b) {
  uint64_t width = OPCODE_INFO[opcode].output == CLASS_64 ? UINT64_MAX : UINT32_MAX;
  if (opcode == OP_and_32 || opcode == OP_and_64) return shadow_of_and(origins, a, b, width);
  if (opcode != OP_or_32 && opcode != OP_or_64)
    return shadow_of_shift(origins, opcode, a.shadow, b);
  // a | b is ~(~a & ~b).
  a.value = ~a.value;
  b.value = ~b.value;
  return shadow_of_and(origins, a, b, width);
}
