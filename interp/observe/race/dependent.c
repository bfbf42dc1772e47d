// Which kernels a dependent launch may overlap, and what its waits and their triggers change.
#include "interp/observe/race/dependent.h"

#include "interp/base/containers.h"

// A long chain is followed only so far, or it would take quadratic time.
enum { MOST_OVERLAPPED = 8 };

typedef enum Reach : uint8_t {
  AWAITED,      // griddepcontrol.wait waits for it
  BROKEN_CHAIN, // that waits only for a kernel in between, which never waited for this one
  NOT_AWAITED   // it is behind a launch completion event or edge, which that does not see
} Reach;

typedef struct Overlapped {
  uint32_t work;
  Reach reach;
  bool is_direct, needs_no_trigger;
} Overlapped;

// Of a launch that has primaries. It is kept to the end of the run.
struct Overlaps {
  Overlapped *kernels;  // stb_ds array
  SparseClock *awaited; // those that a wait covers; null once the launch has ended
  Stamp horizon;        // for a thread that has waited
  bool has_waited;      // any thread has
  bool holds_back;      // a block waited before it triggered or ended, which delays all dependents
};

static const Overlapped *find_kernel(const struct Overlaps *overlaps, uint32_t work) {
  for (size_t i = 0; overlaps && i < arrlenu(overlaps->kernels); i++)
    if (overlaps->kernels[i].work == work) return &overlaps->kernels[i];
  return nullptr;
}

static bool clock_has(const VectorClock *clock, const WorkRecord *work) {
  return vector_clock_tick(clock, work->timeline) >= work->tick;
}

// Whether a kernel that the primary follows may be running when the primary's dependents start.
static bool lets_through(const History *history, const Primary *primary, uint32_t work) {
  const struct Overlaps *overlaps = history->works[primary->launch->race_number].overlaps;
  const Overlapped *kernel = find_kernel(overlaps, work);
  return kernel && (!overlaps->holds_back || primary->needs_no_trigger || kernel->reach != AWAITED);
}

static bool has_ended_by_start(const History *history, const Launch *launch, uint32_t work) {
  if (clock_has(launch->settled, &history->works[work])) return true;
  for (size_t i = 0; i < arrlenu(launch->primaries); i++) {
    const Primary *primary = &launch->primaries[i];
    if (primary->launch->race_number != work && clock_has(primary->clock, &history->works[work]) &&
        !lets_through(history, primary, work))
      return true;
  }
  return false;
}

static void add_kernel(WorkState *work, struct Overlaps *overlaps, Overlapped kernel) {
  const History *history = &work->world->history;
  if (find_kernel(overlaps, kernel.work) || has_ended_by_start(history, work->launch, kernel.work))
    return;
  arrput(overlaps->kernels, kernel);
  Stamp start = history->works[kernel.work].start;
  if (start < work->horizon) work->horizon = start;
  if (kernel.reach == AWAITED)
    order_add_grid(&overlaps->awaited, kernel.work);
  else if (start < overlaps->horizon)
    overlaps->horizon = start;
}

static void add_earlier_kernels(WorkState *work, struct Overlaps *overlaps,
                                const Primary *primary) {
  const struct Overlaps *earlier =
      work->world->history.works[primary->launch->race_number].overlaps;
  for (size_t i = 0; earlier && i < arrlenu(earlier->kernels); i++) {
    if (arrlen(overlaps->kernels) >= MOST_OVERLAPPED) return;
    Overlapped kernel = earlier->kernels[i];
    kernel.is_direct = false;
    if (!primary->can_be_awaited)
      kernel.reach = NOT_AWAITED;
    else if (!earlier->has_waited || kernel.reach != AWAITED)
      kernel.reach = BROKEN_CHAIN;
    add_kernel(work, overlaps, kernel);
  }
}

static WorkRecord *record_of(const WorkState *work) {
  return &work->world->history.works[work->number];
}

void dependent_launch_begin(WorkState *work, Launch *launch) {
  launch->race_number = work->number;
  record_of(work)->start = arrlenu(work->world->history.epochs) * EPOCH_TICKS << STAMP_TIME_SHIFT;
  if (!launch->primaries) return;
  struct Overlaps *overlaps = record_of(work)->overlaps = allocate_zeroed(1, sizeof *overlaps);
  overlaps->horizon = work->horizon;
  const Primary *end = launch->primaries + arrlen(launch->primaries);
  for (const Primary *primary = launch->primaries; primary < end; primary++)
    add_kernel(work, overlaps,
               (Overlapped){primary->launch->race_number,
                            primary->can_be_awaited ? AWAITED : NOT_AWAITED, .is_direct = true,
                            .needs_no_trigger = primary->needs_no_trigger});
  for (const Primary *primary = launch->primaries; primary < end; primary++)
    add_earlier_kernels(work, overlaps, primary);
}

void dependent_launch_end(WorkState *work) {
  if (record_of(work)->overlaps) sparse_clock_clear(&record_of(work)->overlaps->awaited);
}

// The block triggers, or ends, which triggers too.
static void note_trigger(const BlockState *block) {
  if (block->has_awaited_primaries && !block->triggered_warps)
    record_of(block->work)->overlaps->holds_back = true;
}

