// Faults of mbarriers and bulk copies: a use in flight, a missing proxy fence, a wrong count, and
// waits that never end.
// RUN: %status 66 %cusim-run --check %s -arch=sm_90 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: for seed in 1 2 3 4 5; do %status 66 %cusim-run --seed $seed %s -arch=sm_90 2>&1 | FileCheck %s --check-prefix=STALE || exit; done
// RUN: %conform %s -arch=sm_90 -- fixed
#include "../findings/Inputs/cases.cuh"
#include "Inputs/pipeline.cuh"

__global__ void reads_in_flight(const int *in, int *out, bool fixed) {
  __shared__ alignas(16) int tile[64];
  __shared__ uint64_t full;
  if (threadIdx.x == 0) {
    INIT(&full, 1);
    EXPECT_BYTES(&full, sizeof tile);
    LOAD(tile, in, sizeof tile, &full);
  }
  __syncthreads();
  if (fixed) AWAIT(&full, 0);
  // CHECK: :[[@LINE+2]]:{{.*}} error: thread (0,0,0) reads tile[0], which a bulk copy by thread (0,0,0) writes with no wait for it between [data-race]
  // CHECK: :[[@LINE-5]]:{{.*}} note: the bulk copy is here
  out[threadIdx.x] = tile[threadIdx.x];
  AWAIT(&full, 0);
}
CASE(barrier_is_no_wait) { reads_in_flight<<<1, 64>>>(zeroed(64), zeroed(64), fixed); }

enum Flaw { NONE, TOO_FEW_BYTES, TOO_MANY_BYTES, STALE_PARITY };
__device__ void await(uint64_t *barrier, int parity) { AWAIT(barrier, parity); }

// One thread fills two stages, with two copies each, and two warps drain them.
__global__ void pipeline(const int *in, int *out, int trips, Flaw flaw) {
  __shared__ alignas(16) int xs[2][64], ys[2][64];
  __shared__ uint64_t full[2], empty[2];
  int t = threadIdx.x, sum = 0;
  if (t < 2) {
    INIT(&full[t], 1);
    INIT(&empty[t], 64);
  }
  __syncthreads();
  for (int i = 0; i < trips && t == 64; i++) {
    await(&empty[i % 2], i / 2 % 2 ^ 1);
    EXPECT_BYTES(&full[i % 2], flaw == TOO_FEW_BYTES ? 256 : flaw == TOO_MANY_BYTES ? 768 : 512);
    LOAD(xs[i % 2], in + 128 * i, 256, &full[i % 2]);
    LOAD(ys[i % 2], in + 128 * i + 64, 256, &full[i % 2]);
  }
  for (int i = 0; i < trips && t < 64; i++) {
    // STALE: :[[@LINE+1]]:{{.*}} error: threads wait for ever {{.*}} passed one phase of full[{{[01]}}] twice here [deadlock]
    if (flaw == STALE_PARITY) await(&full[i % 2], 0);
    else await(&full[i % 2], i / 2 % 2);
    sum += xs[i % 2][t] * ys[i % 2][t];
    PROXY_FENCE();
    ARRIVE(&empty[i % 2]);
  }
  out[t] = sum;
}
// CHECK: :[[@LINE-6]]:{{.*}} error: {{.*}} reads ys[0][0], which a bulk copy by thread (64,0,0) writes with no wait for it between
// CHECK: :[[@LINE-13]]:{{.*}} warning: when its block ends, full[0] has had 256 bytes more than it expected [mbarrier]
// CHECK: :[[@LINE-9]]:{{.*}} error: threads wait for ever for a phase of an mbarrier to end [deadlock]
// CHECK: and 63 more wait here on full[0], whose phase of parity 0 has 0 of 1 arrivals pending, and 256 bytes to come
// CHECK: :[[@LINE-12]]:{{.*}} error: threads wait for ever for a phase of an mbarrier to end [deadlock]
// CHECK: and 63 more wait here on full[0], whose phase of parity 0 has 1 of 1 arrivals pending, and 0 bytes to come
CASE(too_few_bytes) { pipeline<<<1, 96>>>(zeroed(256), zeroed(96), 2, fixed ? NONE : TOO_FEW_BYTES); }
CASE(too_many_bytes) { pipeline<<<1, 96>>>(zeroed(256), zeroed(96), 2, fixed ? NONE : TOO_MANY_BYTES); }
CASE(stale_parity) { pipeline<<<1, 96>>>(zeroed(128 * 7), zeroed(96), 7, fixed ? NONE : STALE_PARITY); }

