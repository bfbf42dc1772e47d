// cusimLendMemory gives host memory a device address, and kernels are checked as on any other.
// RUN: %conform %s
// RUN: %status 66 %cusim-run %s -- overrun 2>&1 | FileCheck %s --check-prefix=BOUNDS
// RUN: %status 66 %cusim-run --check %s -- unwritten 2>&1 | FileCheck %s --check-prefix=UNWRITTEN
// UNSUPPORTED: through-nvcc
#include "expect.cuh"

#include <cusim.h>
#include <string>

__global__ void bump(int *values) {
  // BOUNDS: lent_memory.cu:[[@LINE+2]]:{{.*}} values[8], past the end {{.*}} [out-of-bounds]
  // UNWRITTEN: lent_memory.cu:[[@LINE+1]]:{{.*}} from values[6] [uninitialized]
  values[threadIdx.x]++;
}

int main(int count, char **arguments) {
  std::string fault = count > 1 ? arguments[1] : "";
  alignas(16) int host[12];
  cusimMarkUnwritten(host, sizeof host);
  int *first, *overlapping;
  EXPECT_EQ(cusimLendMemory((void **)&first, host, 8 * sizeof(int)), 0);
  EXPECT_EQ(cusimLendMemory((void **)&overlapping, host + 1, sizeof(int)), 0);
  EXPECT_EQ((size_t)overlapping % 16, sizeof(int));
  for (int i = 0; i < (fault == "unwritten" ? 6 : 8); i++) host[i] = i;

  bump<<<1, 8 + (fault == "overrun")>>>(first);
  CUDA_OK(cudaDeviceSynchronize());
  bump<<<1, 1>>>(overlapping);
  CUDA_OK(cudaFree(first)); // the other is no leak
  EXPECT_EQ(host[0], 1);
  EXPECT_EQ(host[1], 3);
  EXPECT_EQ(cusimLendMemory((void **)&first, nullptr, 4), (int)cudaErrorInvalidValue);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
  return finish();
}
