// What a device says of itself.
#pragma once

#include "runtime/device/device.h"

enum { MAX_LINEAR_TEXELS = 1 << 28 };

// All but the identity and architecture.
extern const struct cudaDeviceProp COMMON_PROPERTIES;

// A device is an sm_80 part, unless the program was compiled for a later architecture.
struct cudaDeviceProp device_properties(const Device *device, unsigned compiled_architecture);
cudaError_t device_attribute(const struct cudaDeviceProp *properties, enum cudaDeviceAttr attribute,
                             int *value);
