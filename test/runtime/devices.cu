// Several devices, peer access, reset, and the driver's entry points.
// UNSUPPORTED: through-nvcc
// RUN: %conform %s --devices 2
#include "Inputs/error.cuh"

#include <cuda.h>
#include <dlfcn.h>

__device__ int own = 5;
__managed__ int common = 1;

__global__ void add(int *value) {
  *value += own++;
  common *= 2;
}

static void driver(int *on_second) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  auto find = (decltype(&cuGetProcAddress))dlsym(library, "cuGetProcAddress_v2");
  decltype(&cuMemsetD32) fill;
  decltype(&cuPointerGetAttribute) attribute;
  void *absent;
  EXPECT_EQ(find("cuMemsetD32", (void **)&fill, 12000, 0, nullptr), CUDA_SUCCESS);
  CUDA_OK(cudaGetDriverEntryPointByVersion("cuPointerGetAttribute", (void **)&attribute, 12000, 0));
  cudaDriverEntryPointQueryResult status;
  CUDA_OK(cudaGetDriverEntryPointByVersion("cuNothing", &absent, 12000, 0, &status));
  EXPECT(!absent && status == cudaDriverEntryPointSymbolNotFound);

  int value;
  EXPECT_EQ(attribute(&value, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CUdeviceptr(on_second)),
            CUDA_SUCCESS);
  EXPECT_EQ(value, 1);
  EXPECT_EQ(fill(CUdeviceptr(on_second), 0x1020304, 1), CUDA_SUCCESS);
  EXPECT_EQ(fill(0, 0, 1), CUDA_ERROR_INVALID_VALUE);
  CUDA_OK(cudaGetLastError());
  CUDA_OK(cudaMemcpy(&value, on_second, sizeof value, cudaMemcpyDefault));
  EXPECT_EQ(value, 0x1020304);
}

int main() {
  int count, value = 100, *memory[2];
  CUDA_OK(cudaGetDeviceCount(&count));
  EXPECT_EQ(count, 2);
  FAILS(cudaErrorInvalidDevice, cudaSetDevice(2));
  cudaDeviceProp properties;
  CUDA_OK(cudaGetDeviceProperties(&properties, 1));
  EXPECT(properties.major == 8 && properties.minor == 0 && properties.cooperativeLaunch);

  cudaStream_t on_first;
  CUDA_OK(cudaStreamCreate(&on_first));
  CUDA_OK(cudaMalloc(&memory[0], sizeof value));
  CUDA_OK(cudaMemcpy(memory[0], &value, sizeof value, cudaMemcpyHostToDevice));
  add<<<1, 1>>>(memory[0]);

  // Freeing an array waits for its own device, whichever is current.
  cudaArray_t array;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  CUDA_OK(cudaMallocArray(&array, &format, 1, 1));
  CUDA_OK(cudaMemcpy2DToArrayAsync(array, 0, 0, memory[0], 4, 4, 1, cudaMemcpyDefault, on_first));
  CUDA_OK(cudaSetDevice(1));
  CUDA_OK(cudaFreeArray(array));
  CUDA_OK(cudaStreamQuery(on_first));
  FAILS(cudaErrorInvalidResourceHandle,
        (add<<<1, 1, 0, on_first>>>(nullptr), cudaPeekAtLastError()));
  CUDA_OK(cudaMalloc(&memory[1], sizeof value));
  CUDA_OK(cudaMemcpyPeer(memory[1], 1, memory[0], 0, sizeof value));
  add<<<1, 1>>>(memory[1]); // this device's variable is still 5
  FAILS(cudaErrorPeerAccessNotEnabled, cudaDeviceDisablePeerAccess(0));
  CUDA_OK(cudaDeviceEnablePeerAccess(0, 0));
  FAILS(cudaErrorPeerAccessAlreadyEnabled, cudaDeviceEnablePeerAccess(0, 0));
  add<<<1, 1>>>(memory[0]);
  CUDA_OK(cudaMemcpy(&value, memory[1], sizeof value, cudaMemcpyDeviceToHost));
  EXPECT_EQ(value, 110);
  CUDA_OK(cudaMemcpy(&value, memory[0], sizeof value, cudaMemcpyDeviceToHost));
  EXPECT_EQ(value, 111);
  EXPECT_EQ(common, 8);
  driver(memory[1]);

  // A reset frees the memory, so it is no leak, and freeing it again is only an error code.
  int *pooled;
  CUDA_OK(cudaMallocAsync(&pooled, sizeof value, 0));
  CUDA_OK(cudaDeviceReset());
  CUDA_OK(cudaMemset(pooled, 0, sizeof value)); // but a pool's memory stays
  CUDA_OK(cudaDeviceSynchronize());
  CUDA_OK(cudaFree(pooled));
  FAILS(cudaErrorInvalidValue, cudaFree(memory[1]));
  CUDA_OK(cudaMemcpyFromSymbol(&value, own, sizeof value));
  EXPECT_EQ(value, 5);
  CUDA_OK(cudaSetDevice(0));
  CUDA_OK(cudaFree(memory[0]));
  return finish();
}
