// Each thread's copies in flight, and what lands them.
#include "interp/observe/race/flight.h"

#include "interp/base/containers.h"

typedef struct Flight {
  Object *object; // null for an arrival, which stands for all the copies before it
  uint32_t offset, size;
  uint32_t group; // how many its thread had committed before it
  uint16_t site;
  uint64_t barrier;    // of an arrival: the mbarrier's address
  uint64_t arrived_at; // of a copy: the time of the first arrival after it, or 0
} Flight;

typedef struct Copier {
  Flight *flights; // stb_ds array, oldest first
  uint32_t groups;
} Copier;

typedef struct Flights {
  uint64_t time;
  struct Barrier {
    uint64_t key;
  } *barriers; // stb_ds set: those with an arrival that nobody has waited for
  Copier threads[];
} Flights;

uint64_t flights_start(BlockState *block, const Gang *gang, const Access *access, uint16_t site) {
  if (!block->flights) {
    block->flights =
        allocate_zeroed(1, sizeof(Flights) + sizeof(Copier) * block->warp_count * WARP_SIZE);
    block->flights->time = reserve_unordered_time(block);
  }
  FOR_EACH_LANE (lane, &access->lanes) {
    Copier *copier = &block->flights->threads[gang->first_thread + lane];
    arrput(copier->flights, ((Flight){.object = access->object,
                                      .offset = (uint32_t)access_offset(access, lane),
                                      .size = (uint32_t)access->size,
                                      .group = copier->groups,
                                      .site = site}));
  }
  return block->flights->time;
}

bool is_in_flight(const BlockState *block, Stamp stamp) {
  return block->flights && stamp_time(stamp) == block->flights->time;
}

static void land(const BlockState *block, unsigned thread, const Flight *flight) {
  Stamp flying =
      block->flights->time << STAMP_TIME_SHIFT | (Stamp)thread << STAMP_THREAD_SHIFT | flight->site;
  Stamp landed = (flight->arrived_at ?: block->now) << STAMP_TIME_SHIFT | flight->site;
  for (uint32_t offset = flight->offset; offset < flight->offset + flight->size;) {
    Chunk *chunk = shadow_chunk(flight->object, offset >> CHUNK_SHIFT);
    Cell entry = shadow_add_entry(flight->object, chunk, block, landed);
    ShadowCells *cells = &chunk->cells[PLAIN_WRITE];
    Cell *cell = &cells->newest[offset % CHUNK_BYTES >> cells->shift];
    if ((cell_stamp(chunk->table, *cell) & ~STAMP_MARK) == flying)
      *cell = cell_of_thread(entry, thread) | (*cell & CELL_MARK);
    chunk->floors[PLAIN_WRITE] = table_floor(chunk->table);
    offset = ((offset >> cells->shift) + 1) << cells->shift;
  }
}

static void land_oldest(const BlockState *block, unsigned thread, size_t count) {
  Flight *flights = block->flights->threads[thread].flights;
  for (size_t i = 0; i < count; i++)
    if (flights[i].object) land(block, thread, &flights[i]);
  if (count) arrdeln(flights, 0, count);
}

void flights_follow_groups(BlockState *block, const Gang *gang, const Op *op) {
  AsyncGroups awaited = groups_named_by(op->immediate);
  if (!block->flights || awaited.kind != ASYNC_COPY) return;
  FOR_EACH_LANE (lane, &gang->active) {
    unsigned thread = gang->first_thread + lane;
    Copier *copier = &block->flights->threads[thread];
    if (op->opcode == OP_commit_group) {
      copier->groups++;
      continue;
    }
    size_t count = 0;
    while (count < arrlenu(copier->flights) &&
           copier->groups - copier->flights[count].group > awaited.pending)
      count++;
    land_oldest(block, thread, count);
  }
}

static void arrive(const BlockState *block, unsigned thread, uint64_t barrier) {
  Copier *copier = &block->flights->threads[thread];
  for (size_t i = arrlenu(copier->flights); i && copier->flights[i - 1].object; i--)
    copier->flights[i - 1].arrived_at = block->now;
  arrput(copier->flights, ((Flight){.group = copier->groups, .barrier = barrier}));
  hmputs(block->flights->barriers, (struct Barrier){barrier});
}

static void land_before_arrivals(const BlockState *block, uint64_t barrier) {
  for (unsigned thread = 0; thread < block->warp_count * WARP_SIZE; thread++) {
    const Flight *flights = block->flights->threads[thread].flights;
    size_t count = arrlenu(flights);
    while (count && flights[count - 1].barrier != barrier) count--;
    land_oldest(block, thread, count);
  }
}

void flights_follow_barriers(BlockState *block, const Gang *gang, const MbarrierEvent *event) {
  if (!block->flights) return;
  uint64_t barrier = object_place_address(event->place);
  if (event->action == MBARRIER_FOLLOW_COPIES)
    arrive(block, gang->first_thread + mask_next(&event->lanes, 0), barrier);
  else if (event->action == MBARRIER_PASS && hmdel(block->flights->barriers, barrier))
    land_before_arrivals(block, barrier);
}

void flights_free(BlockState *block) {
  if (!block->flights) return;
  for (unsigned thread = 0; thread < block->warp_count * WARP_SIZE; thread++)
    arrfree(block->flights->threads[thread].flights);
  hmfree(block->flights->barriers);
  free(block->flights);
}
