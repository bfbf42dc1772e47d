// The words of the race detector's findings.
#include "interp/observe/race/explain.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/place.h"
#include "interp/observe/race/dependent.h"

#include <inttypes.h>

static const Explanation IN_STEP_EXPLANATION = {"through volatile, with no __syncwarp() between",
                                                "since Volta the lanes of a warp need not run in "
                                                "step: put __syncwarp() between the two, or use "
                                                "__shfl_down_sync"};

static SourceLocation locate(const History *history, Stamp stamp) {
  const AccessSite *site = stamp_site(history, stamp);
  if (site->has_user_location) return site->location;
  SourceLocation call = host_stack_locate(stamp_work(history, stamp)->issued_at);
  return call.file || !stamp_work(history, stamp)->kernel ? call : site->location;
}

static char *describe_work(const WorkRecord *work, const AccessSite *site) {
  if (work->kernel) return format_string("kernel %s", work->kernel);
  if (site->argument) return format_string("%s (argument %s)", work->routine, site->argument);
  return format_string("%s", work->routine);
}

// The default streams of two devices would read alike.
static char *describe_author(const History *history, Stamp stamp, Stamp other, Distance distance) {
  const WorkRecord *work = stamp_work(history, stamp), *others = stamp_work(history, other);
  if (distance == OTHER_WORK) {
    char *name = describe_work(work, stamp_site(history, stamp));
    char *author = work->stream ? format_string("%s in stream %" PRIu64, name, work->stream)
                   : !others->stream && work->device != others->device
                       ? format_string("%s in the default stream of device %u", name, work->device)
                       : format_string("%s in the default stream", name);
    free(name);
    return author;
  }
  Dim3 thread = dim3_position(work->block, stamp_thread(stamp));
  Dim3 block = dim3_position(work->grid, stamp_epoch(history, stamp)->index);
  AccessPattern pattern = stamp_site(history, stamp)->pattern;
  const char *by = pattern == BY_PRODUCT            ? "a wgmma by "
                   : pattern == BY_SIGNALLING_STORE ? "an asynchronous store by "
                   : pattern > BY_SIGNALLING_STORE  ? "a bulk copy by "
                                                    : "";
  if (distance != SAME_WORK) return format_string("%sthread " DIM3_FORMAT, by, DIM3_FIELDS(thread));
  return format_string("%sthread " DIM3_FORMAT " of block " DIM3_FORMAT, by, DIM3_FIELDS(thread),
                       DIM3_FIELDS(block));
}

static bool is_atomic(const AccessSite *site) { return site->order >= ORDER_RELAXED; }

static const char *verb(const AccessSite *site) {
  if (site->pattern == ASYNCHRONOUS) return "asynchronously writes";
  if (site->pattern == OF_MBARRIER)
    return site->kind == ACCESS_READ    ? "waits at"
           : site->order == ORDER_PLAIN ? "initialises"
                                        : "signals";
  if (site->kind == ACCESS_UPDATE) return "atomically updates";
  if (site->kind == ACCESS_READ) return is_atomic(site) ? "atomically reads" : "reads";
  return is_atomic(site) ? "atomically writes" : "writes";
}

static const char *noun(const AccessSite *site) {
  if (site->pattern == ASYNCHRONOUS) return "asynchronous copy";
  if (site->pattern == OF_MBARRIER)
    return site->order == ORDER_PLAIN ? "mbarrier.init" : "use of the mbarrier";
  if (site->pattern == BY_PRODUCT) return "wgmma";
  if (site->pattern >= BY_SIGNALLING_STORE)
    return uses_async_proxy(site) ? "bulk copy" : "asynchronous store";
  if (is_atomic(site)) return "atomic operation";
  return site->kind == ACCESS_READ ? "read" : "write";
}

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
  if (race->flag || distance == OTHER_WORK || is_atomic(stamp_site(history, race->earlier)) ||
      is_atomic(stamp_site(history, race->current)))
    return race->flag;
  return find_flag(race, distance);
}

