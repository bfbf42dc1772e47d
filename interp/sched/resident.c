// Sets blocks up, and takes turns among their gangs.
#include "interp/sched/resident.h"

#include "interp/base/containers.h"
#include "interp/base/random.h"
#include "interp/exec/ops/late_copies.h"
#include "interp/exec/ops/unfinished_products.h"
#include "interp/exec/ops/waits.h"
#include "interp/exec/recording.h"
#include "interp/sched/cluster.h"
#include "interp/sched/device.h"

#include <string.h>
#include <sys/param.h>

static unsigned lanes_for(bool seeded) { return seeded ? WARP_SIZE : GANG_LANES; }

// Joined blocks take their steps together, which changes which of two accesses comes first, and so
// the words of a finding. So observers see the first blocks one by one, where most faults show.
enum { WATCHED_APART = 64 };

unsigned joinable_blocks(const Launch *launch, const Program *program, bool seeded) {
  unsigned threads = (unsigned)dim3_volume(launch->block);
  bool shares = launch->cluster.x || program->entry->needs_block || arrlen(program->shared) > 1 ||
                (program->entry->needs_warp && threads % WARP_SIZE);
  if (program->mode)
    shares |= program->mode & (DECODE_REFERENCE | DECODE_INSTRUCTIONS) || threads % WARP_SIZE ||
              dim3_volume(launch->grid) <= WATCHED_APART;
  if (seeded || shares || threads > GANG_LANES) return 1;
  return launch->grid.x < GANG_LANES / threads ? launch->grid.x : GANG_LANES / threads;
}

// A replay must join the same blocks, whichever of them the debugger watches.
static unsigned capacity_for(const Launch *launch, const Program *program, bool seeded) {
  return launch->recording ? launch->recording->joined : joinable_blocks(launch, program, seeded);
}

static void address_shared(Block *block) {
  const Program *program = block->program;
  uint64_t rank_bits = program->has_true_offsets ? (uint64_t)block->rank << SHARED_RANK_SHIFT : 0;
  block->shared_slot_count = 0;
  for (size_t i = 0; i < arrlenu(block->shared); i++) {
    block->shared[i].address = program->shared[i].address | rank_bits;
    uint32_t slot = (uint32_t)shared_slot_at(block->shared[i].address);
    if (slot >= block->shared_slot_count) block->shared_slot_count = slot + 1;
  }
  free((void *)block->shared_by_slot);
  block->shared_by_slot = allocate_zeroed(block->shared_slot_count, sizeof(Object *));
  for (size_t i = 0; i < arrlenu(block->shared); i++)
    block->shared_by_slot[shared_slot_at(block->shared[i].address)] = &block->shared[i];
}

Resident *resident_create(Launch *launch, const Program *program, bool seeded) {
  Resident *resident = allocate_zeroed(1, sizeof *resident);
  Block *block = &resident->block;
  unsigned threads = (unsigned)dim3_volume(launch->block), lanes = lanes_for(seeded);
  *block = (Block){.launch = launch,
                   .program = program,
                   .thread_count = threads,
                   .multiprocessors = DEVICE_MULTIPROCESSORS};
  for (size_t i = 0; i < arrlenu(program->shared); i++) {
    arrput(block->shared, object_for_variable(OBJECT_SHARED, &program->shared[i]));
    block->shared[i].owner = block;
  }
  address_shared(block);
  resident->shape = launch->block;
  resident->capacity = capacity_for(launch, program, seeded);
  threads *= resident->capacity;
  resident->gang_lanes = lanes;
  resident->gang_count = (threads + lanes - 1) / lanes;
  resident->gangs = allocate_zeroed(resident->gang_count, sizeof(Gang));
  for (unsigned i = 0, first = 0; first < threads; i++, first += lanes)
    gang_create(&resident->gangs[i], block, first,
                threads - first < lanes ? threads - first : lanes);
  return resident;
}

void resident_destroy(Resident *resident) {
  for (unsigned i = 0; i < resident->gang_count; i++) gang_destroy(&resident->gangs[i]);
  free(resident->gangs);
  free(resident->shared_storage);
  free(resident->block.shared_by_slot);
  arrfree(resident->block.shared);
  arrfree(resident->block.output);
  free(resident);
}

bool resident_fits(const Resident *resident, const Launch *launch, bool seeded) {
  return memcmp(&resident->shape, &launch->block, sizeof(Dim3)) == 0 &&
         resident->gang_lanes == lanes_for(seeded) &&
         resident->capacity == capacity_for(launch, resident->block.program, seeded);
}

