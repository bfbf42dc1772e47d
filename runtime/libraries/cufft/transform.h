// A batch of transforms in one to three dimensions, and where their elements lie.
#pragma once

#include "runtime/libraries/number.h"
#include "runtime/memory/computation.h"

enum { MOST_RANK = 3 };

// Element (x, y, z) of item b is at b * distance + ((x * embedding[1] + y) * embedding[2] + z) *
// stride.
typedef struct Layout {
  DataType type;
  int64_t embedding[MOST_RANK], stride, distance;
} Layout;

typedef struct Shape {
  int rank;
  int64_t lengths[MOST_RANK], batch; // the last axis varies fastest
  // Without it the layouts have only their types: the elements are packed, except that a real array
  // that is transformed in place has rows as long as the complex one's.
  bool is_advanced;
  Layout input, output;
} Shape;

static inline bool shape_is_real(const Shape *shape) {
  return shape->input.type != shape->output.type;
}

// The spectrum of real data is symmetric, so only the first half of its last axis is stored.
static inline int64_t shape_stored_length(const Shape *shape, DataType type, int axis) {
  bool is_halved = shape_is_real(shape) && type_is_complex(type) && axis == shape->rank - 1;
  return is_halved ? shape->lengths[axis] / 2 + 1 : shape->lengths[axis];
}

// The layout of a shape that is not advanced.
Layout shape_packed_layout(const Shape *shape, DataType type, bool is_in_place);

typedef struct Transform {
  Shape shape;
  void *input, *output;
  bool is_inverse;
  bool is_on_host;
} Transform;

void transform_compute(Computation *run, void *transform);
