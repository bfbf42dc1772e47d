// Decides what becomes of kernels that wait. It is a deadlock only when nothing is left that could
// write what they read: no other work, no host thread, no signal handler and no other process.
#include "runtime/queue/stall.h"

#include "interp/report/notice.h"
#include "runtime/queue/host_state.h"
#include "runtime/queue/queue.h"

// Without a CUDA call, and while all of the program's threads wait.
static bool may_be_written_from_outside(const Stall *stall) {
  bool reads_host_memory = false;
  for (size_t i = 0; i < arrlenu(stall->host_objects); i++) {
    const Object *object = stall->host_objects[i];
    if (object->kind == OBJECT_PINNED && host_memory_is_shared(object->address, object->size))
      return true;
    reads_host_memory |= object->kind == OBJECT_PINNED || object->kind == OBJECT_MANAGED;
  }
  return stall->reads_more || (reads_host_memory && host_handles_signals());
}

// No more work can start.
static StallVerdict judge_host(const Stall *stall) {
  // Kernels that wait for a host which has left are at no fault.
  if (queue.draining)
    return queue.shares_memory || host_thread_count() > 1 ? STALL_CUT_SHORT : STALL_DEADLOCK;
  bool all_wait = queue.blocked && !queue.callbacks && queue.blocked >= host_thread_count();
  return all_wait && !may_be_written_from_outside(stall) ? STALL_DEADLOCK : STALL_WAIT;
}

static StallVerdict judge(const Stall *stall) {
  // Other work may have written since the kernels last looked, and so may a thread that now waits.
  static uint64_t seen_changes, seen_waits;
  bool has_news = queue.changes != seen_changes || queue.waits != seen_waits;
  seen_changes = queue.changes;
  seen_waits = queue.waits;
  if (has_news) return STALL_LOOK_AGAIN;
  if (queue.is_issuing || queue.running[WORK_INLINE] || queue.running[WORK_CALLBACK])
    return STALL_WAIT;
  // Another thread is handing a kernel to the engine, or taking one back.
  if (queue.kernels > stall->launches) return STALL_WAIT;
  if (overtake()) return STALL_LOOK_AGAIN;
  queue.stalls++;
  if (queue.settlers) queue_wake_host();
  return judge_host(stall);
}

StallVerdict work_judge_stall(const Stall *stall) {
  queue_lock();
  StallVerdict verdict = judge(stall);
  queue_unlock();
  return verdict;
}

void work_note_long_wait(const char *kernel) {
  queue_lock();
  bool holds_up_others = queue.settlers || arrlen(queue.ready) || arrlen(queue.rankable);
  if (queue.running[WORK_KERNEL] && holds_up_others) {
    if (queue.repeatable && !queue.draining)
      notice_once("kernel %s may be waiting for the host or for later work, so those now go on "
                  "beside it; from here the run may not repeat exactly%s",
                  kernel,
                  queue.keeps_clocks ? ", and host code is not checked for races with it" : "");
    set_aside(WORK_KERNEL);
  }
  queue_unlock();
}
