// What a device says of itself.
#pragma once

#include "runtime/device/device.h"

enum { MAX_LINEAR_TEXELS = 1 << 28 };

// All but the identity, and what differs between parts.
extern const struct cudaDeviceProp COMMON_PROPERTIES;

struct cudaDeviceProp device_properties(const Device *device);
cudaError_t device_attribute(const struct cudaDeviceProp *properties, enum cudaDeviceAttr attribute,
                             int *value);
