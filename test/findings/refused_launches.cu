// A launch that CUDA refuses names the limit that it broke. The limits are those of the programming
// guide's table of compute capabilities, for 8.0.
// RUN: %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not='never runs' <%t
// RUN: %conform %s -- fixed
#include "Inputs/cases.cuh"

__global__ void idle() {}
__global__ void __launch_bounds__(256) bounded() {}

template <int = 0> __global__ void staged(int *out) {
  __shared__ int fixed_part[256];
  fixed_part[threadIdx.x] = 1;
  *out = fixed_part[0];
}

CASE(shapes) {
  // CHECK: :[[@LINE+2]]:{{.*}} warning: idle<<<(0,1,1), (256,1,1), 0>>> never runs: gridDim.x is 0,
  // CHECK: help: round a division up
  idle<<<(100 + (fixed ? 255 : 0)) / 256, 256>>>();
  // CHECK: :[[@LINE+1]]:{{.*}} never runs: blockDim.y is 0,
  idle<<<1, dim3(32, fixed)>>>();
  // CHECK: :[[@LINE+2]]:{{.*}} never runs: gridDim.z is 65536, over the limit of 65535,
  // CHECK: help: put the long dimension along x,
  idle<<<dim3(1, 1, fixed ? 2 : 65536), 1>>>();
  // CHECK: :[[@LINE+2]]:{{.*}} never runs: gridDim.x is 4294967295, over the limit of 2147483647,
  // CHECK: help: {{.*}}negative
  idle<<<fixed ? 1 : -1, 1>>>();
  // CHECK: :[[@LINE+1]]:{{.*}} never runs: blockDim.z is 65, over the limit of 64,
  idle<<<1, dim3(1, 1, fixed ? 64 : 65)>>>();
  // CHECK: :[[@LINE+2]]:{{.*}} never runs: a block has 1056 threads, over the limit of 1024,
  // CHECK-SAME: cudaErrorInvalidConfiguration [failed-launch]
  for (int i = 0; i < 3; i++) idle<<<1, dim3(32, fixed ? 32 : 33)>>>();
  // CHECK: :[[@LINE+2]]:{{.*}} never runs: a block has 257 threads, {{.*}}__launch_bounds__ of 256,
  // CHECK: help: {{.*}}__launch_bounds__
  bounded<<<1, fixed ? 256 : 257>>>();
  // CHECK: :[[@LINE+1]]:{{.*}} never runs: it has neither a grid nor a block
  if (void (*volatile kernel)() = idle; !fixed) kernel();
}

CASE(shared_memory) {
  int *out = zeroed();
  // CHECK: :[[@LINE+3]]:{{.*}} never runs: a block has 48129 bytes of dynamic shared memory and
  // CHECK-SAME: 1024 of static, over the default limit of 49152
  // CHECK: help: first call cudaFuncSetAttribute
  staged<<<1, 1, 47 * 1024 + !fixed>>>(out);
  CUDA_OK(cudaFuncSetAttribute(staged<1>, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
  // CHECK: :[[@LINE+1]]:{{.*}} never runs: {{.*}}60001 bytes{{.*}}SharedMemorySize of 60000,
  staged<1><<<1, 1, 60000 + !fixed>>>(out);
  // CHECK: :[[@LINE+2]]:{{.*}} never runs: {{.*}}over the device's limit of 166912
  // CHECK: help: use smaller tiles
  staged<1><<<1, 1, fixed ? 0 : 200000>>>(out);
}

CASE(streams) {
  cudaStream_t stream;
  cudaGraph_t graph = nullptr;
  CUDA_OK(cudaStreamCreate(&stream));
  CUDA_OK(cudaStreamDestroy(stream));
  // CHECK: :[[@LINE+1]]:{{.*}} never runs: its stream is destroyed
  idle<<<1, 1, 0, fixed ? nullptr : stream>>>();
  CUDA_OK(cudaStreamCreate(&stream));
  CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  // CHECK: :[[@LINE+1]]:{{.*}} never runs: the default stream would wait for a stream that is being
  idle<<<1, 1, 0, fixed ? stream : nullptr>>>();
  idle<<<1, 1, 0, stream>>>(); // fails too, for the same cause
  if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) CUDA_OK(cudaGraphDestroy(graph));
  CUDA_OK(cudaStreamDestroy(stream));
}
// CHECK: occurred 3 times

// The harness would go on to read the last error, and the launches would count as checked.
CASE(end) {
  if (!fixed) exit(0);
}
