// The table of live handles.
#include "runtime/device/handle.h"

#include "interp/base/containers.h"
#include "runtime/device/context.h"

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

bool handle_is(const void *handle, HandleKind kind) {
  const HandleEntry *entry = hmgetp_null(handles, handle);
  return entry && entry->kind == kind;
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
