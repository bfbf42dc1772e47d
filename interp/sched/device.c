// The occupancy model.
#include "interp/sched/device.h"

#include "interp/exec/launch.h"

// As in cuda_occupancy.h: a warp takes its registers in granules, all from one of four partitions.
unsigned device_resident_warps(const Program *program) {
  enum { REGISTER_GRANULE = 256, PARTITIONS = 4, MOST_WARPS = MULTIPROCESSOR_THREADS / WARP_SIZE };
  uint64_t registers = program->entry->on_gpu.registers ?: THREAD_REGISTERS;
  uint64_t warps = MULTIPROCESSOR_REGISTERS / PARTITIONS /
                   __builtin_align_up(registers * WARP_SIZE, REGISTER_GRANULE) * PARTITIONS;
  return warps < MOST_WARPS ? (unsigned)warps : MOST_WARPS;
}

unsigned device_resident_blocks(const Program *program, uint32_t block_threads,
                                uint64_t dynamic_shared_bytes) {
  enum { SHARED_GRANULE = 128 };
  uint64_t block_shared_bytes = program_shared_bytes(program) + dynamic_shared_bytes;
  if (!block_threads || block_threads > MAX_BLOCK_THREADS ||
      block_shared_bytes > BLOCK_SHARED_BYTES_OPT_IN)
    return 0;
  unsigned blocks =
      device_resident_warps(program) * WARP_SIZE / __builtin_align_up(block_threads, WARP_SIZE);
  uint64_t by_shared =
      MULTIPROCESSOR_SHARED_BYTES /
      __builtin_align_up(block_shared_bytes + RESERVED_SHARED_BYTES, SHARED_GRANULE);
  if (by_shared < blocks) blocks = (unsigned)by_shared;
  return blocks < MULTIPROCESSOR_BLOCKS ? blocks : MULTIPROCESSOR_BLOCKS;
}
