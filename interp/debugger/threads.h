// Finds the threads of a launch that is stopped: where each is, what it does, and through which
// calls it came there.
#pragma once

#include "interp/code/symbols.h"
#include "interp/exec/frame.h"

// By linear indices. It means the same in a launch and in its replays.
typedef struct ThreadId {
  uint64_t block;
  unsigned thread;
} ThreadId;

static inline bool same_thread(ThreadId a, ThreadId b) {
  return a.block == b.block && a.thread == b.thread;
}

typedef enum ThreadState : uint8_t {
  THREAD_ABSENT, // its block has ended, or has not begun
  THREAD_ENDED,
  THREAD_UNSTARTED,
  THREAD_RUNNING,
  THREAD_READY,
  THREAD_SPINNING,
  THREAD_AT_WARP_OPERATION,
  THREAD_AT_BARRIER
} ThreadState;

typedef struct Thread {
  const Launch *launch;
  ThreadId id;
  ThreadState state;
  Gang *gang; // null if it is absent
  unsigned lane;
  Frame *frame; // null unless it is alive
  const Op *op;
} Thread;

// What the debugger can see of a launch.
typedef struct Scene {
  Launch *launch;
  Block **blocks; // stb_ds array: the resident ones that are watched
  Gang *gang;     // that ran last, and its operation
  const Op *op;
} Scene;

// One of the user's functions that a thread is in. Several share a frame if they are inlined.
typedef struct Call {
  Frame *frame;
  const DebugScope *scope;
  SourceLocation location;
} Call;

// Null unless the operation is one of the debugger's probes.
static inline const Statement *statement_at(const Op *op) {
  return op->opcode == OP_probe && op->immediate == OBSERVER_DEBUGGER ? op->detail : nullptr;
}

ThreadId thread_in_lane(const Gang *gang, unsigned lane);
ThreadId thread_at_position(const Launch *launch, Dim3 block, Dim3 thread);
Dim3 block_position(const Launch *launch, ThreadId id);
Dim3 thread_position(const Launch *launch, ThreadId id);
// GANG_LANES if the thread is not in that gang.
unsigned lane_of_thread(const Gang *gang, ThreadId id);

Thread find_thread(const Scene *scene, ThreadId id);
// One of those that are running the scene's operation.
Thread running_thread(const Scene *scene, unsigned lane);

// Level 0 is the innermost. False if there is no such call.
bool thread_call(const Thread *thread, unsigned level, Call *call);
// Calls that are further in have larger numbers.
uint64_t call_depth(const Frame *frame, const DebugScope *scope);

// The object that an address is in or near for this thread, or null.
Object *thread_find_object(const Thread *thread, uint64_t address);