__device__ void refill(int *tile, const int *in, uint64_t *full) {
  EXPECT_BYTES(full, 128);
  // CHECK: :[[@LINE+1]]:{{.*}} error: a bulk copy by thread (0,0,0) writes tile[1], which thread (1,0,0) reads with no barrier between
  LOAD(tile, in, 128, full);
}

__global__ void refills_early(const int *in, int *out, bool fixed) {
  __shared__ alignas(16) int tile[32];
  __shared__ uint64_t full;
  if (threadIdx.x == 0) INIT(&full, 1);
  __syncwarp();
  for (int k = 0; k < 2; k++) {
    // CHECK: :[[@LINE+1]]:{{.*}} note: that line is reached from here
    if (threadIdx.x == 0) refill(tile, in + 32 * k, &full);
    AWAIT(&full, k);
    out[32 * k + threadIdx.x] = tile[threadIdx.x];
    PROXY_FENCE();
    if (fixed) __syncwarp();
  }
}
CASE(stage_not_free) { refills_early<<<1, 32>>>(zeroed(64), zeroed(64), fixed); }

__global__ void stores(int *out, bool fences, bool waits) {
  __shared__ alignas(16) int tile[32];
  for (int k = 0; k < 2; k++) {
    tile[threadIdx.x] = k;
    if (fences) PROXY_FENCE();
    __syncthreads();
    if (threadIdx.x == 0) {
      STORE(out + 32 * k, tile, sizeof tile);
      if (waits) AWAIT_STORES(".read", 0);
    }
    __syncthreads();
  }
  AWAIT_STORES("", 0);
}
// CHECK: :[[@LINE-7]]:{{.*}} warning: a bulk copy by thread (0,0,0) reads tile[0], which thread (0,0,0) writes with no proxy fence between
CASE(store_with_no_fence) { stores<<<1, 32>>>(zeroed(64), fixed, true); }
// CHECK: :[[@LINE-13]]:{{.*}} error: thread (0,0,0) writes tile[0], which a bulk copy by thread (0,0,0) reads with no wait for the copy between
CASE(source_reused) { stores<<<1, 32>>>(zeroed(64), true, fixed); }

__global__ void stores_and_waits(int *out, bool commits) {
  __shared__ alignas(16) int tile[32];
  tile[threadIdx.x] = 1;
  PROXY_FENCE();
  __syncthreads();
  if (threadIdx.x == 0) {
    PTX_STATEMENT("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 128;", "l"(out), "r"(at(tile)));
    if (commits) PTX_STATEMENT("cp.async.bulk.commit_group;", );
    AWAIT_STORES(".read", 0);
  }
  __syncthreads();
  // CHECK: :[[@LINE+2]]:{{.*}} warning: {{.*}} with only a wait that does not cover the copy between
  // CHECK: help: {{.*}} put cp.async.bulk.commit_group before it
  tile[threadIdx.x] = 2;
  PTX_STATEMENT("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;", );
}
CASE(never_committed) { stores_and_waits<<<1, 32>>>(zeroed(32), fixed); }

// The fence may be the copying thread's, after the barrier; but not one for another space.
__global__ void fences_late(int *out, bool fixed) {
  __shared__ alignas(16) int tile[32];
  tile[threadIdx.x] = 1;
  __syncthreads();
  if (threadIdx.x) return;
  if (fixed) PTX_STATEMENT("fence.proxy.async.shared::cta;", );
  else PTX_STATEMENT("fence.proxy.async.global;", );
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} with no proxy fence between
  STORE(out, tile, sizeof tile);
  AWAIT_STORES("", 0);
}
CASE(fence_of_wrong_space) { fences_late<<<1, 32>>>(zeroed(32), fixed); }

__global__ void overwrites_what_it_read(const int *in, int *out, bool fixed) {
  __shared__ alignas(16) int tile[4];
  __shared__ uint64_t full;
  INIT(&full, 1);
  for (int k = 0; k < 2; k++) {
    EXPECT_BYTES(&full, sizeof tile);
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} writes tile[1], which thread (0,0,0) reads with no proxy fence between
    LOAD(tile, in + 4 * k, sizeof tile, &full);
    AWAIT(&full, k);
    out[k] = tile[1];
    if (fixed) PROXY_FENCE();
  }
}
CASE(load_with_no_fence) { overwrites_what_it_read<<<1, 1>>>(zeroed(8), zeroed(2), fixed); }

