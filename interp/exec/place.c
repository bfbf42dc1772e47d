// Finds the kernel parameter that an access most likely came through.
#include "interp/exec/place.h"

#include "interp/base/containers.h"
#include "interp/base/numbers.h"
#include "interp/base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static uint64_t pointer_in(const Launch *launch, const Parameter *parameter) {
  uint64_t pointer = 0;
  if (parameter->type == VALUE_POINTER && parameter->name)
    memcpy(&pointer, launch->parameters + parameter->offset, sizeof pointer);
  return pointer;
}

// Several may point into one allocation. Unless one is the root, it is the nearest below the
// address: the distance to one above wraps round, and so is greater.
static const Parameter *choose_parameter(const Launch *launch, const Object *object,
                                         uint64_t address, uint64_t root) {
  const Parameter *parameters = launch->kernel->parameters, *nearest = nullptr;
  for (size_t i = 0; i < arrlenu(parameters); i++) {
    uint64_t pointer = pointer_in(launch, &parameters[i]);
    if (pointer - object->address > object->size) continue;
    if (pointer == root) return &parameters[i];
    if (!nearest || address - pointer < address - pointer_in(launch, nearest))
      nearest = &parameters[i];
  }
  return nearest;
}

// Returns how many there are, or 0 if they cannot serve to name a place.
static unsigned read_strides(const Launch *launch, const char *notation, int64_t *strides) {
  const Parameter *parameters = launch->kernel->parameters;
  unsigned count = 0;
  for (char *end; *notation == '['; notation = end + (*end == ']')) {
    int64_t stride = strtoll(notation + 1, &end, 10), factor = 1;
    if (*end == '*') {
      size_t index = strtoul(end + 1, &end, 10);
      if (index >= arrlenu(parameters) || parameters[index].size != sizeof factor) return 0;
      memcpy(&factor, launch->parameters + parameters[index].offset, sizeof factor);
    }
    if (count == MOST_NAMED_AXES || __builtin_mul_overflow(stride, factor, &stride) || stride <= 0)
      return 0;
    strides[count++] = stride;
  }
  return count;
}

NamedPointer parameter_pointer(const Launch *launch, const Object *object, int64_t offset,
                               uint64_t root) {
  uint64_t address = object->address + (uint64_t)offset;
  const Parameter *parameter =
      launch && !object->name ? choose_parameter(launch, object, address, root) : nullptr;
  if (!parameter) return (NamedPointer){};
  NamedPointer pointer = {parameter->name, parameter->element_size,
                          .offset = (int64_t)(pointer_in(launch, parameter) - object->address)};
  pointer.axis_count = read_strides(launch, parameter->strides, pointer.strides);
  return pointer;
}

// Takes the longest steps first, and returns the bytes that are left over.
static int64_t find_indices(NamedPointer pointer, int64_t distance, int64_t *indices) {
  for (unsigned round = 0; round < pointer.axis_count; round++) {
    unsigned longest = 0;
    for (unsigned axis = 1; axis < pointer.axis_count; axis++)
      if (pointer.strides[axis] > pointer.strides[longest]) longest = axis;
    indices[longest] = divide_down(distance, pointer.strides[longest]);
    distance -= indices[longest] * pointer.strides[longest];
    pointer.strides[longest] = -1; // so that it is not taken again
  }
  return distance;
}

char *pointer_describe_place(NamedPointer pointer, const Object *object, int64_t offset) {
  if (!pointer.name) return object_describe_place(object, offset);
  int64_t distance = offset - pointer.offset, indices[MOST_NAMED_AXES];
  if (!pointer.element_size) return format_string("byte %" PRId64 " of %s", distance, pointer.name);
  if (!pointer.axis_count) pointer.strides[pointer.axis_count++] = (int64_t)pointer.element_size;
  int64_t within = find_indices(pointer, distance, indices);
  char *place;
  size_t length;
  FILE *out = require_memory(open_memstream(&place, &length));
  if (within) fprintf(out, "byte %" PRId64 " of ", within);
  fputs(pointer.name, out);
  for (unsigned axis = 0; axis < pointer.axis_count; axis++)
    fprintf(out, "[%" PRId64 "]", indices[axis]);
  fclose(out);
  return place;
}

char *launch_describe_place(const Launch *launch, const Object *object, int64_t offset) {
  return pointer_describe_place(parameter_pointer(launch, object, offset, 0), object, offset);
}
