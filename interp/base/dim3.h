// A size or position in a grid or block.
#pragma once

#include <stdint.h>

typedef struct Dim3 {
  uint32_t x, y, z;
} Dim3;

static inline uint64_t dim3_volume(Dim3 size) { return (uint64_t)size.x * size.y * size.z; }

static inline bool dim3_equal(Dim3 a, Dim3 b) { return a.x == b.x && a.y == b.y && a.z == b.z; }
static inline bool dim3_is_zero(Dim3 size) { return !(size.x | size.y | size.z); }

// The position of the element with this linear index, x varying fastest.
static inline Dim3 dim3_position(Dim3 size, uint64_t index) {
  if (index < size.x) return (Dim3){(uint32_t)index, 0, 0};
  uint64_t row = index / size.x;
  return (Dim3){(uint32_t)(index % size.x), (uint32_t)(row % size.y), (uint32_t)(row / size.y)};
}

// For printf: "(3,0,0)".
#define DIM3_FORMAT "(%u,%u,%u)"
#define DIM3_FIELDS(position) (position).x, (position).y, (position).z
