// A race's likeliest cause is told from its verdict, and from what else the threads have done.
#include "interp/observe/race/explain.h"

#include "interp/observe/race/dependent.h"

static const Explanation IN_STEP_EXPLANATION = {"through volatile, with no __syncwarp() between",
                                                "since Volta the lanes of a warp need not run in "
                                                "step: put __syncwarp() between the two, or use "
                                                "__shfl_down_sync"};

// A flag that the earlier thread set after its access and that the current block has read; or 0.
static Stamp find_flag(const Race *race, Distance distance) {
  const BlockState *block = race->block;
  const History *history = block->history;
  for (unsigned thread = 0; block->flags && thread < block->warp_count * WARP_SIZE; thread++) {
    Stamp flag = block->flags[thread];
    if (!flag || stamp_time(flag) < stamp_time(race->earlier) ||
        (uint16_t)flag == (uint16_t)race->earlier ||
        stamp_distance(history, flag, race->earlier) > SAME_BLOCK)
      continue;
    if (distance > SAME_BLOCK || (thread == stamp_thread(race->current) &&
                                  stamp_thread(flag) == stamp_thread(race->earlier)))
      return flag;
  }
  return 0;
}

Stamp race_signal(const Race *race) {
  const History *history = race->block->history;
  Distance distance = stamp_distance(history, race->earlier, race->current);
  if (race->flag || distance == OTHER_WORK || site_is_atomic(stamp_site(history, race->earlier)) ||
      site_is_atomic(stamp_site(history, race->current)))
    return race->flag;
  return find_flag(race, distance);
}

static Explanation explain_flag(const Race *race, Finding *finding, Stamp flag, Distance distance) {
  const History *history = race->block->history;
  const AccessSite *site = stamp_site(history, flag);
  const Site *fence = race->block->work->narrow_fence;
  MemoryScope fence_scope = race->block->work->narrow_fence_scope;
  if (distance > SAME_BLOCK && site_is_atomic(site) &&
      !stamp_scope_includes(history, site->scope, flag, race->current)) {
    bool of_cluster = site->scope == SCOPE_CLUSTER;
    finding_add_note(finding, stamp_location(history, flag), "this signal has %s scope",
                     of_cluster ? "cluster" : "block");
    return (Explanation){of_cluster ? "with only a cluster-scope signal between"
                                    : "with only a block-scope signal between",
                         "signal other blocks with an atomic operation of device scope"};
  }
  if (distance > SAME_BLOCK && fence &&
      !stamp_scope_includes(history, fence_scope, flag, race->current)) {
    bool of_cluster = fence_scope == SCOPE_CLUSTER;
    finding_add_note(finding, fence->location, "this fence orders memory only within a %s",
                     of_cluster ? "cluster" : "block");
    return (Explanation){of_cluster ? "with only a cluster-scope fence between"
                                    : "with only a block-scope fence between",
                         "use __threadfence(), or a release and an acquire of device scope"};
  }
  finding_add_note(finding, stamp_location(history, flag),
                   "this signals the other thread, but no fence before it releases that access");
  return (Explanation){"with no release fence between",
                       "put __threadfence() before the signal and after the wait for it, or use "
                       "cuda::atomic with release and acquire; a thread that signals for its block "
                       "must first wait at __syncthreads()"};
}

static Stamp with_thread(Stamp stamp, unsigned thread) {
  return stamp ^ (Stamp)(stamp_thread(stamp) ^ thread) << STAMP_THREAD_SHIFT;
}

// Whether the same access by another lane of the earlier thread's warp would have been ordered.
static bool neighbour_signalled(const Race *race) {
  unsigned first = stamp_thread(race->earlier) & -(unsigned)WARP_SIZE;
  for (unsigned thread = first; thread < first + WARP_SIZE; thread++)
    if (stamp_ordering(race->block, stamp_thread(race->current),
                       with_thread(race->earlier, thread)) != UNORDERED)
      return true;
  return false;
}

// Whether another lane of the current thread's warp could have made the access.
static bool neighbour_waited(const Race *race) {
  unsigned first = stamp_thread(race->current) & -(unsigned)WARP_SIZE;
  for (unsigned thread = first; thread < first + WARP_SIZE; thread++)
    if (stamp_ordering(race->block, thread, race->earlier) != UNORDERED) return true;
  return false;
}

