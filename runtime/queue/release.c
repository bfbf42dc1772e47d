// Puts off the release of what running work may still be using, such as freed memory.
#include "runtime/queue/queue.h"

typedef struct PendingRelease {
  struct PendingRelease *next;
  uint64_t after_start; // it is due when the work up to this start has ended
  void (*release)(void *);
  void *argument;
} PendingRelease;

static PendingRelease *first, *last;

void run_due_releases(void) {
  while (first && (!queue.oldest_running || queue.oldest_running->started > first->after_start)) {
    PendingRelease *due = first;
    first = due->next;
    queue_unlock();
    due->release(due->argument);
    free(due);
    queue_lock();
  }
}

void work_when_unused(void (*release)(void *), void *argument) {
  PendingRelease *pending = allocate_zeroed(1, sizeof *pending);
  queue_lock();
  *pending = (PendingRelease){nullptr, queue.starts, release, argument};
  *(first ? &last->next : &first) = pending;
  last = pending;
  run_due_releases();
  queue_unlock();
}
