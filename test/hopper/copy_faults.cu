// Bulk and tensor copies that break the rules for their operands, or that carry undefined bytes.
// RUN: %status 66 %cusim-run %s -arch=sm_90a -lcuda 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %status 66 %cusim-run --check %s -arch=sm_90a -lcuda 2>%t
// RUN: FileCheck %s --check-prefixes=CHECK,INIT --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %status 66 %cusim-run --keep-going %s -arch=sm_90a -lcuda 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %conform %s -arch=sm_90a -lcuda -- fixed
#include "../findings/Inputs/cases.cuh"
#include "Inputs/copies.cuh"

// A place is reported only once for each kind of finding, so every kernel has instructions of its own.
#define LOAD_BYTES(space, to, from, size, barrier)                                                 \
  asm volatile("cp.async.bulk." space ".global" SIGNALS " [%0], [%1], %2, [%3];"                   \
               :: "r"(to), "l"(from), "r"(size), "r"(barrier) : "memory")
#define LOAD_BOX(to, map, x, y)                                                                    \
  expect_bytes(&barrier, 1024);                                                                    \
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global" SIGNALS " [%0], [%1, {%2, %3}], [%4];" \
               :: "r"(at(to)), "l"(map), "r"(x), "r"(y), "r"(at(&barrier)) : "memory");            \
  await(&barrier)
#define SHARED(count)                                                                              \
  __shared__ alignas(1024) int tile[count];                                                        \
  __shared__ uint64_t barrier
#define MAP const __grid_constant__ CUtensorMap map

__global__ void sized(const int *in, int size) {
  SHARED(8);
  expect_bytes(&barrier, size);
  // CHECK: :[[@LINE+1]]:{{.*}} error: the cp.async.bulk of thread (0,0,0) has a size of 24 bytes, which is not a multiple of 16 [misaligned]
  LOAD_BYTES("shared::cta", at(tile), in, size, at(&barrier));
  await(&barrier);
}
CASE(odd_size) { sized<<<1, 1>>>(zeroed(8), fixed ? 32 : 24); }

__global__ void offset(const int *in, int first) {
  SHARED(8);
  expect_bytes(&barrier, 32);
  // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}} reads at in[1], which is not aligned to 16 bytes [misaligned]
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reads a span of 32 bytes up to {{.*}}in[15], past the end of its 48 bytes [out-of-bounds]
  LOAD_BYTES("shared::cta", at(tile), in + first, 32, at(&barrier));
  await(&barrier);
}
CASE(misaligned_source) { offset<<<1, 1>>>(zeroed(12), fixed ? 4 : 1); }
CASE(short_source) { offset<<<1, 1>>>(zeroed(12), fixed ? 4 : 8); }

__global__ void __cluster_dims__(2) spread(const int *in, uint16_t ranks) {
  SHARED(4);
  expect_bytes(&barrier, 16);
  cluster_sync();
  // CHECK: error: {{.*}} has the multicast mask 0x7, but its cluster has 2 blocks [invalid-address]
  if (!blockIdx.x) multicast_bytes(tile, in, 16, &barrier, ranks);
  await(&barrier);
  cluster_sync();
}
CASE(wide_mask) { spread<<<2, 1>>>(zeroed(4), fixed ? 3 : 7); }

__global__ void __cluster_dims__(2) remote(const int *in, bool as_own, unsigned to, unsigned signalled) {
  SHARED(4);
  expect_bytes(&barrier, blockIdx.x == to ? 16 : 0);
  cluster_sync();
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} writes to the block of rank 1, but signals barrier{{.*}} in the block of rank 0
  if (!blockIdx.x && !as_own) LOAD_BYTES("shared::cluster", in_rank(tile, to), in, 16, in_rank(&barrier, signalled));
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} is given tile[0]{{.*}}, which is not in its block's shared memory
  if (!blockIdx.x && as_own) LOAD_BYTES("shared::cta", in_rank(tile, to), in, 16, in_rank(&barrier, signalled));
  await(&barrier);
  cluster_sync();
}
CASE(barrier_elsewhere) { remote<<<2, 1>>>(zeroed(4), false, 1, fixed); }
CASE(not_own_block) { remote<<<2, 1>>>(zeroed(4), true, !fixed, !fixed); }

