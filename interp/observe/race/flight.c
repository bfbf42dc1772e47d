// Each thread's copies in flight, and what lands them.
#include "interp/observe/race/flight.h"

#include "interp/base/containers.h"

typedef struct Flight {
  Object *object; // null for an arrival, which stands for all the copies before it
  uint32_t offset, size;
  uint32_t group; // how many its thread had committed before it
  uint16_t origin;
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

uint64_t flights_start(Actor *actor, const Gang *gang, const Access *access, uint16_t origin) {
  if (!actor->flights) {
    actor->flights =
        allocate_zeroed(1, sizeof(Flights) + sizeof(Copier) * actor->warp_count * WARP_SIZE);
    actor->flights->time = actor_spare_time(actor);
  }
  FOR_EACH_LANE (lane, &access->lanes) {
    Copier *copier = &actor->flights->threads[gang->first_thread + lane];
    arrput(copier->flights, ((Flight){.object = access->object,
                                      .offset = (uint32_t)access->offsets[lane],
                                      .size = (uint32_t)access->size,
                                      .group = copier->groups,
                                      .origin = origin}));
  }
  return actor->flights->time;
}

bool is_in_flight(const Actor *actor, Stamp stamp) {
  return actor->flights && stamp_time(stamp) == actor->flights->time;
}

static void land(const Actor *actor, unsigned thread, const Flight *flight) {
  Stamp author = (Stamp)thread << STAMP_THREAD_SHIFT | flight->origin;
  Stamp flying = actor->flights->time << STAMP_TIME_SHIFT | author;
  Stamp landed = (flight->arrived_at ?: actor->now) << STAMP_TIME_SHIFT | author;
  for (uint32_t offset = flight->offset; offset < flight->offset + flight->size;) {
    const Chunk *chunk = shadow_chunk(flight->object, offset >> CHUNK_SHIFT);
    unsigned shift = chunk->shifts[PLAIN_WRITE];
    Stamp *cell = &chunk->tracks[PLAIN_WRITE].newest[offset % CHUNK_BYTES >> shift];
    if ((*cell & ~STAMP_MARK) == flying) *cell = landed | (*cell & STAMP_MARK);
    offset = ((offset >> shift) + 1) << shift;
  }
}

static void land_oldest(const Actor *actor, unsigned thread, size_t count) {
  Flight *flights = actor->flights->threads[thread].flights;
  for (size_t i = 0; i < count; i++)
    if (flights[i].object) land(actor, thread, &flights[i]);
  if (count) arrdeln(flights, 0, count);
}

void flights_follow_groups(Actor *actor, const Gang *gang, const Op *op) {
  if (!actor->flights) return;
  FOR_EACH_LANE (lane, &gang->active) {
    unsigned thread = gang->first_thread + lane;
    Copier *copier = &actor->flights->threads[thread];
    if (op->opcode == OP_commit_copies) {
      copier->groups++;
      continue;
    }
    size_t count = 0;
    while (count < arrlenu(copier->flights) &&
           copier->groups - copier->flights[count].group > op->immediate)
      count++;
    land_oldest(actor, thread, count);
  }
}

static void arrive(const Actor *actor, unsigned thread, uint64_t barrier) {
  Copier *copier = &actor->flights->threads[thread];
  for (size_t i = arrlenu(copier->flights); i && copier->flights[i - 1].object; i--)
    copier->flights[i - 1].arrived_at = actor->now;
  arrput(copier->flights, ((Flight){.group = copier->groups, .barrier = barrier}));
  hmputs(actor->flights->barriers, (struct Barrier){barrier});
}

static void land_before_arrivals(const Actor *actor, uint64_t barrier) {
  for (unsigned thread = 0; thread < actor->warp_count * WARP_SIZE; thread++) {
    const Flight *flights = actor->flights->threads[thread].flights;
    size_t count = arrlenu(flights);
    while (count && flights[count - 1].barrier != barrier) count--;
    land_oldest(actor, thread, count);
  }
}

void flights_follow_barriers(Actor *actor, const Gang *gang, const Access *access) {
  Flights *flights = actor->flights;
  if (!flights || access->object->kind != OBJECT_SHARED) return;
  FOR_EACH_LANE (lane, &access->lanes) {
    uint64_t barrier = access->object->address + access->offsets[lane];
    if (access->op->access.asynchronous)
      arrive(actor, gang->first_thread + lane, barrier);
    else if (access->kind == ACCESS_READ && hmdel(flights->barriers, barrier))
      land_before_arrivals(actor, barrier);
  }
}

void flights_free(Actor *actor) {
  if (!actor->flights) return;
  for (unsigned thread = 0; thread < actor->warp_count * WARP_SIZE; thread++)
    arrfree(actor->flights->threads[thread].flights);
  hmfree(actor->flights->barriers);
  free(actor->flights);
}
