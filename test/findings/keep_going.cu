// Under --keep-going a bad access or mask is reported, and the launch goes on: a bad read gives 0,
// and a bad write changes nothing.
// RUN: %cusim-nvcc -I%root/test/include %s -o %t
// RUN: for mode in '' --check --reference '--seed 1'; do \
// RUN:   CUSIM_OPTIONS="--keep-going $mode" %status 66 %t >%t.out 2>%t.err && \
// RUN:   grep -x 'all ran' %t.out && \
// RUN:   FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t.err || exit; done
//
// With its faults suppressed too, the program passes. Without --keep-going, cusim says why not.
// RUN: printf 'out-of-bounds\nuse-after-free\ninvalid-address\nmisaligned\nwarp-mask\n' >%t.known
// RUN: CUSIM_OPTIONS='--keep-going --suppress %t.known' %t 2>&1 | count 1
// RUN: CUSIM_OPTIONS='--suppress %t.known' not %t 2>&1 | FileCheck %s --check-prefix=ENDED
#include <cstdio>
#include <cstdlib>
#include <vector>

static std::vector<int> fetch(const int *cells) {
  std::vector<int> host(32);
  if (cudaMemcpy(host.data(), cells, 32 * sizeof(int), cudaMemcpyDeviceToHost)) exit(1);
  return host;
}

template <class Expected> static void expect_cells(const int *cells, Expected expected) {
  std::vector<int> host = fetch(cells);
  for (int i = 0; i < 32; i++)
    if (host[i] != expected(i)) printf("cell %d is %d\n", i, host[i]), exit(1);
}

__global__ void count(int *out) { out[threadIdx.x] = threadIdx.x + 1; }

// ENDED: cusim: note: a suppressed out-of-bounds finding at {{.*}}:[[@LINE+2]] ended the launch of kernel read_ahead{{.*}}--keep-going
// CHECK: :[[@LINE+1]]:{{.*}} error: thread (30,0,0) reads in[32], past the end of its 128-byte allocation [out-of-bounds]
__global__ void read_ahead(const int *in, int *out) { out[threadIdx.x] = in[threadIdx.x + 2]; }

// CHECK: :[[@LINE+1]]:{{.*}} error: thread (0,0,0) writes out[-2], before the start {{.*}} [out-of-bounds]
__global__ void write_behind(int *out) { out[(int)threadIdx.x - 2] = 7; }

__global__ void update_every_other(int *cells, int *out) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (1,0,0) updates address 0x0, {{.*}} [invalid-address]
  out[threadIdx.x] = atomicAdd(threadIdx.x % 2 ? nullptr : cells + threadIdx.x, 1);
}

// CHECK: :[[@LINE+1]]:{{.*}} error: thread (0,0,0) reads gone[0], which has been freed [use-after-free]
__global__ void read_freed(const int *gone, int *out) { out[threadIdx.x] = gone[threadIdx.x] + 3; }

__global__ void read_askew(const int *in, int *out) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (1,0,0) reads byte 1 of in[0], {{.*}} [misaligned]
  out[threadIdx.x] = *(const int *)((const char *)in + threadIdx.x);
}

__global__ void clear_too_much(int *out, size_t bytes) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (1,0,0) writes out[31], {{.*}} [out-of-bounds]
  memset(out + 31 * threadIdx.x, 0, bytes);
}

__global__ void vote_unnamed(int *out) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (16,0,0), lane 16 {{.*}} [warp-mask]
  out[threadIdx.x] = __shfl_sync(0xffff, threadIdx.x, 5);
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (0,0,0), lane 0 {{.*}} [warp-mask]
  __syncwarp(0);
}

__global__ void paint(cudaSurfaceObject_t surface, int *out) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (8,0,0) uses 4 bytes at (32,0,0) {{.*}} [out-of-bounds]
  surf1Dwrite((int)threadIdx.x, surface, 4 * threadIdx.x);
}
__global__ void look(cudaSurfaceObject_t surface, int *out) {
  out[threadIdx.x] = surf1Dread<int>(surface, 4 * (threadIdx.x % 8));
}

// CHECK: the out-of-bounds finding at {{.*}} occurred 2 times
// CHECK: cusim: 9 findings
int main() {
  int *in, *out, *gone;
  for (int **cells : {&in, &out, &gone}) cudaMalloc(cells, 32 * sizeof(int));
  cudaFree(gone);
  count<<<1, 32>>>(in);
  read_ahead<<<1, 32>>>(in, out);
  expect_cells(out, [](int i) { return i < 30 ? i + 3 : 0; });
  write_behind<<<1, 32>>>(out);
  expect_cells(out, [](int i) { return i < 30 ? 7 : 0; });
  update_every_other<<<1, 32>>>(in, out);
  expect_cells(out, [](int i) { return i % 2 ? 0 : i + 1; });
  expect_cells(in, [](int i) { return i % 2 ? i + 1 : i + 2; });
  read_freed<<<1, 32>>>(gone, out);
  expect_cells(out, [](int) { return 3; });
  count<<<1, 32>>>(in);
  read_askew<<<1, 32>>>(in, out);
  expect_cells(out, [](int i) { return i % 4 ? 0 : i / 4 + 1; });
  clear_too_much<<<1, 2>>>(in, 8);
  expect_cells(in, [](int i) { return i < 2 ? 0 : i + 1; });
  vote_unnamed<<<1, 32>>>(out);
  expect_cells(out, [](int) { return 5; });

  cudaArray_t array;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  cudaMallocArray(&array, &format, 8, 0, cudaArraySurfaceLoadStore);
  cudaResourceDesc resource = {cudaResourceTypeArray};
  resource.res.array.array = array;
  cudaSurfaceObject_t surface;
  cudaCreateSurfaceObject(&surface, &resource);
  paint<<<1, 32>>>(surface, out);
  look<<<1, 32>>>(surface, out);
  expect_cells(out, [](int i) { return i % 8; });

  cudaFreeArray(array);
  cudaFree(in);
  cudaFree(out);
  puts("all ran");
}
