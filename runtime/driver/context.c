// The driver API: devices and contexts.
#include "interp/base/containers.h"
#include "runtime/driver/driver.h"
#include "runtime/memory/allocation.h"

#include <cuda_profiler_api.h>
#include <stdio.h>

DRIVER(cuInit, (unsigned, flags)) {
  return flags ? cudaErrorInvalidValue : cudaGetDeviceCount(&(int){});
}

DRIVER(cuDriverGetVersion, (int *, version)) { return cudaDriverGetVersion(version); }

static cudaError_t check_device(CUdevice device) {
  return device_at(device) ? cudaSuccess : cudaErrorInvalidDevice;
}

DRIVER(cuDeviceGetCount, (int *, count)) { return cudaGetDeviceCount(count); }

DRIVER(cuDeviceGet, (CUdevice *, device), (int, ordinal)) {
  return check_device(ordinal) ?: API_RESULT(device, ordinal);
}

DRIVER(cuDeviceGetAttribute, (int *, value), (CUdevice_attribute, attribute), (CUdevice, device)) {
  return cudaDeviceGetAttribute(value, (enum cudaDeviceAttr)attribute, device);
}

DRIVER(cuDeviceGetName, (char *, name), (int, size), (CUdevice, device)) {
  struct cudaDeviceProp properties;
  cudaError_t error =
      name && size > 0 ? cudaGetDeviceProperties(&properties, device) : cudaErrorInvalidValue;
  if (!error) snprintf(name, (size_t)size, "%s", properties.name);
  return error;
}

DRIVER(cuDeviceGetUuid, (CUuuid *, uuid), (CUdevice, device)) {
  struct cudaDeviceProp properties;
  return cudaGetDeviceProperties(&properties, device) ?: API_RESULT(uuid, properties.uuid);
}

DRIVER(cuDeviceTotalMem, (size_t *, bytes), (CUdevice, device)) {
  return check_device(device) ?: API_RESULT(bytes, DEVICE_MEMORY_BYTES);
}

DRIVER(cuDeviceComputeCapability, (int *, major), (int *, minor), (CUdevice, device)) {
  return cudaDeviceGetAttribute(major, cudaDevAttrComputeCapabilityMajor, device)
             ?: cudaDeviceGetAttribute(minor, cudaDevAttrComputeCapabilityMinor, device);
}

DRIVER(cuDeviceGetPCIBusId, (char *, text), (int, size), (CUdevice, device)) {
  return cudaDeviceGetPCIBusId(text, size, device);
}

DRIVER(cuDeviceGetByPCIBusId, (CUdevice *, device), (const char *, text)) {
  return cudaDeviceGetByPCIBusId(device, text);
}

DRIVER(cuDeviceGetP2PAttribute, (int *, value), (CUdevice_P2PAttribute, attribute),
       (CUdevice, from), (CUdevice, to)) {
  return cudaDeviceGetP2PAttribute(value, (enum cudaDeviceP2PAttr)attribute, from, to);
}

DRIVER(cuDeviceCanAccessPeer, (int *, can), (CUdevice, device), (CUdevice, peer)) {
  return cudaDeviceCanAccessPeer(can, device, peer);
}

DRIVER(cuDevicePrimaryCtxRetain, (CUcontext *, context), (CUdevice, device)) {
  cudaError_t error = check_device(device) ?: API_RESULT(context, device_context(device));
  if (!error) device_at(device)->context_holders++;
  return error;
}

// All of a device's contexts are one. While another holder may be using it, it stays, and what the
// leaving one should take with it is at least no leak.
DRIVER(cuDevicePrimaryCtxRelease, (CUdevice, index)) {
  Device *device = device_at(index);
  if (!device) return cudaErrorInvalidDevice;
  if (device->context_holders <= 0) return cudaErrorDeviceUninitialized;
  if (--device->context_holders == 0 && !device->held_by_runtime)
    return DRIVER_ON(index, cudaDeviceReset());
  allocations_excuse_leaks(device);
  return cudaSuccess;
}

DRIVER(cuDevicePrimaryCtxReset, (CUdevice, device)) { return DRIVER_ON(device, cudaDeviceReset()); }

DRIVER(cuDevicePrimaryCtxSetFlags, (CUdevice, device), (unsigned, flags)) {
  return cudaInitDevice(device, flags, cudaInitDeviceFlagsAreValid);
}

// Only the runtime adds the flag for mapped memory to those that the program set.
DRIVER(cuDevicePrimaryCtxGetState, (CUdevice, index), (unsigned *, flags), (int *, active)) {
  cudaError_t error = DRIVER_ON(index, cudaGetDeviceFlags(flags));
  if (error) return error;
  *flags &= ~cudaDeviceMapHost;
  const Device *device = device_at(index);
  return API_RESULT(active, device->context_holders > 0 || device->held_by_runtime);
}

