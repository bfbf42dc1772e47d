// Calls that fail while the program looks neither at their result nor at its last error.
// RUN: %cusim-run --check --devices 2 %s -lcuda 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %cusim-run --check --devices 2 -O0 %s -lcuda 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %cusim-run --check --devices 2 %s -lcuda -- noticed 2>&1 | count 0
// RUN: tr '\n' '\r' <%s >%t.cu && %cusim-run --check --devices 2 -I%S %t.cu -lcuda 2>%t
// RUN: FileCheck %s --implicit-check-not=error: <%t
// RUN: %cusim-run --devices 2 %s -lcuda 2>&1 | count 0
#include "Inputs/streams.cuh"

#include <cuda.h>
#include <thread>

__constant__ float gain;
__global__ void nothing() {}

static float *cells, host[64];

static void bad_symbols() {
  // CHECK: :[[@LINE+1]]:3: warning: cudaMemcpyToSymbol fails with cudaErrorInvalidSymbol, {{.*}}: it is given the address of the symbol{{.*}} [failed-call]
  cudaMemcpyToSymbol(&gain, host, 4);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}: its symbol is no __device__
  cudaMemcpyFromSymbol(host, "gain", 4);
  float *pointer = cells;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}: it is given a pointer to device memory
  cudaMemcpyToSymbol(pointer, host, 4);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}: its direction puts the source on the host
  cudaMemcpyFromSymbol(host, gain, 4, 0, cudaMemcpyHostToDevice);
}

// What then fails for want of the memory is not reported.
static void out_of_memory() {
  void *memory;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: cudaMalloc fails {{.*}}: it asks for 1099511627776 bytes, and device 0 has
  cudaMalloc(&memory, 1ULL << 40);
  cudaMemset(memory, 0, 4);
  cudaMemcpy(host, memory, 4, cudaMemcpyDeviceToHost);
  float *pinned;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: cudaMallocHost fails {{.*}}, which is -8 taken as unsigned
  cudaMallocHost(&pinned, -2 * sizeof *pinned);
}

static void bad_arguments() {
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}: there is no device 2: the last is device 1
  for (int i = 0; i < 3; i++) ::cudaSetDevice(2);
  if (cells) /* a comment; */
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}: its rows reach 32 bytes, but the source's pitch is only 8
    cudaMemcpy2D(cells, 32, host, 8, //
                 32, 2, cudaMemcpyHostToDevice);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}: it asks for 1048576 bytes beside
  cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}: the pointer is not to managed memory
  cudaMemPrefetchAsync(cells, 4, cudaMemLocation{cudaMemLocationTypeDevice, 0}, 0);
}

static void status_is_never_read() {
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}: there is no device 3
  cudaError_t status = cudaSetDevice(3);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}: there is no device 4
  status = cudaSetDevice(4);
  status = cudaSetDevice(0);
  if (status != cudaSuccess) abort();
  // CHECK: :[[@LINE+1]]:{{.*}} warning: cudaLaunchKernel fails {{.*}}: blockDim.x is 2048, over the limit of 1024
  auto launched = cudaLaunchKernel(nothing, 1, 2048, nullptr);
}

static void destroyed_stream() {
  cudaStream_t stream = Stream();
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}: its stream has been destroyed
  cudaMemsetAsync(cells, 0, 4, stream);
}

static void event_of_another_device() {
  cudaEvent_t event;
  cudaEventCreate(&event);
  cudaSetDevice(1);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}: the stream belongs to another device or context than the event
  cudaEventRecord(event);
  float time;
  cudaEventElapsedTime(&time, event, event);
}

// Nor is all that fails once the capture is spoilt.
static void wait_in_capture() {
  Stream stream;
  Captured graph(stream, [&] {
    // CHECK: :[[@LINE+2]]:{{.*}} warning: cudaStreamSynchronize fails {{.*}} spoils the capture
    // CHECK: note: the capture begins here
    cudaStreamSynchronize(stream);
    nothing<<<1, 1, 0, stream>>>();
  });
  graph.run(stream);
}

static void probes() {
  void *memory;
  if (cudaMalloc(&memory, 1ULL << 40) == cudaSuccess) abort();
  cudaError_t error = // the next line looks like a statement
      cudaSetDevice(9);
  cudaSetDevice(9) == error || (abort(), 0);
  for (; cudaSetDevice(9) == cudaSuccess;) abort();
  error = ({ cudaSetDevice(9); });
  [] { return cudaSetDevice(9); }();
  (void)cudaSetDevice(9);
  for (int i = 0; error != cudaSuccess; i++) {
    error = cudaSetDevice(2 - 2 * i);
    if (i == 0) continue;
    error = cudaSuccess;
  }
  error = cudaSetDevice(9);
  if (!cells) error = cudaSuccess;
  error = cudaSetDevice(error ? 9 : 0);
#define STOP_IF_FINE() error || (abort(), 0)
  STOP_IF_FINE();
  error = cudaSuccess;
  size_t size = 1ULL << 40;
  do {
    size /= 1024;
    cudaMalloc(&memory, size * 1024);
  } while (!memory);
  cudaFree(memory);
  for (int i = 0; i < 4; i++) cudaDeviceEnablePeerAccess(i % 2, 0);
  cudaStreamDestroy(nullptr);
}

// The program sees why its capture is spoilt, and ends it to recover.
static void abandon_capture() {
  Stream stream;
  Captured graph(stream, [&] {
    if (cudaStreamQuery(stream) == cudaSuccess) abort();
  });
}

static void driver_calls(bool noticed) {
  CUdevice device;
  if (cuDeviceGet(&device, 7) == CUDA_SUCCESS) abort();
  // CHECK: :[[@LINE+1]]:{{.*}} warning: cuDeviceGet fails with CUDA_ERROR_INVALID_DEVICE, {{.*}}: there is no device 7
  if (!noticed) cuDeviceGet(&device, 7);
  cudaGetLastError(); // which knows nothing of the driver's errors
}

int main(int argc, char **) {
  const bool noticed = argc > 1;
  Stream outlives_the_reset;
  cudaMalloc(&cells, sizeof host);
  // Each thread has a last error of its own.
  for (auto run : {bad_symbols, out_of_memory, bad_arguments, status_is_never_read,
                   destroyed_stream, event_of_another_device, wait_in_capture})
    std::thread([=] {
      run();
      if (noticed && cudaPeekAtLastError() == cudaSuccess) abort();
    }).join();
  for (auto run : {probes, abandon_capture}) std::thread(run).join();
  driver_calls(noticed);
  cudaDeviceReset();
  cudaFree(cells);
}
