// The state of the debugger, and how its files and its fronts call each other.
//
// A launch's own run never goes backwards. To show the past, it stays held up where it has come to,
// its *frontier*. Memory is put back as the launch found it (exec/recording.h), and a copy of the
// launch, a *replay*, runs on a second engine up to the wanted moment:
//
//     start                                                    frontier
//       |----------------- the launch itself ---------------------->| held up
//       |------------- a replay ------------>| held up: this is what the user sees
//
// Only the debugger observes a replay, and what it prints or finds is dropped. So the checks, the
// trace and the output know nothing of it. Going forwards, a replay runs to the frontier, by which
// time it has put memory back as it was there. It is then dismissed, and the launch itself goes on.
//
// To find the last time that something happened takes two replays: one to look, and one to go
// there.
#pragma once

#include "interp/debugger/debugger.h"
#include "interp/debugger/points.h"
#include "interp/exec/recording.h"

#include <pthread.h>

// An event of a launch. Each block counts its own, so that the count does not depend on which
// others are watched.
typedef struct Moment {
  uint64_t block, tick; // a tick of 0 is no moment
} Moment;

static inline bool same_moment(Moment a, Moment b) {
  return a.block == b.block && a.tick == b.tick;
}

typedef enum StopReason {
  STOP_NONE,
  STOP_STEP,
  STOP_RETURN,
  STOP_THREAD_END, // it never came to the wanted line
  STOP_BREAKPOINT,
  STOP_WATCHPOINT,
  STOP_FINDING,
  STOP_EARLIER_ACCESS, // these two are of a race
  STOP_LATER_ACCESS,
  STOP_PAUSE,
  STOP_LAUNCH_START,
  STOP_LAUNCH_END,
  STOP_EXIT
} StopReason;

typedef struct Stop {
  StopReason reason;
  Moment moment;
  ThreadId thread;
  unsigned point; // its number
  Change change;  // at a watchpoint
} Stop;

typedef enum AimKind {
  AIM_NOTHING,
  AIM_STEP,     // the thread begins a line, no deeper than `depth`
  AIM_RETURN,   // it is back in a call that is less deep than that
  AIM_ANY_LINE, // any thread begins a line
  AIM_LINE,     // the thread begins the line of `place`
  AIM_ACCESS,   // it touches `address` there
} AimKind;

// What a run is to stop at.
typedef struct Aim {
  AimKind kind;
  ThreadId thread;
  uint64_t depth, address;
  SourceLocation place;
  bool skips_line; // the thread already seems to be at the line that it will begin next
  bool heeds_breakpoints, heeds_watchpoints;
  Moment limit;        // a replay stops there in any case
  bool looks_back;     // it stops nowhere else, but notes where it last would have
  bool includes_limit; // in that search
} Aim;

// The latest lines that threads have begun, which mostly spare a step back its first replay.
enum { TRAIL_LENGTH = 1024 };
typedef struct Footprint {
  Moment moment;
  unsigned first_thread;
  LaneMask lanes;
  uint64_t depth;
} Footprint;

// A launch itself, or a replay.
typedef struct Run {
  Scene scene;
  Moment now;
  Stop stop;  // where it is held up, or last was
  Stop found; // when it looks back
  bool is_held, is_at_frontier, has_ended;
  uint64_t footprints, oldest_footprint; // the trail is a ring, from the second up to the first
  Footprint trail[TRAIL_LENGTH];
} Run;

// The latest finding in a launch.
typedef struct FindingStop {
  Finding finding; // it owns the message
  Stop stop;
  bool is_unseen; // it was in a block that was not watched, so only a replay can show its threads
  bool is_late;   // it is a race that was reported only after its access, and is shown at that
} FindingStop;

typedef struct DebuggedLaunch {
  Recording recording; // first, so that a pointer to it is one to this
  Run own, replay;
  Launch copy;       // the replay's
  uint64_t clock;    // Block.clock, at the start
  bool skips_blocks; // those that cannot stop are not watched
  FindingStop latest, race;
  const Program *program;
  PointInProgram
      *breakpoints; // stb_ds array: those in that program, as of this version of the list
  uint64_t points_version;
  struct {
    uint64_t first;
    bool is_known, is_wanted;
  } last_blocks; // the answer for some joined blocks
} DebuggedLaunch;

// Whoever uses any of this, or of points.h, holds the lock. A front holds it while it serves a
// command, but for the time that the program runs.
typedef struct Session {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  const Options *options;
  Engine *engine, *replayer;
  int (*conclude)(int status);
  void (*while_running)(void); // the front's, which is called now and then

  bool is_open, has_started, is_quitting, has_said_goodbye;
  _Atomic bool is_running, is_detached, wants_pause;
  DebuggedLaunch **launches; // stb_ds array: those in flight
  Aim aim;
  uint64_t aimed_launch; // its id

  // Where it is stopped. These are null before the start, and after the exit.
  DebuggedLaunch *launch;
  Run *run;
  Stop stop;
  ThreadId focus;
  unsigned level; // of the selected call
  uint64_t moves; // counts the changes of the stop and of the focus
  int exit_status;
  char *news;            // lines for the user since the last stop, or null
  char *condition_error; // of the point that has stopped it, or null
} Session;

extern Session session;

static inline void session_lock(void) { pthread_mutex_lock(&session.lock); }
static inline void session_unlock(void) { pthread_mutex_unlock(&session.lock); }
static inline void session_wake(void) { pthread_cond_broadcast(&session.changed); }

// session.c
[[gnu::format(printf, 1, 2)]] void session_add_news(const char *format, ...);
void session_focus_on(ThreadId id);
Thread session_thread(ThreadId id); // it has no launch if none is stopped
void session_view(View *view);      // of the selected call of the thread in focus
// For a front, once it has told the user of STOP_EXIT. It lets go of the lock.
void session_say_goodbye(void);
// Ends the process. The launch's own worker must do that, if it is held up.
[[noreturn]] void session_quit(void);

// events.c
Observer *make_observer(bool for_replays);
// aim.c: these are called for a run's events.
bool aim_wants_block(DebuggedLaunch *launch, const Run *run, uint64_t block);
// The reason is STOP_NONE unless the aim is met. `access` may be null.
Stop aim_judge(DebuggedLaunch *launch, Run *run, const Access *access);
// The last line that the thread began before now, no deeper than that. No moment if it is not
// known.
Moment trail_find(const Run *run, ThreadId thread, uint64_t depth, bool includes_now);

// assign.c: carries out a probe that has inputs, and describes the write. False if there is none.
bool assign_mirror(Gang *gang, const Op *op, uint64_t offsets[GANG_LANES], Access *write);

// travel.c. These return when the program has stopped again; or at once, with a message to free.
typedef enum Motion { MOVE_CONTINUE, MOVE_NEXT, MOVE_STEP, MOVE_FINISH } Motion;
char *travel_refusal(Motion motion, bool backwards); // null if the next may be called
// Before the start, a step goes to the first line of any kernel.
void travel(Motion motion, bool backwards);
// To a thread whose block is not resident, it goes forwards or backwards to the present line.
char *travel_to_thread(ThreadId id);
char *travel_to_race(bool earlier);

// front/: each talks to the user until the program ends. They begin with the lock held.
void prompt_prepare(void);
void prompt_serve(void);
void dap_serve(int socket);
