// Contexts, and each host thread's stack of them.
//
// A context is one user's share of a device: it owns the memory, streams, events, arrays and
// modules that were made while it was current, and has its own default stream and limits. Each
// device has a primary context, which the runtime uses unless the driver has made another current.
//
// The caller holds the API lock, except for the functions of the stack.
#pragma once

#include "runtime/device/device.h"

enum { LIMIT_COUNT = cudaLimitPersistingL2CacheSize + 1 };

// The work of many streams, in a form that can be waited for without visiting each stream.
typedef struct StreamGroup {
  Work **recent;       // stb_ds array: the latest work of the streams that have been used lately
  Work *joined;        // a marker that follows all the rest, that of destroyed streams too
  uint64_t generation; // counts the times that `recent` was joined, and emptied
} StreamGroup;

// The record is never freed, since a destroyed context may stay current to other threads.
struct CUctx_st {
  Device *device;
  _Atomic bool is_active; // a primary context can become so again; any other cannot
  uint64_t id;            // new each time that it becomes active
  int holders;            // through the driver API
  bool held_by_runtime;
  unsigned flags;
  _Atomic size_t limits[LIMIT_COUNT]; // 0 until the program sets one
  enum cudaFuncCache cache_preference;
  Stream *legacy_stream;
  StreamGroup blocking, nonblocking; // the other streams
  Work *awaited;                     // by all of its later work
};

// It is not yet active.
Context *context_create(Device *device);
void context_activate(Context *context);
// The last step of context_end, which is the one to call.
void context_deactivate(Context *context);

static inline bool context_is_primary(const Context *context) {
  return context == context->device->primary;
}

cudaError_t context_set_flags(Context *context, unsigned flags);
size_t context_limit(const Context *context, enum cudaLimit limit);

// The runtime keeps a primary context active until it is reset.
void context_hold_for_runtime(Context *primary);

// For a call that needs a current context. If there is none, a call of the runtime's makes a
// primary context current, and one of the driver's fails.
cudaError_t context_use(void);
// The thread's current context if that is on this device, or else the device's primary one.
Context *context_on(const Device *device);
// The one that the thread's calls act on, even if none is current yet.
static inline Context *context_current(void) { return context_on(device_current()); }

// The calling thread's stack. Its top is host_thread()->context.
void context_push(Context *context);
// Null if the stack is empty.
Context *context_pop(void);
