// What traces and profiles show of clusters and asynchronous work. The counts follow from the source.
// UNSUPPORTED: through-nvcc
// DEFINE: %{run} = %cusim-run %s -arch=sm_90a -lcuda
// DEFINE: %{check} = %python %S/../trace/Inputs/check_formats.py
// RUN: %{run} --trace --trace-events async,barrier,launch --trace-block 1 2>&1 | FileCheck %s --check-prefix=TEXT
// RUN: %{run} --trace=%t.jsonl --trace-format jsonl
// RUN: %{check} jsonl %t.jsonl | FileCheck %s --check-prefix=EVENTS
// RUN: FileCheck %s --check-prefix=JSONL <%t.jsonl
// RUN: %{run} --trace=%t.json --trace-format perfetto
// RUN: %{check} perfetto %t.json | FileCheck %s --check-prefix=PERFETTO
// RUN: for seed in 1 2 3; do %{run} --seed $seed --trace=%t.json --trace-format perfetto && %{check} perfetto %t.json >/dev/null || exit; done
// RUN: %{run} --profile=%t.profile.json
// RUN: %python %S/../profile/Inputs/show_counts.py %t.profile.json bulk_copies bulk_bytes products remote_shared_requests global_sectors bank_conflicts | FileCheck %s --check-prefix=COUNTS
// RUN: %{run} --profile 2>&1 | FileCheck %s --check-prefix=TABLE
// RUN: %{run} --profile=%t.html && FileCheck %s --check-prefix=HTML <%t.html
#include <cooperative_groups.h>
#include <cuda.h>

__device__ unsigned shared(const void *pointer) { return __cvta_generic_to_shared(pointer); }

