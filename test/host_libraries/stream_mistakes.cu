// A library's call in the wrong stream: outside a capture, or outside its memory's life.
// RUN: %status 66 %cusim-run --check %s -lcublas 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %conform %s -lcublas -- fixed
#include "../findings/Inputs/cases.cuh"
#include "../findings/Inputs/streams.cuh"

#include <cublas_v2.h>
#include <thread>

struct Blas {
  cublasHandle_t handle;
  Blas() { cublasCreate(&handle); }
  ~Blas() { cublasDestroy(handle); }
  operator cublasHandle_t() const { return handle; }
};

static const float TWO = 2;

CASE(handle_keeps_the_default_stream) {
  Blas blas;
  Stream stream(cudaStreamNonBlocking);
  float *x = zeroed<float>(16);
  if (fixed) cublasSetStream(blas, stream);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: cublasSscal runs at once in the default stream, {{.*}} [capture-escape]
  Captured graph(stream, [&] { cublasSscal(blas, 16, &TWO, x, 1); });
}

CASE(freed_in_another_stream) {
  Blas blas;
  Stream own, other;
  float *x;
  cudaMallocAsync(&x, 64, own);
  cudaMemsetAsync(x, 0, 64, own);
  cublasSetStream(blas, own);
  cublasSscal(blas, 16, &TWO, x, 1);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} but cublasSscal in stream {{.*}} writes it, {{.*}} [use-after-free]
  cudaFreeAsync(x, fixed ? own : other);
}

// The cases' own last look at the error would count as noticing it, so this one has a thread.
static void capture_a_norm(bool fixed) {
  Blas blas;
  Stream stream;
  float *x = zeroed<float>(16), *on_device = zeroed<float>(), on_host;
  cublasSetStream(blas, stream);
  if (fixed) cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE);
  // CHECK: warning: cudaStreamEndCapture fails {{.*}}: a library's call has spoilt the capture
  // CHECK: :[[@LINE+1]]:{{.*}} note: that call is here
  Captured graph(stream, [&] { cublasSnrm2(blas, 16, x, 1, fixed ? on_device : &on_host); });
}

CASE(result_for_the_host_in_a_capture) { std::thread(capture_a_norm, fixed).join(); }
