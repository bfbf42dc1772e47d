// Keeps, for each object, the arrivals that its uses must follow and the uses that its free must.
#include "interp/observe/lifetime/lifetime.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/observe/lifetime/explain.h"

#include <pthread.h>

// Of those that nothing orders with each other. Forgetting one can only hide a finding.
enum { MOST_USES = 16 };

// Arrays are stb_ds arrays.
typedef struct Lifetime {
  Awaited *awaited; // at most one of each kind
  ObjectUse *uses;  // the latest is last
  // Further accesses by this launch change nothing, unless they come from a block before that one.
  _Atomic uint64_t settled_launch, first_block;
} Lifetime;

// A kernel may give order by other means than streams: it sets a flag, for which the host or
// another kernel waits. So uses and arrivals are numbered, and these say which came before one.
typedef struct LifetimeChecker {
  Observer observer;
  pthread_mutex_t lock; // for the first accesses of a spread launch
  uint64_t latest_number, before_host_signal, before_release;
} LifetimeChecker;

static LifetimeChecker *checker_of(Observer *self) { return (LifetimeChecker *)self; }

static Lifetime *lifetime_of(Object *object) {
  void **shadow = &object->shadow[SHADOW_LIFETIME];
  if (!*shadow) __atomic_store_n(shadow, allocate_zeroed(1, sizeof(Lifetime)), __ATOMIC_RELEASE);
  return *shadow;
}

static void object_end(Observer *, Object *object) {
  Lifetime *lifetime = object->shadow[SHADOW_LIFETIME];
  if (!lifetime) return;
  arrfree(lifetime->awaited);
  arrfree(lifetime->uses);
  free(lifetime);
  object->shadow[SHADOW_LIFETIME] = nullptr;
}

static bool follows(const LifetimeChecker *checker, const WorkOrder *order, const Point *point) {
  return point->number && (point->number <= checker->before_host_signal ||
                           work_order_follows(order, point->timeline, point->tick));
}

static Point point_at(LifetimeChecker *checker, const WorkOrder *order,
                      const HostStack *issued_at) {
  return (Point){++checker->latest_number, order->tick, order->timeline, order->stream, *issued_at};
}

static bool is_latest_user(const Lifetime *lifetime, const WorkOrder *order) {
  if (!arrlen(lifetime->uses)) return false;
  const Point *latest = &arrlast(lifetime->uses).point;
  return latest->tick == order->tick && latest->timeline == order->timeline;
}

// A free that follows this use follows all that this one does, so those need not be kept.
static void add_use(Lifetime *lifetime, const WorkOrder *order, const ObjectUse *use) {
  for (size_t i = arrlenu(lifetime->uses); i--;) {
    const Point *earlier = &lifetime->uses[i].point;
    if (work_order_follows(order, earlier->timeline, earlier->tick)) arrdel(lifetime->uses, i);
  }
  if (arrlen(lifetime->uses) == MOST_USES) arrdel(lifetime->uses, 0);
  arrput(lifetime->uses, *use);
  lifetime->settled_launch = 0;
}

// Where a region has gaps between its rows, only the first of the bytes counts.
static bool region_meets(const Region *region, uint64_t address, uint64_t size) {
  uint64_t last_row = region_row_count(region) - 1;
  uint64_t span = region_row_address(region, last_row) + region->width - region->address;
  if (span == region->width * (last_row + 1))
    return address < region->address + span && region->address < address + size;
  uint64_t offset = address - region->address;
  if (offset >= span) return false;
  if (region->depth > 1) offset %= region->slice_pitch;
  return offset / region->row_pitch < region->height && offset % region->row_pitch < region->width;
}

static ObjectUse use_by_kernel(LifetimeChecker *checker, const Gang *gang, const Access *access) {
  const Launch *launch = gang->block->launch;
  const Site *site = gang_user_site(gang, access->op);
  return (ObjectUse){.point = point_at(checker, &launch->order, &launch->launched_at),
                     .name = intern_string(launch->kernel->name), // which may outlive its module
                     .is_kernel = true,
                     .writes = access->kind != ACCESS_READ,
                     .location =
                         site && site->has_user_location ? site->location : (SourceLocation){}};
}

static bool access_meets(const Access *access, const Region *region) {
  for (LaneRange range = {}; access_next_range(access, &range);)
    for (unsigned lane = range.first; lane < range.first + range.count; lane++)
      if (region_meets(region, access->object->address + access_offset(access, lane), access->size))
        return true;
  return false;
}

static void note_signal(LifetimeChecker *checker, const Gang *gang, bool reaches_host,
                        bool releases) {
  if ((!reaches_host && !releases) || !blocks_are_in_order(gang->block)) return;
  if (reaches_host) checker->before_host_signal = checker->latest_number;
  if (releases) checker->before_release = checker->latest_number;
}

// Of a spread launch's uses, that of the lowest block counts, as it would have come first in order.
static void follow_use(LifetimeChecker *checker, const Gang *gang, const Access *access) {
  const Block *block = gang->block;
  const WorkOrder *order = &block->launch->order;
  Lifetime *lifetime = lifetime_of(access->object);
  if (!is_latest_user(lifetime, order) || block->index < lifetime->first_block) {
    ObjectUse use = use_by_kernel(checker, gang, access);
    if (is_latest_user(lifetime, order)) arrsetlen(lifetime->uses, arrlenu(lifetime->uses) - 1);
    add_use(lifetime, order, &use);
    lifetime->first_block = block->launch->is_spread ? block->index : 0;
  }
  bool is_settled = true;
  for (size_t i = arrlenu(lifetime->awaited); i--;) {
    const Awaited *awaited = &lifetime->awaited[i];
    if (follows(checker, order, &awaited->point)) continue;
    is_settled = false;
    if (!access_meets(access, &awaited->arrival.region) || !blocks_are_in_order(block)) continue;
    ObjectUse use = use_by_kernel(checker, gang, access);
    report_early_use(access->object, awaited, &use);
    arrdel(lifetime->awaited, i);
  }
  if (is_settled) lifetime->settled_launch = block->launch->id;
}

