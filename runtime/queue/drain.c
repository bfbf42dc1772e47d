// Runs the work that is left when the process ends.
#include "runtime/queue/drain.h"

#include "interp/base/thread.h"
#include "interp/report/notice.h"
#include "interp/run/run.h"
#include "runtime/queue/host_state.h"
#include "runtime/queue/queue.h"

static const Effort MOST_EFFORT[] = {[DRAIN_BRIEFLY] = 8 * EFFORT_SECOND,
                                     [DRAIN_AT_LENGTH] = 64 * EFFORT_SECOND};
static const double LONGEST_CALLBACK = 5; // in seconds of a HostPause

// No callback begins now, but one may have begun already, and wait for the host that is leaving.
static void await_callbacks(void) {
  HostPause pause = {};
  while (queue.callbacks && pause.seconds < LONGEST_CALLBACK) {
    pid_t thread = callback_thread();
    queue_unlock();
    host_pause_extend(&pause, thread);
    queue_lock();
  }
  if (!queue.callbacks) return;
  notice_once("a callback was still running when the program ended; the work that is left is cut "
              "short, and is neither run nor checked");
  queue.cancelled = true;
}

void work_drain(DrainLength length) {
  // After a crash in cusim's own thread, or exit in a callback, this would wait for itself.
  if (is_running_here() || this_thread_is_ours()) return;
  engine_wind_down(run_engine(), MOST_EFFORT[length]);
  queue_lock();
  queue.draining = true;
  queue.is_issuing = false;
  queue.waits++;
  if (!queue.cancelled) await_callbacks();
  queue.settlers++;
  // Another thread may yet submit work, until it is held back at the end of its call.
  for (rank_all(), run_ready(); queue.ranked_unfinished && !queue.cancelled;
       rank_all(), run_ready())
    queue_await_change();
  queue.settlers--;
  queue.draining = false;
  queue_wake_host();
  queue_unlock();
  engine_wind_down(run_engine(), 0);
  if (queue.cancelled) engine_cancel(run_engine(), -1);
}

void work_cancel_all(void) {
  queue_lock();
  queue.cancelled = true;
  queue_wake_host();
  queue_unlock();
}

bool work_is_draining(void) { return queue.draining || queue.cancelled; }
bool work_is_cancelled(void) { return queue.cancelled; }
