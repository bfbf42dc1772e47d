// What one warp's memory request costs.
#include "interp/observe/profile/cost.h"

#include "interp/exec/lanes.h"

enum { SECTOR_BYTES = 32, BANK_COUNT = 32, BANK_BYTES = 4 };

typedef struct Set {
  uint64_t members[WARP_SIZE * WIDEST_ACCESS / BANK_BYTES];
  unsigned count;
  uint64_t greatest;
} Set;

// Returns whether it is new. Addresses mostly rise with the lane, which needs no search.
static bool set_add(Set *set, uint64_t member) {
  if (set->count && member <= set->greatest) {
    for (unsigned i = set->count; i--;)
      if (set->members[i] == member) return false;
  } else {
    set->greatest = member;
  }
  set->members[set->count++] = member;
  return true;
}

// The widest single access that the size and the addresses allow.
static uint64_t access_width(const uint64_t addresses[WARP_SIZE], uint32_t lanes, uint64_t size) {
  uint64_t bits = size | WIDEST_ACCESS;
  FOR_EACH_BIT (lane, lanes) bits |= addresses[lane];
  return bits & -bits;
}

void count_global_request(Counts *counts, const uint64_t addresses[WARP_SIZE], uint32_t lanes,
                          uint64_t size) {
  uint64_t width = access_width(addresses, lanes, size);
  for (uint64_t offset = 0; offset < size; offset += width) {
    Set sectors, places;
    sectors.count = places.count = 0;
    FOR_EACH_BIT (lane, lanes) {
      set_add(&sectors, (addresses[lane] + offset) / SECTOR_BYTES);
      set_add(&places, addresses[lane]);
    }
    counts->global_requests++;
    counts->global_sectors += sectors.count;
    counts->global_ideal_sectors += (places.count * width + SECTOR_BYTES - 1) / SECTOR_BYTES;
  }
}

// Lanes that use one word share a pass; different words of one bank take a pass each.
static unsigned passes_needed(const uint64_t addresses[WARP_SIZE], uint32_t lanes, uint64_t offset,
                              uint64_t width) {
  Set words;
  words.count = 0;
  unsigned in_bank[BANK_COUNT] = {}, passes = 1;
  FOR_EACH_BIT (lane, lanes) {
    for (uint64_t part = 0; part < width; part += BANK_BYTES) {
      uint64_t word = (addresses[lane] + offset + part) / BANK_BYTES;
      if (set_add(&words, word) && ++in_bank[word % BANK_COUNT] > passes) passes++;
    }
  }
  return passes;
}

// 8-byte accesses are served by half warps and 16-byte ones by quarters, and only lanes that are
// served together can conflict.
void count_shared_request(Counts *counts, const uint64_t addresses[WARP_SIZE], uint32_t lanes,
                          uint64_t size) {
  uint64_t width = access_width(addresses, lanes, size);
  unsigned together = width <= BANK_BYTES ? WARP_SIZE : BANK_COUNT * BANK_BYTES / (unsigned)width;
  uint32_t group = UINT32_MAX >> (WARP_SIZE - together);
  for (uint64_t offset = 0; offset < size; offset += width) {
    counts->shared_requests++;
    for (unsigned first = 0; first < WARP_SIZE; first += together)
      counts->bank_conflicts += passes_needed(addresses, lanes & group << first, offset, width) - 1;
  }
}

// Lanes that are served together then use at most 32 consecutive words, which never conflict.
void count_dense_request(Counts *counts, bool shared, uint64_t address, uint64_t bytes) {
  if (shared) {
    counts->shared_requests++;
    return;
  }
  counts->global_requests++;
  counts->global_sectors += (address + bytes - 1) / SECTOR_BYTES - address / SECTOR_BYTES + 1;
  counts->global_ideal_sectors += (bytes + SECTOR_BYTES - 1) / SECTOR_BYTES;
}