// A thread's current context is its current device; these are the ones that pushing has covered.
static thread_local struct {
  int devices[64];
  size_t count;
} covered;

cudaError_t context_device(CUcontext context, int *device) {
  for (*device = 0; *device < device_count(); ++*device)
    if (device_context(*device) == context) return cudaSuccess;
  return cudaErrorDeviceUninitialized;
}

DRIVER(cuCtxGetCurrent, (CUcontext *, context)) {
  return API_RESULT(context, device_context(host_thread()->device));
}

DRIVER(cuCtxPushCurrent, (CUcontext, context)) {
  int device;
  cudaError_t error = context_device(context, &device);
  if (error) return error;
  if (covered.count == COUNT_OF(covered.devices)) return cudaErrorMemoryAllocation;
  covered.devices[covered.count++] = host_thread()->device;
  return cudaSetDevice(device);
}

DRIVER(cuCtxPopCurrent, (CUcontext *, context)) {
  if (context) *context = device_context(host_thread()->device);
  return covered.count ? cudaSetDevice(covered.devices[--covered.count]) : cudaSuccess;
}

DRIVER(cuCtxSetCurrent, (CUcontext, context)) {
  int device;
  if (!context) return do_cuCtxPopCurrent(nullptr);
  return context_device(context, &device) ?: cudaSetDevice(device);
}

DRIVER(cuCtxCreate, (CUcontext *, context), (CUctxCreateParams *, parameters), (unsigned, flags),
       (CUdevice, device)) {
  if (!context) return cudaErrorInvalidValue;
  cudaError_t error =
      do_cuDevicePrimaryCtxSetFlags(device, flags) ?: do_cuDevicePrimaryCtxRetain(context, device);
  return error ?: do_cuCtxPushCurrent(*context);
}

DRIVER(cuCtxDestroy, (CUcontext, context)) {
  int device;
  cudaError_t error = context_device(context, &device);
  if (error) return error;
  // A context that has failed can be destroyed like any other.
  (void)DRIVER_ON(device, cudaDeviceSynchronize());
  if (device == host_thread()->device) do_cuCtxPopCurrent(nullptr);
  return do_cuDevicePrimaryCtxRelease(device);
}

DRIVER(cuCtxGetDevice, (CUdevice *, device)) { return cudaGetDevice(device); }

DRIVER(cuCtxGetDevice_v2, (CUdevice *, device), (CUcontext, context)) {
  return context && device ? context_device(context, device) : cudaGetDevice(device);
}

DRIVER(cuCtxSynchronize) { return cudaDeviceSynchronize(); }

DRIVER(cuCtxSynchronize_v2, (CUcontext, context)) {
  if (!context) return cudaDeviceSynchronize();
  int device;
  return context_device(context, &device) ?: DRIVER_ON(device, cudaDeviceSynchronize());
}

// Contexts have been compatible since CUDA 3.2.
DRIVER(cuCtxGetApiVersion, (CUcontext, context), (unsigned *, version)) {
  return (context ? context_device(context, &(int){}) : cudaSuccess) ?: API_RESULT(version, 3020);
}

DRIVER(cuCtxGetFlags, (unsigned *, flags)) { return cudaGetDeviceFlags(flags); }

DRIVER(cuCtxSetLimit, (CUlimit, limit), (size_t, value)) {
  return cudaDeviceSetLimit((enum cudaLimit)limit, value);
}

DRIVER(cuCtxGetLimit, (size_t *, value), (CUlimit, limit)) {
  return cudaDeviceGetLimit(value, (enum cudaLimit)limit);
}

DRIVER(cuCtxSetCacheConfig, (CUfunc_cache, preference)) {
  return cudaDeviceSetCacheConfig((enum cudaFuncCache)preference);
}

DRIVER(cuCtxGetStreamPriorityRange, (int *, least), (int *, greatest)) {
  return cudaDeviceGetStreamPriorityRange(least, greatest);
}

DRIVER(cuCtxEnablePeerAccess, (CUcontext, peer), (unsigned, flags)) {
  int device;
  if (peer == device_context(host_thread()->device)) return cudaErrorDeviceUninitialized;
  return context_device(peer, &device) ?: cudaDeviceEnablePeerAccess(device, flags);
}

DRIVER(cuCtxDisablePeerAccess, (CUcontext, peer)) {
  int device;
  return context_device(peer, &device) ?: cudaDeviceDisablePeerAccess(device);
}

DRIVER(cuProfilerStart) { return cudaProfilerStart(); }
DRIVER(cuProfilerStop) { return cudaProfilerStop(); }
