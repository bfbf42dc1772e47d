// What CUDA 11 and 12 had and CUDA 13 lacks.
// RUN: %cusim-run %s --check
#include "expect.cuh"

#include <nvToolsExt.h>

texture<int> linear;
texture<int, 2> rows;
static texture<unsigned char, 2, cudaReadModeNormalizedFloat> image;

__global__ void fetch(int expected) { EXPECT_EQ(tex1Dfetch(linear, 1), expected); }
__global__ void fetch_shifted(int shift) { EXPECT_EQ(tex1Dfetch(linear, shift + 1), 65); }
__global__ void sample_shifted(int shift) { EXPECT_EQ(tex2D(rows, shift + 1, 1), 65 + 128); }
__global__ void sample() { EXPECT(fabsf(tex2D(image, 1.0f, 0.5f) - 0.5f) < 1e-3f); }

void use_texture_references() {
  int *arrays[2];
  for (int i = 0; i < 2; i++) {
    int values[] = {0, 10 + i};
    CUDA_OK(cudaMalloc(&arrays[i], sizeof values));
    CUDA_OK(cudaMemcpy(arrays[i], values, sizeof values, cudaMemcpyHostToDevice));
  }
  CUDA_OK(cudaBindTexture(NULL, linear, arrays[0], 8));
  fetch<<<1, 1>>>(10);
  cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  CUDA_OK(cudaBindTexture(0, &linear, arrays[1], &format));
  fetch<<<1, 1>>>(11);
  CUDA_OK(cudaUnbindTexture(linear));

  cudaArray_t array;
  unsigned char texels[] = {0, 255};
  format = cudaCreateChannelDesc<unsigned char>();
  CUDA_OK(cudaMallocArray(&array, &format, 2, 1));
  CUDA_OK(cudaMemcpy2DToArray(array, 0, 0, texels, 2, 2, 1, cudaMemcpyHostToDevice));
  image.filterMode = cudaFilterModeLinear;
  CUDA_OK(cudaBindTextureToArray(image, array, format));
  sample<<<1, 1>>>();
  CUDA_OK(cudaUnbindTexture(&image));
  CUDA_OK(cudaFreeArray(array));
  for (int *each : arrays) CUDA_OK(cudaFree(each));
}

// An address that is not aligned can be bound only by a caller that takes the offset.
void bind_with_offset() {
  int *counting = managed<int>(256);
  for (int i = 0; i < 256; i++) counting[i] = i;
  size_t offset;
  EXPECT_EQ(cudaBindTexture(NULL, linear, counting + 64, 8), cudaErrorInvalidValue);
  cudaGetLastError();
  CUDA_OK(cudaBindTexture(&offset, linear, counting + 64, 8));
  fetch_shifted<<<1, 1>>>(offset / sizeof(int));
  CUDA_OK(cudaBindTexture2D(&offset, rows, counting + 64, 2, 2, 512));
  sample_shifted<<<1, 1>>>(offset / sizeof(int));
  CUDA_OK(cudaUnbindTexture(linear));
  CUDA_OK(cudaUnbindTexture(rows));
}

int main() {
  nvtxRangePushA("textures");
  use_texture_references();
  bind_with_offset();
  nvtxRangePop();
  cudaDeviceProp all[1], *first = all;
  int rate = 0;
  CUDA_OK(cudaGetDeviceProperties(first, 0));
  CUDA_OK(cudaDeviceGetAttribute(&rate, cudaDevAttrClockRate, 0));
  EXPECT(rate > 0 && !!all[0]. deviceOverlap);
  EXPECT_EQ(2 * first->clockRate, 2 * rate);
  EXPECT_EQ((*first).computeMode, (int)cudaComputeModeDefault);

  int *values = managed<int>(4);
  CUDA_OK(cudaMemAdvise(values, 16, cudaMemAdviseSetPreferredLocation, 0));
  CUDA_OK(cudaMemPrefetchAsync(values, 16, 0));
  CUDA_OK(cudaMemPrefetchAsync(values, 16, cudaCpuDeviceId, nullptr));
  CUDA_OK(cudaThreadSynchronize());
  EXPECT(cudaMemPrefetchAsync(values, 16, 5) != cudaSuccess);
  cudaGetLastError();
  return finish();
}
