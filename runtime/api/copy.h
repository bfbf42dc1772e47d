// What the driver API and the host libraries need of copy.c beyond the runtime's own entry points.
// The caller holds the API lock.
#pragma once

#include "runtime/device/types.h"

// It is asynchronous when given a stream.
cudaError_t fill_elements(struct cudaPitchedPtr to, unsigned value, unsigned element_bytes,
                          Extent size, const cudaStream_t *stream);
// Likewise, for cudaMemcpy2D.
cudaError_t copy_pitched(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t height, CopyKind kind, const cudaStream_t *stream);

// A synchronous copy that is ordered with the default streams of both contexts and the current one.
cudaError_t copy_between_contexts(const CopyParameters *parameters, Context *to, Context *from);
