// Tells the checks of memory that comes and goes in a stream's order. These do nothing
// unless those are on. The caller holds the API lock, except where a task runs.
#pragma once

#include "runtime/stream/stream.h"

// The memory exists for the work that follows this point of the stream.
void stream_order_allocation(Stream *stream, Object *object);
// Likewise the bytes that a copy has written, although its call returns.
void stream_order_landing(Stream *stream, const Region *region);

// A batch may use this memory, if it is ordinary memory of the host's, until this point.
void stream_order_loan(Stream *stream, const void *pointer, size_t size, bool is_written);

// The task allocates graph memory, or frees any.
void stream_order_note_allocation(const Task *task);
void stream_order_note_free(const Task *task);
// The host frees a pool's memory, and has yet to wait for anything.
void stream_order_note_host_free(Object *object);
