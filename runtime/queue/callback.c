// The thread that runs the program's callbacks, one after another.
#include "interp/base/thread.h"
#include "runtime/queue/queue.h"

#include <unistd.h>

static Work *first, *last; // those that have been started, and wait for the thread
static pthread_cond_t queued = PTHREAD_COND_INITIALIZER;
static pid_t thread_id;
static thread_local bool in_callback;

static void *serve_callbacks(void *) {
  queue_lock();
  thread_id = gettid();
  for (;;) {
    while (!first) pthread_cond_wait(&queued, &queue.lock);
    Work *work = first;
    first = work->next_callback;
    // A callback may tell any host thread that the work before it is done.
    vector_clock_join(&queue.host_clock, work->clock);
    in_callback = true;
    run_here(work);
    in_callback = false;
    run_ready();
  }
}

void callback_start(Work *work) {
  static bool has_thread;
  if (!has_thread) thread_start_or_exit("callback", serve_callbacks);
  has_thread = true;
  *(first ? &last->next_callback : &first) = work;
  last = work;
  pthread_cond_signal(&queued);
}

pid_t callback_thread(void) { return thread_id; }

bool work_in_callback(void) { return in_callback; }
