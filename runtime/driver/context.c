// The driver API: contexts, and each thread's stack of them.
#include "runtime/device/handle.h"
#include "runtime/driver/driver.h"
#include "runtime/graph/capture.h"
#include "runtime/stream/teardown.h"

#include <cuda_profiler_api.h>

static cudaError_t find_primary(CUdevice device, Context **primary) {
  return device_at(device) ? API_RESULT(primary, device_at(device)->primary)
                           : cudaErrorInvalidDevice;
}

static cudaError_t hold(Context *context) {
  context_activate(context);
  context->holders++;
  return cudaSuccess;
}

static cudaError_t end(Context *context) {
  if (work_in_callback()) return cudaErrorNotPermitted;
  context_end(context);
  return cudaSuccess;
}

// While another holder may be using a context it stays, and what the leaving one might have taken
// with it is at least no leak.
static cudaError_t release(Context *context) {
  if (!context->holders) return cudaErrorDeviceUninitialized;
  if (--context->holders == 0 && !context->held_by_runtime) return end(context);
  allocations_excuse_leaks(context);
  return cudaSuccess;
}

DRIVER(cuDevicePrimaryCtxRetain, (CUcontext *, context), (CUdevice, device)) {
  return find_primary(device, context) ?: DRIVER_LOCKED_ALWAYS(hold(*context));
}

DRIVER(cuDevicePrimaryCtxRelease, (CUdevice, device)) {
  Context *primary;
  return find_primary(device, &primary) ?: DRIVER_LOCKED_ALWAYS(release(primary));
}

DRIVER(cuDevicePrimaryCtxReset, (CUdevice, device)) {
  Context *primary;
  return find_primary(device, &primary) ?: DRIVER_LOCKED_ALWAYS(end(primary));
}

DRIVER(cuDevicePrimaryCtxSetFlags, (CUdevice, device), (unsigned, flags)) {
  Context *primary;
  return find_primary(device, &primary) ?: DRIVER_LOCKED_ALWAYS(context_set_flags(primary, flags));
}

DRIVER(cuDevicePrimaryCtxGetState, (CUdevice, device), (unsigned *, flags), (int *, active)) {
  Context *primary;
  return find_primary(device, &primary)
             ?: DRIVER_LOCKED_ALWAYS(API_RESULT(flags, primary->flags)
                                         ?: API_RESULT(active, primary->is_active));
}

DRIVER(cuCtxGetCurrent, (CUcontext *, context)) {
  return API_RESULT(context, host_thread()->context);
}

// A primary context may be current while it is not active.
static cudaError_t check_bindable(const Context *context) {
  cudaError_t error = driver_check_context(context);
  if (error != cudaErrorContextIsDestroyed) return error;
  return context_is_primary(context) ? cudaSuccess : cudaErrorDeviceUninitialized;
}

DRIVER(cuCtxPushCurrent, (CUcontext, context)) {
  cudaError_t error = check_bindable(context);
  if (!error) context_push(context);
  return error;
}

DRIVER(cuCtxPopCurrent, (CUcontext *, context)) {
  Context *popped = context_pop();
  if (context) *context = popped;
  return popped ? cudaSuccess : cudaErrorDeviceUninitialized;
}

DRIVER(cuCtxSetCurrent, (CUcontext, context)) {
  cudaError_t error = context ? check_bindable(context) : cudaSuccess;
  if (error) return error;
  context_pop();
  if (context) context_push(context);
  return cudaSuccess;
}

static cudaError_t create(Context **context, Device *device, unsigned flags) {
  Context checked = {};
  cudaError_t error = context_set_flags(&checked, flags);
  if (error) return error;
  *context = context_create(device);
  (*context)->flags = checked.flags;
  context_push(*context);
  return hold(*context);
}

// A share of the multiprocessors needs the Multi-Process Service, and the other parameter a
// graphics API. The simulated machine has neither.
DRIVER(cuCtxCreate, (CUcontext *, context), (CUctxCreateParams *, parameters), (unsigned, flags),
       (CUdevice, device)) {
  if (!context) return cudaErrorInvalidValue;
  if (!device_at(device)) return cudaErrorInvalidDevice;
  if (parameters && parameters->cigParams) return cudaErrorNotSupported;
  if (parameters && parameters->execAffinityParams && parameters->numExecAffinityParams)
    return cudaErrorUnsupportedExecAffinity;
  return DRIVER_LOCKED_ALWAYS(create(context, device_at(device), flags));
}

// The form that CUDA 12 and earlier declare.
DRIVER(cuCtxCreate_v2, (CUcontext *, context), (unsigned, flags), (CUdevice, device)) {
  return do_cuCtxCreate(context, nullptr, flags, device);
}

DRIVER(cuCtxDestroy, (CUcontext, context)) {
  if (!context) return cudaErrorInvalidValue;
  cudaError_t error = check_bindable(context);
  if (!error && context_is_primary(context)) error = cudaErrorDeviceUninitialized;
  if (!error) error = DRIVER_LOCKED_ALWAYS(end(context));
  if (!error && context == host_thread()->context) context_pop();
  return error;
}

DRIVER_IN_CONTEXT(cuCtxAttach, (CUcontext *, context), (unsigned, flags)) {
  if (flags) return cudaErrorInvalidValue;
  return do_cuCtxGetCurrent(context) ?: DRIVER_LOCKED_ALWAYS(hold(*context));
}

