// --check=float finds the operation that first makes a NaN or an infinity.
// RUN: %status 66 %cusim-run --check=float %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %status 66 %cusim-run --check=all --use_fast_math -arch=sm_90 %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %cusim-run --check=all %s -- fixed 2>&1 | not grep cusim:
// It must be asked for.
// RUN: %cusim-run --check --check=arithmetic %s 2>&1 | not grep cusim:
#include "Inputs/cases.cuh"

#include <cfloat>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <limits>
#include <mma.h>

__global__ void normaliser(float *sum, int rows, bool fixed) {
  float logit = threadIdx.x < rows ? sum[1] : -INFINITY;
  float top = fmaxf(logit, __shfl_xor_sync(~0u, logit, 1)), part = 0;
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (4,0,0) computes -inf {{- \(-inf\)|\+ inf}} in float, which makes a NaN [nan]
  if (!fixed || top > -INFINITY) part += expf(logit - top);
  // CHECK: help: keep the infinity away
  atomicAdd(sum, part * expf(top));
}
CASE(masked_softmax) {
  float *sum = managed<float>(2);
  normaliser<<<1, 32>>>(sum, 3, fixed);
  CUDA_OK(cudaDeviceSynchronize());
  EXPECT(fixed ? *sum == 3 : *sum != *sum);
}

__global__ void operators(float *out, double *wide, float zero, float large, double huge) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} 0 / 0 in float, which makes a NaN [nan]
  out[0] = zero / zero;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} -2 / 0 in float, which gives -inf [float-overflow]
  out[1] = -2 / zero;
  float square = large * large;
  // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}} 1e+30 * 1e+30 + 1 in float, which overflows to inf [float-overflow]
  // CHECK: :[[@LINE-2]]: note: the product is here
  out[2] = square + 1;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} 1e+200 * 1e+200 in double, {{.*}} [float-overflow]
  wide[0] = huge * huge;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} converts 1e+200 to float, {{.*}} [float-overflow]
  out[3] = huge;
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (0,0,0) computes 5 / 0 {{.*}} [float-overflow]
  out[4] = zero >= 0 ? 5 / zero : 0;
}
CASE(floats_and_doubles) {
  operators<<<1, 1>>>(zeroed<float>(5), zeroed<double>(), fixed, fixed ? 1e19f : 1e30f,
                      fixed ? 1e38 : 1e200);
}

__global__ void functions(float *out, float negative, float zero, float large) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} sqrtf(-4) in float, {{.*}} [nan]
  out[0] = sqrtf(negative);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} logf(0) in float, which gives -inf [float-overflow]
  out[1] = logf(zero);
  // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}} expf(100) in float, which overflows to inf [float-overflow]
  // CHECK: help: {{.*}} subtract the maximum
  out[2] += expf(large);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} powf(-4, 0.3) {{.*}} [nan]
  out[3] = powf(negative, 0.3f);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} rsqrtf(0) {{.*}} [float-overflow]
  out[4] = rsqrtf(zero);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} __expf(101) {{.*}} [float-overflow]
  out[5] = __expf(large + 1);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} acos(-4) in double, {{.*}} [nan]
  out[6] = std::acos((double)negative);
}
CASE(maths_functions) {
  functions<<<1, 1>>>(zeroed<float>(7), fixed ? 1 : -4, fixed, fixed ? 80 : 100);
}

__global__ void halves(__half *out, __half2 *pairs, float value, float zero) {
  __half x = value;
  // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}} 300 * 300 in half, which overflows to inf [float-overflow]
  // CHECK: help: a half holds at most 65504
  out[0] = x * x;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} converts 90000 to half, {{.*}} [float-overflow]
  out[1] = __float2half(value * value);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} hexp(300) in half, {{.*}} [float-overflow]
  out[2] = hexp(x);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} 0 / 0 in half, {{.*}} [nan]
  out[3] = __half(zero) / __half(zero);
  __half2 pair = __floats2half2_rn(2, value);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} 300 * 300 + 300 in half, {{.*}} [float-overflow]
  pairs[0] = pair * pair + pair;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} h2exp(300) in half, {{.*}} [float-overflow]
  pairs[1] = h2exp(pair);
}
CASE(half_precision) { halves<<<1, 1>>>(zeroed<__half>(4), zeroed<__half2>(2), fixed ? 11 : 300, fixed); }

template <int side> __global__ void constant_halves(__half *out) {
  __half x = side;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} 256 * 256 in half, {{.*}} [float-overflow]
  *out = x * x;
}
CASE(constants) { (fixed ? constant_halves<255> : constant_halves<256>)<<<1, 1>>>(zeroed<__half>()); }

__global__ void bfloats(__nv_bfloat16 *out, float value, float negative) {
  __nv_bfloat16 x = value;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} 1.2676506e+30 * 1.2676506e+30 in bfloat16, {{.*}} [float-overflow]
  out[0] = x * x;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} hsqrt(-4) in bfloat16, {{.*}} [nan]
  out[1] = hsqrt(__nv_bfloat16(negative));
}
CASE(bfloat16) { bfloats<<<1, 1>>>(zeroed<__nv_bfloat16>(2), fixed ? 1 : 0x1p100f, fixed ? 4 : -4); }

__global__ void totals(float *single, __half *half) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} atomic sum 3e+38 + 1e+38 in float, {{.*}} [float-overflow]
  atomicAdd(single, 1e38f);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} atomic sum 49152 + 16384 in half, {{.*}} [float-overflow]
  atomicAdd(half, __half(16384));
}
CASE(atomics) { totals<<<1, fixed ? 3 : 8>>>(zeroed<float>(), zeroed<__half>(2)); }

__global__ void tensor_cores(__half *out, float value) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, __half, row_major> a;
  fragment<matrix_b, 16, 16, 16, __half, col_major> b;
  fragment<accumulator, 16, 16, 16, __half> sums;
  fill_fragment(a, value);
  fill_fragment(b, 64);
  fill_fragment(sums, 0);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} a matrix product (factors up to 64 and 64, {{.*}} [float-overflow]
  mma_sync(sums, a, b, sums);
  mma_sync(sums, a, b, sums);
  store_matrix_sync(out, sums, 16, mem_row_major);
}
CASE(matrix_product) { tensor_cores<<<1, 32>>>(zeroed<__half>(256), fixed ? 31 : 64); }

// The rest is correct as it stands.

__global__ void deliberate(float *out, __half *half, float zero, float large, float infinity) {
  out[0] = -1.0f / 0.0f + zero;
  out[1] = nanf("") * zero + std::numeric_limits<float>::infinity();
  out[2] = expf(-infinity - large) + 1 / infinity;
  out[3] = sqrtf(infinity) * large;
  out[4] = zero != 0 ? large / zero : 0;
  out[5] = zero > 0 && zero / zero > 0;
  out[6] = zero > 0 ? logf(zero) : 0;
  out[7] = logf(0.0f);
  half[0] = __float2half(-FLT_MAX);
  half[1] = __float2half(-infinity);
  // Each of these overflows, or divides by zero, on its way to a finite result.
  out[8] = tanhf(large) + erfcf(large) + atan2f(large, zero) + hypotf(large, large);
  half[2] = htanh(__half(large / 1e26f)) + __hmul_sat(__half(large / 1e26f), __half(9000));
}
CASE(on_purpose) { deliberate<<<1, 1>>>(zeroed<float>(9), zeroed<__half>(3), 0, 1e30f, INFINITY); }
