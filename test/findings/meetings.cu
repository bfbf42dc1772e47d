// PTX leaves a barrier with a bad number or count undefined, and a matrix instruction too unless all
// 32 lanes of the warp execute it.
// RUN: %status 66 %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// A plain run names them only where they would otherwise show as a deadlock.
// RUN: %status 66 %cusim-run %s 2>&1 | FileCheck %s --check-prefix=PLAIN \
// RUN:   --implicit-check-not=deadlock --implicit-check-not='at another'
// PLAIN: error: barrier 2 counts 96 threads
// PLAIN: error: wmma::store_matrix_sync needs all 32 lanes
// RUN: %conform %s -- fixed
#include "Inputs/cases.cuh"

#include <mma.h>
using namespace nvcuda;

__global__ void odd_count(int threads) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: barrier 1 counts 48 threads, which is no multiple of 32 [barrier-divergence]
  asm volatile("bar.sync 1, %0;" ::"r"(threads));
}
CASE(count_is_no_multiple_of_a_warp) { odd_count<<<1, 64>>>(fixed ? 64 : 48); }

__global__ void odd_block(int threads) {
  // CHECK: :[[@LINE+1]]:{{.*}} warning: barrier 1 counts 48 threads, which is no multiple of 32
  asm volatile("bar.sync 1, %0;" ::"r"(threads));
}
CASE(count_is_that_of_an_odd_block) { odd_block<<<1, 48>>>(fixed ? 64 : 48); }

__global__ void large_count(int threads) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: barrier 2 counts 96 threads, and the block has only 64
  asm volatile("barrier.sync 2, %0;" ::"r"(threads));
}
CASE(count_exceeds_the_block) { large_count<<<1, 64>>>(fixed ? 64 : 96); }

__global__ void no_count(int threads) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: barrier 3 counts 0 threads, which bar.arrive does not allow
  asm volatile("bar.arrive 3, %0;" ::"r"(threads));
}
CASE(arrival_counts_no_one) { no_count<<<1, 64>>>(fixed ? 64 : 0); }

__global__ void one_for_each_warp() {
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (480,0,0) names barrier 16, and a block has only 0 to 15
  asm volatile("bar.sync %0, 32;" ::"r"(1 + threadIdx.x / 32));
}
CASE(number_is_past_the_last) { one_for_each_warp<<<1, fixed ? 480 : 512>>>(); }

__global__ void skip_barrier(int *out, bool fixed) {
  if (threadIdx.x < 32 || fixed) __syncthreads();
  if (threadIdx.x % 2) out[threadIdx.x] = 1;
  // CHECK: :[[@LINE+2]]:{{.*}} error: thread (32,0,0) waits at this barrier {{.*}} [barrier-divergence]
  // CHECK: :[[@LINE-3]]:{{.*}} note: thread (0,0,0) waits here
  __syncthreads();
}
CASE(a_whole_warp_skips_a_barrier) { skip_barrier<<<1, 64>>>(zeroed(64), fixed); }

using Sums = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;

__global__ void square(const half *in, float *out, int rows) {
  if (threadIdx.x >= rows) return;
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> b;
  Sums c;
  wmma::fill_fragment(c, 0);
  // CHECK: :[[@LINE+1]]:{{.*}} error: wmma::load_matrix_sync needs all 32 lanes of a warp, and only 20 of warp 0 (mask 0x000fffff) take part: the others exited without reaching it [warp-mask]
  wmma::load_matrix_sync(a, in, 16);
  wmma::load_matrix_sync(b, in, 16);
  wmma::mma_sync(c, a, b, c);
  wmma::store_matrix_sync(out, c, 16, wmma::mem_row_major);
}
CASE(lanes_have_exited) { square<<<1, 64>>>(zeroed<half>(256), zeroed<float>(256), fixed ? 32 : 20); }

__global__ void store_in_branch(float *out, int lanes) {
  Sums c;
  wmma::fill_fragment(c, 1);
  // CHECK: :[[@LINE+1]]:{{.*}} error: wmma::store_matrix_sync {{.*}} only 1 of warp 0 {{.*}} the others took another branch
  if (threadIdx.x < lanes) wmma::store_matrix_sync(out, c, 16, wmma::mem_row_major);
  __syncthreads();
}
CASE(lanes_wait_at_a_barrier) { store_in_branch<<<1, 64>>>(zeroed<float>(256), fixed ? 32 : 1); }

__device__ __forceinline__ double multiply(double a) {
  double low, high;
  // CHECK: :[[@LINE+1]]:{{.*}} error: mma.sync {{.*}} only 16 of warp 1 {{.*}} the others took another branch
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%2}, {%2, %2};"
               : "=d"(low), "=d"(high)
               : "d"(a));
  return low + high;
}
__global__ void both_branches(double *out, int boundary) {
  if (threadIdx.x < boundary) out[threadIdx.x] = multiply(1);
  else out[threadIdx.x] -= multiply(2);
}
CASE(each_branch_has_a_product) { both_branches<<<1, 64>>>(zeroed<double>(64), fixed ? 32 : 48); }

__global__ void load_tile(unsigned *out) {
  __shared__ alignas(16) unsigned tiles[4][32];
  for (int i = threadIdx.x; i < 128; i += blockDim.x) tiles[i / 32][i % 32] = i;
  __syncthreads();
  unsigned row = __cvta_generic_to_shared(&tiles[threadIdx.x / 8][threadIdx.x % 8 * 4]), r[4];
  // CHECK: :[[@LINE+2]]:{{.*}} error: ldmatrix {{.*}} only 16 of warp 0 {{.*}} the block ends within this warp
  // CHECK: help: launch blocks whose number of threads is a multiple of 32
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"(row));
  out[threadIdx.x] = r[0] + r[1] + r[2] + r[3];
}
CASE(the_block_is_half_a_warp) { load_tile<<<1, fixed ? 32 : 16>>>(zeroed<unsigned>(32)); }

__global__ void transpose(unsigned *out, int lanes) {
  unsigned pair = threadIdx.x;
  // CHECK: :[[@LINE+1]]:{{.*}} error: movmatrix {{.*}} only 8 of warp 0
  if (threadIdx.x < lanes) asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(pair));
  out[threadIdx.x] = pair + 1;
}
CASE(lanes_go_past) { transpose<<<1, 32>>>(zeroed<unsigned>(32), fixed ? 32 : 8); }

// Right: the lanes part, at a lock too, but all of them come to the instruction.
__global__ void after_parting(int *lock, float *out) {
  while (atomicCAS(lock, 0, 1)) continue;
  atomicExch(lock, 0);
  Sums c;
  wmma::fill_fragment(c, 1);
  if (threadIdx.x < 32) wmma::store_matrix_sync(out, c, 16, wmma::mem_row_major);
}
CASE(lanes_come_one_by_one) { after_parting<<<1, 40>>>(zeroed(), zeroed<float>(256)); }
