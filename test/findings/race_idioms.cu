// Lock-free idioms that race only to the letter are silent under --check, whatever the schedule.
// Their faulty relatives are in race_grid.cu and race_volatile.cu.
// RUN: %conform %s
// RUN: for seed in 1 2 3 4; do %cusim-run --check --seed $seed %s 2>&1 | count 0 || exit; done
#include "expect.cuh"

__device__ int rank() { return blockIdx.x * blockDim.x + threadIdx.x; }

// The first guess of a compare-and-swap loop is read member by member.
struct alignas(8) Pair {
  float re, im;
  __device__ Pair(float re, float im) : re(re), im(im) {}
  __device__ Pair(const Pair &other) : re(other.re), im(other.im) {}
  __device__ void operator=(const Pair &other) { re = other.re, im = other.im; }
};

__device__ Pair swap_if(Pair *cell, Pair was, Pair next) {
  using Word = unsigned long long;
  Word seen = atomicCAS((Word *)cell, reinterpret_cast<Word &>(was), reinterpret_cast<Word &>(next));
  return reinterpret_cast<Pair &>(seen);
}

__global__ void add_to_pair(Pair *cell) {
  Pair seen = *cell, was = seen;
  do {
    was = seen;
    seen = swap_if(cell, was, Pair(was.re + 1, was.im + 2));
  } while (seen.re != was.re || seen.im != was.im);
}

// The guess comes through inline PTX, which is given a finished address.
__global__ void add_to_each(float *cells) {
  for (int i = threadIdx.x; i < 4; i += blockDim.x) {
    int seen = __float_as_int(__ldcg(&cells[i])), was;
    do seen = atomicCAS((int *)&cells[i], was = seen, __float_as_int(__int_as_float(seen) + 1));
    while (seen != was);
  }
}

// Hash tables look at a slot before they claim it. A key is never 0.
__global__ void insert(int *keys, int *counts) {
  int key = rank() % 40 + 1;
  for (int slot = key * 7 % 16;; slot = (slot + 1) % 64) {
    int seen = keys[slot];
    if (seen == 0) seen = atomicCAS(&keys[slot], 0, key);
    if (seen == 0 || seen == key) return (void)atomicAdd(&counts[slot], 1);
  }
}

__global__ void insert_looking_twice(unsigned long long *keys, int *counts) {
  unsigned long long key = rank() % 40 + 1;
  for (int slot = key * 7 % 16;; slot = (slot + 1) % 64) {
    if (keys[slot] == 0) atomicCAS(&keys[slot], 0, key);
    if (keys[slot] == key) return (void)atomicAdd(&counts[slot], 1);
  }
}

// Labels only fall, and each thread retries until its own is 0.
__global__ void settle(volatile int *label) {
  while (label[rank()] != 0)
    if (label[rank() - 1] == 0) label[rank()] = 0;
}

__global__ void jump_to_root(volatile int *parent) {
  int i = rank();
  if (i > 0) parent[i] = i - 1;
  while (parent[i] != parent[parent[i]]) parent[i] = parent[parent[i]];
}

// The counter hands out work, and signals nothing.
__global__ void relax(volatile int *distance, int *next) {
  for (int job; (job = atomicAdd(next, 1)) < 512;) {
    int i = job % 128, offer = distance[(i + 127) % 128] + 1;
    if (offer < distance[i]) distance[i] = offer;
  }
}

// The look without the lock only decides whether to take it.
__global__ void check_twice(int *lock, volatile int *best) {
  int mine = blockIdx.x * 37 % 11;
  if (mine <= *best) return;
  while (atomicCAS(lock, 0, 1)) continue;
  __threadfence();
  if (mine > *best) *best = mine;
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void sequence_lock(volatile int *version, volatile int *pair) {
  if (blockIdx.x == 1) {
    for (int i = 1; i < 4; i++) {
      *version = 2 * i - 1;
      __threadfence();
      pair[0] = i, pair[1] = -i;
      __threadfence();
      *version = 2 * i;
    }
    return;
  }
  int before, sum;
  do {
    before = *version;
    __threadfence();
    sum = pair[0] + pair[1];
    __threadfence();
  } while (before % 2 || before != *version);
  version[2 + blockIdx.x] = sum;
}

// As in the programming guide, the last block has no fence of its own.
__global__ void last_block(volatile int *parts, unsigned *done, int *total) {
  parts[blockIdx.x] = blockIdx.x + 1;
  __threadfence();
  if (atomicInc(done, ~0u) != gridDim.x - 1) return;
  for (unsigned b = 0; b < gridDim.x; b++) *total += parts[b];
}

static int *ascending(int count) {
  int *values = managed<int>(count);
  for (int i = 0; i < count; i++) values[i] = 2 * i;
  return values;
}

int main() {
  float *pair = managed<float>(2), *sums = managed<float>(4);
  int *keys = managed<int>(64), *counts = managed<int>(128), *cells = managed<int>(16);
  auto *wide_keys = managed<unsigned long long>(64);
  int *labels = ascending(8), *parents = managed<int>(128), *distances = ascending(128);
  int *parts = managed<int>(8);
  add_to_pair<<<4, 8>>>((Pair *)pair);
  add_to_each<<<3, 2>>>(sums);
  insert<<<5, 64>>>(keys, counts);
  insert_looking_twice<<<5, 64>>>(wide_keys, counts + 64);
  settle<<<1, 8>>>(labels);
  jump_to_root<<<2, 64>>>(parents);
  relax<<<2, 64>>>(distances, &cells[0]);
  check_twice<<<16, 1>>>(&cells[1], &cells[2]);
  last_block<<<8, 1>>>(parts, (unsigned *)&cells[3], &cells[4]);
  sequence_lock<<<4, 1>>>(&cells[8], &cells[6]);
  CUDA_OK(cudaDeviceSynchronize());

  EXPECT_EQ(pair[0], 32);
  EXPECT_EQ(pair[1], 64);
  EXPECT_EQ(sums[3], 3);
  int full_slots = 0;
  for (int slot = 0; slot < 128; slot++) full_slots += counts[slot] == 8;
  EXPECT_EQ(full_slots, 2 * 40);
  EXPECT_EQ(labels[7], 0);
  EXPECT_EQ(distances[1], 1);
  EXPECT_EQ(cells[2], 10);
  EXPECT_EQ(cells[4], 36);
  for (int b = 0; b < 4; b++) EXPECT_EQ(cells[10 + b], 0);
  return finish();
}