static Explanation explain_flag(const Race *race, Finding *finding, Stamp flag, Distance distance) {
  const History *history = race->block->history;
  const AccessSite *site = stamp_site(history, flag);
  const Site *fence = race->block->work->narrow_fence;
  MemoryScope fence_scope = race->block->work->narrow_fence_scope;
  if (distance > SAME_BLOCK && is_atomic(site) &&
      !stamp_scope_includes(history, site->scope, flag, race->current)) {
    bool of_cluster = site->scope == SCOPE_CLUSTER;
    finding_add_note(finding, locate(history, flag), "this signal has %s scope",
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
  finding_add_note(finding, locate(history, flag),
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
  Stamp flag = race_signal(race);
  bool atomic = is_atomic(stamp_site(history, race->earlier)) ||
                is_atomic(stamp_site(history, race->current));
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
  if (is_atomic(first) || is_atomic(second) || (first->idioms | second->idioms) & IDIOM_RETRIES)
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

static Explanation explain(const Race *race, Finding *finding, Distance distance) {
  Explanation of_launch = dependent_explain(race);
  if (of_launch.advice && (race->verdict < SAME_VALUE || race->verdict == EARLY_START))
    return of_launch;
  switch (race->verdict) {
  case RACE_OF_NARROW_ATOMICS:
    return (Explanation){"with a scope too narrow to include both",
                         "use device scope between blocks (atomicAdd, not atomicAdd_block), and "
                         "system scope between devices (atomicAdd_system)"};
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

static void note_launch(const History *history, Finding *finding, Stamp stamp) {
  const WorkRecord *work = stamp_work(history, stamp);
  if (!stamp_site(history, stamp)->has_user_location) return;
  SourceLocation launch = host_stack_locate(work->issued_at);
  if (launch.file) finding_add_note(finding, launch, "kernel %s is launched here", work->kernel);
}

static Finding finding_in_block(const BlockState *block, FindingKind kind, unsigned thread) {
  const WorkRecord *work = &block->history->works[block->epoch.work];
  if (!work->kernel) return (Finding){.kind = kind};
  return (Finding){.kind = kind,
                   .kernel = work->kernel,
                   .launched_at = work->issued_at,
                   .has_thread = true,
                   .block = dim3_position(work->grid, block->epoch.index),
                   .thread = dim3_position(work->block, thread)};
}

Finding race_locate(const Race *race) {
  const History *history = race->block->history;
  Finding finding = finding_in_block(race->block, FINDING_DATA_RACE, stamp_thread(race->current));
  finding.warning = race->verdict >= SAME_VALUE;
  finding.location = locate(history, race->current);
  finding.partner = locate(history, race->earlier);
  finding.count = 1;
  return finding;
}

Finding race_describe(const Race *race) {
  const History *history = race->block->history;
  Finding finding = race_locate(race);
  const AccessSite *earlier = stamp_site(history, race->earlier);
  const AccessSite *current = stamp_site(history, race->current);
  Distance distance = stamp_distance(history, race->earlier, race->current);
  bool alike = noun(earlier) == noun(current);
  finding_add_note(&finding, finding.partner, "the %s%s is here", alike ? "other " : "",
                   noun(earlier));
  Explanation explanation = explain(race, &finding, distance);
  char *first = describe_author(history, race->earlier, race->current, distance);
  char *second = describe_author(history, race->current, race->earlier, distance);
  char *place =
      launch_describe_place(race->block->work->launch, race->object, (int64_t)race->offset);
  finding.message = format_string("%s %s %s, which %s %s%s %s", second, verb(current), place, first,
                                  alike ? "also " : "", verb(earlier), explanation.lack);
  finding.advice = explanation.advice;
  free(first);
  free(second);
  free(place);
  if (distance == OTHER_WORK) {
    note_launch(history, &finding, race->earlier);
    note_launch(history, &finding, race->current);
  }
  object_add_notes(race->object, &finding);
  return finding;
}

void host_race_report(const History *history, const Object *object, uint64_t offset, Stamp earlier,
                      bool is_write) {
  HostStack stack;
  host_stack_capture(&stack);
  Finding finding = {.kind = FINDING_DATA_RACE,
                     .location = host_stack_locate(&stack),
                     .partner = locate(history, earlier),
                     .kernel = stamp_work(history, earlier)->kernel,
                     .advice = "launches and asynchronous copies return before they are done: call "
                               "cudaDeviceSynchronize(), or wait for the stream, first"};
  const AccessSite *site = stamp_site(history, earlier);
  char *author = describe_author(history, earlier, earlier, OTHER_WORK);
  char *place = object_describe_place(object, (int64_t)offset);
  finding.message =
      format_string("host code %s %s, which %s %s, with no synchronising call between",
                    is_write ? "writes" : "accesses", place, author, verb(site));
  free(author);
  free(place);
  finding_add_note(&finding, finding.partner, "the %s is here", noun(site));
  note_launch(history, &finding, earlier);
  object_add_notes(object, &finding);
  finding_report(&finding);
}

// GPUs let a block's own work finish, and let a late arrival pass, so those are warnings.
void report_use_past_end(const BlockState *block, const Object *object, uint64_t offset,
                         Stamp use) {
  const History *history = block->history;
  const AccessSite *site = stamp_site(history, use);
  bool is_own = stamp_epoch(history, use)->block == block->epoch.block;
  Finding finding = finding_in_block(block, FINDING_USE_AFTER_FREE, stamp_thread(use));
  Dim3 ended = finding.block;
  finding.block = dim3_position(stamp_work(history, use)->grid, stamp_epoch(history, use)->index);
  finding.location = locate(history, use);
  finding.warning = is_own || site->pattern == OF_MBARRIER;
  if ((finding.warning && !site->has_user_location) || finding_repeats(&finding)) return;
  char *author = describe_author(history, use, use, is_own ? SAME_BLOCK : SAME_WORK);
  char *place = object_describe_place(object, (int64_t)offset);
  finding.message =
      format_string("%s %s %s, and block " DIM3_FORMAT " can end without waiting for that", author,
                    verb(site), place, DIM3_FIELDS(ended));
  finding.advice =
      is_own ? "a block's shared memory ends with it: wait for the group or the mbarrier first"
             : "a block's shared memory ends with it: end the kernel with cluster.sync(), "
               "after waiting for any copies";
  free(author);
  free(place);
  object_add_notes(object, &finding);
  finding_report(&finding);
}

void warn_of_skipped_barrier(BlockState *block, const Op *op) {
  unsigned first = 0;
  unsigned count = 0;
  for (unsigned warp = block->warp_count; warp--;) {
    uint32_t exited = block->warps[warp].exited;
    if (exited) first = warp * WARP_SIZE + (unsigned)__builtin_ctz(exited);
    count += (unsigned)__builtin_popcount(exited);
  }
  // The same threads go on to miss every later barrier.
  if (count == block->absentees) return;
  block->absentees = count;
  Finding finding = finding_in_block(block, FINDING_BARRIER_DIVERGENCE, first);
  finding.warning = true;
  finding.location = op->site->location;
  if (finding_repeats(&finding)) return;
  finding.message =
      format_string("%u thread%s of the block exit%s without reaching this __syncthreads()", count,
                    count == 1 ? "" : "s", count == 1 ? "s" : "");
  finding.advice = "today's GPUs count an exited thread as arrived, but CUDA asks that all threads "
                   "reach the barrier: guard the work with the condition, not the barrier";
  finding_report(&finding);
}
