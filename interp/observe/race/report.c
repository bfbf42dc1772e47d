// Names the two accesses of a race, and who made them.
#include "interp/observe/race/report.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/place.h"

#include <inttypes.h>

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
  Dim3 thread = dim3_position(work->block, stamp_author(history, stamp).thread);
  Dim3 block = dim3_position(work->grid, stamp_author(history, stamp).block);
  AccessPattern pattern = stamp_site(history, stamp)->pattern;
  const char *by = pattern == BY_PRODUCT            ? "a wgmma by "
                   : pattern == BY_SIGNALLING_STORE ? "an asynchronous store by "
                   : pattern > BY_SIGNALLING_STORE  ? "a bulk copy by "
                                                    : "";
  if (distance != SAME_WORK) return format_string("%sthread " DIM3_FORMAT, by, DIM3_FIELDS(thread));
  return format_string("%sthread " DIM3_FORMAT " of block " DIM3_FORMAT, by, DIM3_FIELDS(thread),
                       DIM3_FIELDS(block));
}

static const char *verb(const AccessSite *site) {
  if (site->pattern == ASYNCHRONOUS) return "asynchronously writes";
  if (site->pattern == OF_MBARRIER)
    return site->kind == ACCESS_READ    ? "waits at"
           : site->order == ORDER_PLAIN ? "initialises"
                                        : "signals";
  if (site->kind == ACCESS_UPDATE) return "atomically updates";
  if (site->kind == ACCESS_READ) return site_is_atomic(site) ? "atomically reads" : "reads";
  return site_is_atomic(site) ? "atomically writes" : "writes";
}

static const char *noun(const AccessSite *site) {
  if (site->pattern == ASYNCHRONOUS) return "asynchronous copy";
  if (site->pattern == OF_MBARRIER)
    return site->order == ORDER_PLAIN ? "mbarrier.init" : "use of the mbarrier";
  if (site->pattern == BY_PRODUCT) return "wgmma";
  if (site->pattern >= BY_SIGNALLING_STORE)
    return uses_async_proxy(site) ? "bulk copy" : "asynchronous store";
  if (site_is_atomic(site)) return "atomic operation";
  return site->kind == ACCESS_READ ? "read" : "write";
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
  Author author =
      stamp_author(block->history, block->now << STAMP_TIME_SHIFT | thread << STAMP_THREAD_SHIFT);
  return (Finding){.kind = kind,
                   .kernel = work->kernel,
                   .is_in_numba = work->is_numbas,
                   .launched_at = work->issued_at,
                   .has_thread = true,
                   .block = dim3_position(work->grid, author.block),
                   .thread = dim3_position(work->block, author.thread)};
}

Finding race_locate(const Race *race) {
  const History *history = race->block->history;
  Finding finding = finding_in_block(race->block, FINDING_DATA_RACE, stamp_thread(race->current));
  finding.warning = race->verdict >= SAME_VALUE;
  finding.location = stamp_location(history, race->current);
  finding.partner = stamp_location(history, race->earlier);
  finding.count = 1;
  return finding;
}

static RaceTrail trail_of(const Race *race, Distance distance) {
  uint64_t address = race->object->address + race->offset;
  if (distance == OTHER_WORK) return (RaceTrail){.address = address};
  const WorkRecord *work = stamp_work(race->block->history, race->earlier);
  Author author = stamp_author(race->block->history, race->earlier);
  return (RaceTrail){address, true, dim3_position(work->grid, author.block),
                     dim3_position(work->block, author.thread)};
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
  Explanation explanation = race_explain(race, &finding, distance);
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
  if (finding.has_thread) finding.race = trail_of(race, distance);
  object_add_notes(race->object, &finding);
  return finding;
}

void host_race_report(const History *history, const Object *object, uint64_t offset, Stamp earlier,
                      bool is_write) {
  HostStack stack;
  host_stack_capture(&stack);
  Finding finding = {.kind = FINDING_DATA_RACE,
                     .location = host_stack_locate(&stack),
                     .partner = stamp_location(history, earlier),
                     .kernel = stamp_work(history, earlier)->kernel,
                     .is_in_numba = stamp_work(history, earlier)->is_numbas,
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
  finding.location = stamp_location(history, use);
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
  if (!block->has_exits) return;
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
