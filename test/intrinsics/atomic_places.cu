// Atomics in awkward places: on the last bytes of an object, in a thread's own memory, and all on
// one number.
// RUN: %conform %s
#include "expect.cuh"

#include <cuda/atomic>
#include <cuda/barrier>

using u64 = unsigned long long;
enum { THREADS = 70 };

template <typename T> __device__ void count_in(T *cells, int count) {
  cuda::atomic_ref<T, cuda::thread_scope_block> own(cells[threadIdx.x % count]);
  own.fetch_add(1);
  __syncthreads();
  EXPECT_EQ(own.load(), THREADS / count);
}

template <typename T> __global__ void count_in_global(T *cells, int count) {
  count_in(cells, count);
}

__device__ char in_variable[7];

__global__ void count_in_declared() {
  __shared__ char first[5], second[2];
  if (threadIdx.x < 5) first[threadIdx.x] = 0;
  if (threadIdx.x < 2) second[threadIdx.x] = 0;
  __syncthreads();
  count_in(first, 5);
  count_in(second, 2);
  count_in(in_variable, 7);
}

__global__ void count_by_hand(char *cells, int count) {
  size_t byte = size_t(cells + threadIdx.x % count);
  unsigned *word = (unsigned *)(byte & ~size_t(3)), old = *word, guess;
  do {
    guess = old;
    old = atomicCAS(word, guess, guess + (1U << byte % 4 * 8));
  } while (old != guess);
}

template <typename T> void check_counts(void (*kernel)(T *, int), int count) {
  T *cells, counts[7];
  CUDA_OK(cudaMalloc(&cells, count * sizeof(T)));
  CUDA_OK(cudaMemset(cells, 0, count * sizeof(T)));
  kernel<<<1, THREADS>>>(cells, count);
  CUDA_OK(cudaMemcpy(counts, cells, count * sizeof(T), cudaMemcpyDeviceToHost));
  for (int i = 0; i < count; i++) EXPECT_EQ(counts[i], THREADS / count);
  CUDA_OK(cudaFree(cells));
}

__global__ void update_own() {
  cuda::barrier<cuda::thread_scope_thread> barrier(1);
  for (int phase = 0; phase < 3; phase++) barrier.arrive_and_wait();

  u64 wide[2] = {~0U, ~0U}, old, *cell = &wide[threadIdx.x % 2];
  asm volatile("atom.add.u64 %0, [%1], %2;" : "=l"(old) : "l"(cell), "l"(u64(threadIdx.x))
               : "memory");
  EXPECT_EQ(old, ~0U);
  EXPECT_EQ(*cell, u64(~0U) + threadIdx.x);
  EXPECT_EQ(wide[1 - threadIdx.x % 2], ~0U);

  float sum = threadIdx.x;
  asm volatile("red.add.f32 [%0], 0.5;" ::"l"(&sum) : "memory");
  EXPECT_EQ(sum, threadIdx.x + 0.5f);
}

// The first thread adds `first`, and each other one adds `rest`.
__global__ void add_to_one(float *sums, float first, float rest) {
  __shared__ float shared;
  if (threadIdx.x == 0) shared = 0;
  __syncthreads();
  atomicAdd(sums, threadIdx.x ? rest : first);
  atomicAdd(&shared, threadIdx.x ? rest : first);
  __syncthreads();
  if (threadIdx.x == 0) sums[1] = shared;
}

// In any order the sums are these. Only global memory flushes subnormals.
void check_sums(int threads, float first, float rest, unsigned in_global, unsigned in_shared) {
  unsigned *sums = managed<unsigned>(2);
  add_to_one<<<1, threads>>>((float *)sums, first, rest);
  CUDA_OK(cudaDeviceSynchronize());
  EXPECT_EQ(sums[0], in_global);
  EXPECT_EQ(sums[1], in_shared);
}

// Each thread finds the start, or what some other thread has put there.
__global__ void find_extremes(int *extremes) {
  int value = threadIdx.x == 40 ? -9 : threadIdx.x == 66 ? 9 : threadIdx.x % 3;
  int least = atomicMin(extremes, value), most = atomicMax(extremes + 1, value);
  EXPECT(least == 0 || (least == -9 && value != -9));
  EXPECT(most >= 0 && (most <= 2 || (most == 9 && value != 9)));
}

int main() {
  int *extremes = managed<int>(2);
  find_extremes<<<1, THREADS>>>(extremes);
  CUDA_OK(cudaDeviceSynchronize());
  EXPECT(extremes[0] == -9 && extremes[1] == 9);
  for (int threads : {5, 64}) {
    unsigned count = __builtin_bit_cast(unsigned, float(threads));
    check_sums(threads, 1, 1, count, count);
    check_sums(threads, 0x1p-149f, 0x1p-149f, 0, threads);
    check_sums(threads, INFINITY, -INFINITY, 0x7fffffff, 0x7fffffff);
  }
  check_sums(2, 0x3p-127f, -0x1p-126f, 0, 0x400000);
  for (int count : {1, 2, 5, 7}) {
    check_counts(count_in_global<char>, count);
    check_counts(count_in_global<short>, count);
    check_counts(count_by_hand, count);
  }
  count_in_global<<<1, THREADS>>>(managed<char>(5), 5);
  count_in_declared<<<1, THREADS>>>();
  update_own<<<2, THREADS>>>();
  CUDA_OK(cudaDeviceSynchronize());
  return finish();
}
