// The driver API: initialisation and devices.
#include "runtime/driver/driver.h"

#include <stdio.h>

DRIVER_BEFORE_INIT(cuInit, (unsigned, flags)) {
  return flags ? cudaErrorInvalidValue : cudaGetDeviceCount(&(int){});
}

DRIVER_BEFORE_INIT(cuDriverGetVersion, (int *, version)) {
  return API_RESULT(version, CUDA_VERSION);
}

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

DRIVER(cuDeviceGetExecAffinitySupport, (int *, supported), (CUexecAffinityType, type),
       (CUdevice, device)) {
  return check_device(device) ?: API_RESULT(supported, 0);
}

// Only Windows has such an identifier.
DRIVER(cuDeviceGetLuid, (char *, identifier), (unsigned *, node_mask), (CUdevice, device)) {
  return check_device(device) ?: cudaErrorNotSupported;
}