static unsigned wanted_objects(Observer *, const Program *) { return GLOBAL_OBJECTS; }

static void access(Observer *self, Gang *gang, const Access *access) {
  LifetimeChecker *checker = checker_of(self);
  const Object *object = access->object;
  const Lifetime *lifetime = __atomic_load_n(&object->shadow[SHADOW_LIFETIME], __ATOMIC_ACQUIRE);
  if (!lifetime || lifetime->settled_launch != gang->block->launch->id ||
      gang->block->index < lifetime->first_block) {
    pthread_mutex_lock(&checker->lock);
    follow_use(checker, gang, access);
    pthread_mutex_unlock(&checker->lock);
  }
  if (access->order == ORDER_PLAIN || access->kind == ACCESS_READ) return;
  bool is_for_system = access->order == ORDER_VOLATILE || access->scope == SCOPE_SYSTEM;
  note_signal(checker, gang,
              object->kind == OBJECT_PINNED || (object->kind == OBJECT_MANAGED && is_for_system),
              access->order > ORDER_RELAXED);
}

static void fence(Observer *self, Gang *gang, const Op *op) {
  note_signal(checker_of(self), gang, op->access.scope == SCOPE_SYSTEM,
              op->access.scope > SCOPE_BLOCK);
}

static bool regions_meet(const Region *used, const Region *region) {
  for (uint64_t row = 0; row < region_row_count(used); row++) {
    RowPart part = region_row_part(used, row);
    if (part.size && region_meets(region, region_row_address(used, row) + part.start, part.size))
      return true;
  }
  return false;
}

static void routine(Observer *self, const RoutineEvent *event) {
  LifetimeChecker *checker = checker_of(self);
  const Region *end = event->regions + event->region_count;
  for (const Region *region = event->regions; region < end; region++) {
    if (!region->object || !region_row_count(region)) continue;
    Lifetime *lifetime = lifetime_of(region->object);
    ObjectUse use = {.point = point_at(checker, &event->order, event->issued_at),
                     .name = event->name,
                     .writes = region->is_written};
    add_use(lifetime, &event->order, &use);
    for (size_t i = arrlenu(lifetime->awaited); i--;) {
      const Awaited *awaited = &lifetime->awaited[i];
      if (follows(checker, &event->order, &awaited->point) ||
          !regions_meet(region, &awaited->arrival.region))
        continue;
      report_early_use(region->object, awaited, &use);
      arrdel(lifetime->awaited, i);
    }
  }
}

static void promise(Lifetime *lifetime, const LifetimeEvent *event) {
  for (size_t i = arrlenu(lifetime->awaited); i--;)
    if (lifetime->awaited[i].arrival.kind == event->arrival->kind) arrdel(lifetime->awaited, i);
  Point point = {.stream = event->order.stream, .issued_at = *event->issued_at};
  arrput(lifetime->awaited, ((Awaited){*event->arrival, point, event->is_graph_memory}));
}

static void arrive(LifetimeChecker *checker, Lifetime *lifetime, const LifetimeEvent *event) {
  for (size_t i = 0; i < arrlenu(lifetime->awaited); i++)
    if (lifetime->awaited[i].arrival.serial == event->arrival->serial)
      lifetime->awaited[i].point = point_at(checker, &event->order, event->issued_at);
}

static void check_free(const LifetimeChecker *checker, const Lifetime *lifetime,
                       const LifetimeEvent *event) {
  for (size_t i = arrlenu(lifetime->uses); i--;) {
    const ObjectUse *use = &lifetime->uses[i];
    if (follows(checker, &event->order, &use->point)) continue;
    report_early_free(event, use, use->point.number <= checker->before_release);
    return;
  }
  // A use that the free follows has been judged in its place.
  if (arrlen(lifetime->uses) || event->step == LIFETIME_FREED_BY_HOST) return;
  for (size_t i = 0; i < arrlenu(lifetime->awaited); i++)
    if (!follows(checker, &event->order, &lifetime->awaited[i].point))
      report_free_before_allocation(event, &lifetime->awaited[i]);
}

static void lifetime_step(Observer *self, const LifetimeEvent *event) {
  Lifetime *lifetime = lifetime_of(event->object);
  lifetime->settled_launch = 0;
  switch (event->step) {
  case LIFETIME_PROMISED: promise(lifetime, event); break;
  case LIFETIME_ARRIVED: arrive(checker_of(self), lifetime, event); break;
  default: check_free(checker_of(self), lifetime, event);
  }
}

Observer *lifetime_observer_create(void) {
  LifetimeChecker *checker = allocate_zeroed(1, sizeof *checker);
  checker->observer = (Observer){.kind = OBSERVER_LIFETIME,
                                 .needs = DECODE_ACCESSES,
                                 .follows_joined_blocks = true,
                                 .wanted_objects = wanted_objects,
                                 .object_end = object_end,
                                 .access = access,
                                 .fence = fence,
                                 .routine = routine,
                                 .lifetime = lifetime_step};
  pthread_mutex_init(&checker->lock, nullptr);
  return &checker->observer;
}
