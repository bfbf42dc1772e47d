// Names a place in an allocation as the kernel's source does: by the parameter that points there.
#pragma once

#include "interp/exec/launch.h"

enum { MOST_NAMED_AXES = 4 };

typedef struct NamedPointer {
  const char *name; // interned; null if there is no such pointer
  uint64_t element_size;
  int64_t offset;      // in its object
  unsigned axis_count; // 0 unless it is an array with these strides, which are positive
  int64_t strides[MOST_NAMED_AXES];
} NamedPointer;

// The parameter that an access most likely came through. There is none if the object has a name of
// its own, or the launch is null. `root` is the pointer that the address was computed from, or 0.
NamedPointer parameter_pointer(const Launch *launch, const Object *object, int64_t offset,
                               uint64_t root);

// Such as "out[35]"; with no pointer, what object_describe_place says. The caller frees it.
char *pointer_describe_place(NamedPointer pointer, const Object *object, int64_t offset);

// Both in one.
char *launch_describe_place(const Launch *launch, const Object *object, int64_t offset);
