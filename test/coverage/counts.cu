// Each count was worked out by hand, and stands on its line: see Inputs/expected.py.
//
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %cusim-run --device-coverage plain.info %s 2>&1 | count 0
// RUN: %python %S/Inputs/expected.py plain.info %s %S/Inputs/shapes.cuh %S/Inputs/each.h
// RUN: genhtml --quiet --branch-coverage --output-directory page plain.info \
// RUN:   --rc derive_function_end_line=0 2>&1 | count 0
//
// No way of running changes a count. Under --check, rounds of `tickets` are undone and run again.
// RUN: for options in '--jobs 1' --reference '--seed 5' '--check=all --jobs 3' --profile=p.json -rdc=true; do \
// RUN:   %cusim-run $options --device-coverage other.info %s && diff plain.info other.info || exit; done
// RUN: env CUSIM_INSTRUCTION_SET=portable %cusim-run --device-coverage other.info %s
// RUN: diff plain.info other.info
//
// Counters change no finding, such as those that follow from where statements end.
// RUN: %cusim-run --check --expt-relaxed-constexpr %S/../findings/use_after_scope.cu 2> plain.txt
// RUN: %cusim-run --check --expt-relaxed-constexpr %S/../findings/use_after_scope.cu \
// RUN:   --device-coverage other.info 2>&1 > /dev/null | diff plain.txt -
//
// A plain run has no trace of the counters.
// RUN: %cusim-run --emit-llvm %s | not grep 'cusim.co[uv]'
#include "Inputs/each.h"
#include "Inputs/shapes.cuh"

#include <cooperative_groups.h>
#include <cub/block/block_reduce.cuh>

// 64 threads, of which 40 are in range.
__global__ void straight(int *out, int n) { // = 64, straight 64
  int i = threadIdx.x;                      // = 64
  if (i >= n)                               // = 64 [24 40]
    return;                                 // = 24
  int folded = 2 + 3;                       // = 40
  if (i % 4 == 0) {                         // = 40 [10 30]
    out[i] = folded;                        // = 10
  } else if (!(i & 1)) {                    // = 30 [10 20]
    out[i] = 2;                             // = 10
  } else {
    out[i] = 3;                             // = 20
  }
  if (n < 0) {                              // = 40 [0 40]
    if (i) out[0] = 0;                      // = 0 [- -]
  }
  if (i < 30 && i % 2) out[i]++;            // = 40 [30 10 15 15]
  if (i < 5 || i > 36) out[i]++;            // = 40 [5 35 3 32]
  out[i] += i < 8 ? 1 : 2;                  // = 40 [8 32]
  out[i] += i < 8 ? i : i < 12 ? 2 * i : -i; // = 40 [8 32 4 28]
  out[i] += i < 3 ?                         // = 40 [3 37]
            out[i] : n * i;                 // = 40
}

// 8 threads. A loop's heading is tested once more than its body runs.
__global__ void loops(int *out) {           // = 8, loops 8
  int t = threadIdx.x, sum = 0;             // = 8
#pragma unroll
  for (int k = 0; k < 4; k++)               // = 40 [32 8]
    sum += k;                               // = 32
  for (int k = 0; k < t; k++) {             // = 33 [27 6]
    if (k == 1)                             // = 27 [6 21]
      continue;                             // = 6
    if (k == 5)                             // = 21 [2 19]
      break;                                // = 2
    sum += k;                               // = 19
  }
  for (int a = 0; a < 2; a++)               // = 24 [16 8]
    for (int b = 0; b < t - 20; b++)        // = 16 [0 16]
      if (b == a)                           // = 0 [- -]
        break;                              // = 0
  for (int a = 0; a < 2; a++)               // = 24 [16 8]
    if (t > 20)                             // = 16 [0 16]
      sum = 0;                              // = 0
  int left = t;                             // = 8
  while (left > 4) left--;                  // = 14 [6 8]
  do {
    left -= 2;                              // = 12
  } while (left > 1);                       // = 12 [4 8]
  switch (t) {                              // = 8 [1 2 1 4]
  case 0:
    sum += 1;                               // = 1
  case 1:
  case 2:
    sum += 2;                               // = 3
    break;                                  // = 3
  case 3:
    goto done;                              // = 1
  default:
    sum += 3;                               // = 4
  }
  sum *= 2;                                 // = 7
done:
  out[t] = sum;                             // = 8
}

