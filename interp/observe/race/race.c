// The race detector as an observer: passes each event to the part that it concerns.
#include "interp/observe/race/race.h"

#include "interp/base/containers.h"
#include "interp/exec/ops/mbarrier.h"
#include "interp/exec/vector/handlers.h"
#include "interp/observe/race/access.h"
#include "interp/observe/race/accumulators.h"
#include "interp/observe/race/async.h"
#include "interp/observe/race/backlog.h"
#include "interp/observe/race/cluster.h"
#include "interp/observe/race/dependent.h"
#include "interp/observe/race/exchange.h"
#include "interp/observe/race/flight.h"
#include "interp/observe/race/host.h"
#include "interp/observe/race/mbarrier.h"
#include "interp/observe/race/packing.h"
#include "interp/observe/race/report.h"
#include "interp/observe/race/spread.h"
#include "interp/observe/race/unused.h"
#include "interp/observe/race/volatile.h"

typedef struct Detector {
  Observer observer;
  World world;
  KnownSites for_routines; // which come from no block
  SpreadRound round;
} Detector;

typedef struct Worker {
  KnownSites sites;
  SpreadWorker spread;
} Worker;

static World *world_of(Observer *self) { return &((Detector *)self)->world; }
static unsigned first_warp(const Gang *gang) { return gang->first_thread / WARP_SIZE; }

static void *worker_begin(Observer *) { return allocate_zeroed(1, sizeof(Worker)); }
static Worker *worker_of(Observer *self, const Block *block) { return worker_state(self, block); }

static void worker_end(Observer *, void *state) {
  spread_worker_end(&((Worker *)state)->spread);
  free(state);
}

// Local memory matters only as a place that a copy of shared memory may go: see unused.h.
static unsigned wanted_objects(Observer *, const Program *program) {
  bool has_shared_variables = arrlen(program->shared) > 1;
  return ALL_OBJECTS & ~(1U << OBJECT_PARAMETER | (unsigned)!has_shared_variables << OBJECT_LOCAL);
}

static void launch_begin(Observer *self, Launch *launch) {
  WorkRecord record = {.kernel = launch->kernel->name,
                       .is_numbas = launch->kernel->is_numbas,
                       .issued_at = &launch->launched_at,
                       .grid = launch->grid,
                       .block = launch->block,
                       .cluster = launch_cluster_shape(launch),
                       .device = (uint8_t)launch->device};
  packing_note_launch();
  WorkState *work = launch->shadow[SHADOW_RACE] = allocate_zeroed(1, sizeof *work);
  work_state_begin(work, world_of(self), record, launch->order);
  work->launch = launch;
  dependent_launch_begin(work, launch);
}

static void launch_end(Observer *, Launch *launch) {
  WorkState *work = launch->shadow[SHADOW_RACE];
  // After a fault, synchronising calls return at once, so the host cannot be blamed for going on.
  if (launch->fault) host_guard_assume_awaited();
  volatile_work_end(work);
  dependent_launch_end(work);
  work_state_end(work);
  free(work);
  launch->shadow[SHADOW_RACE] = nullptr;
}

static void block_begin(Observer *self, Block *block) {
  WorkState *work = block->launch->shadow[SHADOW_RACE];
  if (block->turn) {
    work = spread_block_begin(&worker_of(self, block)->spread, block);
  } else {
    if (!work->program)
      work->has_backlogs = block->cluster_size == 1 && backlog_suits(block->program);
    work->program = block->program;
  }
  block->shadow[SHADOW_RACE] =
      block_state_create(work, block->index, block->thread_count * block->joined);
  cluster_join(block_state_of(block), block);
}

static void block_end(Observer *self, Block *block) {
  unused_block_end(block_state_of(block), block->launch->fault);
  volatile_block_end(block_state_of(block));
  dependent_block_end(block_state_of(block));
  backlog_free(block_state_of(block));
  exchanges_free(block_state_of(block));
  flights_free(block_state_of(block));
  async_free(block_state_of(block));
  mbarriers_free(block_state_of(block));
  cluster_leave(block_state_of(block));
  block_state_free(block_state_of(block));
  block->shadow[SHADOW_RACE] = nullptr;
  if (block->turn) spread_block_end(&worker_of(self, block)->spread, block);
}

