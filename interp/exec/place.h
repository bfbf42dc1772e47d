// Names a place in an allocation as the kernel's source does: by the parameter that points there.
#pragma once

#include "interp/exec/launch.h"

// Such as "out[35]"; null if the object has a name of its own, or no parameter points into it.
// `root` is the pointer that the address was computed from, or 0. The caller frees it.
char *place_by_parameter(const Launch *launch, const Object *object, int64_t offset, uint64_t root);

// That, or else what object_describe_place says.
char *launch_describe_place(const Launch *launch, const Object *object, int64_t offset);