// The reserved area comes first, then the static variables, then the dynamic array.
static void lay_out_shared(Resident *resident) {
  enum { ALIGNMENT = 64 };
  Block *block = &resident->block;
  size_t dynamic_start =
      RESERVED_SHARED_BYTES + __builtin_align_up((size_t)block->program->shared_bytes, ALIGNMENT);
  resident->shared_used = dynamic_start + block->launch->dynamic_shared_bytes;
  if (resident->shared_used > resident->shared_capacity) {
    free(resident->shared_storage);
    resident->shared_storage = allocate_aligned(ALIGNMENT, resident->shared_used);
    resident->shared_capacity = resident->shared_used;
    memset(resident->shared_storage, 0, RESERVED_SHARED_BYTES);
  }
  for (size_t i = 0; i < arrlenu(block->shared); i++) {
    const Variable *variable = &block->program->shared[i];
    size_t offset = variable->slot == SHARED_SLOT_RESERVED ? 0
                    : variable->dynamic ? dynamic_start
                                        : RESERVED_SHARED_BYTES + variable->offset;
    block->shared[i].storage = resident->shared_storage + offset;
    if (variable->dynamic) block->shared[i].size = block->launch->dynamic_shared_bytes;
  }
}

void resident_attach(Resident *resident, Launch *launch, unsigned rank, GridArrivals *arrivals,
                     Conditions conditions) {
  Block *block = &resident->block;
  block->launch = launch;
  resident->next_in_cluster = nullptr;
  if (block->rank != rank) {
    block->rank = rank;
    address_shared(block);
    for (unsigned i = 0; i < resident->gang_count; i++) resident->gangs[i].prepared_launch = 0;
  }
  block->observers = conditions.observers;
  choose_listeners(block);
  block->clock = conditions.clock;
  block->alone = conditions.alone;
  block->parameters = (Object){.address = PARAMETER_WINDOW,
                               .size = launch->kernel->parameter_bytes,
                               .storage = launch->parameters,
                               .kind = OBJECT_PARAMETER,
                               .devices = UINT32_MAX};
  memset(block->host_objects, 0, sizeof block->host_objects);
  lay_out_shared(resident);
  resident->grid_arrivals = arrivals;
  block->random = conditions.random;
  resident->halted = conditions.halted;
  for (unsigned i = 0; i < resident->gang_count; i++)
    resident->gangs[i].may_borrow = !conditions.random;
}

uint64_t next_joined_start(const Launch *launch, unsigned capacity, uint64_t index) {
  uint64_t x = index % launch->grid.x;
  return MIN(index - x + MIN(roundup(x, capacity), launch->grid.x), dim3_volume(launch->grid));
}

Effort resident_effort(const Resident *resident) {
  enum { STARTING_OPERATIONS = 16 };
  const Block *block = &resident->block;
  return effort_of(block, STARTING_OPERATIONS + arrlenu(block->program->entry->ops),
                   block->thread_count / WARP_SIZE);
}

static inline void place_block(Resident *resident, uint64_t index, uint64_t end) {
  Block *block = &resident->block;
  block->index = index;
  block->position = dim3_position(block->launch->grid, index);
  uint32_t rest_of_row = block->launch->grid.x - block->position.x;
  bool is_recorded = block->launch->recording, is_aligned = block->observers || is_recorded;
  uint32_t room = resident->capacity - (is_aligned ? block->position.x % resident->capacity : 0);
  block->joined = room < rest_of_row ? room : rest_of_row;
  if (block->joined > end - index) block->joined = (uint32_t)(end - index);
  if (block->observers && !is_recorded && (!block->may_join || index < WATCHED_APART))
    block->joined = 1;
  // A GPU leaves what the last block wrote, but then a faulty program would depend on the workers.
  if (resident->shared_used > RESERVED_SHARED_BYTES)
    memset(resident->shared_storage + RESERVED_SHARED_BYTES, 0,
           resident->shared_used - RESERVED_SHARED_BYTES);
}

void resident_start(Resident *resident, uint64_t index, uint64_t end) {
  Block *block = &resident->block;
  place_block(resident, index, end);
  bool is_simple =
      resident->gang_count == 1 && !block->observers && !block->random && !block->launch->cluster.x;
  resident->run_on_until = is_simple ? end : 0;
  resident->grid_phase = resident->idle_epoch = 0;
  resident->waits_for_grid = resident->has_ended = resident->has_cluster_arrivals = false;
  for (size_t i = 0; i < arrlenu(block->shared); i++) block->shared[i].freed = false;
  resident->divergence = (Divergence){};
  resident->gangs->is_whole_block = resident->gang_count == 1;
  resident->live_gangs = resident->ready_gangs = UINT32_MAX >> (32 - resident->gang_count);
  resident->spinning_gangs = resident->next_gang = 0;
  if (block->observers) {
    memset(block->shadow, 0, sizeof block->shadow);
    NOTIFY(block->observers, block_begin, block);
    for (size_t i = 0; i < arrlenu(block->shared); i++)
      memset(block->shared[i].shadow, 0, sizeof block->shared[i].shadow);
  }
  for (unsigned i = 0; i < resident->gang_count; i++) gang_start(&resident->gangs[i]);
}

