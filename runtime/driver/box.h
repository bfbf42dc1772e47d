// The driver's description of a copy, CUDA_MEMCPY3D, turned into the runtime's and back. These
// take the API lock.
#pragma once

#include "runtime/driver/driver.h"

cudaError_t box_to_copy(const CUDA_MEMCPY3D *box, CopyParameters *result);
// The same copy, though memory that was called unified is now called the host's or the device's.
cudaError_t box_from_copy(const CopyParameters *copy, CUDA_MEMCPY3D *box);
