// What one warp's memory request costs, by the rules that the CUDA programming guide gives for
// compute capability 8.0.
#pragma once

#include "interp/exec/launch.h"
#include "interp/observe/profile/counts.h"

enum { WIDEST_ACCESS = 16 };

// Each lane touches `size` bytes at its address. More than one instruction can move takes several
// requests.
void count_global_request(Counts *counts, const uint64_t addresses[WARP_SIZE], uint32_t lanes,
                          uint64_t size);
void count_shared_request(Counts *counts, const uint64_t addresses[WARP_SIZE], uint32_t lanes,
                          uint64_t size);

// The same counts, in fewer steps, for lanes that between them touch every byte of one span, each
// with a single aligned instruction.
void count_dense_request(Counts *counts, bool shared, uint64_t address, uint64_t bytes);