// For two warps that do synchronise, but through only some of their lanes. Else it has no advice.
static Explanation explain_neighbours(const Race *race, Distance distance) {
  // A race that was held back may be reported after a barrier, which orders every lane.
  if (distance == SAME_WARP ||
      stamp_ordering(race->block, stamp_thread(race->current), race->earlier) != UNORDERED)
    return (Explanation){};
  bool is_near = distance == SAME_BLOCK;
  if (neighbour_signalled(race))
    return (Explanation){
        "with no barrier before the signal",
        is_near ? "a lane's arrival or release covers only its own accesses: put __syncwarp() "
                  "before one lane signals for its warp, or let every lane arrive"
                : "a thread's release covers only its own accesses: put __syncthreads() before one "
                  "thread signals for its block, or __syncwarp() if it signals for its warp"};
  if (neighbour_waited(race))
    return (Explanation){
        "with no barrier after the wait",
        is_near ? "only the lane that waits is ordered: put __syncwarp() after its wait, or let "
                  "every lane wait"
                : "only the thread that waits is ordered: put __syncthreads() after its wait and "
                  "fence, or __syncwarp() if it waits for its warp"};
  return (Explanation){};
}

static bool is_library_call(const History *history, Stamp stamp) {
  return !stamp_work(history, stamp)->kernel && stamp_site(history, stamp)->argument;
}

// For mbarriers, asynchronous work and other blocks' shared memory. Else it has no advice.
static Explanation explain_pipeline_race(const Race *race, Distance distance) {
  const AccessSite *first = stamp_site(race->block->history, race->earlier);
  const AccessSite *second = stamp_site(race->block->history, race->current);
  if (first->pattern == OF_MBARRIER && second->pattern == OF_MBARRIER)
    return distance == SAME_WORK
               ? (Explanation){"with no cluster barrier between",
                               "after mbarrier.init, call cluster.sync(); an arrival that is "
                               ".relaxed "
                               "needs fence.mbarrier_init.release.cluster before it"}
               : (Explanation){"with no barrier between",
                               "put __syncthreads() between mbarrier.init and every use"};
  if (second->pattern >= BY_SIGNALLING_STORE)
    return (Explanation){"with no barrier between",
                         "start it only when every thread is done with these bytes: wait at a "
                         "barrier, or at an mbarrier that they arrive at afterwards"};
  if (distance == SAME_WORK && race->object->kind == OBJECT_SHARED)
    return (Explanation){
        "with no cluster barrier between",
        "put cluster.sync() between the two: __syncthreads() holds only one block"};
  return (Explanation){};
}

static Explanation explain_work_in_flight(const Race *race) {
  const AccessSite *site = stamp_site(race->block->history, race->earlier);
  if (neighbour_waited(race))
    return (Explanation){"with no barrier after the wait for it",
                         "only the thread that waits is ordered: put a barrier after its wait, or "
                         "let every thread wait"};
  if (site->pattern == BY_PRODUCT)
    return (Explanation){"with no wait for the wgmma between",
                         "commit it and pass its wgmma.wait_group, and only then signal that its "
                         "operands are free"};
  if (site->pattern != BY_COPY_IN_GROUP)
    return (Explanation){"with no wait for it between",
                         "wait at its mbarrier, with the parity of this phase, and let the phase "
                         "expect all its bytes; __syncthreads() does not wait for it"};
  return (Explanation){"with no wait for the copy between",
                       site->kind == ACCESS_READ
                           ? "let its thread commit it and pass cp.async.bulk.wait_group.read, and "
                             "then signal the others, as by __syncthreads()"
                           : "let its thread commit it and pass cp.async.bulk.wait_group without "
                             ".read, and then signal the others"};
}

static Explanation explain_proxy(const Race *race) {
  bool writes = stamp_site(race->block->history, race->earlier)->kind != ACCESS_READ;
  return (Explanation){"with no proxy fence between",
                       writes
                           ? "it reaches memory by another path, and may miss that write: put "
                             "fence.proxy.async after the write, before the barrier"
                           : "it reaches memory by another path, and may overtake that read: put "
                             "fence.proxy.async after the read, before the arrival or barrier"};
}

