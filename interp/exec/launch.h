// One launch of a kernel, and the blocks that run it.
#pragma once

#include "interp/code/program.h"
#include "interp/exec/work_order.h"
#include "interp/memory/memory.h"

#include <stdatomic.h>

// How a launch ended. Each fault has been reported as a finding.
typedef enum Fault {
  FAULT_NONE,
  FAULT_ILLEGAL_ADDRESS,
  FAULT_MISALIGNED,
  FAULT_ADDRESS_SPACE, // an operation that its address space does not allow
  FAULT_STACK,
  FAULT_ASSERT,
  FAULT_TRAP,
  FAULT_ILLEGAL_INSTRUCTION,
  FAULT_DEADLOCK,
  FAULT_UNSUPPORTED, // also a limit; the run should end
  FAULT_CANCELLED,   // by engine_cancel; no finding
  FAULT_CUT_SHORT    // by the end of the process; no finding, but a note
} Fault;

struct LaneCall;

// An earlier kernel that, on a GPU, may still be running when this launch starts. CUDA calls that a
// programmatic dependent launch. Here it has ended, and Launch.order says so.
typedef struct Primary {
  const struct Launch *launch;
  const VectorClock *clock; // all that it follows
  bool needs_no_trigger;    // the launch may start as soon as the primary's blocks have
  bool can_be_awaited;      // by griddepcontrol.wait
} Primary;

// The submitter fills in the first part, and keeps all of it valid until `finished` is called.
typedef struct Launch {
  Kernel *kernel;
  Dim3 grid, block;
  Dim3 cluster; // in blocks; all 0 unless the kernel or the launch asks for clusters
  uint32_t dynamic_shared_bytes;
  uint8_t *parameters; // kernel->parameter_bytes of them
  bool cooperative;
  unsigned device;
  uint64_t stack_limit, heap_limit, print_limit; // bytes; 0 for the default
  bool warns_of_stack; // where a GPU's stack would overflow, though cusim's does not
  WorkOrder order;
  Primary *primaries;         // stb_ds array; empty unless races are checked
  const VectorClock *settled; // with those: what has ended by its start, whatever they do
  HostStack launched_at;
  // Called once, on a worker thread, with no lock of the engine's held.
  void (*finished)(struct Launch *launch);
  // Offers a call to a function that neither the module nor the interpreter defines, for one lane.
  // Returns false if the name is unknown. May be null.
  bool (*call_external)(struct LaneCall *call, const char *name);
  void *context;

  // Results, valid in `finished`.
  _Atomic Fault fault;
  char *
      output; // what device code printed, in block order: an stb_ds array for the submitter to free

  // The engine's.
  uint64_t id;                    // counts launches from 1
  struct Recording *recording;    // null unless the debugger may want it again: see recording.h
  uint32_t recording_number;      // likewise 0
  uint32_t race_number;           // the race check's for it, which outlasts its shadow
  _Atomic uint64_t printed_bytes; // counted against print_limit; 0 when submitted
  void *shadow[SHADOW_COUNT];     // each belongs to its observer

  // While its blocks run side by side under observers: see sched/spread.h.
  bool is_spread, has_strong_loads;
  _Atomic bool needs_order;
  _Atomic bool is_best_in_order; // an observer has found that rounds would not pay
  uint64_t round;                // counts those of all launches, from 1
} Launch;

// The first fault is the one that counts.
static inline void launch_fail(Launch *launch, Fault fault) {
  Fault none = FAULT_NONE;
  if (fault < FAULT_CANCELLED && launch->is_spread)
    launch->needs_order = true;
  else
    atomic_compare_exchange_strong(&launch->fault, &none, fault);
}

static inline Dim3 launch_cluster_shape(const Launch *launch) {
  return launch->cluster.x ? launch->cluster : (Dim3){1, 1, 1};
}

enum { WARP_SIZE = 32, MAX_BLOCK_THREADS = 1024, MAX_BLOCK_WARPS = MAX_BLOCK_THREADS / WARP_SIZE };

enum { RECENT_HOST_OBJECTS = 8 };

// Neighbouring blocks of a spread launch, which one thread runs.
typedef struct SpreadTurn {
  struct ListedUpdate *updates; // see spread_write.c
  void *shadow[SHADOW_COUNT];   // each belongs to its observer
} SpreadTurn;

// Small blocks that share nothing may be joined: neighbours in x then run as the threads of one.
typedef struct Block {
  Launch *launch;
  const Program *program;
  Dim3 position;
  uint64_t index; // linear
  uint32_t thread_count, multiprocessors;
  uint32_t joined;         // how many blocks this stands for, from `position` on
  Object *shared;          // stb_ds array, in the order of program->shared
  Object **shared_by_slot; // by the slot in their addresses
  uint32_t shared_slot_count;
  uint32_t rank; // within its cluster
  uint32_t cluster_size;
  struct Block **cluster;  // its cluster's blocks, by rank; without clusters, itself alone
  uint64_t *random;        // null unless the schedule is seeded
  struct LateCopies *late; // null unless the seed has put off some of its copies
  Object parameters;
  Object *host_objects[RECENT_HOST_OBJECTS]; // the adopted objects that it used last
  char *output;                              // stb_ds array: what its threads printed
  const struct Observer *const *observers; // null-terminated; null when nothing watches this block
  struct WorkerStates *worker;             // the observers' states for the worker that now runs it
  SpreadTurn *turn;                        // null unless the launch is spread
  uint16_t listeners[OBJECT_KIND_COUNT];   // see choose_listeners in observer.h
  bool may_join;                           // all its observers follow joined blocks
  bool alone;                              // no other worker runs, so atomics need no bus lock
  uint64_t *clock;                         // null to use the real time
  struct WarpProducts *products;           // see ops/unfinished_products.h
  struct BlockWaits *waits;                // see ops/waits.h
  void *shadow[SHADOW_COUNT];              // each belongs to its observer
} Block;

// Whether a shared address says which block it is in.
static inline bool block_has_ranks(const Block *block) {
  return block->cluster_size > 1 && block->program->has_true_offsets;
}

// What the program says of a shared variable's object, which is of any block of the cluster.
static inline const Variable *shared_variable_of(const Object *object) {
  const Block *block = object->owner;
  return &block->program->shared[object - block->shared];
}

static inline bool is_shared_in_slot(const Object *object, uint32_t slot) {
  return object->kind == OBJECT_SHARED && shared_variable_of(object)->slot == slot;
}

// Whether the object is a shared variable of another block of the cluster.
static inline bool is_remote_shared(const Block *block, const Object *object) {
  return object->kind == OBJECT_SHARED && object->owner != block;
}

// The shared variable that begins at or last before this offset in the block's shared memory, which
// is all that a matrix descriptor keeps of an address. Null if there is none.
Object *block_shared_at(const Block *block, uint32_t offset);

// The object for a shared or local variable, still without an address or storage.
static inline Object object_for_variable(ObjectKind kind, const Variable *variable) {
  return (Object){.size = variable->size,
                  .kind = kind,
                  .devices = UINT32_MAX,
                  .name = variable->name,
                  .element_size = variable->element_size,
                  .shape = variable->shape,
                  .declared = variable->declared};
}