// TEXT: launch 1: pipeline, grid (2,1,1), block (128,1,1), cluster (2,1,1)
// JSONL: {"event": "launch", {{.*}} "block_size": [128,1,1], "cluster": [2,1,1],
__global__ void __cluster_dims__(2) pipeline(const __grid_constant__ CUtensorMap map, const int *in, int *out) {
  __shared__ alignas(128) int tile[1024];
  __shared__ long long full;
  __shared__ int inbox[128];
  auto cluster = cooperative_groups::this_cluster();
  // TEXT: w3 ffffffff  * waits for the launches that it depends on
  cudaGridDependencySynchronize();
  if (threadIdx.x == 0) {
    // TEXT: w0 00000001  * initialises mbarrier full; the even phase has 1 pending and 0 bytes to come
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared(&full)));
    // TEXT: * fences shared memory for the async proxy
    asm volatile("fence.proxy.async.shared::cta;");
    // TEXT: * arrives at mbarrier full, expecting 4096 bytes; the even phase has 0 pending and 4096 bytes to come
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 4096;" ::"r"(shared(&full)));
    // TEXT: * starts cp.async.bulk: 1024 bytes from in to tile[0], to signal full
    // TEXT: * its copy tells mbarrier full of 1024 bytes; the even phase has 0 pending and 3072 bytes to come
    // JSONL: {"event": "bulk-copy", {{.*}} "instruction": "cp.async.bulk", "size": 1024, "from": "in", "to": "tile[0]", "mbarrier": "full"}
    // COUNTS: line [[@LINE+2]]: 2 2048 0 0 0 0
    // TABLE: waits  bulk bytes  products  remote
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 1024, [%2];" ::"r"(shared(tile)), "l"(in), "r"(shared(&full)) : "memory");
    // TEXT: * starts cp.async.bulk.tensor: 3072 bytes from in to tile[256], to signal full
    // TEXT: of 3072 bytes, which ends a phase; the odd phase has 1 pending and 0 bytes to come
    // JSONL: "action": "bytes", "mbarrier": "full", "written": 3072, "ends_phase": 1, "parity": 1, "pending": 1, "bytes": 0}
    // COUNTS-NEXT: line [[@LINE+1]]: 2 6144 0 0 0 0
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0, 0}], [%2];" ::"r"(shared(tile + 256)), "l"(&map), "r"(shared(&full)) : "memory");
  }
  // TEXT: w3 ffffffff  * arrives at the cluster's barrier, as rank 1
  // TEXT: w3 ffffffff  * passes the cluster's barrier, as rank 1
  // The other warps have had less to do than warp 0. They wait, and both blocks go on together.
  // PERFETTO-DAG: block (1,0,0), warp 1: passes the cluster's barrier for {{[2-9]|[1-9][0-9]}} until [[OPENS:[0-9]+]]
  // PERFETTO-DAG: block (0,0,0), warp 3: passes the cluster's barrier for {{[2-9]|[1-9][0-9]}} until [[OPENS]]{{$}}
  cluster.sync();
  // TEXT: w3 ffffffff  * passes mbarrier full; the odd phase
  asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], 0; @!done bra again; }" ::"r"(shared(&full)) : "memory");

  unsigned long long descriptor = (shared(tile) & 0x3ffff) >> 4 | 8ULL << 16 | 16ULL << 32;
  float sums[4];
  // TEXT: w0 ffffffff  * starts wgmma.mma_async
  // TEXT-NEXT: w0 ffffffff  * commits a group of wgmma
  // TEXT: * waits until at most 0 groups of wgmma are running
  // COUNTS-NEXT: line [[@LINE+1]]: 0 0 2 0 0 0
  asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, 0, 1, 1, 0, 0; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" : "=f"(sums[0]), "=f"(sums[1]), "=f"(sums[2]), "=f"(sums[3]) : "l"(descriptor) : "memory");

  // JSONL: "address": "inbox@1[5]", "object": "inbox@1", "offset": 20, "size": 4, "space": "shared", "rank": 1}
  // COUNTS-NEXT: line [[@LINE+1]]: 0 0 0 8 0 0
  cluster.map_shared_rank(inbox, cluster.block_rank() ^ 1)[threadIdx.x] = sums[0];
  cluster.sync();
  // TEXT: * lets dependent launches start
  cudaTriggerProgrammaticLaunchCompletion();
  if (threadIdx.x != 0) return;
  // TEXT: * starts cp.async.bulk: 512 bytes from tile[0] to out+512
  // TEXT: * commits a group of cp.async.bulk
  // TEXT: * waits until at most 0 groups of cp.async.bulk are reading
  // COUNTS-NEXT: line [[@LINE+2]]: 2 1024 0 0 0 0
  // COUNTS-NOT: line
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 512; cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::"l"(out + blockIdx.x * 128), "r"(shared(tile)) : "memory");
}

// EVENTS: event bulk-copy 6
// EVENTS-NEXT: event cluster-arrive 16
// EVENTS-NEXT: event cluster-pass 16
// EVENTS-NEXT: event commit-group 10
// EVENTS: event launch-dependents 8
// EVENTS: event mbarrier 16
// EVENTS-NEXT: event product 2
// EVENTS-NEXT: event proxy-fence 2
// EVENTS: event wait-group 10
// EVENTS-NEXT: event wait-primaries 8

// TABLE: total {{.*}} 16 9216 2 8{{$}}
// TABLE: kernel plain
// TABLE-NEXT: waits{{$}}
// HTML: <th>waits</th><th>bulk bytes</th><th>products</th><th>remote</th>
// HTML: <td>16</td><td>9216</td><td>2</td><td>8</td>
// HTML: <th>waits</th><th>line</th>
__global__ void plain() {}

int main() {
  int *in, *out;
  cudaMalloc(&in, 4096);
  cudaMalloc(&out, 1024);
  cudaMemset(in, 0, 4096);
  CUtensorMap map;
  cuuint64_t size[] = {32, 32}, stride[] = {128};
  cuuint32_t box[] = {32, 24}, steps[] = {1, 1};
  if (cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, in, size, stride, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                             CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE))
    return 1;
  pipeline<<<2, 128>>>(map, in, out);
  plain<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