void dependent_block_end(BlockState *block) { note_trigger(block); }

static uint32_t active_warps(const Gang *gang) {
  return (uint32_t)gang->active_warps << gang->first_thread / WARP_SIZE;
}

// When whole warps trigger, the others are taken to come to the same line in their turn. When only
// some lanes do, they speak for the block.
static void trigger(BlockState *block, const Gang *gang) {
  note_trigger(block);
  block->triggered_warps |= active_warps(gang);
  FOR_EACH_BIT (warp, gang->active_warps) {
    const WarpState *state = &block->warps[gang->first_thread / WARP_SIZE + warp];
    if ((gang->active.warp[warp] | state->exited) != state->lanes) block->triggered_warps = ~0U;
  }
}

static void await_primaries(BlockState *block, const Gang *gang) {
  struct Overlaps *overlaps = record_of(block->work)->overlaps;
  if (!overlaps) return;
  overlaps->has_waited = block->has_awaited_primaries = block->has_had_clocks = true;
  FOR_EACH_BIT (warp, gang->active_warps)
    block->warps[gang->first_thread / WARP_SIZE + warp].awaited_primaries |=
        gang->active.warp[warp];
  bool all_have_waited = true;
  for (unsigned warp = 0; warp < block->warp_count; warp++)
    all_have_waited &= block->warps[warp].awaited_primaries == block->warps[warp].lanes;
  if (all_have_waited) {
    sparse_clock_join(&block->clocks.known, overlaps->awaited);
    sparse_clock_clear(&block->summary);
    return;
  }
  FOR_EACH_LANE (lane, &gang->active)
    sparse_clock_join(&thread_state(block, gang->first_thread + lane)->clocks.known,
                      overlaps->awaited);
}

void dependent_follow(BlockState *block, const Gang *gang, const Op *op) {
  (op->opcode == OP_launch_dependents ? trigger : await_primaries)(block, gang);
}

// One fence is taken to cover all that the kernel writes before it triggers.
void dependent_note_fence(BlockState *block, const Gang *gang) {
  if (active_warps(gang) & ~block->triggered_warps)
    record_of(block->work)->fences_before_trigger = true;
}

bool dependent_note_access(BlockState *block, const Gang *gang) {
  bool have_waited = block->has_awaited_primaries;
  FOR_EACH_BIT (warp, gang->active_warps) {
    have_waited &= !(gang->active.warp[warp] &
                     ~block->warps[gang->first_thread / WARP_SIZE + warp].awaited_primaries);
  }
  block->horizon = have_waited ? record_of(block->work)->overlaps->horizon : block->work->horizon;
  return !(active_warps(gang) & ~block->triggered_warps);
}

static const Overlapped *kernel_of(const BlockState *block, Stamp stamp) {
  return find_kernel(record_of(block->work)->overlaps, stamp_epoch(block->history, stamp)->work);
}

static bool may_be_to_come(const BlockState *block, const Overlapped *kernel, Stamp stamp) {
  return kernel->needs_no_trigger || stamp_site(block->history, stamp)->follows_trigger;
}

bool dependent_overlaps(const BlockState *block, Stamp stamp) {
  const Overlapped *kernel = kernel_of(block, stamp);
  if (!kernel) return false;
  if (may_be_to_come(block, kernel, stamp)) return true;
  return kernel->is_direct && stamp_site(block->history, stamp)->kind != ACCESS_READ &&
         !stamp_work(block->history, stamp)->fences_before_trigger;
}

// GPUs may well end the kernels of a stream in their order, though nothing promises it.
static bool trusts_broken_chain(const BlockState *block, const Overlapped *kernel) {
  return kernel->reach == BROKEN_CHAIN && block->has_awaited_primaries;
}

bool dependent_may_well_work(const BlockState *block, Stamp earlier) {
  const Overlapped *kernel = kernel_of(block, earlier);
  return kernel && (!may_be_to_come(block, kernel, earlier) || trusts_broken_chain(block, kernel));
}

Explanation dependent_explain(const Race *race) {
  const BlockState *block = race->block;
  const Overlapped *kernel = kernel_of(block, race->earlier);
  if (!kernel) return (Explanation){};
  if (kernel->reach == NOT_AWAITED)
    return (Explanation){"with only a launch completion event or edge between",
                         "that says only that the first kernel's blocks have begun: use an "
                         "ordinary event or edge"};
  if (trusts_broken_chain(block, kernel))
    return (Explanation){"and the dependent launch in between never waits for it",
                         "cudaGridDependencySynchronize() waits only for the kernel just before: "
                         "call it in each kernel of the chain"};
  if (!may_be_to_come(block, kernel, race->earlier))
    return (Explanation){"before it lets this dependent launch start, with no wait for it between",
                         "neither a trigger nor a block's end makes writes visible to a dependent "
                         "launch: call cudaGridDependencySynchronize() before this access"};
  return (Explanation){
      "after it lets this dependent launch start, with no wait for it between",
      kernel->is_direct
          ? "call cudaGridDependencySynchronize() before this access, in this thread or before a "
            "barrier that it passes"
          : "the kernel in between triggers before it waits: call cudaGridDependencySynchronize() "
            "before this access, or before that trigger"};
}
