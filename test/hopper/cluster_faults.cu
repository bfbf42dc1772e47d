// Faults of clusters: a block that has ended or has not started, too narrow a scope, and barriers
// that are missing or misused.
// RUN: %status 66 %cusim-run --check %s -arch=sm_90 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %conform %s -arch=sm_90 -- fixed
#include "../findings/Inputs/cases.cuh"
#include "Inputs/pipeline.cuh"

#define PAIRS __global__ void __cluster_dims__(2, 1, 1)
__device__ int rank() { return cg::this_cluster().block_rank(); }
__device__ void meet() { cg::this_cluster().sync(); }
template <typename T> __device__ T *in_other(T *p) { return cg::this_cluster().map_shared_rank(p, rank() ^ 1); }

// Whichever block reads, and so whichever runs first, the other need not wait for it.
PAIRS leaves_early(int *out, int reader, bool fixed) {
  __shared__ int value;
  value = 5;
  meet();
  if (reader == 0 && rank() == 0)
    // CHECK: :[[@LINE+1]]:{{.*}} error: thread (0,0,0) of block (0,0,0) reads value, and block (1,0,0) can end without waiting for that [use-after-free]
    *out = *in_other(&value);
  if (reader == 1 && rank() == 1) {
    for (int i = 0; i < 100000; i++) __nanosleep(1);
    // CHECK: :[[@LINE+1]]:{{.*}} error: thread (0,0,0) reads value in the block of rank 0, which has ended [use-after-free]
    out[1] = *in_other(&value);
  }
  if (fixed) meet();
  else if (rank() != reader && reader == 0) while (!atomicAdd(out + 2, 0)) continue;
  else atomicExch(out + 2, 1);
}
CASE(block_may_end) { leaves_early<<<2, 1>>>(zeroed(3), 0, fixed); }
CASE(block_has_ended) { leaves_early<<<2, 1>>>(zeroed(3), 1, fixed); }

PAIRS comes_early(bool fixed) {
  __shared__ int value;
  if (fixed) meet();
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} writes value in the block of rank 1, which may not have started [use-before-allocation]
  if (rank() == 0) *in_other(&value) = 1;
  meet();
}
CASE(block_may_not_have_started) { comes_early<<<2, 1>>>(fixed); }

PAIRS meets_own_block_only(int *out, bool fixed) {
  __shared__ int values[32];
  meet();
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} values[0], {{.*}} with no cluster barrier between [data-race]
  if (rank() == 0) values[threadIdx.x] = 1;
  if (fixed) meet();
  else __syncthreads();
  if (rank() == 1) out[threadIdx.x] = in_other(values)[threadIdx.x];
  meet();
}
CASE(block_barrier_in_cluster) { meets_own_block_only<<<2, 32>>>(zeroed(32), fixed); }

PAIRS arrives_relaxed(bool fixed) {
  __shared__ uint64_t done;
  INIT(&done, 1);
  if (fixed) PTX_STATEMENT("fence.mbarrier_init.release.cluster;", );
  PTX_STATEMENT("barrier.cluster.arrive.relaxed; barrier.cluster.wait;", );
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} signals done, which {{.*}} initialises with no cluster barrier between [data-race]
  if (rank() == 0) ARRIVE_IN(1, &done, "");
  meet();
}
CASE(relaxed_arrival_with_no_fence) { arrives_relaxed<<<2, 1>>>(fixed); }

PAIRS hands_over(int *out, bool wide_arrival, bool wide_wait) {
  __shared__ uint64_t full;
  __shared__ int inbox;
  INIT(&full, 1);
  meet();
  if (rank() == 0) {
    *in_other(&inbox) = 3;
    if (wide_arrival) ARRIVE_IN(1, &full, ".release.cluster");
    else ARRIVE_IN(1, &full, "");
  } else if (wide_wait) {
    AWAIT_WITH(".acquire.cluster", &full, 0);
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reads inbox, {{.*}} with only an arrival of block scope between
    *out = inbox;
  } else {
    AWAIT(&full, 0);
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} reads inbox, {{.*}} with a wait of only block scope between
    *out = inbox;
  }
}
CASE(narrow_arrival) { hands_over<<<2, 1>>>(zeroed(), fixed, true); }
CASE(narrow_wait) { hands_over<<<2, 1>>>(zeroed(), true, fixed); }

PAIRS counts(int *total) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} of block (2,0,0) {{.*}} with a scope too narrow to include both
  PTX_STATEMENT("red.relaxed.cluster.global.add.u32 [%0], 1;", "l"(total));
}
CASE(scope_between_clusters) { counts<<<fixed ? 2 : 4, 1>>>(zeroed()); }

PAIRS frees_stage_late(bool fixed) {
  __shared__ uint64_t empty;
  INIT(&empty, 1);
  meet();
  if (rank() == 1) {
    for (int i = 0; i < 100000; i++) __nanosleep(1);
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} arrives at empty in the block of rank 0, which has ended [use-after-free]
    ARRIVE_IN(0, &empty, "");
  } else if (fixed) {
    AWAIT(&empty, 0);
  }
}
CASE(late_arrival) { frees_stage_late<<<2, 1>>>(fixed); }

PAIRS overruns(int index, int other_rank) {
  __shared__ int first[4], second[4];
  meet();
  unsigned address = in_rank(first, other_rank) + 4 * index;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} writes first[4], past the end of
  if (rank() == 0 && index) PTX_STATEMENT("st.shared::cluster.b32 [%0], 1;", "r"(address));
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} which is in no block of its cluster [invalid-address]
  if (rank() == 0 && !index) PTX_STATEMENT("st.shared::cluster.b32 [%0], 2;", "r"(address));
  second[0] = 1;
  meet();
}
CASE(into_next_array) { overruns<<<2, 1>>>(fixed ? 3 : 4, 1); }
CASE(rank_too_high) { overruns<<<2, 1>>>(0, fixed ? 1 : 2); }

PAIRS arrives_twice(bool fixed) {
  PTX_STATEMENT("barrier.cluster.arrive;", );
  if (fixed) PTX_STATEMENT("barrier.cluster.wait;", );
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} arrives at the cluster's barrier a second time
  PTX_STATEMENT("barrier.cluster.arrive; barrier.cluster.wait;", );
}
CASE(second_arrival) { arrives_twice<<<2, 32>>>(fixed); }

PAIRS never_arrives(bool fixed) {
  if (fixed || rank() == 0) PTX_STATEMENT("barrier.cluster.arrive;", );
  // CHECK: :[[@LINE+2]]:{{.*}} error: the threads of the cluster of block (0,0,0) wait for each other
  // CHECK: note: thread (0,0,0) of block (0,0,0) and 63 more in 2 blocks wait at this cluster barrier
  PTX_STATEMENT("barrier.cluster.wait;", );
}
CASE(wait_with_no_arrival) { never_arrives<<<2, 32>>>(fixed); }
