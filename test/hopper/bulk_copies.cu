// Bulk copies and reductions in every direction, multicasts, st.async and red.async.
// RUN: %conform-seeds %s -arch=sm_90a -lcuda
#include "Inputs/copies.cuh"

#include <vector>

constexpr unsigned THREADS = 32, BLOCKS = 4, ROW = THREADS * sizeof(int);

// Block 1 sends to the blocks of the mask, itself among them or not.
__global__ void __cluster_dims__(BLOCKS) multicast(const __grid_constant__ CUtensorMap map, const int *in, uint16_t ranks) {
  __shared__ alignas(1024) int tile[8][THREADS], row[THREADS];
  __shared__ uint64_t barrier;
  unsigned t = threadIdx.x;
  bool receives = ranks >> blockIdx.x % BLOCKS & 1;
  row[t] = -1;
  expect_bytes(&barrier, receives ? sizeof tile + sizeof row : 0);
  cluster_sync();
  if (blockIdx.x % BLOCKS == 1 && !t) {
    multicast_bytes(row, in + 4, ROW, &barrier, ranks);
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global" SIGNALS ".multicast::cluster.L2::cache_hint"
                 " [%0], [%1, {0, 0}], [%2], %3, %4;"
                 :: "r"(at(tile)), "l"(&map), "r"(at(&barrier)), "h"(ranks), "l"(0ULL) : "memory");
  }
  await(&barrier);
  EXPECT_EQ(row[t], receives ? int(t + 4) : -1);
  for (unsigned y = 0; receives && y < 8; y++) EXPECT_EQ(tile[y][t ^ 4 * y], int(THREADS * y + t));
  cluster_sync();
}

// Each block writes to the next in every way there is.
__global__ void __cluster_dims__(BLOCKS) ring(const int *in) {
  __shared__ alignas(16) int own[THREADS], copied[THREADS], summed[THREADS], loaded[THREADS], least;
  __shared__ int4 vectors[THREADS];
  __shared__ uint64_t barrier, wide[THREADS];
  int t = threadIdx.x, rank = blockIdx.x, next = (rank + 1) % BLOCKS, last = (rank + BLOCKS - 1) % BLOCKS;
  own[t] = 100 * rank + t, summed[t] = 1000;
  if (!t) least = 7;
  expect_bytes(&barrier, 4 * ROW + sizeof vectors + sizeof wide);
  cluster_sync();
  unsigned signal = in_rank(&barrier, next);
  if (!t) {
    asm volatile("cp.async.bulk.shared::cluster.shared::cta" SIGNALS " [%0], [%1], %2, [%3];"
                 :: "r"(in_rank(copied, next)), "r"(at(own)), "n"(ROW), "r"(signal) : "memory");
    asm volatile("cp.reduce.async.bulk.shared::cluster.shared::cta" SIGNALS ".add.s32 [%0], [%1], %2, [%3];"
                 :: "r"(in_rank(summed, next)), "r"(at(own)), "n"(ROW), "r"(signal) : "memory");
  }
  // Several threads copy at once, and the last ones copy nothing.
  load_bytes(in_rank(loaded + t % 8 * 4, next), in + 4 * rank + t % 8 * 4, t < 8 ? 16 : 0, signal);
  asm volatile("st.async.weak.shared::cluster" SIGNALS ".v4.b32 [%0], {%1, 2, 3, %2}, [%3];"
               :: "r"(in_rank(vectors + t, next)), "r"(t), "r"(rank), "r"(signal) : "memory");
  asm volatile("st.async" SIGNALS ".u64 [%0], %1, [%2];"
               :: "l"(__cluster_map_shared_rank(wide + t, next)), "l"(uint64_t(rank) << 40 | t),
                  "l"(__cluster_map_shared_rank(&barrier, next)) : "memory");
  asm volatile("red.async.relaxed.cluster.shared::cluster" SIGNALS ".min.s32 [%0], %1, [%2];"
               :: "r"(in_rank(&least, next)), "r"(5 - t - rank), "r"(signal) : "memory");
  await(&barrier);
  EXPECT_EQ(copied[t], 100 * last + t);
  EXPECT_EQ(summed[t], 1000 + 100 * last + t);
  EXPECT_EQ(loaded[t], 4 * last + t);
  EXPECT(vectors[t].x == t && vectors[t].y == 2 && vectors[t].z == 3 && vectors[t].w == last);
  EXPECT_EQ(wide[t], uint64_t(last) << 40 | t);
  EXPECT_EQ(least, 5 - 31 - last);
  cluster_sync();
}

