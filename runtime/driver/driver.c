// What every call of the driver API does on its way in, and how it finds its context.
#include "runtime/driver/driver.h"

#include "runtime/device/handle.h"
#include "runtime/stream/stream.h"

cudaError_t driver_enter(const char *name, DriverNeeds needs, bool per_thread_default) {
  host_thread()->in_driver = name;
  host_thread()->per_thread_default = per_thread_default;
  if (needs == NEEDS_NOTHING) return cudaSuccess;
  if (!api_is_initialized())
    return call_may_fail_in_turn(call_fails(cudaErrorInitializationError, "call cuInit(0) first",
                                            "the driver has not been initialised"));
  if (needs == NEEDS_INIT) return cudaSuccess;
  return work_in_callback() ? api_refuse_in_callback() : context_use();
}

static cudaError_t check_active(const Context *context) {
  if (!handle_is(context, HANDLE_CONTEXT)) return cudaErrorDeviceUninitialized;
  return context->is_active ? cudaSuccess : cudaErrorContextIsDestroyed;
}

cudaError_t driver_check_context(const Context *context) {
  return DRIVER_LOCKED_ALWAYS(check_active(context));
}

cudaError_t driver_resolve_context(Context **context) {
  if (!*context) *context = host_thread()->context;
  return driver_check_context(*context);
}

cudaError_t driver_stream_context(CUstream handle, Context **context) {
  Stream *stream;
  return DRIVER_LOCKED(stream_find(handle, &stream) ?: API_RESULT(context, stream->context));
}
