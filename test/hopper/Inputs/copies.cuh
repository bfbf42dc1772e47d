// Short names for the instructions around bulk and tensor copies.
#pragma once

#include "expect.cuh"

#include <cuda.h>
#include <stdint.h>

#define SIGNALS ".mbarrier::complete_tx::bytes"

__device__ inline unsigned at(const void *shared) { return __cvta_generic_to_shared(shared); }

__device__ inline unsigned in_rank(const void *shared, unsigned rank) {
  unsigned address;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(at(shared)), "r"(rank));
  return address;
}

__device__ inline void proxy_fence() { asm volatile("fence.proxy.async;" ::: "memory"); }

// Makes the block's writes so far visible to copies.
__device__ inline void publish() {
  proxy_fence();
  __syncthreads();
}

__device__ inline void cluster_sync() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// The whole block calls it. The first phase ends when so many bytes have come.
__device__ inline void expect_bytes(uint64_t *barrier, unsigned bytes) {
  if (!threadIdx.x)
    asm volatile("mbarrier.init.shared.b64 [%0], 1; mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;"
                 :: "r"(at(barrier)), "r"(bytes) : "memory");
  publish();
}

__device__ inline void await(uint64_t *barrier, unsigned parity = 0) {
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }"
               :: "r"(at(barrier)), "r"(parity) : "memory");
}

__device__ inline void await_stores() {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

__device__ inline void load_bytes(unsigned to, const void *from, unsigned size, unsigned barrier) {
  asm volatile("cp.async.bulk.shared::cluster.global" SIGNALS " [%0], [%1], %2, [%3];"
               :: "r"(to), "l"(from), "r"(size), "r"(barrier) : "memory");
}

__device__ inline void multicast_bytes(void *to, const void *from, unsigned size, uint64_t *barrier,
                                       uint16_t ranks) {
  asm volatile("cp.async.bulk.shared::cluster.global" SIGNALS ".multicast::cluster [%0], [%1], %2, [%3], %4;"
               :: "r"(at(to)), "l"(from), "r"(size), "r"(at(barrier)), "h"(ranks) : "memory");
}

__device__ inline void store_bytes(void *to, const void *from, unsigned size) {
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
               :: "l"(to), "r"(at(from)), "r"(size) : "memory");
}

__device__ inline void load_box(void *to, const CUtensorMap *map, int x, int y, uint64_t *barrier) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.tile" SIGNALS " [%0], [%1, {%2, %3}], [%4];"
               :: "r"(at(to)), "l"(map), "r"(x), "r"(y), "r"(at(barrier)) : "memory");
}

__device__ inline void store_box(const CUtensorMap *map, int x, int y, const void *from) {
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
               :: "l"(map), "r"(x), "r"(y), "r"(at(from)) : "memory");
}

// The arguments of cuTensorMapEncodeTiled. At first they are for 8 rows of 32 ints, all in one box.
struct Tensor {
  void *address;
  int type = CU_TENSOR_MAP_DATA_TYPE_INT32;
  unsigned rank = 2;
  cuuint64_t sizes[5] = {32, 8, 1, 1, 1}, strides[4] = {128, 1024, 1024, 1024};
  cuuint32_t box[5] = {32, 8, 1, 1, 1}, steps[5] = {1, 1, 1, 1, 1};
  int interleave = 0, swizzle = 0, promotion = 0, fill = 0;

  CUresult encode(CUtensorMap *map, decltype(cuTensorMapEncodeTiled) *function = cuTensorMapEncodeTiled) const {
    return function(map, CUtensorMapDataType(type), rank, address, sizes, strides, box, steps,
                    CUtensorMapInterleave(interleave), CUtensorMapSwizzle(swizzle),
                    CUtensorMapL2promotion(promotion), CUtensorMapFloatOOBfill(fill));
  }

  CUtensorMap map() const {
    CUtensorMap map;
    EXPECT_EQ(encode(&map), CUDA_SUCCESS);
    return map;
  }
};
