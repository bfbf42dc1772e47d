// What the kernels of launches.py are written with, and their run on both device and host.
#pragma once

#include "hash.cuh"

#include <initializer_list>
#include <vector>

constexpr u32 bins = 300, most_threads = 512, input_bytes = 4000, planes = 5, record_bytes = 40;

template <typename T> INLINED T lesser(T a, T b) { return a < b ? a : b; }
template <typename T> INLINED T greater(T a, T b) { return a > b ? a : b; }
INLINED u64 mix(u64 hash, uint4 value) {
  return mix(mix(hash, value.x - value.y), value.z ^ value.w);
}

INLINED u64 mix_pair(u64 hash, u64 first, u64 second) { return mix(mix(hash, first), second); }

template <typename T, int count> struct Record {
  T fields[count];
  __host__ __device__ __forceinline__ static Record of(u64 hash) {
    Record record;
    for (int i = 0; i < count; i++) record.fields[i] = T(hash >> 5 * i);
    return record;
  }
};

template <typename T, int count> INLINED u64 mix_record(u64 hash, Record<T, count> record) {
  for (T field : record.fields) hash = mix(hash, field);
  return hash;
}

template <typename T> INLINED T spread(u64 hash) {
  if constexpr (std::is_same_v<T, uint4>)
    return {u32(hash), u32(hash >> 8), u32(hash >> 16), u32(hash >> 32)};
  else
    return T(hash);
}

template <typename T> INLINED void add(T *counter, u32 amount) {
#ifdef __CUDA_ARCH__
  atomicAdd(counter, amount);
#else
  *counter += amount;
#endif
}

template <typename T> INLINED void add_by_comparing(T *counter, u32 amount) {
#ifdef __CUDA_ARCH__
  for (T guess = 0, old; (old = atomicCAS(counter, guess, guess + amount)) != guess;) guess = old;
#else
  *counter += amount;
#endif
}

// Each array is an allocation of its exact size.
struct Arrays {
  u8 *input, *output;
  u64 *hashes;
  u32 *counts32;
  unsigned long long *counts64;
};

struct Thread : Arrays {
  static constexpr u32 bytes = input_bytes;
  uint3 thread, block;
  dim3 size, grid;
  u32 bound, threads, total, local, global;
  void *shared;

  __host__ __device__ __forceinline__ Thread(Arrays arrays, uint3 thread, uint3 block, dim3 size,
                                             dim3 grid, u32 bound, void *shared)
      : Arrays(arrays), thread(thread), block(block), size(size), grid(grid), bound(bound),
        threads(size.x * size.y * size.z), total(threads * grid.x * grid.y * grid.z),
        local((thread.z * size.y + thread.y) * size.x + thread.x),
        global(((block.z * grid.y + block.y) * grid.x + block.x) * threads + local),
        shared(shared) {}

  __host__ __device__ u32 transposed() const {
    return local * (total / threads) + global / threads;
  }
  // In a picture of the whole grid, of which each block is a tile.
  __host__ __device__ u32 tiled() const {
    u32 row = ((block.z * size.z + thread.z) * grid.y + block.y) * size.y + thread.y;
    return (row * grid.x + block.x) * size.x + thread.x;
  }
  template <typename T> __host__ __device__ const T *in() const { return (const T *)input; }
  // The arrays of a plane, from the widest element down, take 32 bytes for each thread.
  template <typename T> __host__ __device__ T *out(u32 plane) const {
    return (T *)(output + size_t(total) * (plane * 32 + 32 - 2 * sizeof(T)));
  }
  template <typename T> __host__ __device__ T *records(u32 plane) const {
    return (T *)(output + size_t(total) * (planes * 32 + plane * record_bytes));
  }
};

template <typename Kernel> __global__ void run_on_device(Arrays arrays, u32 bound) {
  void *shared = nullptr;
  if constexpr (!std::is_void_v<typename Kernel::Shared>) {
    __shared__ typename Kernel::Shared cells[most_threads];
    shared = cells;
  }
  Thread t(arrays, threadIdx, blockIdx, blockDim, gridDim, bound, shared);
  u64 hash = 0;
  typename Kernel::Own own[12] = {};
  Kernel::before(t, hash, own);
  if constexpr (!std::is_void_v<typename Kernel::Shared>) {
    ((typename Kernel::Shared *)shared)[t.local] = hash + t.global;
    __syncthreads();
  }
  Kernel::after(t, hash, own);
  t.hashes[t.global] = hash;
}

struct Launch {
  dim3 grid, size;
  u32 bound;
};

static uint3 position(dim3 size, u32 index) {
  return {index % size.x, index / size.x % size.y, index / size.x / size.y};
}

template <typename Kernel> void run_on_host(Arrays arrays, Launch launch) {
  struct State {
    u64 hash;
    typename Kernel::Own own[12];
  };
  u32 threads = launch.size.x * launch.size.y * launch.size.z;
  for (u32 block = 0; block < launch.grid.x * launch.grid.y * launch.grid.z; block++) {
    u64 shared[most_threads];
    State states[most_threads] = {};
    for (u32 step = 0; step < 2 * threads; step++) {
      Thread t(arrays, position(launch.size, step % threads), position(launch.grid, block),
               launch.size, launch.grid, launch.bound, shared);
      State &state = states[t.local];
      (step < threads ? Kernel::before : Kernel::after)(t, state.hash, state.own);
      t.hashes[t.global] = state.hash;
      if constexpr (!std::is_void_v<typename Kernel::Shared>)
        if (step < threads) ((typename Kernel::Shared *)shared)[t.local] = state.hash + t.global;
    }
  }
}

static void compare(int seed, Launch launch, void (*kernel)(Arrays, u32),
                    void (*on_host)(Arrays, Launch)) {
  size_t total =
      launch.grid.x * launch.grid.y * launch.grid.z * launch.size.x * launch.size.y * launch.size.z;
  std::vector<u8> host[] = {
      std::vector<u8>(input_bytes), std::vector<u8>(total * planes * (32 + record_bytes)),
      std::vector<u8>(total * 8), std::vector<u8>(bins * 4), std::vector<u8>(bins * 8)};
  for (u32 i = 0; i < input_bytes; i++) host[0][i] = mix(mix(seed, i), i) >> 13;
  u8 *device[5], *native[5];
  for (int i = 0; i < 5; i++) {
    native[i] = host[i].data();
    CUDA_OK(cudaMalloc(&device[i], host[i].size()));
    CUDA_OK(cudaMemcpy(device[i], native[i], host[i].size(), cudaMemcpyHostToDevice));
  }
  auto arrays = [](u8 **each) {
    return Arrays{each[0], each[1], (u64 *)each[2], (u32 *)each[3], (unsigned long long *)each[4]};
  };
  kernel<<<launch.grid, launch.size>>>(arrays(device), launch.bound);
  on_host(arrays(native), launch);
  for (int i = 0; i < 5; i++) {
    std::vector<u8> result(host[i].size());
    CUDA_OK(cudaMemcpy(result.data(), device[i], result.size(), cudaMemcpyDeviceToHost));
    if (result != host[i]) expect::fail("launches", seed, "as on the host");
    CUDA_OK(cudaFree(device[i]));
  }
}

template <typename Kernel> void compare(int seed, std::initializer_list<Launch> launches) {
  for (Launch launch : launches) compare(seed, launch, run_on_device<Kernel>, run_on_host<Kernel>);
}
