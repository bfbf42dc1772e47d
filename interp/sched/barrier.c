// A block's barriers, and its part in the grid's. A thread that has ended counts as having arrived.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/registers.h"
#include "interp/sched/resident.h"

enum { NUMBER, THREAD_COUNT, PREDICATE };

static unsigned warp_count(const Resident *resident) {
  return (resident->block.thread_count + WARP_SIZE - 1) / WARP_SIZE;
}

// Gathers a gang's words from an array with one for each warp of the block.
static LaneMask gang_part(const Gang *gang, const uint32_t *words) {
  LaneMask mask = {};
  for (unsigned warp = 0; warp < gang->width / WARP_SIZE; warp++)
    mask.warp[warp] = words[gang->first_thread / WARP_SIZE + warp];
  return mask;
}

static void write_reductions(Gang *gang, LaneMask lanes, unsigned true_count, unsigned count) {
  for (const Group *group = gang->groups; group < gang->groups + gang->group_count; group++) {
    if (group->state != GROUP_AT_BARRIER || !group->op->output_count) continue;
    uint64_t kind = group->op->immediate, values[GANG_LANES];
    uint64_t value = kind & BARRIER_COUNT ? true_count
                     : kind & BARRIER_AND ? true_count == count
                                          : true_count != 0;
    LaneMask own = mask_and(group->lanes, lanes);
    FOR_EACH_LANE (lane, &own) values[lane] = value;
    group_output(gang, group, 0, &own, values);
  }
}

// Releases the warps in `warps`; the lanes of the others stay for the barrier's next use.
static void release(Resident *resident, unsigned number, uint32_t warps) {
  Barrier *barrier = &resident->barriers[number];
  uint32_t arrived[MAX_BLOCK_WARPS] = {}, waiting[MAX_BLOCK_WARPS] = {}, left = 0;
  unsigned true_count = 0, count = 0;
  for (unsigned warp = 0; warp < warp_count(resident); warp++) {
    if (!(warps >> warp & 1)) {
      left |= barrier->arrived[warp];
      continue;
    }
    arrived[warp] = barrier->arrived[warp];
    waiting[warp] = barrier->waiting[warp];
    if (barrier->op->output_count) {
      count += (unsigned)__builtin_popcount(arrived[warp]);
      true_count += (unsigned)__builtin_popcount(barrier->true_lanes[warp]);
    }
    barrier->arrived[warp] = barrier->waiting[warp] = barrier->true_lanes[warp] = 0;
  }
  if (!left) resident->open_barriers &= ~(1U << number);
  NOTIFY(resident->block.observers, barrier_release, &resident->block, barrier->op, number, arrived,
         waiting);
  for (unsigned i = 0; i < resident->gang_count; i++) {
    Gang *gang = &resident->gangs[i];
    LaneMask lanes = gang_part(gang, waiting);
    if (mask_is_empty(lanes)) continue;
    write_reductions(gang, lanes, true_count, count);
    groups_release(gang, lanes, GROUP_AT_BARRIER);
    resident->ready_gangs |= 1U << i;
  }
  resident->next_gang = 0;
}

bool grid_barrier_is_complete(const Resident *resident) {
  return *resident->grid_arrivals >=
         resident->grid_phase * dim3_volume(resident->block.launch->grid);
}

void release_from_grid_barrier(Resident *resident) {
  resident->waits_for_grid = false;
  NOTIFY(resident->block.observers, grid_release, &resident->block, resident->grid_phase - 1);
  release(resident, 0, UINT32_MAX);
}

static void meet_grid(Resident *resident, uint64_t kind) {
  if (kind & BARRIER_GRID_ARRIVE) {
    NOTIFY(resident->block.observers, grid_arrive, &resident->block, resident->grid_phase);
    resident->grid_phase++;
    ++*resident->grid_arrivals;
  }
  if (kind & BARRIER_GRID_WAIT)
    resident->waits_for_grid = true;
  else
    release(resident, 0, UINT32_MAX);
}

// A warp counts as 32 threads, once all of its lanes have come.
static void release_if_complete(Resident *resident, unsigned number) {
  const Barrier *barrier = &resident->barriers[number];
  uint32_t whole_warps = 0, missing = 0;
  bool some_ended = false;
  for (const Gang *gang = resident->gangs; gang < resident->gangs + resident->gang_count; gang++)
    for (unsigned i = 0, warp = gang->first_thread / WARP_SIZE; i < gang->width / WARP_SIZE;
         i++, warp++) {
      uint32_t absent = gang->alive.warp[i] & ~barrier->arrived[warp];
      whole_warps |= (uint32_t)(!absent && barrier->arrived[warp]) << warp;
      some_ended |= !gang->alive.warp[i];
      missing |= absent;
    }
  bool enough = barrier->expected &&
                (unsigned)__builtin_popcount(whole_warps) * WARP_SIZE >= barrier->expected;
  if (!enough && (missing || (barrier->expected && !some_ended))) return;
  uint64_t grid_kind = barrier->op->immediate & (BARRIER_GRID_ARRIVE | BARRIER_GRID_WAIT);
  if (grid_kind)
    meet_grid(resident, grid_kind);
  else
    release(resident, number, whole_warps);
}

void release_complete_barriers(Resident *resident) {
  if (resident->waits_for_grid) return;
  FOR_EACH_BIT (number, resident->open_barriers) release_if_complete(resident, number);
}

// Whether every way on from `earlier` leads to `later`, so that whoever waits at `later` meanwhile
// has skipped a barrier. Only loops jump back, so it is enough that nothing jumps over `later`.
static bool leads_to(const Op *earlier, const Op *later) {
  for (const Op *op = earlier; op < later; op++) {
    bool jumps = op->opcode == OP_jump || op->opcode == OP_branch;
    if ((jumps && op->target > later) || op->opcode == OP_return || op->opcode == OP_exit)
      return false;
  }
  return true;
}