__global__ void placed(MAP, int first) {
  SHARED(288);
  // CHECK: :[[@LINE+2]]:{{.*}} error: the cp.async.bulk.tensor of thread (0,0,0) writes at tile[16], which is not aligned to 128 bytes
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} writes a span of 1024 bytes up to {{.*}}tile[319], past the end of its 1152 bytes
  LOAD_BOX(tile + first, &map, 0, 0);
}
CASE(misaligned_box) { placed<<<1, 1>>>(Tensor{zeroed(256)}.map(), fixed ? 32 : 16); }
CASE(box_overruns) { placed<<<1, 1>>>(Tensor{zeroed(256)}.map(), fixed ? 32 : 64); }

__global__ void moved(MAP, int x, int y) {
  SHARED(256);
  // CHECK: :[[@LINE+3]]:{{.*}} error: {{.*}} starts at coordinate 2, or 8 bytes into a row, which is not a multiple of 16
  // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}} reads a span of 1024 bytes up to byte 1023 of a device allocation, past the end of its 896 bytes
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} is .2d, but its tensor map has rank 3
  LOAD_BOX(tile, &map, x, y);
}
CASE(misaligned_column) { moved<<<1, 1>>>(Tensor{zeroed(256)}.map(), fixed ? 4 : 2, 0); }
CASE(short_tensor) { moved<<<1, 1>>>(Tensor{zeroed(224)}.map(), 0, fixed ? -1 : 0); }
CASE(other_rank) { moved<<<1, 1>>>(Tensor{zeroed(256), CU_TENSOR_MAP_DATA_TYPE_INT32, 3U - fixed}.map(), 0, 0); }

__global__ void by_pointer(const CUtensorMap *maps) {
  SHARED(256);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} finds no valid tensor map at maps[0]: each boxDim must be from 1 to 256
  LOAD_BOX(tile, maps, 0, 0);
}
CASE(map_never_copied) {
  CUtensorMap map = Tensor{zeroed(256)}.map(), *maps = zeroed<CUtensorMap>();
  if (fixed) CUDA_OK(cudaMemcpy(maps, &map, sizeof map, cudaMemcpyHostToDevice));
  by_pointer<<<1, 1>>>(maps);
}

__global__ void add_box(MAP, int y) {
  __shared__ alignas(128) int tile[256];
  tile[threadIdx.x] = 1;
  publish();
  // CHECK: :[[@LINE+3]]:{{.*}} error: the cp.reduce.async.bulk.tensor of thread (0,0,0) stores at coordinate -1 in dimension 1
  // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}} has an operation that its tensor map's data type lacks
  // INIT: :[[@LINE+1]]:{{.*}} error: {{.*}} [uninitialized]
  if (!threadIdx.x) asm volatile("cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [%0, {0, %1}], [%2];" :: "l"(&map), "r"(y), "r"(at(tile)) : "memory");
  await_stores();
}
CASE(store_before_start) { add_box<<<1, 256>>>(Tensor{zeroed(256)}.map(), fixed ? 1 : -1); }
CASE(adds_bytes) { add_box<<<1, 256>>>(Tensor{zeroed(256), fixed ? CU_TENSOR_MAP_DATA_TYPE_INT32 : 0}.map(), 0); }
CASE(adds_to_unwritten) { add_box<<<1, 256>>>(Tensor{fixed ? zeroed(256) : unwritten(256)}.map(), 0); }

// Only the first four columns are written. In row 1 the swizzle takes them to the second four.
__global__ void swizzled(MAP, int index) {
  SHARED(256);
  LOAD_BOX(tile, &map, 0, 0);
  // INIT: :[[@LINE+1]]:{{.*}} error: {{.*}} [uninitialized]
  if (tile[index]) printf("not zero\n");
}
CASE(unwritten_columns) {
  Tensor tensor{unwritten(256)};
  tensor.swizzle = CU_TENSOR_MAP_SWIZZLE_128B;
  CUDA_OK(cudaMemset2D(tensor.address, 128, 0, 16, 8));
  swizzled<<<1, 1>>>(tensor.map(), fixed ? 36 : 32);
}