DRIVER_IN_CONTEXT(cuCtxDetach, (CUcontext, context)) {
  if (context != host_thread()->context) return cudaErrorDeviceUninitialized;
  cudaError_t error = DRIVER_LOCKED_ALWAYS(release(context));
  if (!context->is_active) context_pop();
  return error;
}

DRIVER(cuCtxGetDevice_v2, (CUdevice *, device), (CUcontext, context)) {
  return driver_resolve_context(&context) ?: API_RESULT(device, context->device->index);
}

DRIVER(cuCtxGetDevice, (CUdevice *, device)) { return do_cuCtxGetDevice_v2(device, nullptr); }

DRIVER(cuCtxGetId, (CUcontext, context), (unsigned long long *, id)) {
  return driver_resolve_context(&context) ?: API_RESULT(id, context->id);
}

// Contexts have been compatible since CUDA 3.2.
DRIVER(cuCtxGetApiVersion, (CUcontext, context), (unsigned *, version)) {
  return driver_resolve_context(&context) ?: API_RESULT(version, 3020);
}

DRIVER_IN_CONTEXT(cuCtxSynchronize) { return cudaDeviceSynchronize(); }

DRIVER(cuCtxSynchronize_v2, (CUcontext, context)) {
  return driver_resolve_context(&context) ?: DRIVER_WITHIN(context, cudaDeviceSynchronize());
}

static cudaError_t record_event(Context *context, Event *event) {
  if (!handle_is(event, HANDLE_EVENT) || event->context != context)
    return cudaErrorInvalidResourceHandle;
  cudaError_t error = capture_check_context(context);
  if (error) return error;
  Work *all = streams_join(context);
  event_set(event, all);
  work_release(all);
  return cudaSuccess;
}

DRIVER(cuCtxRecordEvent, (CUcontext, context), (CUevent, event)) {
  return driver_resolve_context(&context)
             ?: DRIVER_WITHIN(context, DRIVER_LOCKED(record_event(context, event)));
}

static cudaError_t wait_event(Context *context, const Event *event) {
  if (!handle_is(event, HANDLE_EVENT)) return cudaErrorInvalidResourceHandle;
  if (capture_check_event(event) || capture_check_context(context))
    return cudaErrorStreamCaptureUnsupported;
  Work *both = work_join((Work *[]){context->awaited, event->recorded}, 2, nullptr);
  work_release(context->awaited);
  context->awaited = both;
  return cudaSuccess;
}

DRIVER(cuCtxWaitEvent, (CUcontext, context), (CUevent, event)) {
  return driver_resolve_context(&context)
             ?: DRIVER_WITHIN(context, DRIVER_LOCKED(wait_event(context, event)));
}

DRIVER_IN_CONTEXT(cuCtxGetFlags, (unsigned *, flags)) { return cudaGetDeviceFlags(flags); }
DRIVER_IN_CONTEXT(cuCtxSetFlags, (unsigned, flags)) { return cudaSetDeviceFlags(flags); }

DRIVER_IN_CONTEXT(cuCtxSetLimit, (CUlimit, limit), (size_t, value)) {
  return cudaDeviceSetLimit((enum cudaLimit)limit, value);
}

DRIVER_IN_CONTEXT(cuCtxGetLimit, (size_t *, value), (CUlimit, limit)) {
  return cudaDeviceGetLimit(value, (enum cudaLimit)limit);
}

DRIVER_IN_CONTEXT(cuCtxSetCacheConfig, (CUfunc_cache, preference)) {
  return cudaDeviceSetCacheConfig((enum cudaFuncCache)preference);
}

DRIVER_IN_CONTEXT(cuCtxGetCacheConfig, (CUfunc_cache *, preference)) {
  return cudaDeviceGetCacheConfig((enum cudaFuncCache *)preference);
}

DRIVER_IN_CONTEXT(cuCtxSetSharedMemConfig, (CUsharedconfig, width)) {
  return cudaDeviceSetSharedMemConfig((enum cudaSharedMemConfig)width);
}

DRIVER_IN_CONTEXT(cuCtxGetSharedMemConfig, (CUsharedconfig *, width)) {
  return cudaDeviceGetSharedMemConfig((enum cudaSharedMemConfig *)width);
}

DRIVER_IN_CONTEXT(cuCtxResetPersistingL2Cache) { return cudaCtxResetPersistingL2Cache(); }

DRIVER(cuCtxGetStreamPriorityRange, (int *, least), (int *, greatest)) {
  return cudaDeviceGetStreamPriorityRange(least, greatest);
}

DRIVER_IN_CONTEXT(cuCtxEnablePeerAccess, (CUcontext, peer), (unsigned, flags)) {
  if (peer == host_thread()->context) return cudaErrorDeviceUninitialized;
  return driver_check_context(peer) ?: cudaDeviceEnablePeerAccess(peer->device->index, flags);
}

DRIVER_IN_CONTEXT(cuCtxDisablePeerAccess, (CUcontext, peer)) {
  return driver_check_context(peer) ?: cudaDeviceDisablePeerAccess(peer->device->index);
}

// NVIDIA's driver has dropped it, and answers the same.
DRIVER(cuProfilerInitialize, (const char *, settings), (const char *, output), (int, format)) {
  return cudaErrorNotSupported;
}

DRIVER_IN_CONTEXT(cuProfilerStart) { return cudaProfilerStart(); }
DRIVER_IN_CONTEXT(cuProfilerStop) { return cudaProfilerStop(); }
