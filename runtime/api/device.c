// Device management and peer access.
#include "interp/base/containers.h"
#include "interp/sched/residency.h"
#include "runtime/api/api.h"
#include "runtime/device/properties.h"
#include "runtime/graph/capture.h"
#include "runtime/memory/array.h"
#include "runtime/memory/binary.h"
#include "runtime/stream/limits.h"
#include "runtime/stream/teardown.h"

#include <stdio.h>

static struct cudaDeviceProp properties_of(int device) {
  return device_properties(device_at(device));
}

API_ALWAYS(cudaGetDeviceCount, (int *, count)) { return API_RESULT(count, device_count()); }
API_ALWAYS(cudaGetDevice, (int *, device)) { return API_RESULT(device, device_current()->index); }

API_ALWAYS(cudaSetDevice, (int, device)) {
  if (!device_at(device)) return cudaErrorInvalidDevice;
  host_thread()->default_device = device;
  host_thread()->context = device_at(device)->primary;
  return context_use();
}

API_ALWAYS(cudaSetValidDevices, (int *, devices), (int, count)) {
  if (count < 0 || count > device_count() || (count && !devices)) return cudaErrorInvalidValue;
  for (int i = 0; i < count; i++)
    if (!device_at(devices[i])) return cudaErrorInvalidDevice;
  host_thread()->default_device = count ? devices[0] : 0;
  return cudaSuccess;
}

// The devices are all alike.
API_ALWAYS(cudaChooseDevice, (int *, device), (const struct cudaDeviceProp *, wanted)) {
  return wanted ? API_RESULT(device, 0) : cudaErrorInvalidValue;
}

// Programs written for CUDA 12 find the fields that CUDA 13 dropped at the end of the reserved
// space. frontend/toolkit/driver_types.h.in names them, in this order.
static struct cudaDeviceProp with_dropped_fields(struct cudaDeviceProp properties) {
  static const enum cudaDeviceAttr dropped[] = {cudaDevAttrClockRate,
                                                cudaDevAttrMemoryClockRate,
                                                cudaDevAttrComputeMode,
                                                cudaDevAttrGpuOverlap,
                                                cudaDevAttrKernelExecTimeout,
                                                cudaDevAttrMaxTexture1DLinearWidth,
                                                cudaDevAttrSingleToDoublePrecisionPerfRatio,
                                                cudaDevAttrReserved96};
  int *fields = properties.reserved + COUNT_OF(properties.reserved) - COUNT_OF(dropped);
  for (size_t i = 0; i < COUNT_OF(dropped); i++)
    device_attribute(&properties, dropped[i], &fields[i]);
  return properties;
}

API_ALWAYS(cudaGetDeviceProperties, (struct cudaDeviceProp *, properties), (int, device)) {
  if (!device_at(device)) return cudaErrorInvalidDevice;
  residency_note_size_query();
  return API_RESULT(properties, with_dropped_fields(properties_of(device)));
}

API_ALWAYS(cudaDeviceGetAttribute, (int *, value), (enum cudaDeviceAttr, attribute),
           (int, device)) {
  if (!device_at(device)) return cudaErrorInvalidDevice;
  if (attribute == cudaDevAttrMultiProcessorCount) residency_note_size_query();
  struct cudaDeviceProp properties = properties_of(device);
  return device_attribute(&properties, attribute, value);
}

API_ALWAYS(cudaDeviceGetPCIBusId, (char *, text), (int, size), (int, device)) {
  if (!device_at(device)) return cudaErrorInvalidDevice;
  if (!text || size <= 0) return cudaErrorInvalidValue;
  snprintf(text, (size_t)size, "0000:%02X:00.0", properties_of(device).pciBusID);
  return cudaSuccess;
}

// The text is [domain:]bus:device[.function], and only the bus tells devices apart.
API_ALWAYS(cudaDeviceGetByPCIBusId, (int *, device), (const char *, text)) {
  if (!device || !text) return cudaErrorInvalidValue;
  unsigned domain, bus, slot, function = 0;
  // NOLINTBEGIN(cert-err34-c,bugprone-unchecked-string-to-number-conversion): 8 digits fit
  if (sscanf(text, "%8x:%8x:%8x.%8x", &domain, &bus, &slot, &function) < 3) {
    domain = 0;
    if (sscanf(text, "%8x:%8x.%8x", &bus, &slot, &function) < 2) return cudaErrorInvalidValue;
  }
  // NOLINTEND(cert-err34-c,bugprone-unchecked-string-to-number-conversion)
  for (int i = 0; i < device_count() && !domain && !slot && !function; i++)
    if (properties_of(i).pciBusID == (int)bus) return API_RESULT(device, i);
  return cudaErrorInvalidDevice;
}

API_ALWAYS(cudaDeviceGetTexture1DLinearMaxWidth, (size_t *, width), (const ChannelFormat *, format),
           (int, device)) {
  if (!device_at(device)) return cudaErrorInvalidDevice;
  cudaError_t error = format ? channel_format_check(format) : cudaErrorInvalidValue;
  if (error == cudaErrorInvalidChannelDescriptor) error = cudaErrorInvalidValue;
  return error ?: API_RESULT(width, MAX_LINEAR_TEXELS);
}

API_ALWAYS(cudaSetDeviceFlags, (unsigned, flags)) {
  return context_use() ?: context_set_flags(context_current(), flags);
}

