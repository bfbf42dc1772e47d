// Makes and ends the states that observers keep for each worker.
#include "interp/exec/observer.h"

#include "interp/base/containers.h"

void *begin_worker_state(Observer *observer, WorkerStates *worker) {
  arrput(observer->workers, worker);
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