// A wait covers all but the newest groups, and with .read only their sources.
__global__ void waits_for_some(int *out, bool of_writes, bool of_all) {
  __shared__ alignas(16) int tile[2][4];
  for (int k = 0; k < 8; k++) tile[k / 4][k % 4] = k;
  PROXY_FENCE();
  STORE(out, tile[0], 16);
  // CHECK: :[[@LINE+7]]:{{.*}} error: {{.*}} reads out[1], which a bulk copy {{.*}} writes with no wait for the copy between
  // CHECK: help: {{.*}} without .read
  // CHECK: :[[@LINE+1]]:{{.*}} warning: a bulk copy {{.*}} reads tile[1][0], and block (0,0,0) can end without waiting for that [use-after-free]
  STORE(out + 4, tile[1], 16);
  if (of_writes) AWAIT_STORES("", 1);
  else AWAIT_STORES(".read", 1);
  tile[0][0] = 1;
  out[8] = out[1];
  if (of_all) AWAIT_STORES(".read", 0);
}
CASE(result_read_early) { waits_for_some<<<1, 1>>>(zeroed(9), fixed, true); }
CASE(ends_with_store_in_flight) { waits_for_some<<<1, 1>>>(zeroed(9), true, fixed); }

__global__ void misuses(int count, int arrivals, bool invalidates) {
  __shared__ uint64_t barrier, unset;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} initialises barrier with a count of 0, outside the range 1 to 1048575 [mbarrier]
  INIT(&barrier, count);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} arrives at barrier with a count of 3, and only 2 of its 2 arrivals are pending [mbarrier]
  PTX_STATEMENT("mbarrier.arrive.shared.b64 _, [%0], %1;", "r"(at(&barrier)), "r"(arrivals));
  if (invalidates) PTX_STATEMENT("mbarrier.inval.shared.b64 [%0];", "r"(at(&barrier)));
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} arrives at barrier, which is no initialised mbarrier [uninitialized]
  ARRIVE(&barrier);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} arrives at unset, which is no initialised mbarrier [uninitialized]
  if (count == 3) ARRIVE(&unset);
}
CASE(count_of_zero) { misuses<<<1, 1>>>(fixed ? 2 : 0, 1, false); }
CASE(too_large_an_arrival) { misuses<<<1, 1>>>(2, fixed ? 1 : 3, false); }
CASE(use_after_inval) { misuses<<<1, 1>>>(2, 1, !fixed); }
CASE(never_initialised) { misuses<<<1, 1>>>(fixed ? 2 : 3, 1, false); }

__global__ void all_arrive(int count, bool meets) {
  __shared__ uint64_t barrier;
  if (threadIdx.x == 0) INIT(&barrier, count);
  if (meets) __syncthreads();
  // CHECK: :[[@LINE+3]]:{{.*}} warning: {{.*}} arrives at barrier after its phase has had all 48 arrivals
  // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}} arrives at barrier and ends a phase, though no thread has seen the one before it end
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} signals barrier, which thread (0,0,0) initialises with no barrier between
  ARRIVE(&barrier);
}
CASE(some_arrivals_too_many) { all_arrive<<<1, 64>>>(fixed ? 64 : 48, true); }
CASE(too_many_arrivals) { all_arrive<<<1, 64>>>(fixed ? 64 : 32, true); }
CASE(used_before_init) { all_arrive<<<1, 64>>>(64, fixed); }

__device__ void meet(int count) { PTX_STATEMENT("bar.sync 1, %0;", "r"(count)); }
__global__ void stuck_at_named_barrier(int count) {
  __shared__ uint64_t done;
  if (threadIdx.x == 0) INIT(&done, 32);
  __syncthreads();
  // CHECK: :[[@LINE+2]]:{{.*}} error: threads wait for ever for a phase of an mbarrier to end [deadlock]
  // CHECK: :[[@LINE+2]]:{{.*}} note: thread (32,0,0) of block (0,0,0) and 31 more wait at this barrier
  if (threadIdx.x < 32) AWAIT(&done, 0);
  else meet(count);
  if (threadIdx.x >= 32) ARRIVE(&done);
}
CASE(named_barrier_shows_its_caller) { stuck_at_named_barrier<<<1, 64>>>(fixed ? 32 : 64); }

__global__ void all_initialise(unsigned initialisers) {
  __shared__ uint64_t barrier;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} also initialises with the same value
  if (threadIdx.x < initialisers) INIT(&barrier, 64);
  __syncthreads();
  ARRIVE(&barrier);
  AWAIT(&barrier, 0);
}
CASE(initialised_by_a_warp) { all_initialise<<<1, 64>>>(fixed ? 1 : 32); }
