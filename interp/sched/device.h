// The simulated GPU: a few multiprocessors of the chosen part. Its size never depends on the host.
#pragma once

#include "interp/base/part.h"
#include "interp/code/program.h"

enum {
  DEVICE_MULTIPROCESSORS = 8,
  MULTIPROCESSOR_REGISTERS = 65536,
  BLOCK_SHARED_BYTES = 48 * 1024, // unless the kernel asks for more
  THREAD_REGISTERS = 32,          // what a kernel is said to use, unless ptxas has counted them
  DEVICE_CLOCK_KHZ = 1000 * 1000,
  PORTABLE_CLUSTER_BLOCKS = 8, // a kernel may allow up to MAX_CLUSTER_BLOCKS
  MAX_BLOCK_DEPTH = 64,
  MAX_GRID_HEIGHT = 65535, // and depth
};

// How many of a kernel's warps a multiprocessor has registers and places for.
unsigned device_resident_warps(const Program *program);

// How many blocks fit on a multiprocessor. Occupancy queries and the cooperative limit both use it.
unsigned device_resident_blocks(const Program *program, uint32_t block_threads,
                                uint64_t dynamic_shared_bytes);

// How many clusters of so many blocks fit on the device, given the answer of
// device_resident_blocks. A real part has the multiprocessors for its largest cluster, so one fits
// if a block does.
static inline unsigned device_resident_clusters(unsigned blocks_on_each, unsigned cluster_blocks) {
  return blocks_on_each * DEVICE_MULTIPROCESSORS / cluster_blocks ?: blocks_on_each > 0;
}
