// Compares each access in a device function with the same thread's latest writes in the same call.
// A record of all that each thread writes in each call would cost too much, and the accesses that a
// compiler swaps lie close together.
#include "interp/observe/promises/calls.h"

#include "interp/base/containers.h"

#include <string.h>
#include <sys/param.h>

enum { KEPT_WRITES = 16 };

typedef struct KeptWrite {
  Access access; // its lanes are those that are still in the call
  const CallRoute *route;
  const Frame *frame; // tells apart the calls of a recursion
  const Site *user_site;
  uint64_t starts[GANG_LANES];
} KeptWrite;

struct RecentWrites {
  size_t count; // of all so far; the oldest give way
  KeptWrite writes[KEPT_WRITES];
};

static bool is_in_call(const KeptWrite *write, const Gang *gang, const void *call) {
  return write->route->call == call && write->frame == gang->frame;
}

void recent_writes_begin_call(RecentWrites *recent, const Gang *gang, const void *call) {
  for (size_t i = 0; recent && i < MIN(recent->count, KEPT_WRITES); i++) {
    KeptWrite *write = &recent->writes[i];
    if (is_in_call(write, gang, call))
      write->access.lanes = mask_without(write->access.lanes, gang->active);
  }
}

static void keep_write(RecentWrites **recent, const Gang *gang, const Access *access,
                       const CallRoute *route) {
  if (!*recent) (*recent = reallocate(nullptr, sizeof **recent))->count = 0;
  KeptWrite *write = &(*recent)->writes[(*recent)->count++ % KEPT_WRITES];
  write->access = *access;
  write->route = route;
  write->frame = gang->frame;
  write->user_site = gang_user_site(gang, access->op);
  size_t rows = (mask_last(&access->lanes) >> access->row_shift) + 1;
  write->access.starts = memcpy(write->starts, access->starts, rows * sizeof *access->starts);
}

// The promise that `one` is based on and `other` is not, or null.
static const Promise *promise_against(const CallRoute *one, const CallRoute *other) {
  for (size_t i = 0; i < other->beside_count; i++)
    if (other->beside[i] == one->through) return one->through;
  return nullptr;
}

static void measure(const Access *access, ByteRange *extent) {
  if (extent->end) return;
  extent->start = UINT64_MAX;
  for (LaneRange range = {}; access_next_range(access, &range);) {
    uint64_t last = access_offset(access, range.first + range.count - 1);
    extent->start = MIN(extent->start, MIN(range.offset, last));
    extent->end = MAX(extent->end, MAX(range.offset, last) + access->size);
  }
}

// Looks for a lane that touches what it wrote itself, and fills in that lane and the byte.
static bool find_clash(KeptWrite *kept, ByteRange *extent, Clash *clash) {
  const Access *write = &kept->access;
  Access common = *clash->access;
  common.lanes = mask_and(common.lanes, write->lanes);
  if (mask_is_empty(common.lanes)) return false;
  measure(write, &kept->access.extent);
  measure(clash->access, extent);
  if (extent->end <= write->extent.start || write->extent.end <= extent->start) return false;
  // In rows of one shape, all lanes are as far from their writes as the first is.
  bool is_parallel = common.row_shift == write->row_shift && common.stride == write->stride;
  for (LaneRange range = {}; access_next_range(&common, &range);)
    for (unsigned k = 0; k < (is_parallel ? 1 : range.count); k++) {
      clash->lane = range.first + k;
      uint64_t now = access_offset(&common, clash->lane), then = access_offset(write, clash->lane);
      clash->offset = MAX(now, then);
      if (clash->offset < MIN(now + common.size, then + write->size)) return true;
    }
  return false;
}

// Atomic and volatile accesses keep their order, and a library's promises are its own affair.
static bool is_excused(const Access *write, const Access *access) {
  return (write->order != ORDER_PLAIN && access->order != ORDER_PLAIN) ||
         (write->op->site->in_library && access->op->site->in_library);
}

static const char *parameter_of(const CallRoute *route) {
  return route->through ? route->through->parameter : nullptr;
}

static void check_call(RecentWrites *recent, const Gang *gang, const Access *access,
                       const CallRoute *route, Causes *reported) {
  ByteRange extent = access->extent;
  for (size_t i = 0; i < MIN(recent->count, KEPT_WRITES); i++) {
    KeptWrite *write = &recent->writes[i];
    if (write->access.object != access->object || !is_in_call(write, gang, route->call)) continue;
    const Promise *promise =
        promise_against(route, write->route) ?: promise_against(write->route, route);
    if (!promise || is_excused(&write->access, access)) continue;
    Cause cause = {FINDING_RESTRICT, promise->function, access->object};
    Clash clash = {gang, access, .write = write->user_site};
    if (causes_have(*reported, cause) || !find_clash(write, &extent, &clash)) continue;
    if (!blocks_are_in_order(gang->block)) return;
    arrput(*reported, cause);
    warn_of_restrict(clash, (Aliases){promise->function, parameter_of(write->route),
                                      parameter_of(route), promise->parameter});
  }
}

void recent_writes_check(RecentWrites **recent, const Gang *gang, const Access *access,
                         Causes *reported) {
  const Route *route = route_at(access->op->site, access->kind != ACCESS_READ);
  for (size_t i = 0; i < route->call_count; i++) {
    if (*recent) check_call(*recent, gang, access, &route->calls[i], reported);
    if (access->kind != ACCESS_READ) keep_write(recent, gang, access, &route->calls[i]);
  }
}