// All blocks reduce the same value into each element of 16 bytes, and end as soon as they may.
template <typename T, void start(T *, T *)> __global__ void reduce(T *to, T operand) {
  __shared__ alignas(16) T from[16 / sizeof(T)];
  from[threadIdx.x] = operand;
  publish();
  if (threadIdx.x) return;
  start(to, from);
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
}

template <typename T, void start(T *, T *)> void check_reduction(int blocks, T before, T operand, T after) {
  constexpr unsigned COUNT = 16 / sizeof(T);
  T *to = managed<T>(COUNT + 1);
  for (unsigned i = 0; i <= COUNT; i++) to[i] = before;
  reduce<T, start><<<blocks, COUNT>>>(to, operand);
  CUDA_OK(cudaDeviceSynchronize());
  for (unsigned i = 0; i <= COUNT; i++) EXPECT_EQ(to[i], i < COUNT ? after : before);
}

static std::vector<void (*)()> reductions;

#define REDUCES_AS(n, T, operation, ...)                                                           \
  __device__ void start##n(T *to, T *from) {                                                       \
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group." operation " [%0], [%1], 16;" \
                 :: "l"(to), "r"(at(from)) : "memory");                                            \
  }                                                                                                \
  static void check##n() { check_reduction<T, start##n>(__VA_ARGS__); }                            \
  static const bool listed##n = (reductions.push_back(check##n), true);
#define REDUCES_AT(n, ...) REDUCES_AS(n, __VA_ARGS__)
#define REDUCES(...) REDUCES_AT(__LINE__, __VA_ARGS__)

// The type, the operation, how many blocks do it, the value before, the operand and the value after.
REDUCES(unsigned, "add.u32", 500, 1, 3, 1501)
REDUCES(uint64_t, "add.u64", 2, 1, 1ULL << 31, (1ULL << 32) + 1)
REDUCES(int, "min.s32", 1, 1, -1, -1)
REDUCES(unsigned, "min.u32", 1, 1, -1, 1)
REDUCES(int64_t, "max.s64", 1, -5, 2, 2)
REDUCES(unsigned, "inc.u32", 3, 4, 5, 1)
REDUCES(unsigned, "dec.u32", 3, 1, 5, 4)
REDUCES(unsigned, "and.b32", 1, 12, 10, 8)
REDUCES(uint64_t, "or.b64", 1, 12, 10, 14)
REDUCES(unsigned, "xor.b32", 1, 12, 10, 6)
REDUCES(float, "add.f32", 4, 1, 0.25f, 2)
REDUCES(float, "add.f32", 1, 0x1p-140f, 0x1p-140f, 0)
REDUCES(double, "add.f64", 4, 1, 0.25, 2)
REDUCES(uint16_t, "add.noftz.f16", 1, 0x3c00, 0x3800, 0x3e00)
REDUCES(uint16_t, "max.bf16", 1, 0xbf80, 0x3f00, 0x3f00)

int main() {
  int *in = managed<int>(8 * THREADS);
  for (unsigned i = 0; i < 8 * THREADS; i++) in[i] = i;
  Tensor tensor{in};
  tensor.swizzle = CU_TENSOR_MAP_SWIZZLE_128B;
  for (uint16_t ranks : {0b1111, 0b1100, 0b0010}) multicast<<<2 * BLOCKS, THREADS>>>(tensor.map(), in, ranks);
  ring<<<BLOCKS, THREADS>>>(in);
  CUDA_OK(cudaDeviceSynchronize());
  for (auto check : reductions) check();
  return finish();
}
