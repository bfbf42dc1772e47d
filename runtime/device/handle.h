// The handles that the program holds, so that a stale or wild one is an error and not a crash.
// The caller holds the API lock.
#pragma once

#include <stdint.h>

typedef enum HandleKind : uint8_t {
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
  HANDLE_PHYSICAL_MEMORY,
} HandleKind;

// cudaDeviceReset destroys the handles of its device; others have HANDLE_NO_DEVICE.
enum { HANDLE_NO_DEVICE = -1 };

void handle_add(const void *handle, HandleKind kind, int device);
void handle_remove(const void *handle);
bool handle_is(const void *handle, HandleKind kind);

// An stb_ds array, for the caller to free.
void **handles_of_device(HandleKind kind, int device);
