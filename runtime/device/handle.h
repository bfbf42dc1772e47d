// The handles that the program holds, so that a stale or wild one is an error and not a crash.
// The caller holds the API lock.
#pragma once

#include "runtime/device/types.h"

#include <stdint.h>

typedef enum HandleKind : uint8_t {
  HANDLE_CONTEXT,
  HANDLE_STREAM,
  HANDLE_EVENT,
  HANDLE_GRAPH,
  HANDLE_NODE,
  HANDLE_GRAPH_EXEC,
  HANDLE_USER_OBJECT,
  HANDLE_POOL,
  HANDLE_ARRAY,
  HANDLE_MIPMAP,
  HANDLE_LIBRARY,
  HANDLE_LINK,
  HANDLE_PHYSICAL_MEMORY,
} HandleKind;

// A handle that is added for a device belongs to the calling thread's context there, and ends with
// it. Others have HANDLE_NO_DEVICE.
enum { HANDLE_NO_DEVICE = -1 };

void handle_add(const void *handle, HandleKind kind, int device);
void handle_remove(const void *handle);
bool handle_exists(const void *handle);
// If not, that is the reason why the call in progress fails.
bool handle_is(const void *handle, HandleKind kind);
// Null if it belongs to no context, or is no handle.
Context *handle_owner(const void *handle);

// An stb_ds array, for the caller to free.
void **handles_of_context(HandleKind kind, const Context *context);
