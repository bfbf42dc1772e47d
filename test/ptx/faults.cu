// PTX that cusim lacks is named at its line, and PTX's own accesses are checked like any other.
// RUN: %status 125 %cusim-run %s -- 1 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: %status 125 %cusim-run %s -- 2 2>&1 | FileCheck %s --check-prefix=FORM
// RUN: %status 125 %cusim-run %s -- 3 2>&1 | FileCheck %s --check-prefix=NAME
// RUN: %status 66 %cusim-run %s -- 4 2>&1 | FileCheck %s --check-prefix=SHARED
// RUN: %status 66 %cusim-run %s -- 5 2>&1 | FileCheck %s --check-prefix=VECTOR
// RUN: %status 66 %cusim-run %s -- 6 2>&1 | FileCheck %s --check-prefix=ROW
// RUN: %status 66 %cusim-run %s -- 7 2>&1 | FileCheck %s --check-prefix=COPY
// RUN: %status 66 %cusim-run %s -- 8 2>&1 | FileCheck %s --check-prefix=SURFACE
// RUN: %status 66 %cusim-run %s -- 9 2>&1 | FileCheck %s --check-prefix=BYTES
// RUN: %status 66 %cusim-run %s -- 10 2>&1 | FileCheck %s --check-prefix=HANDLE
// RUN: %status 66 %cusim-run %s -- 11 2>&1 | FileCheck %s --check-prefix=PAIR
// RUN: %status 66 %cusim-run %s -- 12 2>&1 | FileCheck %s --check-prefix=PITCH
// RUN: %status 66 %cusim-run %s -- 13 2>&1 | FileCheck %s --check-prefix=PART
// RUN: %status 66 %cusim-run %s -- 14 2>&1 | FileCheck %s --check-prefix=DECLARED
// RUN: %status 125 %cusim-run %s -- 15 2>&1 | FileCheck %s --check-prefix=STRETCH
// RUN: %status 66 %cusim-run %s -- 16 2>&1 | FileCheck %s --check-prefix=CACHED
// RUN: %status 66 %cusim-run %s -- 17 2>&1 | FileCheck %s --check-prefix=SPACE
// RUN: %status 125 %cusim-run %s -- 18 2>&1 | FileCheck %s --check-prefix=AWAY
// RUN: %status 66 %cusim-run --check %s -- 19 2>&1 | FileCheck %s --check-prefix=SUM
// RUN: %status 66 %cusim-run --check %s -- 20 2>&1 | FileCheck %s --check-prefix=FACTOR
// RUN: %status 66 %cusim-run %s -- 21 2>&1 | FileCheck %s --check-prefix=FRAGMENT
// With no fault chosen, every access is a correct one and the rest is never reached.
// RUN: %conform %s -- 0
#include "expect.cuh"

