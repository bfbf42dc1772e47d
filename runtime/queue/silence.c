// The thread that notices when host code seems to wait for work that is waiting for it: a host that
// polls for what a seed has put off, or a callback that blocks until later work has run.
//
// Polling cannot be told from other host code, so this goes by how long the pause has been (see
// HostPause). A pause changes nothing unless it is long and work is waiting.
#include "interp/base/thread.h"
#include "interp/observe/race/host.h"
#include "interp/report/notice.h"
#include "runtime/queue/host_state.h"
#include "runtime/queue/queue.h"

// In seconds of a HostPause. Work that may signal the host is likely to be what it waits for.
static const double SIGNALLER_PAUSE = 0.25, OTHER_WORK_PAUSE = 2, CALLBACK_PAUSE = 0.5;
// A host that polls would pay for a pause each time.
static const double MOST_PAUSED = 3;

static void start_what_was_put_off(bool signallers_only) {
  static double paused;
  if (!signallers_only)
    notice_once("the host has long made no CUDA call and may be polling, so work that the seed had "
                "put off starts now; orders in which it runs later are not tried");
  paused += signallers_only ? SIGNALLER_PAUSE : OTHER_WORK_PAUSE;
  if (paused >= MOST_PAUSED) {
    notice_once("the host seems to poll for the device's results, so the seed has stopped putting "
                "work off; orders in which it runs later are not tried");
    queue.defers = false;
  }
  host_guard_open(OTHERS_MAY_ACT);
  if (!signallers_only || !queue.defers) rank_all();
  while (queue.unranked_signallers) rank_next();
  run_ready();
}

static bool holds_work_back(void) {
  return queue.running[WORK_CALLBACK] || (arrlen(queue.rankable) && !queue.oldest_running);
}

static void *watch(void *) {
  enum { IDLE_NAP = 25'000'000 };
  HostPause pause = {};
  queue_lock();
  for (;;) {
    uint64_t changes = queue.changes;
    bool measures = holds_work_back();
    pid_t callbacks = callback_thread();
    queue_unlock();
    if (measures)
      host_pause_extend(&pause, callbacks);
    else
      thread_nap(IDLE_NAP);
    queue_lock();
    if (!measures || queue.changes != changes || !holds_work_back() || queue.draining) {
      pause = (HostPause){};
    } else if (queue.running[WORK_CALLBACK]) {
      if (pause.seconds > CALLBACK_PAUSE) set_aside(WORK_CALLBACK);
    } else if (pause.seconds > (queue.unranked_signallers ? SIGNALLER_PAUSE : OTHER_WORK_PAUSE)) {
      start_what_was_put_off(queue.unranked_signallers);
      pause = (HostPause){};
    }
  }
}

void watch_for_silence(void) {
  static bool has_thread;
  if (!has_thread) thread_start_or_exit("silence", watch);
  has_thread = true;
}
