// An access to a pool must lie in a live region. It must also stay in the region that it was meant
// for, where its root tells which that is: the pointer that the kernel indexed, or that the host
// gave to a copy or a library.
//
// The first byte of a pool tells nothing. A kernel may well be given that, and an offset for each
// region.
#include "interp/observe/bounds/pool_access.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/access.h"

#include <inttypes.h>
#include <sys/param.h>

typedef struct Reach {
  uint64_t address, end, root;
  bool is_routine; // all that a copy or a library takes of one row
} Reach;

// The first bad byte of an access.
typedef struct Stray {
  uint64_t address;
  const Span *pool;
  const Span *region; // the one to describe it by; null if there is none
} Stray;

static const Span *live_region_at(const Span *pool, uint64_t address) {
  const Span *span = span_look_up(pool, address).holder;
  return span && span->kind == SPAN_REGION && span_is_live(span) ? span : nullptr;
}

// Whether an access with its root in this region has no business in the other.
static bool is_confined(const Span *own, const Span *other, Reach reach) {
  bool from_pool_start = reach.root == own->parent->address;
  if (reach.is_routine) {
    // One copy may take all that has been handed out.
    const Span *last = live_region_at(own->parent, reach.end - 1);
    return !from_pool_start || !last || span_end(last) != reach.end;
  }
  // Programs offset a pointer so that its indices start where they like, and go back from the end
  // of an array, which may be the start of the next.
  return reach.root == own->address && !from_pool_start && reach.root != span_end(other);
}

static Stray stray_in(const Span *pool, uint64_t address, Neighbours near, const Span *own) {
  const Span *region = own ?: near.holder ?: near.below ?: near.above;
  // The pool's first byte is no sign that the access was meant for the first region.
  if (own && own->address == pool->address && near.holder && !span_is_live(near.holder))
    region = near.holder;
  return (Stray){address, pool, region && region->kind == SPAN_REGION ? region : nullptr};
}

static bool find_stray(const Span *span, Reach reach, Stray *stray) {
  uint64_t end = MIN(reach.end, span_end(span));
  const Span *own = span->kind == SPAN_POOL ? live_region_at(span, reach.root) : nullptr;
  for (uint64_t at = MAX(reach.address, span->address); at < end;) {
    Neighbours near = span_look_up(span, at);
    const Span *part = near.holder;
    if (span->kind == SPAN_POOL && (!part || !part->size || !span_is_live(part) ||
                                    (own && own != part && is_confined(own, part, reach)))) {
      *stray = stray_in(span, at, near, own);
      return true;
    }
    part = part ?: near.above;
    if (!part) break;
    if (part->parts || part->kind == SPAN_POOL)
      if (find_stray(part, reach, stray)) return true;
    at = MAX(span_end(part), at + 1);
  }
  return false;
}

static bool is_use_after_free(Stray stray) {
  return stray.region && !span_is_live(stray.region) &&
         stray.address - stray.region->address < stray.region->size;
}

static FindingKind kind_of(Stray stray) {
  return is_use_after_free(stray) ? FINDING_USE_AFTER_FREE : FINDING_OUT_OF_BOUNDS;
}

// Such as "the 400-byte pool region weights". The caller frees it.
static char *describe_span(const Span *span) {
  return format_string("%s %" PRIu64 "-byte %s%s%s", span->name ? "the" : "a", span->size,
                       span->kind == SPAN_POOL ? "pool" : "pool region", span->name ? " " : "",
                       span->name ?: "");
}

static void add_span_note(Finding *finding, const Span *span) {
  char *description = describe_span(span);
  finding_add_note(finding, host_stack_locate(&span->added_at), "%s is registered here",
                   description);
  free(description);
}