__global__ void kernel(int fault, char *global, cudaSurfaceObject_t surface, cudaTextureObject_t texture) {
  __shared__ alignas(16) char tile[128];
  unsigned shared = __cvta_generic_to_shared(tile), x, y;
  unsigned long long wide;
  ((int *)tile)[threadIdx.x] = 0;
  __syncwarp();
  // UNKNOWN: faults.cu:[[@LINE+1]]:{{.*}}the PTX instruction stacksave.u32{{.*}}[unsupported]
  if (fault == 1) asm volatile("stacksave.u32 %0;" : "=r"(x));
  // FORM: faults.cu:[[@LINE+1]]:{{.*}}this form of the PTX instruction txq.channel_order.b32{{.*}}[unsupported]
  if (fault == 2) asm volatile("txq.channel_order.b32 %0, [%1];" : "=r"(x) : "l"(surface));
  // NAME: faults.cu:[[@LINE+1]]:{{.*}}the PTX name %current_graph_exec{{.*}}[unsupported]
  if (fault == 3) asm volatile("mov.u64 %0, %%current_graph_exec;" : "=l"(wide));
  // AWAY: faults.cu:[[@LINE+1]]:{{.*}}a branch out of its asm statement, to LATER [unsupported]
  if (fault == 18) asm volatile("bra LATER;");
  asm volatile("LATER:");
  // SHARED: faults.cu:[[@LINE+1]]:{{.*}}tile{{.*}}[out-of-bounds]
  asm volatile("ld.shared.u32 %0, [%1+124];" : "=r"(x) : "r"(shared + 4 * (fault == 4)) : "memory");
  // VECTOR: faults.cu:[[@LINE+1]]:{{.*}}[misaligned]
  asm volatile("ld.v2.u32 {%0, %1}, [%2];" : "=r"(x), "=r"(y) : "l"(global + 4 * (fault == 5)));
  // ROW: faults.cu:[[@LINE+1]]:{{.*}}[misaligned]
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(x) : "r"(shared + 8 * (fault == 6)) : "memory");
  // CACHED: faults.cu:[[@LINE+1]]:{{.*}}tile{{.*}}works only on global memory [invalid-address]
  EXPECT_EQ(__ldg(fault == 16 ? tile : global), 0);
  // SPACE: faults.cu:[[@LINE+1]]:{{.*}}works only on global memory [invalid-address]
  asm volatile("red.global.add.u32 [%0], 0;" ::"l"((fault == 17 ? tile : global) + 20) : "memory");
  __syncwarp();
  // FRAGMENT: faults.cu:[[@LINE+2]]:{{.*}}tile{{.*}}[out-of-bounds]
  // PITCH: faults.cu:[[@LINE+1]]:{{.*}}[misaligned]
  asm volatile("wmma.load.a.sync.aligned.row.m16n16k16.shared.s8 {%0, %1}, [%2], %3;" : "=r"(x), "=r"(y) : "r"(shared), "r"(fault == 12 ? 4 : fault == 21 ? 16 : 0) : "memory");
  __syncwarp();
  if (threadIdx.x) return;
  // PART: faults.cu:[[@LINE+1]]:{{.*}}[misaligned]
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, 4; cp.async.wait_all;" ::"r"(shared), "l"(global + 4 * (fault == 13)) : "memory");
  // DECLARED: faults.cu:[[@LINE+1]]:{{.*}}pair{{.*}}[out-of-bounds]
  asm volatile("{ .shared .u32 pair[2]; .reg .u32 a; mov.u32 a, pair; add.u32 a, a, %0; st.shared.u32 [a], 1; }" ::"r"(fault == 14 ? 8 : 4) : "memory");
  // COPY: faults.cu:[[@LINE+1]]:{{.*}}[out-of-bounds]
  asm volatile("cp.async.cg.shared.global [%0], [%1+16], 16, %2; cp.async.wait_all;" ::"r"(shared), "l"(global), "r"(fault == 7 ? 9 : 8) : "memory");
  // SURFACE: faults.cu:[[@LINE+1]]:{{.*}}4 bytes at (16,0,0) of a surface of 16 bytes{{.*}}[out-of-bounds]
  surf1Dwrite(1, surface, fault == 8 ? 16 : 12);
  // BYTES: faults.cu:[[@LINE+1]]:{{.*}}[misaligned]
  surf1Dwrite(1, surface, fault == 9 ? 1 : 4);
  // HANDLE: faults.cu:[[@LINE+1]]:{{.*}}was never created [invalid-address]
  surf1Dwrite(1, fault == 10 ? 0 : surface, 0);
  // STRETCH: faults.cu:[[@LINE+1]]:{{.*}}anisotropic texture filtering [unsupported]
  EXPECT_EQ(tex1DGrad<int>(texture, 2.5f, 1, 0), 0);
  // PAIR: faults.cu:[[@LINE+1]]:{{.*}}[misaligned]
  asm volatile("st.relaxed.gpu.v2.u64 [%0], {1, 2};" ::"l"(global + 8 * (fault == 11)) : "memory");
}

// Of the 8 by 4 matrix a, only row 0 is ever written, and only row 0 of the product is kept.
__global__ void product(int fault, double *out) {
  __shared__ double a[32], c[32];
  if (threadIdx.x < (fault == 20 ? 3 : 4)) a[threadIdx.x] = 1;
  if (fault != 19) c[threadIdx.x] = 0;
  double even, odd;
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%4, %4};"
               : "=d"(even), "=d"(odd)
               : "d"(a[threadIdx.x]), "d"(2.0), "d"(c[threadIdx.x]));
  // SUM: faults.cu:[[@LINE+2]]:{{.*}}[uninitialized]
  // FACTOR: faults.cu:[[@LINE+1]]:{{.*}}[uninitialized]
  if (threadIdx.x == 0) *out = even;
}

int main(int, char **arguments) {
  cudaResourceDesc resource = {cudaResourceTypeArray};
  cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  cudaSurfaceObject_t surface;
  CUDA_OK(cudaMallocArray(&resource.res.array.array, &format, 4, 0, cudaArraySurfaceLoadStore));
  CUDA_OK(cudaCreateSurfaceObject(&surface, &resource));
  CUDA_OK(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, managed<int>(4), 16, 16, 1, cudaMemcpyDefault));
  int fault = atoi(arguments[1]);
  cudaTextureDesc sampling = {};
  sampling.maxAnisotropy = fault == 15 ? 16 : 1;
  cudaTextureObject_t texture;
  CUDA_OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  product<<<1, 32>>>(fault, managed<double>());
  kernel<<<1, 32>>>(fault, managed<char>(24), surface, texture);
  CUDA_OK(cudaDeviceSynchronize());
  CUDA_OK(cudaDestroyTextureObject(texture));
  CUDA_OK(cudaDestroySurfaceObject(surface));
  CUDA_OK(cudaFreeArray(resource.res.array.array));
  return finish();
}
