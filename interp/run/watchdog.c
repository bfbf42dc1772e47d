// The thread that watches a run from outside: --timeout, the progress display, and the signals
// that ask it to end.
#include "interp/run/watchdog.h"

#include "interp/base/c_locale.h"
#include "interp/base/containers.h"
#include "interp/base/run_clock.h"
#include "interp/base/status.h"
#include "interp/base/text.h"
#include "interp/base/thread.h"
#include "interp/report/status_line.h"
#include "interp/run/overdue.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static const double QUIET_SECONDS = 2, WATCH_INTERVAL = 0.2, IDLE_INTERVAL = 3600;
// To wake this much too late, the process must have been stopped, as by Ctrl-Z.
static const double STOPPED_SECONDS = 1;

// A global, because a signal handler must reach it.
static struct {
  Engine *engine;
  int (*finish)(int);
  double timeout, started_at;
  double due_at; // when the thread should next look at the clock
  bool shows_progress;
  pid_t process;
  sem_t interrupt;
  atomic_int signal; // the one that interrupted the run
  atomic_bool stood_down;
  uint64_t launch_id; // the oldest launch in flight, and when it was first seen to be
  double launch_seen_at;
} watchdog;

// By the time of day, since glibc 2.28 has no sem_clockwait. The caller asks the run's clock again.
static bool is_interrupted_within(double seconds) {
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  long nanoseconds = until.tv_nsec + (long)(seconds * 1e9);
  until =
      (struct timespec){until.tv_sec + nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
  return sem_timedwait(&watchdog.interrupt, &until) == 0;
}

static void show_progress(double now) {
  Progress progress;
  if (!engine_progress(watchdog.engine, &progress)) progress.launch_id = 0;
  if (progress.launch_id != watchdog.launch_id) {
    watchdog.launch_id = progress.launch_id;
    watchdog.launch_seen_at = now;
    status_line_clear();
  }
  double elapsed = now - watchdog.launch_seen_at;
  if (!progress.launch_id || elapsed < QUIET_SECONDS) return;
  char *text = format_string("cusim: %" PRIu64 " of %" PRIu64 " blocks (%d%%) in %d s: %s",
                             progress.blocks_done, progress.blocks,
                             (int)(100 * (double)progress.blocks_done / (double)progress.blocks),
                             (int)elapsed, progress.kernel);
  status_line_show(text);
  free(text);
}

// Takes over the reason.
static void report_threads(FindingKind kind, char *reason, const char *advice) {
  Progress progress;
  Finding finding = {.kind = kind, .advice = advice};
  if (engine_progress(watchdog.engine, &progress)) {
    finding.kernel = progress.kernel;
    finding.message = format_string("%s with %" PRIu64 " of %" PRIu64 " blocks of %s done", reason,
                                    progress.blocks_done, progress.blocks, progress.kernel);
  } else {
    finding.message = format_string("%s in host code, with no kernel running", reason);
  }
  free(reason);
  engine_halt(watchdog.engine, &finding);
  finding_report(&finding);
}

[[noreturn]] static void end_by_timeout(void) {
  overdue_watch(watchdog.engine, STATUS_TIMEOUT, 0);
  char seconds[32];
  format_in_c_locale(seconds, sizeof seconds, "%g", watchdog.timeout);
  report_threads(FINDING_TIMEOUT, format_string("timed out after %s s", seconds),
                 "if the program is only slow, raise --timeout or give it a smaller problem");
  int status = watchdog.finish(STATUS_TIMEOUT);
  fflush(stdout);
  _exit(status);
}

[[noreturn]] static void end_by_interrupt(void) {
  overdue_watch(watchdog.engine, 128 + watchdog.signal, watchdog.signal);
  Progress progress;
  if (!watchdog.stood_down && engine_progress(watchdog.engine, &progress))
    report_threads(FINDING_INTERRUPTED, format_string("interrupted"), nullptr);
  watchdog.finish(128 + watchdog.signal);
  fflush(stdout);
  die_by_signal(watchdog.signal);
}

static thread_local bool is_watchdog;

static void *watch([[maybe_unused]] void *unused) {
  is_watchdog = true;
  double deadline = watchdog.timeout > 0 ? watchdog.started_at + watchdog.timeout : INFINITY;
  for (;;) {
    double now = run_clock_seconds(), late = now - watchdog.due_at;
    if (late > STOPPED_SECONDS) deadline += late;
    if (watchdog.stood_down) deadline = INFINITY;
    if (now >= deadline) end_by_timeout();
    bool progress = watchdog.shows_progress && !watchdog.stood_down;
    if (progress) show_progress(now);
    double interval =
        fmin(deadline - now, progress || isfinite(deadline) ? WATCH_INTERVAL : IDLE_INTERVAL);
    watchdog.due_at = now + interval;
    if (is_interrupted_within(interval)) end_by_interrupt();
  }
}

static void on_interrupt(int number) {
  // A forked child inherits this handler, but not the thread.
  if (getpid() != watchdog.process) die_by_signal(number);
  watchdog.signal = number;
  sem_post(&watchdog.interrupt);
}

// A program that handles or ignores the signal keeps its own way. A second Ctrl-C kills at once;
// timeout(1) sends its one signal twice, to the process and to its group.
static void catch_interrupt(int number) {
  struct sigaction action;
  if (sigaction(number, nullptr, &action) || action.sa_handler != SIG_DFL) return;
  action = (struct sigaction){.sa_handler = on_interrupt,
                              .sa_flags = SA_RESTART | (number == SIGINT ? SA_RESETHAND : 0)};
  sigaction(number, &action, nullptr);
}

char *watchdog_start(Engine *engine, const Options *options, int (*finish)(int)) {
  watchdog.engine = engine;
  watchdog.finish = finish;
  watchdog.timeout = options->timeout;
  watchdog.due_at = run_clock_seconds();
  // A forked child has what is left of its parent's time.
  if (!watchdog.started_at) watchdog.started_at = watchdog.due_at;
  watchdog.shows_progress = status_line_possible() && !(options->trace && !options->trace_file);
  watchdog.shows_progress &= !options->debugger;
  watchdog.process = getpid();
  sem_init(&watchdog.interrupt, 0, 0);
  int failure = thread_start("watchdog", watch, nullptr, 0);
  if (failure) return format_string("cannot start a thread: %s", strerror(failure));
  // A launch that the debugger holds up could not be halted.
  if (options->debugger) return nullptr;
  catch_interrupt(SIGINT);
  catch_interrupt(SIGTERM);
  catch_interrupt(SIGHUP);
  return nullptr;
}

void watchdog_stand_down(void) {
  // The program went on after the signal, and must not now end as if none had come.
  while (watchdog.signal && !is_watchdog) pause();
  watchdog.stood_down = true;
  status_line_clear();
}
