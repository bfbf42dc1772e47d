// Destroys what a context owns, and what its device's contexts share once none is left.
#include "runtime/stream/teardown.h"

#include "interp/base/containers.h"
#include "runtime/device/failed_call.h"
#include "runtime/device/handle.h"
#include "runtime/memory/array.h"
#include "runtime/stream/stream.h"

static void destroy_handle(void *handle, HandleKind kind) {
  switch (kind) {
  case HANDLE_STREAM: stream_destroy(handle); break;
  case HANDLE_EVENT: event_destroy(handle); break;
  case HANDLE_MIPMAP: mipmap_destroy(handle); break;
  case HANDLE_ARRAY: array_destroy(handle); break;
  default: handle_remove(handle); binary_unload(handle);
  }
}

static void destroy_handles(const Context *context) {
  // A mipmap destroys its own arrays, so it goes before them.
  static const HandleKind kinds[] = {HANDLE_STREAM, HANDLE_EVENT, HANDLE_MIPMAP, HANDLE_ARRAY,
                                     HANDLE_LIBRARY};
  for (size_t k = 0; k < COUNT_OF(kinds); k++) {
    void **handles = handles_of_context(kinds[k], context);
    for (size_t i = 0; i < arrlenu(handles); i++) destroy_handle(handles[i], kinds[k]);
    arrfree(handles);
  }
}

static bool has_active_context(const Device *device) {
  return device->primary->is_active || arrlen(device->contexts) > 1;
}

static void reset_device(Device *device) {
  allocations_free_device(device);
  binaries_reset(device);
  for (int i = 0; i < device_count(); i++) {
    device_at(i)->accessible_from &= ~device_bit(device);
    allocations_update_access(device_at(i));
  }
  device_restore_defaults(device);
}

void context_end(Context *context) {
  streams_synchronize(context);
  // Another thread may have destroyed it during the wait.
  if (!context->is_active && !context_is_primary(context)) return;
  failed_calls_note_context_end();
  destroy_handles(context);
  allocations_free_context(context);
  if (!context_is_primary(context)) streams_release(context);
  context_deactivate(context);
  if (!has_active_context(context->device)) reset_device(context->device);
}
