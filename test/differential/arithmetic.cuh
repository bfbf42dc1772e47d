// What the programs of arithmetic.py are written with, and their run on both device and host.
#pragma once

#include "hash.cuh"

#include <math.h>

constexpr u32 cells = 8, most_threads = 300, blocks = 2, table_size = 2048;

struct Thread {
  u32 id, block, size, argument;
  u32 *shared, *global; // `cells` for each thread of the block
  u8 *bytes;
  const u32 *words; // the middle of a table
  const i8 *chars;
  const i64 *longs;
};

struct Record {
  i16 shorts[3];
  u64 wide;
};

CALLED Record turn(Record record, u32 by) {
  return {{record.shorts[by % 3], i16(by), record.shorts[0]}, record.wide * 3 + by};
}

template <typename T> INLINED T divisor(T value) {
  return value == 0 || value == T(-1) ? 5 : value;
}
template <typename T> INLINED i64 to_integer(T x) {
  return x > T(-9e18) && x < T(9e18) ? i64(x) : 7;
}

struct Memory {
  i64 table[table_size];
  u32 global[blocks][cells * most_threads];
  u8 bytes[blocks][cells * most_threads];
  u64 results[blocks][most_threads];
};

using Program = u64(Thread, Record, u32, i64);

INLINED Thread enter(Memory *memory, u32 *shared, u32 id, u32 block, u32 size, u32 argument) {
  for (u32 i = 0; i < cells; i++) shared[i * size + id] = id + i;
  const i64 *middle = memory->table + table_size / 2;
  return {id,
          block,
          size,
          argument,
          shared,
          memory->global[block],
          memory->bytes[block],
          (const u32 *)middle,
          (const i8 *)middle,
          middle};
}

CALLED u64 leave(u64 hash, const u32 *shared, u32 id, u32 size) {
  for (u32 i = 0; i < cells; i++) hash = mix(hash, shared[i * size + id]);
  return hash;
}

template <Program *program> __global__ void run_on_device(Memory *memory, u32 argument) {
  __shared__ u32 shared[cells * most_threads];
  Thread t = enter(memory, shared, threadIdx.x, blockIdx.x, blockDim.x, argument);
  u64 hash = program(t, {}, argument + t.id, t.longs[t.id]);
  memory->results[t.block][t.id] = leave(hash, shared, t.id, t.size);
}

static void compare(Program *program, void (*kernel)(Memory *, u32), int seed, u32 size,
                    u32 argument) {
  static Memory *device = managed<Memory>(), host;
  host = {};
  for (u32 i = 0; i < table_size; i++)
    host.table[i] = i % 5 ? mix(mix(seed, i), i) * 0x9e3779b1 : i % 7;
  *device = host;
  kernel<<<blocks, size>>>(device, argument);

  u32 shared[cells * most_threads];
  for (u32 block = 0; block < blocks; block++)
    for (u32 id = 0; id < size; id++) {
      Thread t = enter(&host, shared, id, block, size, argument);
      host.results[block][id] = leave(program(t, {}, argument + id, t.longs[id]), shared, id, size);
    }
  CUDA_OK(cudaDeviceSynchronize());
  if (memcmp(&host, device, sizeof host)) expect::fail("arithmetic", seed, "as on the host");
}

template <Program *program> void compare(int seed, u32 size, u32 argument) {
  compare(program, run_on_device<program>, seed, size, argument);
}
