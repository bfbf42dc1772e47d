// What the tests of the driver API share.
#pragma once

#include "expect.cuh"

#include <cuda.h>

#define OK(...) EXPECT_EQ((__VA_ARGS__), CUDA_SUCCESS)
#define REFUSED(code, ...) EXPECT_EQ((__VA_ARGS__), CUDA_ERROR_##code)

static int read(CUdeviceptr address) {
  int value = -1;
  OK(cuMemcpyDtoH(&value, address, sizeof value));
  return value;
}