// `deed` is such as "a copy writes".
static void report(Finding *finding, const char *deed, Stray stray) {
  const Span *span = stray.region ?: stray.pool;
  bool is_freed = is_use_after_free(stray);
  char *description = describe_span(span);
  finding->message = format_string("%s byte %" PRId64 " of %s, %s", deed,
                                   (int64_t)(stray.address - span->address), description,
                                   is_freed                        ? "which has been freed"
                                   : !stray.region                 ? "outside any region"
                                   : stray.address < span->address ? "before its start"
                                                                   : "past its end");
  free(description);
  finding->advice = is_freed       ? "give a region back to its pool only after its last use"
                    : stray.region ? "check the index or the size against that of the region"
                                   : "take a region from the pool, and register it, before its use";
  if (stray.region) add_span_note(finding, stray.region);
  if (is_freed)
    finding_add_note(finding,
                     host_stack_locate(span->holders ? &stray.pool->freed_at : &span->freed_at),
                     span->holders ? "its pool is reset here" : "it is freed here");
  add_span_note(finding, stray.pool);
  finding_report(finding);
}

static void report_lane(const Gang *gang, const Access *access, unsigned lane, Stray stray) {
  Finding finding = gang_finding(gang, access->op, lane, kind_of(stray));
  finding.warning = true;
  if (finding_repeats(&finding)) return;
  char *deed = format_string("thread " DIM3_FORMAT " %s", DIM3_FIELDS(finding.thread),
                             ACCESS_VERBS[access->kind]);
  report(&finding, deed, stray);
  free(deed);
}

static Reach lane_reach(const Gang *gang, const Access *access, unsigned lane) {
  uint64_t address = access->object->address + access_offset(access, lane);
  if (!access->flags.of_register) return (Reach){address, address + access->size, address, false};
  uint64_t root = gang_input(gang, access->op, ACCESS_ROOT, lane);
  if (access->op->access.around_root) return (Reach){root, root + 1, root, false};
  return (Reach){address, address + access->size, root, false};
}

// Lanes with one root need only one look, if all is well with these bytes, which hold theirs.
static bool is_clean(const Gang *gang, const Access *access, ByteRange bytes) {
  if (!bytes.end || !access->flags.of_register || access->op->access.around_root) return false;
  const Register *root = gang_register(gang, access->op->in[ACCESS_ROOT]);
  uint64_t address = access->object->address;
  Reach reach = {address + bytes.start, address + bytes.end, root->base, false};
  return root->form == FORM_UNIFORM && !find_stray(object_span(access->object), reach, &(Stray){});
}

static void check_range(const Gang *gang, const Access *access, LaneRange range) {
  if (access_is_dense(access) &&
      is_clean(gang, access, (ByteRange){range.offset, range.offset + range_bytes(access, range)}))
    return;
  for (unsigned lane = range.first; lane < range.first + range.count; lane++) {
    Stray stray;
    if (find_stray(object_span(access->object), lane_reach(gang, access, lane), &stray))
      report_lane(gang, access, lane, stray);
  }
}

void check_pool_access(const Gang *gang, const Access *access) {
  pthread_mutex_lock(&spans_lock);
  if (!is_clean(gang, access, access->extent))
    for (LaneRange range = {}; access_next_range(access, &range);) check_range(gang, access, range);
  pthread_mutex_unlock(&spans_lock);
}

static bool find_stray_row(const RoutineEvent *event, const Region *region, Stray *stray) {
  for (uint64_t row = 0; row < region_row_count(region); row++) {
    RowPart part = region_row_part(region, row);
    uint64_t address = region_row_address(region, row) + part.start;
    // A matrix belongs in one region, but a copy may take a row from each of several.
    uint64_t root = event->effect == ROUTINE_COMPUTES ? region->address : address;
    if (find_stray(object_span(region->object), (Reach){address, address + part.size, root, true},
                   stray))
      return true;
  }
  return false;
}

static void report_routine(const RoutineEvent *event, const Region *region, Stray stray) {
  Finding finding = {
      .kind = kind_of(stray), .warning = true, .location = host_stack_locate(event->issued_at)};
  char *deed = format_string("%s %s", event->name, region->is_written ? "writes" : "reads");
  report(&finding, deed, stray);
  free(deed);
}

void check_pool_routine(const RoutineEvent *event) {
  for (size_t i = 0; i < event->region_count; i++) {
    const Region *region = &event->regions[i];
    if (!region->object || !object_span(region->object)) continue;
    pthread_mutex_lock(&spans_lock);
    Stray stray;
    if (find_stray_row(event, region, &stray)) report_routine(event, region, stray);
    pthread_mutex_unlock(&spans_lock);
  }
}