// A GPU only counts the warps that arrive. So programs get away with giving each warp a role, and
// each role a __syncthreads of its own, provided that no warp is split and none skips one.
// CUDA does not promise that, so the race check still reports it.
static bool warps_have_roles(const Barrier *barrier, const Gang *gang, const Op *op) {
  FOR_EACH_BIT (warp, gang->active_warps)
    if (gang->active.warp[warp] != gang->alive.warp[warp]) return false;
  const Op *ops = gang->frame->function->ops, *other = barrier->op;
  if (!(op->immediate & other->immediate & BARRIER_SAME_PLACE)) return false;
  if ((uintptr_t)other - (uintptr_t)ops >= arrlenu(ops) * sizeof *ops) return true;
  return !(op < other ? leads_to(op, other) : leads_to(other, op));
}

static bool is_checked_for_races(const Block *block) {
  for (const Observer *const *each = block->observers; each && *each; each++)
    if ((*each)->kind == OBSERVER_RACE) return true;
  return false;
}

static void report_divergence(const Barrier *barrier, const Gang *gang, const Op *op) {
  Finding finding = gang_finding(gang, op, mask_next(&gang->active, 0), FINDING_BARRIER_DIVERGENCE);
  finding.partner = barrier->site->location;
  if (finding_repeats(&finding)) return;
  Dim3 other = dim3_position(gang->block->launch->block, barrier->thread);
  finding.message = format_string(
      "thread " DIM3_FORMAT " waits at this barrier while thread " DIM3_FORMAT " waits at another",
      DIM3_FIELDS(finding.thread), DIM3_FIELDS(other));
  finding.advice =
      "all threads of a block must reach the same __syncthreads: move it out of the branch";
  finding_add_note(&finding, barrier->site->location, "thread " DIM3_FORMAT " waits here",
                   DIM3_FIELDS(other));
  finding_report(&finding);
}

static void fail_ordinary_launch(Gang *gang, const Op *op) {
  Finding finding = gang_finding(gang, op, mask_next(&gang->active, 0), FINDING_GRID_SYNC);
  finding.message = format_string(
      "the grid barrier needs a cooperative launch, and %s had an ordinary one", finding.kernel);
  finding.advice = "start the kernel with cudaLaunchCooperativeKernel";
  gang_add_launch_note(gang, &finding);
  gang_fail(gang, op, &finding, FAULT_TRAP);
}

static bool must_be_one_place(const Op *a, const Op *b) {
  const uint64_t grid = BARRIER_GRID_ARRIVE | BARRIER_GRID_WAIT;
  return a->immediate & b->immediate & BARRIER_SAME_PLACE || (a->immediate ^ b->immediate) & grid;
}

// The active lanes, which all name one barrier, arrive there.
static void arrive(Resident *resident, Gang *gang, const Op *op) {
  unsigned first = mask_next(&gang->active, 0);
  unsigned number = (unsigned)gang_input(gang, op, NUMBER, first) % BARRIERS_IN_BLOCK;
  Barrier *barrier = &resident->barriers[number];
  NOTIFY(resident->block.observers, barrier_arrive, gang, op, number);
  if (!(resident->open_barriers >> number & 1)) {
    resident->open_barriers |= 1U << number;
    barrier->op = op;
    barrier->site = gang_user_site(gang, op);
    barrier->thread = gang->first_thread + first;
  } else if (op != barrier->op && must_be_one_place(op, barrier->op)) {
    if (is_checked_for_races(gang->block) || !warps_have_roles(barrier, gang, op))
      report_divergence(barrier, gang, op);
  }
  barrier->expected = (uint32_t)gang_input(gang, op, THREAD_COUNT, first);
  bool waits = !(op->immediate & BARRIER_ARRIVE_ONLY);
  LaneMask true_lanes =
      mask_and(register_mask(gang_register(gang, op->in[PREDICATE])), gang->active);
  FOR_EACH_BIT (i, gang->active_warps) {
    unsigned warp = gang->first_thread / WARP_SIZE + i;
    barrier->arrived[warp] |= gang->active.warp[i];
    barrier->true_lanes[warp] |= true_lanes.warp[i];
    if (waits) barrier->waiting[warp] |= gang->active.warp[i];
  }
  groups_suspend(gang, waits ? op : op + 1, waits ? GROUP_AT_BARRIER : GROUP_READY);
  release_if_complete(resident, number);
}

void arrive_at_barrier(Resident *resident, Gang *gang) {
  const Op *op = gang->next;
  if (op->immediate & (BARRIER_GRID_ARRIVE | BARRIER_GRID_WAIT) &&
      !resident->block.launch->cooperative) {
    fail_ordinary_launch(gang, op);
    return;
  }
  const Register *count = gang_register(gang, op->in[THREAD_COUNT]);
  if (!gang_register(gang, op->in[NUMBER])->form && !count->form && !count->base) {
    arrive(resident, gang, op);
  } else {
    // Each warp may name its own barrier, or complete one.
    LaneMask lanes = gang->active;
    FOR_EACH_BIT (warp, gang->active_warps) {
      LaneMask one = {};
      one.warp[warp] = lanes.warp[warp];
      gang_set_active(gang, one);
      arrive(resident, gang, op);
    }
  }
  if (!groups_any(gang, GROUP_READY) && !groups_any(gang, GROUP_YIELDED))
    resident->ready_gangs &= ~(1U << (gang - resident->gangs));
}
