// Finds the kernel parameter that an access most likely came through.
#include "interp/exec/place.h"

#include "interp/base/containers.h"
#include "interp/base/numbers.h"
#include "interp/base/text.h"

#include <inttypes.h>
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

NamedPointer parameter_pointer(const Launch *launch, const Object *object, int64_t offset,
                               uint64_t root) {
  uint64_t address = object->address + (uint64_t)offset;
  const Parameter *parameter =
      launch && !object->name ? choose_parameter(launch, object, address, root) : nullptr;
  if (!parameter) return (NamedPointer){};
  return (NamedPointer){parameter->name, parameter->element_size,
                        (int64_t)(pointer_in(launch, parameter) - object->address)};
}

char *pointer_describe_place(NamedPointer pointer, const Object *object, int64_t offset) {
  if (!pointer.name) return object_describe_place(object, offset);
  int64_t distance = offset - pointer.offset, size = (int64_t)pointer.element_size;
  if (!size) return format_string("byte %" PRId64 " of %s", distance, pointer.name);
  int64_t index = divide_down(distance, size), within = distance - index * size;
  if (!within) return format_string("%s[%" PRId64 "]", pointer.name, index);
  return format_string("byte %" PRId64 " of %s[%" PRId64 "]", within, pointer.name, index);
}

char *launch_describe_place(const Launch *launch, const Object *object, int64_t offset) {
  return pointer_describe_place(parameter_pointer(launch, object, offset, 0), object, offset);
}
