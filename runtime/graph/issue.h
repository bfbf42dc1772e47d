// How an API call gives work to a stream, which runs it or, during a capture, records it. The
// caller holds the API lock.
#pragma once

#include "runtime/stream/stream.h"

// Like stream_find, for a call that uses the stream: it fails where a capture forbids that.
cudaError_t stream_use(cudaStream_t handle, Stream **stream);

// Queues the operation, or adds it to the graph being captured. Takes it over even on failure.
cudaError_t stream_enqueue(Stream *stream, Operation *operation);
cudaError_t stream_enqueue_on(cudaStream_t handle, Operation *operation);

// Waits for the stream, or only asks whether it is done.
cudaError_t stream_synchronize(Stream *stream, bool wait);

cudaError_t event_record(Event *event, cudaStream_t handle);
