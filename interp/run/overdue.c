// Ends a process whose ending has got stuck. It counts the ticks of a timer: a stopped process gets
// one tick, however long it was stopped.
#include "interp/run/overdue.h"

#include "interp/base/thread.h"
#include "interp/report/notice.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

enum { MOST_IDLE_TICKS = 15 }; // of a second each

// A global, because a signal handler must reach it.
static struct {
  const Engine *engine;
  int program_status, signal;
  Effort effort;
  unsigned idle_ticks;
  _Atomic bool is_watching;
} overdue;

static void unblock_signal(int number) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, number);
  pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
}

void die_by_signal(int number) {
  signal(number, SIG_DFL);
  unblock_signal(number);
  raise(number);
  _exit(128 + number);
}

static void on_tick(int) {
  Effort effort = engine_effort(overdue.engine);
  overdue.idle_ticks = effort == overdue.effort ? overdue.idle_ticks + 1 : 0;
  overdue.effort = effort;
  if (overdue.idle_ticks < MOST_IDLE_TICKS) return;
  static const char NOTE[] = NOTICE_PREFIX "the run could not be ended in order, so work in flight "
                                           "is cut short and findings may be missing\n";
  [[maybe_unused]] ssize_t written = write(STDERR_FILENO, NOTE, sizeof NOTE - 1);
  int status = findings_status(overdue.program_status);
  if (overdue.signal && status == overdue.program_status) die_by_signal(overdue.signal);
  _exit(status);
}

void overdue_watch(const Engine *engine, int program_status, int signal) {
  if (atomic_exchange(&overdue.is_watching, true)) return;
  overdue.engine = engine;
  overdue.program_status = program_status;
  overdue.signal = signal;
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART}, nullptr);
  unblock_signal(SIGALRM);
  // The ticks go to this thread, so that they cut short no sleep of the program's.
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM};
  event._sigev_un._tid = gettid();
  timer_t timer;
  if (!timer_create(CLOCK_MONOTONIC, &event, &timer))
    timer_settime(timer, 0, &(struct itimerspec){.it_interval = {1, 0}, .it_value = {1, 0}},
                  nullptr);
}
