// Keeps the states that observers have for each worker, and the lists of who hears of an access.
#include "interp/exec/observer.h"

#include "interp/base/containers.h"

#include <pthread.h>
#include <string.h>

void choose_listeners(Block *block) {
  memset(block->listeners, 0, sizeof block->listeners);
  block->may_join = true;
  for (unsigned i = 0; block->observers && block->observers[i]; i++) {
    Observer *observer = (Observer *)block->observers[i];
    block->may_join &= observer->follows_joined_blocks;
    if (!observer->access) continue;
    unsigned kinds =
        observer->wanted_objects ? observer->wanted_objects(observer, block->program) : ALL_OBJECTS;
    FOR_EACH_BIT (kind, kinds) block->listeners[kind] |= 1U << i;
  }
}

void *begin_worker_state(Observer *observer, WorkerStates *worker) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  arrput(observer->workers, worker);
  pthread_mutex_unlock(&lock);
  return worker->by_kind[observer->kind] = observer->worker_begin(observer);
}

bool observer_finish(Observer *observer) {
  for (size_t i = 0; i < arrlenu(observer->workers); i++) {
    void **state = &observer->workers[i]->by_kind[observer->kind];
    observer->worker_end(observer, *state);
    // A worker that had already taken a task may yet send events, and then gets a new state.
    *state = nullptr;
  }
  arrfree(observer->workers);
  return !observer->finish || observer->finish(observer);
}
