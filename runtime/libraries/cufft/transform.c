// Copies a few items at a time into a packed array of complex doubles, transforms that along each
// axis, and copies it out. So each result is rounded only once to its own type.
#include "runtime/libraries/cufft/transform.h"

#include "interp/base/containers.h"
#include "runtime/libraries/cufft/fourier.h"
#include "runtime/libraries/matrix.h"

enum { GROUP_ELEMENTS = 1 << 14 };

Layout shape_packed_layout(const Shape *shape, DataType type, bool is_in_place) {
  Layout layout = {type, .stride = 1, .distance = 1};
  for (int axis = 0; axis < shape->rank; axis++) {
    int64_t length = shape_stored_length(shape, type, axis);
    bool is_padded = is_in_place && !type_is_complex(type) && axis == shape->rank - 1;
    layout.embedding[axis] = is_padded ? 2 * (length / 2 + 1) : length;
    layout.distance *= layout.embedding[axis];
  }
  return layout;
}

// The items that are transformed together.
typedef struct Group {
  int64_t first, count;
} Group;

// The matrices that make up the group in one argument, as an stb_ds array. The last axis runs down
// their columns. In one dimension each column is an item.
static Matrix *use_sheets(Computation *run, const Transform *call, Group group, MatrixUse use) {
  const Shape *shape = &call->shape;
  bool is_input = use & READ;
  Layout layout = is_input ? shape->input : shape->output;
  if (!shape->is_advanced)
    layout = shape_packed_layout(shape, layout.type, call->input == call->output);
  int last = shape->rank - 1;
  Matrix sheet = {is_input ? "idata" : "odata",
                  is_input ? call->input : call->output,
                  layout.type,
                  .rows = shape_stored_length(shape, layout.type, last),
                  .row_step = layout.stride,
                  .columns = last ? shape->lengths[last - 1] : group.count,
                  .column_step = last ? layout.embedding[last] * layout.stride : layout.distance,
                  .column_axis = last ? NO_AXIS : RESULT_COLUMNS,
                  .may_be_on_host = call->is_on_host};
  Matrix *sheets = nullptr;
  for (int64_t item = group.first; item < group.first + (last ? group.count : 1); item++)
    for (int64_t x = 0; x < (shape->rank == 3 ? shape->lengths[0] : 1) && !run->error; x++) {
      sheet.offset = item * layout.distance + x * layout.embedding[1] * sheet.column_step;
      matrix_use(run, &sheet, use);
      arrput(sheets, sheet);
    }
  return sheets;
}

// What the transforms of all groups share.
typedef struct Workspace {
  const Shape *shape;
  Number *numbers;
  int64_t item_size, row_length;
  int64_t kept_length; // of each row's spectrum
  Fourier *fouriers[MOST_RANK];
} Workspace;

static void copy_sheets(const Workspace *space, const Matrix *sheets, bool is_input) {
  for (int64_t i = 0; i < arrlen(sheets); i++) {
    Matrix packed = column_major(nullptr, nullptr, CUDA_C_64F, sheets->rows, sheets->columns,
                                 space->row_length);
    packed.data = (uint8_t *)(space->numbers + i * sheets->columns * space->row_length);
    matrix_copy(is_input ? &packed : &sheets[i], is_input ? &sheets[i] : &packed);
  }
}

static void transform_rows(const Workspace *space, int64_t size, bool is_inverse) {
  int64_t length = space->row_length;
  for (Number *row = space->numbers; row < space->numbers + size; row += length) {
    if (!type_is_complex(space->shape->output.type)) {
      // The other half mirrors this one, and what is its own mirror image is taken to be real.
      for (int64_t k = space->kept_length; k < length; k++) row[k] = conj(row[length - k]);
      row[0] = creal(row[0]);
      if (length % 2 == 0) row[length / 2] = creal(row[length / 2]);
    }
    fourier_transform(space->fouriers[space->shape->rank - 1], row, 1, is_inverse);
  }
}

static void transform_other_axes(const Workspace *space, int64_t size, bool is_inverse) {
  int64_t stride = space->row_length;
  for (int axis = space->shape->rank - 2; axis >= 0; axis--) {
    int64_t block = stride * space->shape->lengths[axis];
    for (int64_t start = 0; start < size; start += block)
      for (int64_t i = 0; i < stride; i++)
        if (i % space->row_length < space->kept_length)
          fourier_transform(space->fouriers[axis], space->numbers + start + i, stride, is_inverse);
    stride = block;
  }
}

static int64_t group_size(const Transform *call, int64_t item_size) {
  const Shape *shape = &call->shape;
  // In place, one item's output may lie over another's input.
  if (call->input == call->output && shape->is_advanced) return shape->batch;
  int64_t most = shape->rank == 1 ? GROUP_ELEMENTS / item_size + 1 : 1;
  return most < shape->batch ? most : shape->batch;
}

void transform_compute(Computation *run, void *transform) {
  const Transform *call = transform;
  const Shape *shape = &call->shape;
  Workspace space = {shape, .item_size = 1, .row_length = shape->lengths[shape->rank - 1]};
  space.kept_length = shape_stored_length(shape, CUDA_C_64F, shape->rank - 1);
  for (int axis = 0; axis < shape->rank; axis++) space.item_size *= shape->lengths[axis];
  int64_t most = group_size(call, space.item_size);

  for (int64_t first = 0; first < shape->batch && !run->error; first += most) {
    Group group = {first, first + most < shape->batch ? most : shape->batch - first};
    run->item = most == 1 && shape->batch > 1 ? first : -1;
    Matrix *inputs = use_sheets(run, call, group, READ);
    Matrix *outputs = use_sheets(run, call, group, WRITTEN);
    // The memory is taken only now that the sizes are known to be those of real arrays.
    if (!run->error && !first) {
      space.numbers = computation_scratch(run, most * space.item_size, sizeof(Number));
      for (int axis = 0; axis < shape->rank; axis++)
        space.fouriers[axis] = fourier_create(shape->lengths[axis]);
    }
    if (!run->error) {
      int64_t size = group.count * space.item_size;
      copy_sheets(&space, inputs, true);
      // Rows are whole only on the real side.
      if (!call->is_inverse) transform_rows(&space, size, false);
      transform_other_axes(&space, size, call->is_inverse);
      if (call->is_inverse) transform_rows(&space, size, true);
      copy_sheets(&space, outputs, false);
    }
    arrfree(inputs);
    arrfree(outputs);
    computation_next_step(run);
  }
  for (int axis = 0; space.numbers && axis < shape->rank; axis++)
    fourier_destroy(space.fouriers[axis]);
}
