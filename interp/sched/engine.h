// The engine runs launches on worker threads. All functions are thread-safe.
#pragma once

#include "interp/exec/observer.h"

typedef struct Engine Engine;

typedef struct EngineClient {
  // Asked, with no lock held, while every launch only spins on memory. Returns true if something
  // else might still change memory: a host thread that is not waiting, or other work, which the
  // client should now start. Null means never.
  bool (*may_unblock)(void *context);
  // The run is being halted: write out what finished launches printed. May be null.
  void (*flush_output)(void);
  void *context;
} EngineClient;

// The options and the null-terminated observers must outlive it. Workers start on first use.
// With a seed or an observer one worker runs, and takes launches in the order given unless they
// spin.
Engine *engine_create(const Options *options, Observer *const *observers, EngineClient client);

// Starts a launch whose configuration is valid. Launches in flight run concurrently.
void engine_submit(Engine *engine, Launch *launch);

// Ends the launches in flight with FAULT_CANCELLED: those of one device, or all if it is negative.
// Returns without waiting for them.
void engine_cancel(Engine *engine, int device);

// Stops the workers for good, and adds notes that say where the threads are. Gives a finding with
// no location that of the first note. What kernels have printed so far goes to stdout.
void engine_halt(Engine *engine, Finding *finding);

// The oldest launch in flight, for a progress display. False if there is none.
typedef struct Progress {
  uint64_t launch_id, blocks_done, blocks;
  const char *kernel;
} Progress;
bool engine_progress(Engine *engine, Progress *progress);

// Events from outside kernels, passed on to the observers in turn with the kernels' own.
void engine_allocation_begin(Engine *engine, Object *object);
void engine_object_end(Engine *engine, Object *object);
void engine_transfer(Engine *engine, const Transfer *transfer);
void engine_range(Engine *engine, const char *name, bool instant);
// False if an observer could not write its output.
bool engine_finish_observers(Engine *engine);