static void settle_turn(Observer *self, Launch *launch, SpreadTurn *turn) {
  spread_settle(&((Detector *)self)->round, launch, turn);
}

static void round_end(Observer *self, Launch *, bool is_kept) {
  spread_round_end(&((Detector *)self)->round, is_kept);
}

static void object_end(Observer *, Object *object) {
  const Block *owner = object->kind == OBJECT_SHARED ? object->owner : nullptr;
  if (owner && !owner->launch->fault) check_uses_have_ended(block_state_of(owner), object);
  host_guard_remove(object);
  shadow_free(object);
}

// Whether the host may be polling what this access writes, and so learn that earlier work is done.
// Programs also poll pinned memory for updates that have only device scope.
static bool may_signal_host(const Access *access) {
  if (access->kind == ACCESS_READ || access->order == ORDER_PLAIN) return false;
  bool reaches_host = access->order == ORDER_VOLATILE || access->scope == SCOPE_SYSTEM;
  ObjectKind kind = access->object->kind;
  return kind == OBJECT_PINNED || (kind == OBJECT_MANAGED && reaches_host);
}

static bool has_strong_write(const Program *program, bool any_scope) {
  for (size_t i = 0; i < program->function_count; i++) {
    const Op *ops = program->functions[i] ? program->functions[i]->ops : nullptr;
    for (const Op *op = ops; op && op < ops + arrlen(ops); op++) {
      if ((op->opcode != OP_store && op->opcode != OP_atomic && op->opcode != OP_fence) ||
          op->access.order == ORDER_PLAIN)
        continue;
      if (any_scope || op->access.order == ORDER_VOLATILE || op->access.scope == SCOPE_SYSTEM)
        return true;
    }
  }
  return false;
}

// A host thread that sees a kernel's signal may at once hand any object to a system call, which
// fails on a closed page. So all are opened before the kernel can signal.
static void host_object_use(Observer *, const Block *block, Object *object) {
  host_guard_lend(object);
  WorkState *work = block->launch->shadow[SHADOW_RACE];
  bool is_pinned = object->kind == OBJECT_PINNED;
  if (!host_guard_has_closed_pages() || work->has_looked_for_signals[is_pinned]) return;
  if (!blocks_are_in_order(block)) return;
  work->has_looked_for_signals[is_pinned] = true;
  if (has_strong_write(block->program, is_pinned)) host_guard_open(OTHERS_MAY_ACT);
}

// Triton's compiler alone decides what is in shared memory, and no user could mend a race there.
// False if none of the access is left to check.
static bool keep_what_triton_user_wrote(const Gang *gang, Access *access) {
  unsigned spare = access->kind == ACCESS_READ ? access->op->site->spare_thread_bits : 0;
  for (unsigned lane = 0; spare && lane < gang->width; lane++)
    if ((gang->first_thread + lane) % gang->block->thread_count & spare)
      access->lanes.warp[lane / WARP_SIZE] &= ~(1U << lane % WARP_SIZE);
  return access->object->kind != OBJECT_SHARED && !mask_is_empty(access->lanes);
}

static void access(Observer *self, Gang *gang, const Access *access) {
  Access kept;
  if (gang->block->launch->kernel->is_tritons) {
    kept = *access;
    if (!keep_what_triton_user_wrote(gang, &kept)) return;
    access = &kept;
  }
  ObjectKind kind = access->object->kind;
  if (block_state_of(gang->block)->held_copies)
    unused_note_escape(block_state_of(gang->block), gang, access);
  if (kind == OBJECT_LOCAL || !access->size) return;
  // Cooperative groups keeps scratch words in the reserved shared area, and orders them with votes,
  // which order no memory. No user could mend that.
  if (access->order == ORDER_PLAIN && is_shared_in_slot(access->object, SHARED_SLOT_RESERVED))
    return;
  if (is_remote_shared(gang->block, access->object))
    check_block_has_started(block_state_of(gang->block), gang, access);
  if (may_signal_host(access)) host_guard_assume_awaited();
  Worker *worker = worker_of(self, gang->block);
  spread_weigh_access(gang->block->launch, access);
  if (gang->block->turn)
    spread_access(&((Detector *)self)->round, &worker->spread, gang, access);
  else if (!world_of(self)->history.exhausted)
    check_access(&worker->sites, block_state_of(gang->block), gang, access);
}

