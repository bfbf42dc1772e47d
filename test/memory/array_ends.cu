// A gang checks the bounds of all its lanes at once. In each pattern here the lanes just fill an
// array, so moved by one element either way, the access must fault.
// RUN: %cusim-nvcc -I%root/test/include %s -o %t
// RUN: for set in portable avx2 avx512; do \
// RUN:   CUSIM_INSTRUCTION_SET=$set %status 66 %t 2>/dev/null >%t.out && count 1 <%t.out && \
// RUN:   grep -x 'all ran' %t.out || exit; done
#include "expect.cuh"

#include <algorithm>
#include <stdint.h>

enum { ROWS, COLUMNS, UPSIDE_DOWN, ONE_IN_ROW, EVERY_THIRD, LISTED, PATTERN_COUNT };
enum { BY_INDEX, BY_WIDE_INDEX, BY_ROW_POINTER, BY_LOADED_POINTER, WAY_COUNT };

template <typename T, int count> struct Record {
  T fields[count];
};

// The lowest element of each pattern is 0.
__host__ __device__ int row_start(int pattern, int y, int height) {
  return pattern == COLUMNS ? y : (pattern == UPSIDE_DOWN ? height - 1 - y : y) * 100;
}

__host__ __device__ int within_row(int pattern, int x) {
  switch (pattern) {
  case COLUMNS: return x * 50;
  case ONE_IN_ROW: return 0;
  case EVERY_THIRD: return x * 3;
  case LISTED: return x * x % 37;
  default: return x;
  }
}

template <typename T>
__global__ void touch(T *array, T *own, int pattern, int way, bool stores, int shift) {
  int y = threadIdx.z * blockDim.y + threadIdx.y;
  int row = row_start(pattern, y, blockDim.y * blockDim.z) + shift;
  int column = within_row(pattern, threadIdx.x);
  own += y * blockDim.x + threadIdx.x;
#define MOVE(element) (stores ? element = *own : *own = element)
  if (way == BY_INDEX) MOVE(array[row + column]);
  if (way == BY_WIDE_INDEX) MOVE(array[int64_t(row) + column]);
  if (way == BY_ROW_POINTER) MOVE((array + row)[column]);
  __shared__ T *rows[16];
  if (threadIdx.x == 0) rows[y] = array + row;
  __syncthreads();
  if (way == BY_LOADED_POINTER) MOVE(rows[y][column]);
}

template <typename T> void check(dim3 block, int pattern, int way) {
  int height = block.y * block.z, highest = 0;
  for (int y = 0; y < height; y++)
    for (int x = 0; x < int(block.x); x++)
      highest = std::max(highest, row_start(pattern, y, height) + within_row(pattern, x));
  for (bool stores : {false, true})
    for (int shift : {-1, 0, 1}) {
      T *array, *own;
      // Only the last byte is missing, so that only a structure's last field is out of bounds.
      CUDA_OK(cudaMalloc(&array, (highest + 1) * sizeof(T) + (shift == 1 ? sizeof(T) - 1 : 0)));
      CUDA_OK(cudaMalloc(&own, block.x * height * sizeof(T)));
      touch<<<1, block>>>(array, own, pattern, way, stores, shift);
      EXPECT_EQ(cudaDeviceSynchronize(), shift ? cudaErrorIllegalAddress : cudaSuccess);
      cudaDeviceReset();
    }
}

int main() {
  for (dim3 block : {dim3(16, 16), dim3(8, 4, 4), dim3(32, 6), dim3(32, 1), dim3(20, 3)})
    for (int pattern = 0; pattern < PATTERN_COUNT; pattern++)
      for (int way = 0; way < WAY_COUNT; way++) {
        check<uint8_t>(block, pattern, way);
        check<float>(block, pattern, way);
        check<Record<float, 4>>(block, pattern, way);
        check<Record<uint16_t, 3>>(block, pattern, way);
      }
  puts("all ran");
}
