// The table of live handles.
#include "runtime/device/handle.h"

#include "interp/base/containers.h"
#include "runtime/device/context.h"
#include "runtime/device/failed_call.h"

typedef struct HandleEntry {
  const void *key;
  HandleKind kind;
  Context *owner;
} HandleEntry;

static HandleEntry *handles;

void handle_add(const void *handle, HandleKind kind, int device) {
  Context *owner = device == HANDLE_NO_DEVICE ? nullptr : context_on(device_at(device));
  hmputs(handles, ((HandleEntry){handle, kind, owner}));
}

void handle_remove(const void *handle) { (void)hmdel(handles, handle); }

bool handle_exists(const void *handle) { return hmgeti(handles, handle) >= 0; }

static void explain_bad_handle(const void *handle, HandleKind kind) {
  static const char *const NAMES[] = {[HANDLE_CONTEXT] = "context",
                                      [HANDLE_STREAM] = "stream",
                                      [HANDLE_EVENT] = "event",
                                      [HANDLE_GRAPH] = "graph",
                                      [HANDLE_NODE] = "node",
                                      [HANDLE_GRAPH_EXEC] = "graph exec",
                                      [HANDLE_USER_OBJECT] = "user object",
                                      [HANDLE_POOL] = "pool",
                                      [HANDLE_ARRAY] = "array",
                                      [HANDLE_MIPMAP] = "mipmapped array",
                                      [HANDLE_LIBRARY] = "module or library",
                                      [HANDLE_LINK] = "link",
                                      [HANDLE_PHYSICAL_MEMORY] = "memory handle"};
  cudaError_t error = cudaErrorInvalidResourceHandle;
  if (handle)
    call_may_fail_in_turn(call_fails(error, "create it first, and destroy it after its last use",
                                     "its %s has been destroyed, or was never created",
                                     NAMES[kind]));
  else
    call_is_given_null(error, NAMES[kind]);
}

bool handle_is(const void *handle, HandleKind kind) {
  const HandleEntry *entry = hmgetp_null(handles, handle);
  if (entry && entry->kind == kind) return true;
  explain_bad_handle(handle, kind);
  return false;
}

Context *handle_owner(const void *handle) {
  const HandleEntry *entry = hmgetp_null(handles, handle);
  return entry ? entry->owner : nullptr;
}

void **handles_of_context(HandleKind kind, const Context *context) {
  void **found = nullptr;
  for (size_t i = 0; i < hmlenu(handles); i++)
    if (handles[i].kind == kind && handles[i].owner == context)
      arrput(found, (void *)handles[i].key);
  return found;
}
