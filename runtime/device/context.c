// The life of a context, and which one a thread's calls act on.
#include "runtime/device/context.h"

#include "interp/base/containers.h"
#include "runtime/device/failed_call.h"
#include "runtime/device/handle.h"

Context *context_create(Device *device) {
  Context *context = allocate_zeroed(1, sizeof *context);
  context->device = device;
  arrput(device->contexts, context);
  handle_add(context, HANDLE_CONTEXT, HANDLE_NO_DEVICE);
  return context;
}

void context_activate(Context *context) {
  static uint64_t last_id;
  if (context->is_active) return;
  context->id = ++last_id;
  context->is_active = true;
}

void context_deactivate(Context *context) {
  context->is_active = context->held_by_runtime = false;
  context->flags = 0;
  context->cache_preference = cudaFuncCachePreferNone;
  for (int i = 0; i < LIMIT_COUNT; i++) context->limits[i] = 0;
  if (context_is_primary(context)) return;
  size_t index = 0;
  while (context->device->contexts[index] != context) index++;
  arrdel(context->device->contexts, index);
}

cudaError_t context_set_flags(Context *context, unsigned flags) {
  unsigned schedule = flags & cudaDeviceScheduleMask;
  if ((flags & ~cudaDeviceMask) || (schedule & (schedule - 1))) return cudaErrorInvalidValue;
  context->flags = flags;
  return cudaSuccess;
}

size_t context_limit(const Context *context, enum cudaLimit limit) {
  static const size_t defaults[LIMIT_COUNT] = {[cudaLimitStackSize] = 1024,
                                               [cudaLimitPrintfFifoSize] = 1 << 20,
                                               [cudaLimitMallocHeapSize] = 8 << 20,
                                               [cudaLimitDevRuntimeSyncDepth] = 2,
                                               [cudaLimitDevRuntimePendingLaunchCount] = 2048,
                                               [cudaLimitMaxL2FetchGranularity] = 64};
  return context->limits[limit] ?: defaults[limit];
}

void context_hold_for_runtime(Context *primary) {
  context_activate(primary);
  primary->held_by_runtime = true;
}

static cudaError_t refuse_context(cudaError_t error, const char *reason) {
  const char *advice = "make one current in this thread, with cuCtxCreate or cuCtxSetCurrent";
  return call_may_fail_in_turn(call_fails(error, advice, "%s", reason));
}

cudaError_t context_use(void) {
  HostThread *thread = host_thread();
  if (!thread->in_driver) {
    thread->context = context_current();
    if (context_is_primary(thread->context)) context_hold_for_runtime(thread->context);
  }
  // This is the driver's CUDA_ERROR_INVALID_CONTEXT.
  if (!thread->context)
    return refuse_context(cudaErrorDeviceUninitialized, "the thread has no current context");
  if (thread->context->is_active) return cudaSuccess;
  return refuse_context(cudaErrorContextIsDestroyed, "the current context has been destroyed");
}

Context *context_on(const Device *device) {
  Context *current = host_thread()->context;
  return current && current->device == device ? current : device->primary;
}

void context_push(Context *context) {
  HostThread *thread = host_thread();
  if (thread->context) arrput(thread->covered, thread->context);
  thread->context = context;
}

Context *context_pop(void) {
  HostThread *thread = host_thread();
  Context *popped = thread->context;
  thread->context = arrlen(thread->covered) ? arrpop(thread->covered) : nullptr;
  if (!arrlen(thread->covered)) arrfree(thread->covered);
  return popped;
}
