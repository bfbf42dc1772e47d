// Device work that the host's own code does, over known regions of memory: a copy, a fill, or a
// call of a host library. Observers hear of it once, whatever its size and shape.
#pragma once

#include "interp/exec/launch.h"

// Rows of bytes in one object, or in ordinary host memory when that is null. A column-major matrix
// has a row here for each of its columns.
typedef struct Region {
  Object *object;
  uint64_t address;
  uint64_t width, height, depth; // bytes in a row, rows in a slice, and slices
  uint64_t row_pitch, slice_pitch;
  bool is_read, is_written;
} Region;

static inline uint64_t region_row_count(const Region *region) {
  return region->width ? region->height * region->depth : 0;
}

// Rows are numbered on through the slices.
static inline uint64_t region_row_address(const Region *region, uint64_t row) {
  return region->address + row / region->height * region->slice_pitch +
         row % region->height * region->row_pitch;
}

// From the start of its object; 0 if it has none.
static inline uint64_t region_row_offset(const Region *region, uint64_t row) {
  return region->object ? region_row_address(region, row) - region->object->address : 0;
}

// How what is written follows from what is read.
typedef enum RoutineEffect : uint8_t {
  ROUTINE_COPIES,  // region 1 to region 0, which have one shape
  ROUTINE_FILLS,   // region 0
  ROUTINE_COMPUTES // anything else
} RoutineEffect;

// It is sent just after memory was touched.
typedef struct RoutineEvent {
  const char *name; // for a finding, as in "a copy" or "cublasSgemm"; it lives for ever
  RoutineEffect effect;
  const Region *regions;
  size_t region_count;
  WorkOrder order;
  const HostStack *issued_at;
} RoutineEvent;