void resident_end(Resident *resident) {
  Block *block = &resident->block;
  late_copies_finish(block);
  FOR_EACH_BIT (i, resident->live_gangs) gang_abandon(&resident->gangs[i]);
  FOR_EACH_BIT (i, resident->open_barriers) resident->barriers[i] = (Barrier){};
  resident->open_barriers = 0;
  if (block->products) products_end_block(block);
  if (resident->live_gangs) memset(resident->at_wgmma, 0, sizeof resident->at_wgmma);
  resident->has_ended = true;
  for (size_t i = 0; i < arrlenu(block->shared); i++) {
    NOTIFY(block->observers, object_end, &block->shared[i]);
    block->shared[i].freed = true;
  }
  NOTIFY(block->observers, block_end, block);
  if (block->waits) waits_end_block(block);
}

static unsigned choose_gang(Resident *resident, uint32_t candidates) {
  if (resident->block.random) {
    for (uint64_t skip =
             random_below(resident->block.random, (uint64_t)__builtin_popcount(candidates));
         skip; skip--)
      candidates &= candidates - 1;
    return (unsigned)__builtin_ctz(candidates);
  }
  uint32_t later = candidates & (uint32_t)(UINT64_MAX << resident->next_gang);
  return (unsigned)__builtin_ctz(later ? later : candidates);
}

// From one operation to a few thousand, so that both fine and coarse interleavings occur.
static unsigned choose_quantum(Resident *resident) {
  enum { SCALES = 12 };
  if (!resident->block.random) return 0;
  return 2 + (unsigned)random_below(resident->block.random,
                                    2U << random_below(resident->block.random, SCALES));
}

// A small block takes little longer than the scheduler would over it. So one that has ended in its
// first go, and leaves nothing behind, gives its gang straight to the next.
static GangStop run_on(Resident *resident, Gang *gang, GangStop stop) {
  Block *block = &resident->block;
  uint64_t end = resident->run_on_until;
  resident->run_on_until = 0;
  while (block->index + block->joined < end && stop == GANG_IDLE && mask_is_empty(gang->alive) &&
         !block->output && !block->products && !block->waits && !block->launch->fault &&
         !*resident->halted) {
    place_block(resident, block->index + block->joined, end);
    gang_start(gang);
    stop = gang_run(gang, 0);
  }
  return stop;
}

static GangStop run_gang(Resident *resident, unsigned index) {
  Gang *gang = &resident->gangs[index];
  uint32_t bit = 1U << index;
  LaneMask alive = gang->alive;
  GangStop stop = gang_run(gang, choose_quantum(resident));
  if (resident->run_on_until) stop = run_on(resident, gang, stop);
  bool parks =
      stop == GANG_AT_BARRIER && mask_equals(alive, gang->alive) && may_park(resident, gang);
  if (gang->progress) resident->spinning_gangs = 0;
  resident->progress |= gang->progress;
  gang->progress = false;
  if (parks) {
    park_at_barrier(resident, gang);
    return stop;
  }
  if (resident->parked_gangs) record_parked_arrivals(resident);
  if (stop == GANG_PREEMPTED) {
    activity_add(&resident->activity, gang->spin->activity);
    gang->spin->activity = (Activity){};
  }
  if (stop == GANG_FAULTED) return stop;
  if (stop == GANG_SPINNING) resident->spinning_gangs |= bit;
  if (stop == GANG_IDLE) resident->ready_gangs &= ~bit;
  if (mask_is_empty(gang->alive)) resident->live_gangs &= ~bit;
  if (stop == GANG_AT_BARRIER)
    arrive_at_barrier(resident, gang);
  else
    resident->next_gang = index + 1;
  if (!mask_equals(alive, gang->alive)) {
    if (resident->open_barriers) release_complete_barriers(resident);
    release_complete_cluster_barrier(resident);
  }
  return gang->stop == GANG_FAULTED ? GANG_FAULTED : stop;
}

BlockStop resident_run(Resident *resident) {
  enum { TURNS = 256, PREEMPTION_TURNS = 32, SEEDED_SCALES = 6 };
  if (resident->waits_for_grid) release_from_grid_barrier(resident);
  resident->spinning_gangs = 0;
  int turns = resident->block.random
                  ? PREEMPTION_TURNS << random_below(resident->block.random, SEEDED_SCALES)
                  : TURNS;
  while (resident->live_gangs) {
    if (resident->waits_for_grid) return BLOCK_AT_GRID_BARRIER;
    if (!resident->ready_gangs) return BLOCK_STUCK;
    uint32_t candidates = resident->ready_gangs & ~resident->spinning_gangs;
    if (!candidates) return BLOCK_SPINNING;
    if (turns <= 0) return BLOCK_PREEMPTED;
    GangStop stop = run_gang(resident, choose_gang(resident, candidates));
    if (stop == GANG_FAULTED) return BLOCK_FAULTED;
    turns -= stop == GANG_PREEMPTED ? PREEMPTION_TURNS : stop == GANG_SPINNING;
    if (stop == GANG_PREEMPTED && (resident->activity.ends_turn || *resident->halted)) turns = 0;
  }
  return BLOCK_DONE;
}
