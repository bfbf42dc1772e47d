// --check=arithmetic finds signed overflow, division by zero and shifts that go too far.
// RUN: %status 66 %cusim-run --check=arithmetic %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %status 66 %cusim-run --check=all --reference %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %cusim-run --check=all %s -- fixed 2>&1 | not grep cusim:
// It must be asked for.
// RUN: %cusim-run --check %s 2>&1 | not grep cusim:
// RUN: %cusim-run --check=float %s 2>&1 | not grep cusim:
#include "Inputs/cases.cuh"

#include <climits>

using wide = long long;

__global__ void widen_late(wide *out, int rows) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (0,0,0) computes 100000000 * 32, which overflows a signed 32-bit integer [integer-overflow]
  *out = rows * 32;
  // CHECK: help: make an operand long long
}
__global__ void widen_early(wide *out, int rows) { *out = rows * 32LL; }
CASE(product) {
  wide *out = managed<wide>(1);
  (fixed ? widen_early : widen_late)<<<1, 1>>>(out, 100000000);
  CUDA_OK(cudaDeviceSynchronize());
  // The launch goes on, with the value that has wrapped around.
  EXPECT_EQ(*out, fixed ? 3200000000 : 3200000000 - (1LL << 32));
}

__global__ void each_operator(int *out, int most, int least, int one) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} 2147483647 + 1, {{.*}} [integer-overflow]
  out[0] = most + one;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} -2147483648 - 1, {{.*}} [integer-overflow]
  out[1] = least - one;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} 0 - (-2147483648), {{.*}} [integer-overflow]
  out[2] = -least;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} -2147483648 / (-1), {{.*}} [integer-overflow]
  out[3] = least / -one;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} 2147483647 + 1, {{.*}} [integer-overflow]
  out[4] = ++most;
}
CASE(operators) { each_operator<<<1, 1>>>(zeroed(5), INT_MAX - fixed, INT_MIN + fixed, 1); }

__global__ void each_width(__int128 *out, wide side, unsigned short pixel) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} 65535 * 65535, {{.*}} 32-bit
  out[0] = pixel * pixel;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} 4294967296 * 4294967296, {{.*}} 64-bit
  out[1] = side * side;
  __int128 square = (__int128)side * side;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} 18446744073709551616 * (-18446744073709551616), {{.*}} 128-bit
  out[2] = square * -square;
}
// 3037000499 and 46340 are the largest numbers whose squares fit.
CASE(widths) {
  each_width<<<1, 1>>>(zeroed<__int128>(3), fixed ? 3037000499 : 1LL << 32, fixed ? 46340 : 65535);
}

__global__ void mean(int *out, int least_count) {
  int count = least_count + threadIdx.x % 4;
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (0,0,0) computes -7 / 0, an integer division by zero [division-by-zero]
  out[threadIdx.x] = -7 / count;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} 4000000000 % 0, {{.*}} [division-by-zero]
  out[threadIdx.x] += 4000000000u % count;
}
CASE(empty_segment) { mean<<<1, 32>>>(zeroed(32), fixed); }

__global__ void shift(unsigned long long *set, int back) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (32,0,0) computes 1 << 32, but a 32-bit integer can be shifted only by 0 to 31 [shift-overflow]
  atomicOr(set, 1u << threadIdx.x);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} -8 >> (-1), {{.*}} [shift-overflow]
  atomicOr(set, -8 >> back);
}
CASE(shifts) { shift<<<1, fixed ? 32 : 64>>>(zeroed<unsigned long long>(), fixed ? 0 : -1); }

__global__ void in_a_choice(int *out, int limit) {
  int lane = threadIdx.x;
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (32,0,0) {{.*}} [shift-overflow]
  out[lane] = lane <= limit ? (1u << lane) - 1 : ~0u;
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (32,0,0) computes 32 * 67108864, {{.*}} [integer-overflow]
  if (lane <= limit && lane * (1 << 26) > 5) out[lane] = 0;
}
CASE(guard_off_by_one) { in_a_choice<<<1, 64>>>(zeroed(64), fixed ? 31 : 32); }

// CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} 50000 * 50000, {{.*}} [integer-overflow]
__device__ int square(int width) { return width * width; }
__global__ void in_a_loop(int *out, int trips, int width, int channels) {
  for (int row = 0; row < trips; row++) {
    out[0] ^= square(width);
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} [integer-overflow]
    out[1] = row * width * channels;
  }
}
CASE(moved_out_of_a_loop) { in_a_loop<<<1, 1>>>(zeroed(2), 3, fixed ? 100 : 50000, 30000); }

// CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} 100000 * 100000, {{.*}} [integer-overflow]
__device__ int area(int side) { return side * side; }
template <bool fixed> __global__ void of_constants(int *out) {
  out[0] = area(fixed ? 1000 : 100000);
  int factorial = 1;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} 479001600 * 13, {{.*}} [integer-overflow]
  for (int i = 1; i <= (fixed ? 12 : 13); i++) factorial *= i;
  out[1] = factorial;
  int none = fixed, bits = fixed ? 31 : 32;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} [division-by-zero]
  out[2] = out[0] / none;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} [shift-overflow]
  out[3] = out[0] >> bits;
}
CASE(folded_away) { (fixed ? of_constants<true> : of_constants<false>)<<<1, 1>>>(zeroed(4)); }

// The rest is correct as it stands.

__global__ void guarded(int *out, int most, int least, int zero, int width) {
  out[0] = zero ? most / zero : 0;
  out[1] = width < 32 ? 1u << width : 0;
  out[2] = width >= 32 ? -1 : width > 8 ? 1 << width : 2 << width;
  out[3] = most < 1000 && most * most > 50;
  out[4] = most > 1000 || most + most > 50;
  out[5] = least == INT_MIN ? INT_MIN : -least;
  if (most < 1000 && most * 3 > 50) out[6] = most * 3;
  for (int i = 0; i < zero; i++) out[7] += most * most;
  for (int i = 0; i < 40; i++)
    if (i < 32) out[8] ^= 1u << i;
  for (int i = 0; i < most; i += 1200000000) {
    out[9]++;
    if (most - i <= 1200000000) break;
  }
}
CASE(guards) { guarded<<<1, 1>>>(zeroed(10), INT_MAX, INT_MIN, 0, 32); }

__global__ void wrapping(int *out, int most, int width, int trips) {
  out[0] = (unsigned)most * 2654435761u + most;
  out[1] = most;
  atomicAdd(&out[1], most);
  out[2] = __mul24(most, most) + __mulhi(most, 2);
  out[3] = __funnelshift_lc(1, 2, 40);
  out[4] = 1 << (width - 1);
  short narrow = SHRT_MAX + trips - 9;
  out[5] = ++narrow;
  out[6] = __builtin_add_overflow(most, most, &out[7]);
  // LLVM moves the unsigned factor inside the signed sum.
  for (int i = 0, k = 1; i < trips; i++, k ^= i) out[8] ^= (i * width + k * trips) * 2654435761u;
}
CASE(wrapping_on_purpose) { wrapping<<<1, 1>>>(zeroed(9), INT_MAX, 32, 9); }

// CHECK: the division-by-zero finding at {{.*}} occurred 8 times
