// Recursion that a GPU's stack cannot hold is a warning under --check, if even the least frames
// that nvcc could make are too large. test/frontend/strict.test has the same with ptxas's frames.
// RUN: %cusim-run %s 2>&1 | count 0
// RUN: %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %conform %s -- fixed
#include "Inputs/cases.cuh"

static void allow_stack(bool fixed) {
  CUDA_OK(cudaDeviceSetLimit(cudaLimitStackSize, fixed ? 32768 : 1024));
}

__device__ int keep_volatile(int n) {
  volatile int kept[8];
  kept[n % 8] = n;
  // CHECK: :[[@LINE+2]]:{{.*}} {{warning|error}}: thread (0,0,0) {{.*}}out of stack calling
  // CHECK-SAME: keep_volatile, {{.*}} cudaLimitStackSize is 1024 [stack-overflow]
  return n ? keep_volatile(n - 1) + kept[n % 8] : 0;
}
__global__ void start_volatile(int *out, int n) { *out = keep_volatile(n); }
CASE(volatile_array) {
  allow_stack(fixed);
  start_volatile<<<1, 1>>>(zeroed(), 40);
}

__device__ void keep_indexed(int *out, int n) {
  int kept[100];
  for (int i = 0; i < 100; i++) kept[i] = out[i];
  // Three arrays alone exceed the limit. With the registers that ptxas saves, two frames do.
  // CHECK: :[[@LINE+1]]:{{.*}} {{warning|error}}: {{.*}}keep_indexed, {{[23]}} calls deep
  if (n) keep_indexed(out, n - 1);
  out[n] = kept[n + 1];
}
__global__ void start_indexed(int *out, int n) { keep_indexed(out, n); }
CASE(indexed_array) {
  allow_stack(fixed);
  start_indexed<<<1, 1>>>(zeroed(100), 5);
}

__device__ int compress(int *up, int i) {
  // CHECK: :[[@LINE+1]]:{{.*}} {{warning|error}}: {{.*}}calling compress
  return i ? up[i] = compress(up, i - 1) : 0;
}
__global__ void start_compress(int *up, int n) { compress(up, n); }
CASE(return_addresses_alone) {
  allow_stack(fixed);
  start_compress<<<1, 1>>>(zeroed(301), 300);
}

// nvcc makes loops of these calls, and of the second one in visit.
__device__ int find_root(const int *up, int i) { return i ? find_root(up, i - 1 + up[i]) : 0; }
__device__ int sum_to(const int *data, int n) { return n ? data[n] + sum_to(data, n - 1) + 1 : 0; }
__device__ void visit(int *data, int n) {
  if (n <= 0) return;
  visit(data, data[n]);
  data[n] = 0;
  visit(data, n - 1);
}
// The driver makes room for a large frame that does not recurse.
__device__ __noinline__ int large_frame(int n) {
  volatile int kept[1000];
  kept[n] = n;
  return kept[n];
}
__global__ void stay_within(int *data, int n) {
  data[0] = find_root(data, n) + sum_to(data, n) + large_frame(n);
  visit(data, n);
}
CASE(look_alikes) {
  allow_stack(false);
  stay_within<<<1, 1>>>(zeroed(501), 500);
}
