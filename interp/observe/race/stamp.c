// The tables behind stamps.
#include "interp/observe/race/stamp.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <string.h>

enum : uint64_t {
  MAX_LEASES = (1ULL << (64 - STAMP_TIME_SHIFT)) / LEASE_TICKS - 1,
  // The numbers above it are enough for every origin that has no location.
  MAX_LOCATED_ORIGINS = 65000,
};

struct OriginNumber {
  Origin key;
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
  history_add_lease(history, (Lease){.work = history_add_work(history, (Work){})});
  history_origin_number(history, &(Origin){.kind = ACCESS_UPDATE});
}

static const HostStack *keep_stack(History *history, const HostStack *stack) {
  HostStack key = {};
  for (size_t i = 0; stack && i < COUNT_OF(key.frames) && stack->frames[i]; i++)
    key.frames[i] = stack->frames[i];
  HostStack *kept = hmget(history->stacks, key);
  if (kept) return kept;
  kept = allocate_zeroed(1, sizeof *kept);
  *kept = key;
  hmput(history->stacks, key, kept);
  return kept;
}

uint32_t history_add_work(History *history, Work work) {
  work.issued_at = keep_stack(history, work.issued_at);
  if (work.kernel) {
    if (shgeti(history->names, work.kernel) < 0)
      shputs(history->names, (struct KeptName){(char *)work.kernel});
    work.kernel = shgets(history->names, work.kernel).key;
  }
  arrput(history->works, work);
  return (uint32_t)arrlenu(history->works) - 1;
}

uint64_t history_add_lease(History *history, Lease lease) {
  if (arrlenu(history->leases) < MAX_LEASES) {
    arrput(history->leases, lease);
  } else if (!history->exhausted) {
    history->exhausted = true;
    finding_report(&(Finding){
        .kind = FINDING_LIMIT,
        .message = format_string("the race check follows at most %llu blocks and copies in a run",
                                 (unsigned long long)MAX_LEASES),
        .advice = "check a smaller problem"});
  }
  return (arrlenu(history->leases) - 1) * LEASE_TICKS;
}

static uint16_t find_origin(History *history, Origin origin) {
  ptrdiff_t at = hmgeti(history->origin_numbers, origin);
  if (at >= 0) return history->origin_numbers[at].value;
  if (origin.location.file && arrlenu(history->origins) >= MAX_LOCATED_ORIGINS) {
    origin.location = (SourceLocation){};
    origin.has_user_location = false;
    return find_origin(history, origin);
  }
  uint16_t number = (uint16_t)arrlenu(history->origins);
  arrput(history->origins, origin);
  hmput(history->origin_numbers, origin, number);
  return number;
}

uint16_t history_origin_number(History *history, const Origin *origin) {
  size_t hash = origin->location.line * 37 + origin->location.column * 3 + origin->kind;
  typeof(history->recent[0]) *recent = &history->recent[hash % COUNT_OF(history->recent)];
  if (!recent->number || memcmp(&recent->origin, origin, sizeof *origin) != 0) {
    recent->origin = *origin;
    recent->number = find_origin(history, *origin);
  }
  return recent->number;
}
