// Bad accesses are reported in every run, with the object that they miss.
// RUN: %status 66 %cusim-run %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %conform %s -- fixed
#include "Inputs/cases.cuh"

#include <cuda/atomic>

__global__ void poke_shared(int *out, int index) {
  __shared__ int first[32];
  __shared__ int second[32];
  first[threadIdx.x] = second[threadIdx.x] = 1;
  __syncwarp();
  // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}first[-1]{{.*}} [out-of-bounds]
  // CHECK: :[[@LINE-5]]:{{.*}}note:
  out[threadIdx.x] = first[index] + second[0];
}
CASE(before_a_shared_array) { poke_shared<<<1, 32>>>(zeroed(32), fixed ? 0 : -1); }

__global__ void reach_shared(int *out, bool fixed) {
  __shared__ int first[32];
  __shared__ int second[32];
  first[threadIdx.x] = second[threadIdx.x] = 1;
  __syncwarp();
  volatile long distance = fixed ? 1 : second - first;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}first{{.*}} [out-of-bounds]
  out[threadIdx.x] = first[distance];
}
CASE(into_another_shared_array) { reach_shared<<<1, 32>>>(zeroed(32), fixed); }

__global__ void fill_dynamic() {
  extern __shared__ int dynamic[];
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (8,0,0) {{.*}} [out-of-bounds]
  dynamic[threadIdx.x] = 1;
}
CASE(dynamic_shared_size) { fill_dynamic<<<1, 32, fixed ? 32 * sizeof(int) : 32>>>(); }

__global__ void poke_local(int *out, int count) {
  int first[8], second[8] = {};
  // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}}first[8]{{.*}} [out-of-bounds]
  // CHECK: :[[@LINE-2]]:{{.*}}note:
  for (int i = 0; i < count; i++) first[i] = i;
  *out = first[count / 2] + second[count / 2];
}
CASE(local_array) { poke_local<<<1, 1>>>(zeroed(), fixed ? 8 : 9); }

// CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} [out-of-bounds]
__global__ void poke_far(int *cells, long index) { cells[index] = 1; }
CASE(into_another_allocation) {
  int *first = zeroed(4), *second = zeroed(4);
  // CHECK: Inputs/cases.cuh:{{.*}} note:
  poke_far<<<1, 1>>>(first, fixed ? 3 : second - first);
}

__device__ int table[4];
// CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}table[4]{{.*}} [out-of-bounds]
__global__ void poke_variable() { table[threadIdx.x] = 1; }
CASE(device_variable) { poke_variable<<<1, fixed ? 4 : 5>>>(); }

// CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} [use-after-free]
__global__ void poke_freed(int *cell) { *cell = 1; }
CASE(freed_by_the_host) {
  int *cell;
  // CHECK: :[[@LINE+1]]:{{.*}} note:
  cudaMalloc(&cell, 4);
  // CHECK: :[[@LINE+1]]:{{.*}} note:
  if (!fixed) cudaFree(cell);
  zeroed();
  poke_freed<<<1, 1>>>(cell);
  if (fixed) cudaFree(cell);
}

__global__ void poke_heap(bool fixed) {
  int *cell = new int;
  if (!fixed) delete cell;
  // CHECK: :[[@LINE+3]]:{{.*}} error: {{.*}} [use-after-free]
  // CHECK: :[[@LINE-3]]:{{.*}} note:
  // CHECK: :[[@LINE-3]]:{{.*}} note:
  *cell = 1;
  if (fixed) delete cell;
}
CASE(freed_by_the_device) { poke_heap<<<1, 1>>>(fixed); }

// CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} [misaligned]
__global__ void poke_double(char *bytes) { *(double *)bytes = 1; }
CASE(misaligned) { poke_double<<<1, 1>>>(zeroed<char>(16) + (fixed ? 8 : 12)); }

// CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} [invalid-address]
__global__ void poke_null(int *cell) { cell[2] = 1; }
CASE(null_pointer) { poke_null<<<1, 1>>>(fixed ? zeroed(3) : nullptr); }

// CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}} not device memory [invalid-address]
// CHECK: help: {{.*}}cudaMalloc
__global__ void poke_host(int *cell) { atomicAdd(cell, 1); }
CASE(host_stack) {
  int cell = 0;
  poke_host<<<1, 1>>>(fixed ? zeroed() : &cell);
  cudaDeviceSynchronize();
}

using AtomicByte = cuda::atomic_ref<char, cuda::thread_scope_device>;

// CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} bytes[5], {{.*}} [out-of-bounds]
__global__ void add_to_byte(char *bytes) { AtomicByte(bytes[threadIdx.x]).fetch_add(0); }
CASE(atomic_byte_in_the_last_word) { add_to_byte<<<1, fixed ? 5 : 6>>>(zeroed<char>(5)); }

// CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} bytes[0], past the end of its 5-byte allocation [out-of-bounds]
__global__ void load_byte(char *bytes, int *out) { *out = AtomicByte(*bytes).load(); }
CASE(atomic_load_in_the_last_word) { load_byte<<<1, 1>>>(zeroed<char>(5) + 5 - fixed, zeroed()); }

// CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} byte 4 {{.*}} [out-of-bounds]
__global__ void swap_word(int *words) { atomicCAS(words + 1, 0, 1); }
CASE(atomic_word_over_the_end) { swap_word<<<1, 1>>>((int *)zeroed<char>(fixed ? 8 : 5)); }

// nvcc compiles this to a trap.
__global__ void add_to_local(float *sum, bool fixed) {
  float own = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} local memory [invalid-address]
  atomicAdd(fixed ? sum : &own, 1);
}
CASE(atomic_function_on_local) { add_to_local<<<1, 1>>>(zeroed<float>(), fixed); }

__global__ void count_in_local(int *count, bool fixed) {
  int own = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} local memory [invalid-address]
  asm volatile("red.add.u32 [%0], 1;" ::"l"(fixed ? count : &own) : "memory");
}
CASE(narrow_atomic_on_local) { count_in_local<<<1, 1>>>(zeroed(), fixed); }

CASE(copy_past_the_end) {
  int host[9] = {};
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} [out-of-bounds]
  cudaMemcpy(zeroed(fixed ? 9 : 8), host, sizeof host, cudaMemcpyHostToDevice);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} [out-of-bounds]
  cudaMemset(zeroed(fixed ? 9 : 8), 0, sizeof host);
  cudaGetLastError();
}
