// The engine runs launches on worker threads. All functions are thread-safe.
#pragma once

#include "interp/exec/observer.h"
#include "interp/exec/spin.h"

typedef struct Engine Engine;

// A stall: every thread of every launch spins on memory, and only someone else can change that.
typedef struct Stall {
  size_t launches;       // how many there are
  Object **host_objects; // stb_ds array: the managed and pinned memory that they read
  bool reads_more;       // there may be more of that than is listed
} Stall;

typedef enum StallVerdict {
  STALL_LOOK_AGAIN, // memory may have changed
  STALL_WAIT,       // someone may yet change it
  STALL_DEADLOCK,   // no one can
  STALL_CUT_SHORT   // the process is ending, and takes with it whoever might have
} StallVerdict;

// These are called with no lock held, and any may be null.
typedef struct EngineClient {
  // Asked again and again during a stall. The client may start other work. Null means deadlock.
  StallVerdict (*judge_stall)(const Stall *stall);
  // The launches are not stalled, but for a long while they have only been in loops that may wait
  // for someone else; or for far longer no block has ended. `kernel` names one.
  void (*long_wait)(const char *kernel);
  // The run is being halted: write out what finished launches printed.
  void (*flush_output)(void);
} EngineClient;

// The options and the null-terminated observers must outlive it. Workers start on first use.
// With a seed or an observer one worker runs, and takes launches in the order given unless they
// spin. It may get help with their blocks: see spread.h.
Engine *engine_create(const Options *options, Observer *const *observers, EngineClient client);

// Starts a launch whose configuration is valid. Launches in flight run concurrently.
void engine_submit(Engine *engine, Launch *launch);

// For the debugger: a second engine, which gives a copy of one of the first's launches the same
// bytecode and schedule. It may run only while the first is held up, since they share spare blocks.
Engine *engine_create_replayer(const Engine *original, Observer *const *observers);
DecodeMode engine_watched_mode(const Engine *engine);
// What kernels read for the time. Only an observer's event may ask.
uint64_t engine_clock(const Engine *engine);
// `clock` is what that was when the launch began.
void engine_replay(Engine *replayer, Launch *launch, uint64_t clock);

// Ends the launches in flight with FAULT_CANCELLED: those of one device, or all if it is negative.
// Returns without waiting for them.
void engine_cancel(Engine *engine, int device);

// The process is ending. Launches go on for at most this much effort, and for less if no block
// ends. Then a note says so, and they end with FAULT_CUT_SHORT. An effort of 0 lifts the limits
// again.
void engine_wind_down(Engine *engine, Effort most);

// Of all launches so far. Safe in a signal handler.
Effort engine_effort(const Engine *engine);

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
void engine_routine_object_use(Engine *engine, Object *object);
void engine_routine(Engine *engine, const RoutineEvent *event);
void engine_lifetime(Engine *engine, const LifetimeEvent *event);
void engine_range(Engine *engine, const char *name, bool instant);
// False if an observer could not write its output.
bool engine_finish_observers(Engine *engine);