// A block is what Triton calls a program.
static Explanation explain_in_triton(Distance distance) {
  if (distance == SAME_WORK)
    return (Explanation){
        "with nothing to order the two blocks",
        "each block is a program, and programs run in any order: check the mask "
        "and the offsets, use tl.atomic_add or its kin, or split the kernel in two"};
  return (Explanation){"with no barrier between",
                       "a program's threads do not wait for each other: put tl.debug_barrier() "
                       "between the two, or use tl.atomic_add or its kin where offsets repeat"};
}

static Explanation explain_race(const Race *race, Finding *finding, Distance distance) {
  const History *history = race->block->history;
  if (distance == OTHER_WORK &&
      (is_library_call(history, race->earlier) || is_library_call(history, race->current)))
    return (Explanation){"with nothing to order the two streams",
                         "a library works in the stream that its handle or plan was given, as by "
                         "cublasSetStream: use that one for both, or order them with an event"};
  if (distance == OTHER_WORK)
    return (Explanation){"with nothing to order the two streams",
                         "put both in one stream, or order them with cudaEventRecord and "
                         "cudaStreamWaitEvent, or synchronise the first before issuing the second"};
  if (block_is_tritons(race->block)) return explain_in_triton(distance);
  Stamp flag = race_signal(race);
  bool atomic = site_is_atomic(stamp_site(history, race->earlier)) ||
                site_is_atomic(stamp_site(history, race->current));
  Explanation neighbours = explain_neighbours(race, distance);
  if (neighbours.advice) return neighbours;
  if (flag) return explain_flag(race, finding, flag, distance);
  Explanation of_hopper = explain_pipeline_race(race, distance);
  if (of_hopper.advice) return of_hopper;
  if (distance == SAME_WORK && atomic)
    return (Explanation){"with nothing to order the two blocks",
                         "an atomic operation is safe only against other atomic ones: make both "
                         "atomic, or move one to another kernel"};
  if (distance == SAME_WORK && race->block->has_polled && race->block->flags)
    return (Explanation){"with nothing to order the two blocks",
                         "a flag or counter orders only what is released before it is set: make "
                         "the access, then __syncthreads() if one thread signals for the block, "
                         "then __threadfence(), and set the flag last"};
  if (distance == SAME_WORK)
    return (Explanation){"with nothing to order the two blocks",
                         "blocks run in any order and __syncthreads() holds only one: write to a "
                         "separate buffer, use atomic operations, or split the kernel in two"};
  if (atomic)
    return (Explanation){"with no barrier between",
                         "an atomic operation is safe only against other atomic ones: put "
                         "__syncthreads() between the two, or make both atomic"};
  if (stamp_site(history, race->earlier)->pattern == ASYNCHRONOUS)
    return (Explanation){
        "with no barrier after the wait for it",
        "a thread waits only for its own copies: wait first, then call __syncthreads()"};
  SourceLocation here = finding->location;
  if (here.line == finding->partner.line)
    return (Explanation){"with no barrier between",
                         "if the threads update one value, use an atomic operation such as "
                         "atomicAdd; else give each its own element, or read into a variable, call "
                         "__syncthreads(), and then write"};
  if (distance == SAME_WARP)
    return (Explanation){"with no barrier between",
                         "put __syncthreads() between the two, or __syncwarp() if only one warp "
                         "shares the data: its lanes need not run in step"};
  return (Explanation){"with no barrier between", "put __syncthreads() between the two"};
}

static Explanation explain_lock(const Race *race) {
  const History *history = race->block->history;
  bool is_first_locked = stamp_site(history, race->earlier)->is_claimed;
  if (is_first_locked == stamp_site(history, race->current)->is_claimed)
    return (Explanation){"through volatile, with no fenced lock that both hold",
                         "take the same lock on both sides, with __threadfence() after taking it "
                         "and before giving it back"};
  return (Explanation){is_first_locked ? "under a lock that this access does not take"
                                       : "without the lock that this access holds",
                       "a lock guards data only if every access takes it, volatile or not"};
}

static Explanation explain_volatile_data(const Race *race, Finding *finding, Distance distance) {
  const AccessSite *first = stamp_site(race->block->history, race->earlier);
  const AccessSite *second = stamp_site(race->block->history, race->current);
  if (site_is_atomic(first) || site_is_atomic(second) ||
      (first->idioms | second->idioms) & IDIOM_RETRIES)
    return (Explanation){"through volatile, with nothing to order the two",
                         "if this is lock-free on purpose, say so with cuda::atomic_ref and "
                         "cuda::memory_order_relaxed; else put a barrier between the two"};
  Stamp flag = race_signal(race);
  if (flag) return explain_flag(race, finding, flag, distance);
  if (first->is_claimed != second->is_claimed) return explain_lock(race);
  if (distance == SAME_WARP) return IN_STEP_EXPLANATION;
  return (Explanation){distance == SAME_BLOCK ? "through volatile, with no barrier between"
                                              : "through volatile, with nothing to order the two",
                       "volatile neither orders threads nor makes an update atomic: put "
                       "__syncthreads() between warps, and use atomicAdd and its kin for a value "
                       "that several threads update"};
}

