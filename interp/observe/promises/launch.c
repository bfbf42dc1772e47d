// Keeps the bytes that each place in the code has written during a launch, and looks there for the
// bytes of each access that must not follow such a write. Mostly the kernel's arguments lead to
// different objects, and then nothing is kept.
//
// In a spread launch, a block may come too early to see an earlier block's write. But those two
// accesses also race, which sends the launch back to run in order.
#include "interp/observe/promises/launch.h"

#include "interp/base/containers.h"
#include "interp/observe/promises/byte_run.h"
#include "interp/observe/promises/byte_set.h"

#include <string.h>

// What one instruction has written of one object.
typedef struct Trail {
  const Site *site, *user_site;
  const PointerOrigin *origin;
  bool is_plain;
  ByteSet bytes;
} Trail;

// Where the pointers of one origin lead in this launch.
typedef struct Lead {
  const PointerOrigin *origin;
  uint64_t address; // of the object
  bool goes_anywhere;
} Lead;

struct LaunchWrites {
  Lead *leads;         // stb_ds array: for all the program's accesses
  bool has_stray_load; // a read-only load of unknown origin
  struct {
    uint64_t key; // an object's address
    Trail *value; // stb_ds array
  } *trails;      // stb_ds map
};

static Lead lead_of(const PointerOrigin *origin, const Launch *launch) {
  if (origin->kind != FROM_PARAMETER)
    return (Lead){origin, origin->address, origin->kind == FROM_MEMORY};
  uint64_t address;
  memcpy(&address, launch->parameters + launch->kernel->parameters[origin->parameter].offset,
         sizeof address);
  const Object *target = memory_find(address);
  if (target && object_holds(target, address, 1)) return (Lead){origin, target->address, false};
  return (Lead){origin, 0, address != 0};
}

LaunchWrites *launch_writes_create(const Launch *launch, const Program *program) {
  LaunchWrites *writes = allocate_zeroed(1, sizeof *writes);
  for (size_t i = 0; i < program->function_count; i++) {
    if (!program->functions[i]) continue;
    const RouteSummary *routes = program->functions[i]->routes;
    writes->has_stray_load |= routes->has_stray_load;
    for (size_t k = 0; k < routes->origin_count; k++)
      arrput(writes->leads, lead_of(routes->origins[k], launch));
  }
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
  arrfree(writes->leads);
  free(writes);
}

static bool are_promised_apart(const PointerOrigin *one, const PointerOrigin *other) {
  return one && other && one != other && (one->is_restrict || other->is_restrict);
}

// Whether any access of the launch could break a promise by following such a write.
static bool write_matters(const LaunchWrites *writes, const Object *object,
                          const PointerOrigin *written) {
  for (const Lead *lead = writes->leads; lead < writes->leads + arrlen(writes->leads); lead++)
    if ((lead->goes_anywhere || lead->address == object->address) &&
        (lead->origin->has_read_only_load || are_promised_apart(lead->origin, written)))
      return true;
  return writes->has_stray_load;
}

// An stb_ds array. Unlike hmget, this does not write to the map.
static Trail *trails_in(LaunchWrites *writes, const Object *object) {
  typeof(writes->trails) map = writes->trails;
  ptrdiff_t unused;
  return map ? hmget_ts(map, object->address, unused) : nullptr;
}

// Null if it is new, and the blocks are not in order.
static Trail *trail_of(LaunchWrites *writes, const Gang *gang, const Access *access) {
  const Site *site = access->op->site;
  const Object *object = access->object;
  Trail *trails = trails_in(writes, object);
  for (size_t i = 0; i < arrlenu(trails); i++)
    if (trails[i].site == site && trails[i].bytes.object_size == object->size) return &trails[i];
  if (!blocks_are_in_order(gang->block)) return nullptr;
  arrput(trails, ((Trail){.site = site,
                          .user_site = gang_user_site(gang, access->op),
                          .origin = route_at(site, true)->origin,
                          .is_plain = access->order == ORDER_PLAIN,
                          .bytes = {.object_size = object->size}}));
  hmput(writes->trails, object->address, trails);
  return &arrlast(trails);
}

static void note_write(LaunchWrites *writes, const Gang *gang, const Access *access) {
  Trail *trail = trail_of(writes, gang, access);
  for (ByteRun run = {}; trail && access_next_run(access, &run);)
    byte_set_add(&trail->bytes, run.start, run.end, !gang->block->launch->is_spread);
}

// Fills in the lane and the byte.
static bool find_clash(const ByteSet *bytes, Clash *clash) {
  const Access *access = clash->access;
  // A new object may have the address of one that was freed during the launch.
  if (bytes->object_size != access->object->size) return false;
  enum { LARGEST_QUICK_LOOK = 4 << 20 };
  ByteRange extent = access->extent;
  if (extent.end && extent.end - extent.start <= LARGEST_QUICK_LOOK &&
      byte_set_find(bytes, extent.start, extent.end) == extent.end)
    return false;
  for (ByteRun run = {}; access_next_run(access, &run);) {
    clash->offset = byte_set_find(bytes, run.start, run.end);
    if (clash->offset == run.end) continue;
    clash->lane = run_lane_at(access, &run, clash->offset);
    return true;
  }
  return false;
}

// A compiler keeps atomic and volatile accesses in their order, whatever it was promised.
static bool must_differ(const Trail *trail, const Access *access, const PointerOrigin *origin) {
  return are_promised_apart(origin, trail->origin) &&
         (trail->is_plain || access->order == ORDER_PLAIN);
}

// Returns whether the access may belong to a cause that has been reported.
static bool check_trail(const Trail *trail, const Gang *gang, const Access *access,
                        const Route *route, Causes *reported) {
  bool is_cached = route->is_read_only_load;
  const PointerOrigin *origin = route->origin;
  if (!is_cached && !must_differ(trail, access, origin)) return false;
  Cause cause = is_cached ? (Cause){FINDING_READ_ONLY_LOAD, access->object, nullptr}
                          : (Cause){FINDING_RESTRICT, origin->name, trail->origin->name};
  if (causes_have(*reported, cause)) return true;
  Clash clash = {gang, access, .write = trail->user_site};
  if (!gang_user_site(gang, access->op)->has_user_location || !find_clash(&trail->bytes, &clash))
    return false;
  if (!blocks_are_in_order(gang->block)) return true;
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
  // The write comes first, so that of two at one time, at least one sees the other.
  if (is_write && write_matters(writes, access->object, route->origin))
    note_write(writes, gang, access);
  const Trail *trails = trails_in(writes, access->object);
  for (size_t i = 0; i < arrlenu(trails) && !is_reported; i++)
    is_reported = check_trail(&trails[i], gang, access, route, reported);
  return is_reported;
}