API_ALWAYS(cudaGetDeviceFlags, (unsigned *, flags)) {
  const Context *context = context_current();
  return API_RESULT(flags, context->flags | (context_is_primary(context) ? cudaDeviceMapHost : 0));
}

API_ALWAYS(cudaInitDevice, (int, device), (unsigned, device_flags), (unsigned, flags)) {
  if (!device_at(device)) return cudaErrorInvalidDevice;
  if (flags & ~cudaInitDeviceFlagsAreValid) return cudaErrorInvalidValue;
  Context *primary = device_at(device)->primary;
  context_hold_for_runtime(primary);
  return flags ? context_set_flags(primary, device_flags) : cudaSuccess;
}

API(cudaDeviceSynchronize) {
  return capture_check_context(context_current()) ?: streams_synchronize(context_current());
}

// A context that the driver created is the driver's to destroy, so the runtime only lets go of it.
API_ALWAYS(cudaDeviceReset) {
  if (work_in_callback()) return cudaErrorNotPermitted;
  Context *context = context_current();
  if (context_is_primary(context)) {
    context_end(context);
  } else if (context->is_active) {
    streams_synchronize(context);
    allocations_excuse_leaks(context);
  }
  host_thread()->last_error = cudaSuccess;
  return cudaSuccess;
}

API(cudaDeviceSetLimit, (enum cudaLimit, limit), (size_t, value)) {
  cudaError_t error = limits_set(limit, value);
  bool is_fixed_by_use = limit == cudaLimitMallocHeapSize || limit == cudaLimitPrintfFifoSize;
  if (error == cudaErrorInvalidValue && is_fixed_by_use)
    return call_fails(error, "set the limit before the first launch",
                      "a kernel that uses %s has already been launched",
                      limit == cudaLimitMallocHeapSize ? "the heap" : "printf");
  if (error && error != cudaErrorUnsupportedLimit)
    return call_fails(error, "ask for less", "the limit cannot be as high as %zu", value);
  return error;
}

API(cudaDeviceGetLimit, (size_t *, value), (enum cudaLimit, limit)) {
  if ((unsigned)limit >= LIMIT_COUNT) return cudaErrorUnsupportedLimit;
  return API_RESULT(value, context_limit(context_current(), limit));
}

API(cudaDeviceSetCacheConfig, (enum cudaFuncCache, preference)) {
  if ((unsigned)preference > cudaFuncCachePreferEqual) return cudaErrorInvalidValue;
  context_current()->cache_preference = preference;
  return cudaSuccess;
}

API(cudaDeviceGetCacheConfig, (enum cudaFuncCache *, preference)) {
  return API_RESULT(preference, context_current()->cache_preference);
}

// Banks have had a fixed width since Maxwell.
API(cudaDeviceSetSharedMemConfig, (enum cudaSharedMemConfig, width)) {
  return (unsigned)width > cudaSharedMemBankSizeEightByte ? cudaErrorInvalidValue : cudaSuccess;
}

API(cudaDeviceGetSharedMemConfig, (enum cudaSharedMemConfig *, width)) {
  return API_RESULT(width, cudaSharedMemBankSizeFourByte);
}

API(cudaDeviceGetStreamPriorityRange, (int *, least), (int *, greatest)) {
  if (least) *least = LEAST_PRIORITY;
  if (greatest) *greatest = GREATEST_PRIORITY;
  return cudaSuccess;
}

// There is no cache to reset.
API(cudaCtxResetPersistingL2Cache) { return cudaSuccess; }

API_ALWAYS(cudaDeviceCanAccessPeer, (int *, can), (int, device), (int, peer)) {
  if (!device_at(device) || !device_at(peer)) return cudaErrorInvalidDevice;
  return API_RESULT(can, device != peer);
}

API_ALWAYS(cudaDeviceGetP2PAttribute, (int *, value), (enum cudaDeviceP2PAttr, attribute),
           (int, from), (int, to)) {
  if (!device_at(from) || !device_at(to) || from == to) return cudaErrorInvalidDevice;
  switch (attribute) {
  case cudaDevP2PAttrAccessSupported:
  case cudaDevP2PAttrNativeAtomicSupported:
  case cudaDevP2PAttrCudaArrayAccessSupported: return API_RESULT(value, 1);
  case cudaDevP2PAttrPerformanceRank:
  case cudaDevP2PAttrOnlyPartialNativeAtomicSupported: return API_RESULT(value, 0);
  default: return cudaErrorInvalidValue;
  }
}

static cudaError_t set_peer_access(Device *peer, bool enabled) {
  if (!peer) return cudaErrorInvalidDevice;
  // Loops over all pairs of devices often leave this one in.
  if (peer == device_current()) return call_fails_quietly(cudaErrorInvalidDevice);
  uint32_t bit = device_bit(device_current());
  if ((bool)(peer->accessible_from & bit) == enabled)
    return enabled ? cudaErrorPeerAccessAlreadyEnabled : cudaErrorPeerAccessNotEnabled;
  // Kernels that are queued were launched with access.
  if (!enabled) streams_synchronize_users(bit);
  peer->accessible_from ^= bit;
  allocations_update_access(peer);
  return cudaSuccess;
}

API(cudaDeviceEnablePeerAccess, (int, peer), (unsigned, flags)) {
  return flags ? cudaErrorInvalidValue : set_peer_access(device_at(peer), true);
}

API(cudaDeviceDisablePeerAccess, (int, peer)) { return set_peer_access(device_at(peer), false); }