Explanation race_explain(const Race *race, Finding *finding, Distance distance) {
  Explanation of_launch = dependent_explain(race);
  if (of_launch.advice && (race->verdict < SAME_VALUE || race->verdict == EARLY_START))
    return of_launch;
  switch (race->verdict) {
  case RACE_OF_NARROW_ATOMICS:
    return (Explanation){"with a scope too narrow to include both",
                         "use device scope between blocks (atomicAdd, not atomicAdd_block), or "
                         "cluster scope within a cluster, and system scope between devices "
                         "(atomicAdd_system)"};
  case RACE_WITH_COPY_IN_FLIGHT:
    return (Explanation){"with no wait for the copy between",
                         "commit the copy and wait for its group, pipeline stage or barrier first; "
                         "__syncthreads() does not wait for it"};
  case RACE_WITH_WORK_IN_FLIGHT: return explain_work_in_flight(race);
  case RACE_OF_NARROW_ARRIVAL:
    return (Explanation){"with only an arrival of block scope between",
                         "an arrival has .cta scope unless it says more: arrive with "
                         ".release.cluster, and wait with .acquire.cluster"};
  case NARROW_WAIT:
    return (Explanation){"and releases, with a wait of only block scope between",
                         "a wait has .cta scope unless it says more: wait with .acquire.cluster"};
  case NO_PROXY_FENCE: return explain_proxy(race);
  case NO_COMMIT:
    return (Explanation){"with only a wait that does not cover the copy between",
                         "cp.async.bulk.wait_group waits only for committed copies: put "
                         "cp.async.bulk.commit_group before it"};
  case RACE_OF_VOLATILE_DATA: return explain_volatile_data(race, finding, distance);
  case NO_RELEASE: return explain_flag(race, finding, race->flag, distance);
  case UNLOCKED: return explain_lock(race);
  case ONLY_EXCHANGE_BETWEEN:
    return (Explanation){"with only a shuffle or a vote between",
                         "this works because that waits for the value that was read, but it orders "
                         "no memory: put __syncwarp() before the write"};
  case ONLY_WGMMA_BETWEEN:
    return (Explanation){
        "with no barrier between",
        "this works because a wgmma starts only when its four warps have come, "
        "but PTX does not promise that: put fence.proxy.async and a barrier first"};
  case SIGNAL_BY_EXCHANGE:
    return (Explanation){"and releases to another lane, with only a shuffle or a vote after that",
                         "those order no memory: let the lane that reads the flag call "
                         "__threadfence(), and then put __syncwarp()"};
  case VALUE_UNUSED:
    return (Explanation){"with no barrier between, but the value is never used",
                         "this is harmless while nothing uses the value: leave out the threads "
                         "that do not need it, or put a barrier before the read"};
  case UNFENCED_VOLATILE_DATA:
    return (Explanation){
        "through volatile, with no barrier or fences between",
        "if a flag or lock guards this data, put __threadfence() before setting it "
        "and after waiting for it; else use __syncthreads() or an atomic operation"};
  case SAME_VALUE:
    return (Explanation){"with the same value and nothing to order the two",
                         "this is harmless while the values agree; let one thread write, or use "
                         "atomicExch"};
  case WARP_SYNCHRONOUS: return IN_STEP_EXPLANATION;
  case NO_ACQUIRE:
    if (order_was_relayed(race->block, stamp_thread(race->current), race->earlier))
      return (Explanation){"and releases to a third thread, which passes it on with no acquire",
                           "the thread in between must read its flag with "
                           "cuda::memory_order_acquire, or call __threadfence() after it"};
    return (Explanation){"and releases, with no acquire fence after the wait",
                         "put __threadfence() after reading the flag, or read it with "
                         "cuda::memory_order_acquire"};
  default: return explain_race(race, finding, distance);
  }
}