// Called by 4 threads with 0 to 3, which makes 1 + 1 + 2 + 3 calls.
__device__ int factorial(int n) {           // = 7, factorial 7
  if (n <= 1) return 1;                     // = 7 [4 3]
  return n * factorial(n - 1);              // = 3
}

__device__ int never_called(int x) {        // = 0, never_called 0
  return x > 0 ? x : -x;                    // = 0 [- -]
}

__device__ int twice(int x) { return 2 * x; }     // = 4, twice@LINE 4
__device__ float twice(float x) { return 2 * x; } // = 0, twice@LINE 0

#define CLAMP(x) if (x < 1) x = 1; if (x > 2) x = 2

__global__ void calls(int *out) {           // = 4, calls 4
  int t = threadIdx.x;                      // = 4
  auto shifted = [&](int by) {              // = 12, calls::{lambda()}::operator()@LINE 8
    return t << by;                         // = 8
  };
  auto unused = [&] {                       // = 4, calls::{lambda()}::operator()@LINE 0
    return t - 1;                           // = 0
  };
  Counter counter(out + t);                 // = 4
  counter.add(factorial(t) + twice(t));     // = 4
  counter.add(shifted(1) + shifted(2));     // = 4
  if (t > 9) counter.add(unused());         // = 4 [0 4]
  CLAMP(t);                                 // = 4 [1 3 1 3]
}

// With 16 threads for int, 4 for float, and none for char.
template <class T> __global__ void scale(T *out) { // = 20, scale 20
  T value = larger<T>(threadIdx.x, 2);             // = 20
  if constexpr (sizeof(T) == 1)
    value = 0;                                     // = 0
  if (threadIdx.x < 3)                             // = 20 [6 14]
    out[threadIdx.x] = value;                      // = 6
}
template __global__ void scale(char *);

__global__ void never_launched(int *out) {  // = 0, never_launched 0
  *out = twice(1.5f);                       // = 0
}

// clang makes no code for these three.
template <class T>
__global__ void __launch_bounds__(32)
no_instance(T *out, int n) {                // = 0, no_instance 0
  __shared__ T tile[32];
  for (int i = 0; i < n; i++)               // = 0
    // A comment; with a {
    if (out[i] == '}')                      // = 0
      printf("};");                         // = 0
    else {
      out[i] = tile[i] +                    // = 0
               1'000;
    }
}

static __global__ void unreferenced() {}    // = 0, unreferenced 0

__device__ __forceinline__ int spare(int x) { // = 0, spare 0
  return x;                                   // = 0
}

// And these are no device functions that could have run.
__device__ int declared(int), table[] = {int(1)};
__host__ __device__ constexpr int size() { return 4; }
const char *program = R"x(__global__ void in_text() { ")" })x";
#define DEFINE(name) \
  __device__ void name() {}
#if 0
__global__ void disabled() {}
#endif

// 300 blocks of 64 threads. NVIDIA's headers are left out.
__global__ void tickets(int *out, int *next) {              // = 19200, tickets 19200
  using Reduce = cub::BlockReduce<int, 64>;
  __shared__ Reduce::TempStorage storage;
  int sum = Reduce(storage).Sum(1);                         // = 19200
  cooperative_groups::this_thread_block().sync();           // = 19200
  if (threadIdx.x == 0 && blockIdx.x % 100 == 99)           // = 19200 [300 18900 3 297]
    out[atomicAdd(next, 1)] = sum;                          // = 3
}

// 50 blocks of 32 threads, several of which share a gang.
__global__ void joined(int *out) {                          // = 1600, joined 1600
  if (blockIdx.x % 5 == 0)                                  // = 1600 [320 1280]
    out[blockIdx.x * 32 + threadIdx.x] = 1;                 // = 320
}

int main() {
  int *out;
  cudaMalloc(&out, 1600 * sizeof *out);
  cudaMemset(out, 0, 1600 * sizeof *out);
  straight<<<1, 64>>>(out, 40);
  loops<<<1, 8>>>(out);
  calls<<<1, 4>>>(out);
  scale<<<1, 16>>>(out);
  scale<<<1, 4>>>((float *)out);
  tickets<<<300, 64>>>(out, out + 100);
  joined<<<50, 32>>>(out);
  clear(out);
  return cudaFree(out);
}
