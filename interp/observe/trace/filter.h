// Which launches, blocks, threads and events a trace shows.
#pragma once

#include "interp/exec/launch.h"

enum {
  SHOW_INSTRUCTIONS = 1,
  SHOW_MEMORY = 2, // the instructions that touch memory
  SHOW_DIVERGENCE = 4,
  SHOW_BARRIERS = 8,
  SHOW_LAUNCHES = 16,
  SHOW_COPIES = 32,
  SHOW_RANGES = 64,
  SHOW_ASYNC = 128,
  SHOW_WARPS = SHOW_INSTRUCTIONS | SHOW_MEMORY | SHOW_DIVERGENCE | SHOW_BARRIERS | SHOW_ASYNC,
  SHOW_ALL = SHOW_WARPS | SHOW_LAUNCHES | SHOW_COPIES | SHOW_RANGES
};

typedef struct Filter {
  const Options *options;
  unsigned events;
  bool matched; // some launch has had the kernel, block and thread that are asked for
} Filter;

// Returns null, or a message that the caller frees.
char *filter_start(Filter *filter, const Options *options);

bool filter_passes_launch(Filter *filter, const Launch *launch);
bool filter_passes_block(Filter *filter, const Launch *launch, Dim3 position);

// The lanes of a warp that pass.
uint32_t filter_lanes(const Filter *filter, const Launch *launch, unsigned warp);
