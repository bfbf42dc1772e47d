// Host code that uses a __device__ or __constant__ variable gets a warning, and goes on with the
// host's own copy.
// RUN: %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %conform %s -- fixed
//
// A program that was built first, with optimisation and relocatable code.
// RUN: %cusim-nvcc -O2 -rdc=true -I %root/test/include %s -o %t.exe
// RUN: %t.exe 2>&1 | FileCheck %s --check-prefix=PLAIN --allow-empty
// RUN: env CUSIM_OPTIONS=--check %t.exe 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// PLAIN-NOT: warning
//
// RUN: %status 66 env AS_ARGUMENT=1 %t.exe fixed 2>&1 | FileCheck %s --check-prefix=ARGUMENT
#include "Inputs/cases.cuh"

#include <cstring>

__device__ int limit;
__global__ void read_limit(int *out) { *out = limit; }
CASE(write_a_scalar) {
  int nine = 9, seen;
  // CHECK: :[[@LINE+2]]:{{.*}} warning: host code uses the __device__ variable limit{{.*}} [host-access]
  // CHECK: :[[@LINE-5]]: note: limit is declared here
  if (!fixed) limit = nine;
  // CHECK: help: {{.*}}cudaMemcpyToSymbol{{.*}}cudaMemcpyFromSymbol{{.*}}__managed__
  if (fixed) CUDA_OK(cudaMemcpyToSymbol(limit, &nine, sizeof limit));
  int *out = zeroed();
  read_limit<<<1, 1>>>(out);
  CUDA_OK(cudaMemcpy(&seen, out, sizeof seen, cudaMemcpyDeviceToHost));
  EXPECT_EQ(seen, fixed ? 9 : 0);
  if (!fixed) EXPECT_EQ(limit, 9);
}

static __device__ int result;
__global__ void answer() { result = 42; }
CASE(read_a_result) {
  answer<<<1, 1>>>();
  int seen;
  CUDA_OK(cudaMemcpyFromSymbol(&seen, result, sizeof seen));
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} variable result{{.*}} [host-access]
  if (!fixed) seen = result;
  EXPECT_EQ(seen, fixed ? 42 : 0);
}

__constant__ float weights[3000];
[[gnu::noinline]] static void set_last(float *values, int count) {
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} __constant__ variable weights{{.*}} [host-access]
  values[count - 1] = 1;
}
CASE(through_a_pointer) {
  static float on_host[3000];
  set_last(fixed ? on_host : weights, 3000);
  CUDA_OK(cudaMemcpyToSymbol(weights, on_host, sizeof weights));
}

template <class T> __device__ T table[64];
CASE(in_the_c_library) {
  volatile size_t size = sizeof table<int>;
  int *address;
  CUDA_OK(cudaGetSymbolAddress((void **)&address, table<int>));
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} variable table{{.*}} [host-access]
  if (!fixed) memset(table<int>, 1, size);
  CUDA_OK(cudaMemset(address, 1, size));
}

__device__ int cells[4];
// ARGUMENT: :[[@LINE+2]]:{{.*}} error: {{.*}} the host's copy of cells [invalid-address]
// ARGUMENT: help: {{.*}}cudaGetSymbolAddress
__global__ void poke(int *place) { place[1] = 1; }
CASE(as_an_argument) {
  int *address;
  CUDA_OK(cudaGetSymbolAddress((void **)&address, cells));
  poke<<<1, 1>>>(getenv("AS_ARGUMENT") ? cells : address);
}

// The rest is correct.

__managed__ int common = 1;
__device__ const int three = 3;
__constant__ constexpr int primes[] = {2, 3, 5};
__device__ int only_on_device;
int beside_them;
__host__ __device__ int either_side() { return only_on_device; }
__global__ void combine() { common += either_side() + three + primes[common]; }
CASE(what_the_host_may_use) {
  beside_them = common++;
  combine<<<1, 1>>>();
  CUDA_OK(cudaDeviceSynchronize());
  EXPECT_EQ(common, 2 + three + primes[2]);
}