static void fence(Observer *, Gang *gang, const Op *op) {
  BlockState *block = block_state_of(gang->block);
  WorkState *work = block->work;
  if (op->access.scope == SCOPE_SYSTEM) host_guard_assume_awaited();
  if (op->access.scope >= SCOPE_DEVICE && op->access.order >= ORDER_RELEASE)
    dependent_note_fence(block, gang);
  if (op->access.scope <= SCOPE_CLUSTER) {
    work->narrow_fence_scope = op->access.scope;
    work->narrow_fence = gang_user_site(gang, op);
    work->narrow_fence_block = block->epoch.block;
  } else if (work->narrow_fence_block == block->epoch.block) {
    work->narrow_fence = nullptr;
  }
  FOR_EACH_BIT (warp, gang->active_warps) {
    order_fence(block, first_warp(gang) + warp, gang->active.warp[warp], op->access.order,
                op->access.scope);
  }
}

static void async_group(Observer *, Gang *gang, const Op *op) {
  flights_follow_groups(block_state_of(gang->block), gang, op);
  async_follow_groups(block_state_of(gang->block), gang, op);
}

static void proxy_fence(Observer *, Gang *gang, const Op *op) {
  FOR_EACH_BIT (warp, gang->active_warps)
    async_fence_proxy(block_state_of(gang->block), first_warp(gang) + warp, gang->active.warp[warp],
                      (AddressSpace)op->immediate);
}

// Work that will signal an mbarrier needs it initialised by now.
static void async_begin(Observer *self, Gang *gang, AsyncWork *work) {
  BlockState *block = block_state_of(gang->block);
  async_begin_work(block, gang, work);
  if (!work->barrier.object || work->barrier.object->freed) return;
  Access use = mbarrier_access(work->op, &work->barrier, work->lanes, ACCESS_UPDATE);
  access(self, gang, &use);
  mbarrier_follow_start(block, gang->first_thread + mask_next(&work->lanes, 0), work->barrier);
}

// The block of a copy that finishes late may have ended.
static void mbarrier(Observer *, Gang *gang, const MbarrierEvent *event) {
  if (!event->work) flights_follow_barriers(block_state_of(gang->block), gang, event);
  mbarrier_follow(block_state_of(gang->block), gang, event);
}

static void warpgroup_meet(Observer *, Block *block, unsigned warpgroup) {
  async_meet_warpgroup(block_state_of(block), warpgroup);
}

static void cluster_barrier(Observer *, Gang *gang, const Op *op, ClusterStep step,
                            const LaneMask *lanes) {
  for (unsigned warp = 0; warp < gang->width / WARP_SIZE; warp++)
    (step == CLUSTER_ARRIVE ? cluster_arrive : cluster_pass)(
        block_state_of(gang->block), first_warp(gang) + warp, lanes->warp[warp], op->access.order);
}

static void complete_cluster_barrier(Observer *, Block *block) {
  cluster_complete(block_state_of(block));
}

static void dependency(Observer *, Gang *gang, const Op *op) {
  dependent_follow(block_state_of(gang->block), gang, op);
}

// A thread that ends counts as arriving at every barrier.
static void threads_exit(Observer *, Gang *gang, const Op *) {
  block_state_of(gang->block)->has_exits = true;
  FOR_EACH_BIT (warp, gang->active_warps) {
    block_state_of(gang->block)->warps[first_warp(gang) + warp].exited |= gang->active.warp[warp];
    if (gang->block->cluster_size > 1)
      cluster_arrive(block_state_of(gang->block), first_warp(gang) + warp, gang->active.warp[warp],
                     ORDER_RELEASE);
  }
}

static void warp_sync(Observer *, Gang *gang, const Op *op, unsigned warp, uint32_t lanes) {
  if (op->opcode != OP_warp_sync || op->immediate == 1) return;
  order_sync_warp(block_state_of(gang->block), first_warp(gang) + warp, lanes);
}

