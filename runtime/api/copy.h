// What the driver API needs of copy.c beyond the runtime's own entry points. The caller holds
// the API lock.
#pragma once

#include "runtime/device/types.h"

// It is asynchronous when given a stream.
cudaError_t fill_elements(struct cudaPitchedPtr to, unsigned value, unsigned element_bytes,
                          Extent size, const cudaStream_t *stream);

// A synchronous copy that is ordered with the default streams of both contexts and the current one.
cudaError_t copy_between_contexts(const CopyParameters *parameters, Context *to, Context *from);
