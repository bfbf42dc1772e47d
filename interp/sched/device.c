// The occupancy model.
#include "interp/sched/device.h"

#include "interp/exec/launch.h"

#include <sys/param.h>

// As in cuda_occupancy.h: a warp takes its registers in granules, all from one of four partitions.
unsigned device_resident_warps(const Program *program) {
  enum { REGISTER_GRANULE = 256, PARTITIONS = 4 };
  uint64_t registers = program->entry->on_gpu.registers ?: THREAD_REGISTERS;
  uint64_t warps = MULTIPROCESSOR_REGISTERS / PARTITIONS /
                   __builtin_align_up(registers * WARP_SIZE, REGISTER_GRANULE) * PARTITIONS;
  return MIN(warps, device_part()->multiprocessor_threads / WARP_SIZE);
}

unsigned device_resident_blocks(const Program *program, uint32_t block_threads,
                                uint64_t dynamic_shared_bytes) {
  const DevicePart *part = device_part();
  uint64_t shared_bytes = program_shared_bytes(program) + dynamic_shared_bytes;
  if (!block_threads || block_threads > MAX_BLOCK_THREADS ||
      shared_bytes > part->block_shared_bytes)
    return 0;
  unsigned blocks =
      device_resident_warps(program) * WARP_SIZE / __builtin_align_up(block_threads, WARP_SIZE);
  shared_bytes = __builtin_align_up(shared_bytes + part_reserved_bytes(part), part->shared_granule);
  if (shared_bytes) blocks = MIN(blocks, part->multiprocessor_shared_bytes / shared_bytes);
  return MIN(blocks, part->multiprocessor_blocks);
}
