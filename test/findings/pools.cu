// Under --check, an access to a pool that NVTX describes must stay in a live region.
// RUN: %cusim-run --check %s -lcublas 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: \
// RUN:   --implicit-check-not='cusim: note:' <%t
// RUN: %cusim-run %s -lcublas 2>&1 | not grep .
// RUN: %conform %s -lcublas -- fixed
// RUN: %cusim-run --check --seed 1 %s -lcublas -- fixed 2>&1 | not grep .
#include "Inputs/cases.cuh"
#include "Inputs/pool.cuh"

#include <cublas_v2.h>

// CHECK: :[[@LINE+3]]:{{.*}} warning: thread (100,0,0) writes byte 400 of the 400-byte pool region partial, past its end [out-of-bounds]
// CHECK: pool.cuh:{{.*}} note: the 400-byte pool region partial is registered here
// CHECK: pool.cuh:{{.*}} note: a 4096-byte pool is registered here
__global__ void fill(int *cells) { cells[threadIdx.x] = 1; }
CASE(into_the_padding) {
  Pool pool(zeroed(1024), 1024);
  int *partial = pool.take(fixed ? 256 : 100);
  pool.name_latest("partial");
  pool.take(256);
  fill<<<1, 256>>>(partial);
}

// CHECK: :[[@LINE+1]]:{{.*}} warning: thread (63,0,0) reads byte 256 of a 256-byte pool region, past its end
__global__ void shift(int *to, const int *from) { to[threadIdx.x] = from[threadIdx.x + 1]; }
CASE(into_the_next_region) {
  Pool pool(zeroed(1024), 1024);
  int *to = pool.take(64), *from = pool.take(64);
  pool.take(64);
  shift<<<1, fixed ? 63 : 64>>>(to, from);
}

// CHECK: :[[@LINE+2]]:{{.*}} warning: {{.*}} updates byte 0 of a 4-byte pool region, which has been freed [use-after-free]
// CHECK: note: it is freed here
__global__ void count(int *counter) { atomicAdd(counter, 1); }
CASE(after_it_is_given_back) {
  Pool pool(zeroed(1024), 1024);
  int *counter = pool.take(1);
  if (!fixed) pool.give_back();
  count<<<1, 1>>>(counter);
  // A pool that works in stream order does not wait for the kernel.
  if (fixed) pool.give_back(counter);
}

CASE(after_a_reset) {
  Pool pool(zeroed(1024), 1024);
  int *cells = pool.take(8);
  pool.reset();
  if (fixed) cells = pool.take(16);
  // CHECK: :[[@LINE+2]]:{{.*}} warning: {{.*}} writes byte 0 {{.*}} [use-after-free]
  // CHECK: note: its pool is reset here
  cudaMemset(cells, 0, 32);
}

CASE(copy_after_a_resize) {
  Pool pool(zeroed(1024), 1024);
  int *cells = pool.take(8), host[12] = {};
  pool.resize(cells, fixed ? 12 : 4);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: a copy writes byte 16 of a 16-byte pool region, past its end
  cudaMemcpy(cells, host, sizeof host, cudaMemcpyHostToDevice);
}

CASE(copy_from_the_first_region_into_the_next) {
  Pool pool(zeroed(1024), 1024);
  int *first = pool.take(64), host[128];
  pool.take(64);
  // Taking all that was handed out is no fault.
  // CHECK: :[[@LINE+1]]:{{.*}} warning: a copy reads byte 256 of a 256-byte pool region, past its end
  cudaMemcpy(host, first, (fixed ? 128 : 65) * sizeof(int), cudaMemcpyDeviceToHost);
}

CASE(library_call) {
  Pool pool(zeroed(1024), 1024);
  float *values = (float *)pool.take(10), factor = 2;
  cublasHandle_t handle;
  cublasCreate(&handle);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: cublasSscal{{.*}} byte 40 of a 40-byte pool region, past its end
  cublasSscal(handle, fixed ? 10 : 11, &factor, values, 1);
  cublasDestroy(handle);
}

// CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} writes byte 12 of a 256-byte pool, outside any region
__global__ void poke(int *cells, int i) { cells[i] = 1; }
CASE(pool_within_a_region) {
  Pool outer(zeroed(1024), 1024);
  outer.take(64);
  Pool inner(outer.take(64), 64, 1);
  if (fixed) inner.take(4);
  poke<<<1, 1>>>(inner.base, 3);
}

CASE(overlapping_regions) {
  if (fixed) return;
  Pool pool(zeroed(1024), 1024);
  int *cells = pool.take(64);
  pool.next = cells + 8;
  // CHECK: cusim: note: a region of a pool overlaps another
  pool.take(8);
  cudaMemset(cells, 0, 4096);
}

CASE(permissions) {
  auto batch = nvtx_record<nvtxMemPermissionsAssignBatch_t>();
  // CHECK: cusim: note: permissions given through NVTX are not checked
  if (!fixed) nvtxMemPermissionsAssign(nvtxDomainCreateA("pool"), &batch);
}

// The rest is correct.

__global__ void store_at(int *cells, int offset) { cells[offset + (int)threadIdx.x] = 1; }
CASE(pointers_from_outside_a_region) {
  Pool pool(zeroed(1024), 1024);
  pool.take(64);
  int *second = pool.take(64), *third = pool.take(64);
  store_at<<<1, 64>>>(pool.base, third - pool.base);
  store_at<<<1, 64>>>(second + 64, -64);
  store_at<<<1, 64>>>(third - 10, 10);
}

CASE(memory_that_is_no_pool) {
  int *memory = zeroed(1024);
  {
    Pool pool(memory + 64, 64), layout(memory + 128, 64, 1, NVTX_MEM_HEAP_USAGE_TYPE_LAYOUT);
    layout.take(1);
    store_at<<<1, 64>>>(memory, 0);
    store_at<<<1, 64>>>(memory, 128);
  }
  store_at<<<1, 64>>>(memory, 64);
}

CASE(empty_region) {
  Pool pool(zeroed(1024), 1024);
  int *empty = pool.take(0), *cells = pool.take(64);
  pool.give_back(empty);
  store_at<<<1, 64>>>(cells, 0);
}

CASE(many_regions) {
  const int count = 20'000;
  Pool pool(zeroed(count), count, 1);
  for (int round = 0; round < 2; round++) {
    pool.reset();
    for (int i = 0; i < count; i++) pool.take(1);
    store_at<<<1, 1024>>>(pool.base, count - 1024);
  }
}
