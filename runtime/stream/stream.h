// Streams and events. The caller holds the API lock.
#pragma once

#include "runtime/device/hints.h"
#include "runtime/stream/operation.h"

typedef struct Capture Capture;

struct CUstream_st {
  uint64_t id; // 0 for a legacy stream
  Device *device;
  Context *context; // on that device
  unsigned flags;
  Hints hints;
  Work *last;
  size_t recent_index;        // where `last` is in its context's StreamGroup,
  uint64_t recent_generation; // if that still has this generation
  // If it has done nothing since it waited for events that fire early: see dependent.h.
  EarlyEdge *early_edges; // stb_ds array
  Work *before_early_edges;

  // These belong to graph/capture.c.
  Capture *capture;
  void (*leave_capture)(Stream *stream);
  Node **frontier;                   // stb_ds array: what its next captured node depends on
  cudaGraphEdgeData *frontier_edges; // stb_ds array: one for each of those
  const Node *last_captured;         // only to compare with
};

struct CUevent_st {
  Device *device;
  Context *context; // on that device
  unsigned flags;
  Work *recorded;
  uint64_t capture_id; // when it was last recorded in a capture
  Node **frontier;
  // If a launch's attribute recorded it: when it fires, and outside a capture that launch.
  cudaGraphEdgeData edge;
  Work *kernel;
};

Stream *stream_create(Context *context, unsigned flags);
void stream_destroy(Stream *stream);
Stream *stream_legacy(Context *context);

// Resolves 0, cudaStreamLegacy and cudaStreamPerThread too, which need a current context.
cudaError_t stream_find(cudaStream_t handle, Stream **stream);

// Makes the work, which it submits, the stream's latest, after `also` too unless that is null.
void stream_append(Stream *stream, Work *work, Work *also);
// The same for a marker, which it returns borrowed.
Work *stream_mark(Stream *stream, Work *also);

// For work that has been submitted, and follows the stream's latest.
void stream_set_last(Stream *stream, Work *work);
// Takes over the operation, and queues it.
void stream_submit(Stream *stream, const Operation *operation);

// Waits for the stream, or only asks whether it is done.
cudaError_t stream_await(Stream *stream, bool wait);
cudaError_t streams_synchronize(Context *context);
// Waits for each of the devices that has a bit, and returns the current one's error.
cudaError_t streams_synchronize_users(uint32_t devices);
// Submits the work behind all that the device has, and ahead of nothing.
void streams_submit_after_all(Device *device, Work *work);
// Submits and returns a marker for all that the context has.
Work *streams_join(Context *context);
// Frees what is kept of the work of a context that will have no more.
void streams_release(Context *context);

void event_destroy(Event *event);
void event_set(Event *event, Work *work);
