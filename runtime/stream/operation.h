// An operation is one thing that a stream or a graph node can do. A task is work that does one.
#pragma once

#include "interp/exec/lifetime_event.h"
#include "interp/sched/launch_limits.h"
#include "runtime/memory/allocation.h"
#include "runtime/memory/binary.h"
#include "runtime/memory/copy.h"

typedef struct KernelCall {
  const void *function; // as the program named it; null when device code did
  Kernel *kernel;
  DeviceCode *code;          // that the kernel is part of
  Dim3 grid, block, cluster; // as the program gave them
  LaunchShape shape;         // what it runs as
  uint32_t shared_bytes;
  bool cooperative;
  bool may_start_early; // before the stream's last kernel has ended: see dependent.h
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

typedef struct Operation Operation;
typedef struct Task Task;
typedef struct EarlyEdge EarlyEdge;

// All that streams and graphs need to know of one kind of operation. Any function may be null.
typedef struct OperationKind {
  const char *label;                // for people
  enum cudaGraphNodeType node_type; // what it is in a graph
  WorkKind work;                    // WORK_MARKER if it runs nothing itself
  void (*run)(Task *task);          // a kernel's must also clear the operation, and finish the work
  void (*own)(Operation *copy);     // gives a copy of the bytes its own of all that it refers to
  void (*clear)(Operation *operation);
  bool (*may_signal_host)(const Operation *operation); // see Work
} OperationKind;

// The rest are in launch.h and graph/.
extern const OperationKind EMPTY_OPERATION, EVENT_RECORD_OPERATION, EVENT_WAIT_OPERATION,
    CALLBACK_OPERATION, ALLOCATE_OPERATION, FREE_OPERATION, COPY_OPERATION, FILL_OPERATION,
    ROUTINE_OPERATION;

// CUDA has no such type. To the program, the node is a kernel whose parameters it cannot get or
// set.
static const enum cudaGraphNodeType ROUTINE_NODE_TYPE = cudaGraphNodeTypeCount;

struct Operation {
  const OperationKind *kind;
  Device *device;
  Context *context; // on that device
  HostStack issued_at;
  union {
    KernelCall kernel;
    Copy copy;
    Fill fill;
    Routine routine;
    HostCall host;
    Graph *graph;
    Event *event;
    Allocation *allocation;
    Conditional conditional;
    Arrival arrival;
    Loan *loan;
  };
};

static inline enum cudaGraphNodeType operation_type(const Operation *operation) {
  return operation->kind->node_type;
}

struct Task {
  Work work;
  Operation operation;
  Launch launch;
  struct DeviceLaunches *_Atomic children; // what its kernel has queued
  bool repeats;                            // a later round of a conditional loop
  EarlyEdge *early_edges;                  // stb_ds array: see dependent.h
  Work *settled;                           // with those, a marker for its other dependencies
};

// An operation in the current context, issued by the caller, with nothing else filled in.
Operation operation_begin(const OperationKind *kind);
// One that runs a copy of the routine. A host library does all of its work in this way, and so is
// ordered in its stream, captured in graphs, and seen by the checks.
Operation operation_for_routine(const Routine *routine);
Operation operation_clone(const Operation *operation);
void operation_clear(Operation *operation);

// Takes over the operation, whose kind runs something. The task is yet to be submitted.
Task *task_create(const Operation *operation, uint64_t stream);
// False once its device has failed, or the end of the process has cancelled it.
bool task_is_live(const Task *task);
