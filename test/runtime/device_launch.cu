// Launches, copies, streams and errors in device code.
// RUN: %conform-seeds %s -rdc=true
// RUN: %cusim-run -I%root/test/include -rdc=true --default-stream per-thread %s
#include "expect.cuh"

__global__ void append(int *number, char digit) { *number = *number * 10 + digit; }

__global__ void tree(int *leaves, int depth) {
  if (depth == 0)
    atomicAdd(leaves, 1);
  else
    tree<<<1, 2, 0, cudaStreamFireAndForget>>>(leaves, depth - 1);
}

__global__ void parent(int *numbers) {
  append<<<1, 1, 0, cudaStreamTailLaunch>>>(numbers + 1, 5);
  numbers[0] = 1;
  append<<<1, 1>>>(numbers, 2);
  append<<<1, 1>>>(numbers, 3);
  cudaStream_t stream;
  cudaEvent_t event;
  EXPECT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  EXPECT_EQ(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), cudaSuccess);
  cudaEventRecord(event);
  #ifdef __clang__ // CUDA 13.0 declares it, but nvlink finds no definition.
  cudaEventRecordWithFlags(event);
#endif

  cudaStreamWaitEvent(stream, event);
  append<<<1, 1, 0, stream>>>(numbers, 4);
  cudaMemcpyAsync(numbers + 1, numbers, sizeof(int), cudaMemcpyDeviceToDevice, stream);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(cudaEventRecord(event, cudaStreamTailLaunch), cudaErrorInvalidValue);
  EXPECT_EQ(cudaStreamWaitEvent(cudaStreamFireAndForget, event, 0), cudaErrorInvalidValue);
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
  EXPECT_EQ(cudaEventDestroy(event), cudaSuccess);

  append<<<1, 2048>>>(numbers, 9);
  EXPECT_EQ(cudaGetErrorName(cudaPeekAtLastError())[4], 'E');
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidConfiguration);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

__global__ void manage_memory() {
  int *scratch = nullptr, device = -1, width = 0;
  EXPECT_EQ(cudaMalloc(&scratch, sizeof(int)), cudaSuccess);
  *scratch = 1;
  EXPECT_EQ(cudaFree(scratch), cudaSuccess);
  EXPECT_EQ(cudaGetDevice(&device), cudaSuccess);
  EXPECT_EQ(cudaDeviceGetAttribute(&width, cudaDevAttrWarpSize, device), cudaSuccess);
  EXPECT_EQ(width, 32);
  cudaFuncAttributes attributes;
  EXPECT_EQ(cudaFuncGetAttributes(&attributes, tree), cudaSuccess);
  EXPECT_EQ(attributes.maxThreadsPerBlock, 1024);
}

__global__ void query() {
  int value = 0;
  size_t heap = 0;
  EXPECT(!cudaGetDeviceCount(&value) && value == 1);
  EXPECT(!cudaRuntimeGetVersion(&value) && value == CUDART_VERSION);
  EXPECT(!cudaDeviceGetLimit(&heap, cudaLimitMallocHeapSize) && heap == 8 << 20);
  EXPECT(!cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, tree, 1024, 0) && value == 2);
  EXPECT_EQ(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, tree, -1, 0),
            cudaErrorInvalidValue);
  EXPECT_EQ(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&value, tree, 32, 0, 8),
            cudaErrorInvalidValue);
}

// The text is four rows of four.
__global__ void edit(char *text) {
  const cudaMemcpyKind kind = cudaMemcpyDeviceToDevice;
  cudaMemsetAsync(text, '.', 16);
  cudaMemset2DAsync(text, 4, 'a', 1, 2);
  cudaMemset3DAsync({text + 1, 4, 4, 2}, 'b', {1, 1, 2});
  cudaMemcpy2DAsync(text + 10, 4, text, 4, 2, 2, kind);
  cudaMemcpy3DParms box = {};
  box.srcPtr = {text, 4, 4, 2};
  box.dstPtr = {text + 3, 4, 4, 1};
  box.extent = {1, 1, 2};
  box.kind = kind;
  cudaMemcpy3DAsync(&box);
  cudaMemcpyAsync(text + 15, text + 1, 1, kind);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(cudaMemcpy2DAsync(text + 8, 2, text, 2, 4, 1, kind), cudaErrorInvalidPitchValue);
}

// A launch needs no room in the heap.
__global__ void launch_with_full_heap(int *number) {
  void **chain = nullptr;
  for (size_t size = 1 << 23; size >= sizeof chain; size /= 2)
    while (void **link = (void **)malloc(size)) *link = chain, chain = link;
  append<<<1, 1>>>(number, 7);
  while (void **link = chain) chain = (void **)*link, free(link);
}

int main() {
  manage_memory<<<1, 2>>>();
  query<<<1, 1>>>();
  char *text = managed<char>(17);
  edit<<<1, 1>>>(text);
  int *numbers = managed<int>(4);
  launch_with_full_heap<<<1, 1>>>(numbers + 3);
  parent<<<1, 1>>>(numbers);
  append<<<1, 1>>>(numbers + 1, 6);
  tree<<<1, 2>>>(numbers + 2, 4);
  CUDA_OK(cudaDeviceSynchronize());
  EXPECT_EQ(numbers[1], 123456);
  EXPECT_EQ(numbers[2], 32);
  EXPECT_EQ(numbers[3], 7);
  EXPECT(!strcmp(text, "ab.aa....bab..ab"));
  return finish();
}
