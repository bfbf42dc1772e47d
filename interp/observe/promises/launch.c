// Keeps the bytes that each place in the code has written during a launch, and looks there for the
// bytes of each access that must not follow such a write. Mostly an object is written through one
// pointer and read through the same or not at all, and then there is nothing to look for.
#include "interp/observe/promises/launch.h"

#include "interp/base/containers.h"
#include "interp/observe/promises/byte_set.h"

// What one instruction has written of one object.
typedef struct Trail {
  const Site *site, *user_site;
  const Origin *origin;
  bool is_plain;
  ByteSet bytes;
} Trail;

struct LaunchWrites {
  bool has_read_only_load;
  struct {
    uint64_t key; // an object's address
    Trail *value; // stb_ds array
  } *trails;      // stb_ds map
};

static bool has_restrict(const RouteSummary *kernel) {
  for (size_t i = 0; i < kernel->origin_count; i++)
    if (kernel->origins[i]->is_restrict) return true;
  return false;
}

LaunchWrites *launch_writes_create(const Block *block) {
  const Program *program = block->program;
  bool has_read_only_load = false;
  for (size_t i = 0; i < program->function_count; i++)
    if (program->functions[i])
      has_read_only_load |= program->functions[i]->routes->has_read_only_load;
  if (!has_read_only_load && !has_restrict(program->entry->routes)) return nullptr;
  LaunchWrites *writes = allocate_zeroed(1, sizeof *writes);
  writes->has_read_only_load = has_read_only_load;
  return writes;
}

void launch_writes_free(LaunchWrites *writes) {
  if (!writes) return;
  for (size_t i = 0; i < hmlenu(writes->trails); i++) {
    Trail *trails = writes->trails[i].value;
    for (size_t k = 0; k < arrlenu(trails); k++) byte_set_free(&trails[k].bytes);
    arrfree(trails);
  }
  hmfree(writes->trails);
  free(writes);
}

static Trail *trail_of(LaunchWrites *writes, const Gang *gang, const Access *access) {
  const Site *site = access->op->site;
  uint64_t address = access->object->address;
  Trail *trails = hmget(writes->trails, address);
  for (size_t i = 0; i < arrlenu(trails); i++)
    if (trails[i].site == site && trails[i].bytes.object_size == access->object->size)
      return &trails[i];
  arrput(trails,
         ((Trail){site, gang_user_site(gang, access->op), route_at(site, true)->origin,
                  access->order == ORDER_PLAIN, .bytes = {.object_size = access->object->size}}));
  hmput(writes->trails, address, trails);
  return &arrlast(trails);
}

static void add_bytes(ByteSet *bytes, const Access *access) {
  if (access_is_dense(access)) {
    for (LaneRange range = {}; access_next_range(access, &range);)
      byte_set_add(bytes, range.offset, range.offset + range_bytes(access, range));
    return;
  }
  FOR_EACH_LANE (lane, &access->lanes) {
    uint64_t offset = access_offset(access, lane);
    byte_set_add(bytes, offset, offset + access->size);
  }
}

static bool may_meet(const ByteSet *bytes, const Access *access) {
  if (!access_is_dense(access)) return true;
  for (LaneRange range = {}; access_next_range(access, &range);) {
    uint64_t end = range.offset + range_bytes(access, range);
    if (byte_set_find(bytes, range.offset, end) < end) return true;
  }
  return false;
}

// Fills in the lane and the byte.
static bool find_clash(const ByteSet *bytes, Clash *clash) {
  const Access *access = clash->access;
  if (bytes->object_size != access->object->size || !may_meet(bytes, access)) return false;
  FOR_EACH_LANE (lane, &access->lanes) {
    uint64_t start = access_offset(access, lane), end = start + access->size;
    clash->lane = lane;
    clash->offset = byte_set_find(bytes, start, end);
    if (clash->offset < end) return true;
  }
  return false;
}

// A compiler keeps atomic and volatile accesses in their order, whatever it was promised.
static bool must_differ(const Trail *trail, const Access *access, const Origin *origin) {
  return origin && trail->origin && origin != trail->origin &&
         (origin->is_restrict || trail->origin->is_restrict) &&
         (trail->is_plain || access->order == ORDER_PLAIN);
}

// Returns whether the access may belong to a cause that has been reported.
static bool check_trail(const Trail *trail, const Gang *gang, const Access *access,
                        const Route *route, Causes *reported) {
  bool is_cached = route->is_read_only_load;
  const Origin *origin = route->origin;
  if (!is_cached && !must_differ(trail, access, origin)) return false;
  Cause cause = is_cached ? (Cause){FINDING_READ_ONLY_LOAD, access->object, nullptr}
                          : (Cause){FINDING_RESTRICT, origin->name, trail->origin->name};
  if (causes_have(*reported, cause)) return true;
  Clash clash = {gang, access, .write = trail->user_site};
  if (!gang_user_site(gang, access->op)->has_user_location || !find_clash(&trail->bytes, &clash))
    return false;
  arrput(*reported, cause);
  if (is_cached)
    warn_of_read_only_load(clash);
  else
    warn_of_restrict(clash,
                     (Aliases){gang->block->launch->kernel->name, trail->origin->name, origin->name,
                               origin->is_restrict ? origin->name : trail->origin->name});
  return true;
}

bool launch_writes_check(LaunchWrites *writes, const Gang *gang, const Access *access,
                         Causes *reported) {
  bool is_write = access->kind != ACCESS_READ, is_reported = false;
  const Route *route = route_at(access->op->site, is_write);
  const Trail *trails = hmget(writes->trails, access->object->address);
  for (size_t i = 0; i < arrlenu(trails) && !is_reported; i++)
    is_reported = check_trail(&trails[i], gang, access, route, reported);
  if (is_write && (writes->has_read_only_load || route->origin))
    add_bytes(&trail_of(writes, gang, access)->bytes, access);
  return is_reported;
}
