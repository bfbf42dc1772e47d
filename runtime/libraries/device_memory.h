// Device memory that a library allocates for the program, or for its own state.
#pragma once

#include "runtime/device/device.h"

// Null when there is no room. Memory that the program never sees is not reported as its leak.
void *library_allocate(Device *device, size_t size, bool is_private);
// Waits for the device first, as cudaFree does. The memory may have gone with a cudaDeviceReset.
void library_free(const void *pointer);
