// Sparse wgmma, Blackwell's instructions, and forms that ptxas refuses too.
// RUN: for form in 1 2 3 4; do %status 125 %cusim-run -arch=sm_90a %s -- $form 2>&1 || exit; done >%t
// RUN: FileCheck %s <%t
// RUN: %status 125 %cusim-run --check -arch=sm_100a %s -- 1 2>&1 | FileCheck %s --check-prefix=LATER
// LATER: wgmma.mma_async{{.*}} needs sm_90a, and this is compiled for sm_100a
#include "Inputs/wgmma.cuh"

#include <stdlib.h>

__global__ void kernel(int form) {
  uint64_t a = 0, b = 0;
  uint32_t adds = 1, fragment[4] = {}, d[4] = {};
  // CHECK: wgmma.mma_async.sync.aligned.sp.m64n8k32.f32.f16.f16 [unsupported]
  if (form == 1) WGMMA(4, d, "sp.m64n8k32.f32.f16.f16", "%0, %1, %3, 0, p, 1, 1, 0, 0");
  // CHECK: tcgen05.fence::before_thread_sync [unsupported]
  if (form == 2) asm volatile("tcgen05.fence::before_thread_sync;");
  // CHECK: m64n16k16.f32.f16.f16 [unsupported]
  if (form == 3) WGMMA(4, d, "m64n16k16.f32.f16.f16", "%0, %1, p, 1, 1, 0, 0");
  // CHECK: m64n8k8.f32.tf32.tf32 [unsupported]
  if (form == 4) WGMMA(4, d, "m64n8k8.f32.tf32.tf32", "%0, %1, p, 1, 1, 1, 1");
}

int main(int, char **argv) {
  kernel<<<1, 128>>>(atoi(argv[1]));
  cudaDeviceSynchronize();
}
