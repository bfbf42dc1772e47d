// Arithmetic on a pair of halves leaves the lower one defined if only the upper one was not.
// RUN: %status 66 %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %status 66 %cusim-run --check --reference %s 2>%t.reference
// RUN: diff %t %t.reference
// RUN: %conform %s -- fixed
#include "Inputs/cases.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

// Only `count` of the two elements are written.
template <class Pair> static Pair *partly_zeroed(int first, int count) {
  Pair *pair = unwritten<Pair>(1);
  CUDA_OK(cudaMemset((short *)pair + first, 0, count * sizeof(short)));
  return pair;
}

__global__ void use_upper(const half2 *in, half *out) {
  half2 sum = __hfma2(__float2half2_rn(2), __float2half2_rn(3), *in);
  out[0] = sum.x;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} stores a result computed with an uninitialised value from byte 2 of in[0]
  out[1] = sum.y;
}
CASE(upper) { use_upper<<<1, 1>>>(partly_zeroed<half2>(0, 1 + fixed), zeroed<half>(2)); }

__global__ void use_lower(const nv_bfloat162 *in, nv_bfloat16 *out) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} stores a result computed with an uninitialised value from in[0]
  *out = __hmul2(*in, *in).x;
}
CASE(lower) {
  use_lower<<<1, 1>>>(partly_zeroed<nv_bfloat162>(!fixed, 1 + fixed), zeroed<nv_bfloat16>(1));
}
