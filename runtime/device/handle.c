// The table of live handles.
#include "runtime/device/handle.h"

#include "interp/base/containers.h"

typedef struct HandleEntry {
  const void *key;
  HandleKind kind;
  int device;
} HandleEntry;

static HandleEntry *handles;

void handle_add(const void *handle, HandleKind kind, int device) {
  hmputs(handles, ((HandleEntry){handle, kind, device}));
}

void handle_remove(const void *handle) { (void)hmdel(handles, handle); }

bool handle_is(const void *handle, HandleKind kind) {
  const HandleEntry *entry = hmgetp_null(handles, handle);
  return entry && entry->kind == kind;
}

void **handles_of_device(HandleKind kind, int device) {
  void **found = nullptr;
  for (size_t i = 0; i < hmlenu(handles); i++)
    if (handles[i].kind == kind && handles[i].device == device)
      arrput(found, (void *)handles[i].key);
  return found;
}
