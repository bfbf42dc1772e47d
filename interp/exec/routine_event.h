// Device work that the host's own code does, over known regions of memory: a copy, a fill, or a
// call of a host library. Observers hear of it once, whatever its size and shape.
#pragma once

#include "interp/exec/launch.h"

// What an index into a region means for the result of a computation, which is seen as a matrix. In
// C = A * B, the rows of A go with the rows of the result and the columns of B with its columns,
// and the other index of each is summed over. So the checks know which elements of C depend on any
// one element of A.
typedef enum ResultAxis : uint8_t { NO_AXIS, RESULT_ROWS, RESULT_COLUMNS } ResultAxis;

// Of row r, only the elements from r - before to r + after belong to the region. That describes a
// triangle, with or without its diagonal, and a band.
typedef struct Band {
  bool applies;
  int64_t before, after;
} Band;

// Rows of bytes in one object, or in ordinary host memory when that is null. A column-major matrix
// has a row here for each of its columns.
typedef struct Region {
  Object *object;
  uint64_t address;
  uint64_t width, height, depth;   // bytes in a row, rows in a slice, and slices
  uint64_t row_pitch, slice_pitch; // a computation's may be negative, in two's complement
  bool is_read, is_written;

  // The rest is for computations.
  ResultAxis axes[3]; // of the elements in a row, the rows and the slices
  uint32_t element_bytes;
  uint32_t step;        // what a step writes depends only on what it reads: an item of a batch
  const char *argument; // its name in the library's manual; it lives for ever
  Band band;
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

// The bytes of a row that lie in the band, counted from the row's start.
typedef struct RowPart {
  uint64_t start, size;
} RowPart;

static inline RowPart region_row_part(const Region *region, uint64_t row) {
  if (!region->band.applies) return (RowPart){0, region->width};
  int64_t diagonal = (int64_t)(row % region->height);
  int64_t first = diagonal - region->band.before, end = diagonal + region->band.after + 1;
  int64_t length = (int64_t)(region->width / region->element_bytes);
  if (first < 0) first = 0;
  if (end > length) end = length;
  if (end <= first) return (RowPart){};
  return (RowPart){(uint64_t)first * region->element_bytes,
                   (uint64_t)(end - first) * region->element_bytes};
}

// How what is written follows from what is read.
typedef enum RoutineEffect : uint8_t {
  ROUTINE_COPIES,  // region 1 to region 0, which have one shape
  ROUTINE_FILLS,   // region 0
  ROUTINE_COMPUTES // anything else; the regions are in the order of their steps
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
