// The limits that a launch must keep to, and the words for one that it breaks.
#pragma once

#include "interp/base/dim3.h"
#include "interp/code/program.h"

typedef struct LaunchShape {
  Dim3 grid, block;
  Dim3 cluster; // in blocks; all 0 for none
} LaunchShape;

typedef struct LaunchRequest {
  const Kernel *kernel;
  const Program *program;
  LaunchShape shape; // as the program gives it
  uint64_t dynamic_shared_bytes;
  uint32_t allowed_dynamic_bytes;
  bool cooperative;
} LaunchRequest;

// These differ in the error that CUDA gives.
typedef enum LimitKind {
  LIMIT_NONE,
  LIMIT_OF_SHAPE,
  LIMIT_OF_KERNEL,
  LIMIT_OF_CLUSTER,
  LIMIT_OF_RESOURCES,
  LIMIT_OF_RESIDENCE
} LimitKind;

typedef struct BrokenLimit {
  LimitKind kind;
  char *reason; // the caller frees it
  const char *advice;
} BrokenLimit;

// The first that it breaks; all zero if there is none.
BrokenLimit find_broken_limit(const LaunchRequest *request);

// What a launch of the given shape runs as, with what the kernel's attributes say.
LaunchShape complete_shape(const Kernel *kernel, LaunchShape given);

// As find_broken_limit, for a cluster's size alone.
BrokenLimit find_broken_cluster_limit(const Kernel *kernel, Dim3 given);

// The most in a cluster, given the part and the kernel's attributes.
uint32_t most_cluster_blocks(const Kernel *kernel);

// The most in a block, given the kernel's __launch_bounds__ and its registers.
uint32_t most_block_threads(const Kernel *kernel, const Program *program);
