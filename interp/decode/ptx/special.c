// Reads PTX's special registers, which special.def lists.
#include "interp/base/containers.h"
#include "interp/base/part.h"
#include "interp/decode/ptx/compute.h"

#include <ctype.h>
#include <string.h>

typedef enum Reading : uint8_t {
  READ_DIRECT,      // a SpecialRegister
  READ_PREDICATE,   // whether a SpecialRegister is not 0
  READ_CONSTANT,    // the number itself
  READ_LANE_BIT,    // the pattern, shifted left by the lane
  READ_LANES_BELOW, // the complement of that
  READ_CLOCK,       // the clock, shifted right
  READ_WARP_PLACES, // how many warps the part's multiprocessor holds
  READ_RESERVED     // an offset into the system's shared memory
} Reading;

static const struct {
  const char *name;
  Reading reading;
  uint32_t argument;
} REGISTERS[] = {
#define SPECIAL(...) {__VA_ARGS__},
#include "interp/decode/ptx/special.def"
};

static bool matches(const char *pattern, const char *name) {
  while (*pattern && *pattern == *name) pattern++, name++;
  return *pattern == '*' ? isdigit((unsigned char)*name) : *pattern == *name;
}

static Value read_by(Instruction *in, Reading reading, uint32_t argument) {
  switch (reading) {
  case READ_DIRECT: return draft_special(in->draft, argument);
  case READ_PREDICATE: return compute_with(in, OP_ne_32, draft_special(in->draft, argument), 0);
  case READ_CONSTANT: return constant_32(in, argument);
  case READ_WARP_PLACES: return constant_32(in, device_part()->multiprocessor_threads / 32);
  case READ_LANE_BIT:
    return compute(in, OP_shl_32, constant_32(in, argument),
                   draft_special(in->draft, SPECIAL_LANE));
  case READ_LANES_BELOW: return invert(in, read_by(in, READ_LANE_BIT, argument));
  case READ_CLOCK:
    return extract_field(in->draft, compute_effect(in, OP_clock, 0, CLASS_64, nullptr, 0), argument,
                         64, false);
  default:
    return compute_with(
        in, OP_add_32, compute(in, OP_trunc, draft_shared_address(in->draft, SHARED_SLOT_RESERVED)),
        argument);
  }
}

Value read_special_register(Instruction *in, const char *name) {
  for (size_t i = 0; i < COUNT_OF(REGISTERS); i++)
    if (matches(REGISTERS[i].name, name))
      return read_by(in, REGISTERS[i].reading, REGISTERS[i].argument);
  return 0;
}
