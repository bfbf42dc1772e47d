// What the driver API needs of copy.c beyond the runtime's own entry points.
#pragma once

#include "runtime/device/types.h"

// It is asynchronous when given a stream. The caller holds the API lock.
cudaError_t fill_elements(struct cudaPitchedPtr to, unsigned value, unsigned element_bytes,
                          Extent size, const cudaStream_t *stream);
