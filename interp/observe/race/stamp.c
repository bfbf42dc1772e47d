// The tables behind stamps.
#include "interp/observe/race/stamp.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/report/notice.h"

#include <string.h>

enum : uint64_t {
  MAX_EPOCHS = (1ULL << (64 - STAMP_TIME_SHIFT)) / EPOCH_TICKS - 1,
  // The numbers above it are enough for every site that has no location.
  MAX_LOCATED_SITES = 65000,
};

struct SiteNumber {
  AccessSite key;
  uint16_t value;
};

struct KeptStack {
  HostStack key;
  HostStack *value;
};

struct KeptName {
  char *key;
};

void history_start(History *history) {
  sh_new_arena(history->names);
  // The empty stamp belongs to these.
  history_add_epoch(history, (Epoch){.work = history_add_work(history, (WorkRecord){})});
  arrput(history->sites, ((AccessSite){.kind = ACCESS_UPDATE}));
}

void history_free(History *history) {
  for (size_t i = 0; i < hmlenu(history->stacks); i++) free(history->stacks[i].value);
  hmfree(history->stacks);
  shfree(history->names);
  hmfree(history->site_numbers);
  arrfree(history->sites);
  arrfree(history->epochs);
  arrfree(history->works);
}

static const HostStack *keep_stack(History *history, const HostStack *stack) {
  HostStack key = {.script = stack ? stack->script : nullptr};
  for (size_t i = 0; stack && i < COUNT_OF(key.frames) && stack->frames[i]; i++)
    key.frames[i] = stack->frames[i];
  HostStack *kept = hmget(history->stacks, key);
  if (kept) return kept;
  kept = allocate_zeroed(1, sizeof *kept);
  *kept = key;
  hmput(history->stacks, key, kept);
  return kept;
}

uint32_t history_add_work(History *history, WorkRecord work) {
  work.issued_at = keep_stack(history, work.issued_at);
  if (work.kernel) {
    if (shgeti(history->names, work.kernel) < 0)
      shputs(history->names, (struct KeptName){(char *)work.kernel});
    work.kernel = shgets(history->names, work.kernel).key;
  }
  arrput(history->works, work);
  return (uint32_t)arrlenu(history->works) - 1;
}

uint64_t history_add_epoch(History *history, Epoch epoch) {
  if (arrlenu(history->epochs) < MAX_EPOCHS) {
    arrput(history->epochs, epoch);
  } else if (!history->exhausted) {
    history->exhausted = true;
    finding_report(&(Finding){
        .kind = FINDING_LIMIT,
        .message = format_string("the race check follows at most %llu blocks and copies in a run",
                                 (unsigned long long)MAX_EPOCHS),
        .advice = "check a smaller problem"});
  }
  return (arrlenu(history->epochs) - 1) * EPOCH_TICKS;
}

static uint16_t find_site(History *history, AccessSite site) {
  ptrdiff_t at = hmgeti(history->site_numbers, site);
  if (at >= 0) return history->site_numbers[at].value;
  if (site.location.file && arrlenu(history->sites) >= MAX_LOCATED_SITES) {
    notice_once(
        "the race check has met %u places that touch memory, and cannot tell any more apart: "
        "races at the rest lose their lines, and may be shown as one or missed",
        (unsigned)MAX_LOCATED_SITES);
    site.location = (SourceLocation){};
    site.has_user_location = false;
    return find_site(history, site);
  }
  uint16_t number = (uint16_t)arrlenu(history->sites);
  arrput(history->sites, site);
  hmput(history->site_numbers, site, number);
  return number;
}

uint16_t history_site_number(History *history, SiteCache *cache, const AccessSite *site) {
  size_t hash = site->location.line * 37 + site->location.column * 3 + site->kind;
  typeof(cache->recent[0]) *recent = &cache->recent[hash % COUNT_OF(cache->recent)];
  if (!recent->number || memcmp(&recent->site, site, sizeof *site) != 0) {
    recent->site = *site;
    recent->number = find_site(history, *site);
  }
  return recent->number;
}

static bool share_cluster(const History *history, Stamp a, Stamp b) {
  const WorkRecord *work = stamp_work(history, a);
  Dim3 first = dim3_position(work->grid, stamp_epoch(history, a)->index), shape = work->cluster;
  Dim3 second = dim3_position(work->grid, stamp_epoch(history, b)->index);
  return first.x / shape.x == second.x / shape.x && first.y / shape.y == second.y / shape.y &&
         first.z / shape.z == second.z / shape.z;
}

bool stamp_scope_includes(const History *history, MemoryScope scope, Stamp own, Stamp other) {
  if (scope == SCOPE_SYSTEM) return true;
  if (scope == SCOPE_DEVICE)
    return stamp_work(history, own)->device == stamp_work(history, other)->device;
  Distance distance = stamp_distance(history, own, other);
  if (distance <= SAME_BLOCK) return scope != SCOPE_THREAD;
  return distance == SAME_WORK && scope == SCOPE_CLUSTER && share_cluster(history, own, other);
}

SourceLocation stamp_location(const History *history, Stamp stamp) {
  const AccessSite *site = stamp_site(history, stamp);
  if (site->has_user_location) return site->location;
  SourceLocation call = host_stack_locate(stamp_work(history, stamp)->issued_at);
  return call.file || !stamp_work(history, stamp)->kernel ? call : site->location;
}
