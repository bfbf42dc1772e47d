// Stamps as a table of steps, and an index into it for each.
#include "interp/observe/race/packing.h"

#include "interp/base/containers.h"

enum { MAX_STEPS = 64 };

struct Packed {
  uint64_t steps[MAX_STEPS];
  uint8_t choices[];
};

Packed *stamps_pack(const Stamp *stamps, size_t count) {
  Packed *packed = reallocate(nullptr, sizeof *packed + count);
  size_t known = 0;
  for (size_t i = 0; i < count; i++) {
    uint64_t step = stamps[i] - (i ? stamps[i - 1] : 0);
    size_t choice = 0;
    while (choice < known && packed->steps[choice] != step) choice++;
    if (choice == MAX_STEPS) {
      free(packed);
      return nullptr;
    }
    if (choice == known) packed->steps[known++] = step;
    packed->choices[i] = (uint8_t)choice;
  }
  return packed;
}

Stamp *stamps_unpack(const Packed *packed, size_t count) {
  Stamp *stamps = reallocate(nullptr, count * sizeof *stamps);
  Stamp stamp = 0;
  for (size_t i = 0; i < count; i++) stamps[i] = stamp += packed->steps[packed->choices[i]];
  return stamps;
}