// See IDIOM_EXCHANGES and IDIOM_USED_LATER.
static void probe(Observer *, Gang *gang, const Op *op) {
  if (op->input_count)
    exchange_note(block_state_of(gang->block), gang, gang_register(gang, op->in[0]));
  else
    unused_note_use(block_state_of(gang->block), gang, op);
}

static void barrier_arrive(Observer *, Gang *gang, const Op *op, unsigned barrier) {
  if (!(op->immediate & BARRIER_ARRIVE_ONLY)) return;
  FOR_EACH_BIT (warp, gang->active_warps) {
    order_arrive(block_state_of(gang->block), barrier, first_warp(gang) + warp,
                 gang->active.warp[warp]);
  }
}

static void barrier_release(Observer *, Block *block, const Op *op, unsigned barrier,
                            const uint32_t *arrived, const uint32_t *waited) {
  if (op->immediate & BARRIER_SAME_PLACE && op->site->has_user_location && !op->site->in_library)
    warn_of_skipped_barrier(block_state_of(block), op);
  order_release_barrier(block_state_of(block), barrier, arrived, waited);
}

static void grid_arrive(Observer *, Block *block, uint64_t) {
  order_arrive_at_grid(block_state_of(block));
}
static void grid_release(Observer *, Block *block, uint64_t) {
  order_pass_grid(block_state_of(block));
}

// A routine is checked as a block of one thread, which reads and then writes.
static void routine(Observer *self, const RoutineEvent *event) {
  World *world = world_of(self);
  const Region *regions = event->regions, *end = regions + event->region_count;
  bool has_objects = false;
  for (const Region *region = regions; region < end; region++)
    has_objects |= region->object && region_row_count(region);
  if (!has_objects || world->history.exhausted) return;
  KnownSites *sites = &((Detector *)self)->for_routines;
  WorkState work;
  work_state_begin(&work, world,
                   (WorkRecord){.routine = event->name, .issued_at = event->issued_at},
                   event->order);
  BlockState *block = block_state_create(&work, 0, 1);
  for (const Region *region = regions; region < end; region++)
    if (region->is_read) check_region(sites, block, region, ACCESS_READ);
  for (const Region *region = regions; region < end; region++)
    if (region->is_written) check_region(sites, block, region, ACCESS_WRITE);
  block_state_free(block);
  work_state_end(&work);
}

static SweepAccess *best_sweep(void) {
#ifdef __x86_64__
  if (best_instruction_set() == &instruction_set_avx512) return sweep_access_avx512;
  if (best_instruction_set() == &instruction_set_avx2) return sweep_access_avx2;
#endif
  return sweep_access_portable;
}

Observer *race_observer_create(const Options *options) {
  Detector *detector = allocate_zeroed(1, sizeof *detector);
  detector->world.is_strict = options->checks & CHECK_VOLATILE;
  detector->world.sweep = best_sweep();
  history_start(&detector->world.history);
  host_guard_start(&detector->world.history);
  detector->observer = (Observer){.kind = OBSERVER_RACE,
                                  .needs = DECODE_ACCESSES,
                                  .follows_joined_blocks = true,
                                  .wanted_objects = wanted_objects,
                                  .worker_begin = worker_begin,
                                  .worker_end = worker_end,
                                  .launch_begin = launch_begin,
                                  .launch_end = launch_end,
                                  .settle_turn = settle_turn,
                                  .round_end = round_end,
                                  .block_begin = block_begin,
                                  .block_end = block_end,
                                  .object_end = object_end,
                                  .host_object_use = host_object_use,
                                  .access = access,
                                  .fence = fence,
                                  .async_group = async_group,
                                  .proxy_fence = proxy_fence,
                                  .async_begin = async_begin,
                                  .mbarrier = mbarrier,
                                  .warpgroup_meet = warpgroup_meet,
                                  .cluster_barrier = cluster_barrier,
                                  .cluster_complete = complete_cluster_barrier,
                                  .dependency = dependency,
                                  .threads_exit = threads_exit,
                                  .warp_sync = warp_sync,
                                  .probe = probe,
                                  .register_race = report_register_race,
                                  .barrier_arrive = barrier_arrive,
                                  .barrier_release = barrier_release,
                                  .grid_arrive = grid_arrive,
                                  .grid_release = grid_release,
                                  .routine = routine};
  return &detector->observer;
}
