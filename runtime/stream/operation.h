// An operation is one thing that a stream or a graph node can do. A task is work that does one.
#pragma once

#include "runtime/memory/allocation.h"
#include "runtime/memory/copy.h"

typedef struct KernelCall {
  const void *function; // as the program named it; null when device code did
  Kernel *kernel;
  Dim3 grid, block;
  uint32_t shared_bytes;
  bool cooperative;
  uint8_t *parameters;
} KernelCall;

typedef struct HostCall {
  cudaHostFn_t function;
  cudaStreamCallback_t stream_callback; // in place of the function
  cudaStream_t stream;
  void *data;
} HostCall;

typedef struct Conditional {
  cudaGraphConditionalHandle handle;
  enum cudaGraphConditionalNodeType type;
  Graph **bodies; // stb_ds array
} Conditional;

// It owns its parameters, staged bytes and graphs, and a reference to its allocation.
typedef struct Operation {
  enum cudaGraphNodeType type;
  Device *device;
  HostStack issued_at;
  union {
    KernelCall kernel;
    Copy copy;
    Fill fill;
    HostCall host;
    Graph *graph;
    Event *event;
    Allocation *allocation;
    Conditional conditional;
  };
} Operation;

typedef struct Task {
  Work work;
  Operation operation;
  Launch launch;
  struct DeviceLaunches *_Atomic children; // what its kernel has queued
  bool repeats;                            // a later round of a conditional loop
} Task;

// An operation on the current device, issued by the caller, with nothing else filled in.
Operation operation_begin(enum cudaGraphNodeType type);
Operation operation_clone(const Operation *operation);
void operation_clear(Operation *operation);

// Takes over the operation, which is no graph or event operation. The task is yet to be submitted.
Task *task_create(const Operation *operation, uint64_t stream);
