// What NVML says of a device, which is what CUDA says.
#include "interp/sched/device.h"
#include "runtime/device/properties.h"
#include "runtime/libraries/nvml/nvml.h"

#include <stdio.h>
#include <string.h>

typedef struct Uuid {
  char text[sizeof "GPU-01234567-0123-0123-0123-0123456789ab"];
} Uuid;

static Uuid uuid_of(const Device *device) {
  cudaUUID_t bytes = device_properties(device).uuid;
  Uuid uuid = {"GPU"};
  char *end = uuid.text + strlen(uuid.text);
  for (int i = 0; i < 16; i++)
    end += sprintf(end, i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-%02x" : "%02x",
                   (uint8_t)bytes.bytes[i]);
  return uuid;
}

typedef struct PciInfo {
  char short_bus_id[16];
  unsigned domain, bus, device, product, subsystem;
  char bus_id[32];
} PciInfo;

static PciInfo pci_info_of(const Device *device) {
  PciInfo info = {.bus = device_properties(device).pciBusID};
  snprintf(info.short_bus_id, sizeof info.short_bus_id, "0000:%02X:00.0", info.bus);
  snprintf(info.bus_id, sizeof info.bus_id, "0000%s", info.short_bus_id);
  return info;
}

typedef struct Memory {
  unsigned long long total, free, used;
} Memory;

static Memory memory_of(const Device *device) {
  uint64_t used = device->memory.current;
  if (used > DEVICE_MEMORY_BYTES) used = DEVICE_MEMORY_BYTES;
  return (Memory){DEVICE_MEMORY_BYTES, DEVICE_MEMORY_BYTES - used, used};
}

static unsigned architecture_of(const Device *device) {
  enum { TURING = 6, AMPERE, ADA, HOPPER, BLACKWELL };
  struct cudaDeviceProp properties = device_properties(device);
  if (properties.major == 7) return TURING;
  if (properties.major == 8) return properties.minor == 9 ? ADA : AMPERE;
  return properties.major == 9 ? HOPPER : BLACKWELL;
}

EXPORT NvmlResult nvmlDeviceGetCount(unsigned *count) {
  return nvml_enter(__func__) ?: NVML_RESULT(count, device_count());
}
ALSO_NAMED(nvmlDeviceGetCount_v2, nvmlDeviceGetCount);

EXPORT NvmlResult nvmlDeviceGetHandleByIndex(unsigned index, Device **device) {
  NvmlResult result = nvml_enter(__func__);
  if (!result && index >= (unsigned)device_count())
    return library_refuse(NVML_ERROR_INVALID_ARGUMENT, "there is no device %u", index);
  return result ?: NVML_RESULT(device, device_at((int)index));
}
ALSO_NAMED(nvmlDeviceGetHandleByIndex_v2, nvmlDeviceGetHandleByIndex);

static NvmlResult find(const char *text, bool (*matches)(const Device *, const char *),
                       Device **device) {
  if (!text) return nvml_refuse_null();
  for (int i = 0; i < device_count(); i++)
    if (matches(device_at(i), text)) return NVML_RESULT(device, device_at(i));
  return NVML_ERROR_NOT_FOUND;
}

// The prefix may be left out, as cuda.core does.
static bool has_uuid(const Device *device, const char *text) {
  Uuid uuid = uuid_of(device);
  return !strcasecmp(uuid.text, text) || !strcasecmp(uuid.text + strlen("GPU-"), text);
}

// The domain, which is 0, may be written with any number of digits or left out.
static bool has_bus_id(const Device *device, const char *text) {
  const char *colon = text + strspn(text, "0");
  PciInfo info = pci_info_of(device);
  return strcasecmp(*colon == ':' ? colon + 1 : text, strchr(info.bus_id, ':') + 1) == 0;
}

EXPORT NvmlResult nvmlDeviceGetHandleByUUID(const char *uuid, Device **device) {
  return nvml_enter(__func__) ?: find(uuid, has_uuid, device);
}

EXPORT NvmlResult nvmlDeviceGetHandleByPciBusId(const char *bus_id, Device **device) {
  return nvml_enter(__func__) ?: find(bus_id, has_bus_id, device);
}
ALSO_NAMED(nvmlDeviceGetHandleByPciBusId_v2, nvmlDeviceGetHandleByPciBusId);

EXPORT NvmlResult nvmlDeviceGetName(const Device *device, char *name, unsigned length) {
  return nvml_enter_device(__func__, device)
             ?: nvml_give_text(name, length, COMMON_PROPERTIES.name);
}

EXPORT NvmlResult nvmlDeviceGetUUID(const Device *device, char *uuid, unsigned length) {
  return nvml_enter_device(__func__, device) ?: nvml_give_text(uuid, length, uuid_of(device).text);
}

#define QUERY(name, Type, value)                                                                   \
  EXPORT NvmlResult name(const Device *device, typeof(Type) *result) {                             \
    return nvml_enter_device(__func__, device) ?: NVML_RESULT(result, value);                      \
  }
QUERY(nvmlDeviceGetArchitecture, unsigned, architecture_of(device))
QUERY(nvmlDeviceGetComputeMode, int, cudaComputeModeDefault)
QUERY(nvmlDeviceGetIndex, unsigned, device->index)
QUERY(nvmlDeviceGetMemoryBusWidth, unsigned, COMMON_PROPERTIES.memoryBusWidth)
QUERY(nvmlDeviceGetMemoryInfo, Memory, memory_of(device))
QUERY(nvmlDeviceGetMinorNumber, unsigned, device->index)
QUERY(nvmlDeviceGetMultiGpuBoard, unsigned, COMMON_PROPERTIES.isMultiGpuBoard)
QUERY(nvmlDeviceGetPciInfo_v3, PciInfo, pci_info_of(device))
QUERY(nvmlDeviceIsMigDeviceHandle, unsigned, false)

typedef struct VersionedMemory {
  unsigned version;
  unsigned long long total, reserved, free, used;
} VersionedMemory;

EXPORT NvmlResult nvmlDeviceGetMemoryInfo_v2(const Device *device, VersionedMemory *result) {
  const unsigned version = 2 << 24 | sizeof *result;
  NvmlResult error = nvml_enter_device(__func__, device);
  if (error) return error;
  if (result && result->version != version)
    return library_refuse(NVML_ERROR_ARGUMENT_VERSION_MISMATCH, "version is not nvmlMemory_v2");
  Memory memory = memory_of(device);
  return NVML_RESULT(result,
                     ((VersionedMemory){version, memory.total, 0, memory.free, memory.used}));
}

EXPORT NvmlResult nvmlDeviceGetCudaComputeCapability(const Device *device, int *major, int *minor) {
  return nvml_enter_device(__func__, device)
             ?: NVML_RESULT(major, device_properties(device).major)
                ?: NVML_RESULT(minor, device_properties(device).minor);
}

// The rate at which clock() counts, in MHz. It never changes.
EXPORT NvmlResult nvmlDeviceGetClockInfo(const Device *device, unsigned type, unsigned *clock) {
  enum { GRAPHICS, MULTIPROCESSOR, MEMORY };
  return nvml_enter_device(__func__, device)
             ?: type > MEMORY ? NVML_ERROR_NOT_SUPPORTED
                              : NVML_RESULT(clock, DEVICE_CLOCK_KHZ / 1000);
}
ALSO_NAMED(nvmlDeviceGetMaxClockInfo, nvmlDeviceGetClockInfo);
