// Numbers origins, and the sources and deferred uses that they refer to.
#include "interp/observe/init/origin.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/observe/init/contents.h"

// Half of what a shadow has room for. The rest is for origins that cannot be refused.
enum { MAX_ORIGINS_WITH_BITS = UINT32_MAX >> SHADOW_ORIGIN_SHIFT >> 1 };

typedef struct SourceKey {
  SourceLocation location;
  uint64_t identity;
  const char *argument;
} SourceKey;

struct SourceNumber {
  SourceKey key;
  uint32_t value;
};

typedef struct UseKey {
  const Site *site;
  uint64_t use;
  Dim3 block, thread;
} UseKey;

struct KnownUse {
  UseKey key;
  DeferredUse value;
};

static bool is_exact(const Origins *origins) { return hmlenu(origins->all) < MAX_EXACT_ORIGINS; }

// A map that nothing is deleted from keeps its entries in order.
static uint32_t number_of(Origins *origins, Origin origin) {
  if (!is_exact(origins)) origin.offset = -1;
  ptrdiff_t known = hmgeti(origins->all, origin);
  if (known >= 0) return (uint32_t)known + 1;
  hmputs(origins->all, ((struct KnownOrigin){origin}));
  return (uint32_t)hmlenu(origins->all);
}

static uint32_t find_source(Origins *origins, SourceKind kind, SourceLocation location,
                            const Object *object, const char *argument) {
  SourceKey key = {location, object->address * 4 + kind, argument};
  if (kind == FROM_MEMORY && arrlenu(origins->sources) >= MAX_EXACT_SOURCES &&
      hmgeti(origins->source_numbers, key) < 0)
    key.identity = object->kind * 4ULL + kind;
  ptrdiff_t at = hmgeti(origins->source_numbers, key);
  if (at >= 0) {
    UndefinedSource *known = &origins->sources[origins->source_numbers[at].value];
    known->is_merged |= known->object.address != object->address;
    return origins->source_numbers[at].value;
  }
  uint32_t number = (uint32_t)arrlenu(origins->sources);
  UndefinedSource source = {kind, location, *object, .argument = argument};
  if (object->name) source.object.name = intern_string(object->name);
  arrput(origins->sources, source);
  hmput(origins->source_numbers, key, number);
  return number;
}

uint32_t origin_of_variable(Origins *origins, const Variable *variable) {
  Object object = {.address = (uintptr_t)variable->name, .name = variable->name};
  uint32_t source = find_source(origins, FROM_VARIABLE, variable->declared, &object, nullptr);
  return number_of(origins, (Origin){.offset = -1, .source = source});
}

uint32_t origin_of_absent_lane(Origins *origins, SourceLocation shuffle) {
  static const Object NONE;
  uint32_t source = find_source(origins, FROM_ABSENT_LANE, shuffle, &NONE, nullptr);
  return number_of(origins, (Origin){.offset = -1, .source = source});
}

uint32_t origin_of_memory(Origins *origins, const Launch *launch, SourceLocation read,
                          const Object *object, uint64_t offset, bool is_padding) {
  size_t known = arrlenu(origins->sources);
  uint32_t source = find_source(origins, FROM_MEMORY, read, object, nullptr);
  if (source == known)
    origins->sources[source].pointer = parameter_pointer(launch, object, (int64_t)offset, 0);
  return number_of(origins, (Origin){(int64_t)offset, .source = source, .is_padding = is_padding});
}

uint32_t origin_of_argument(Origins *origins, const RoutineEvent *call, const Region *region,
                            uint64_t offset) {
  uint32_t source = find_source(origins, FROM_MEMORY, host_stack_locate(call->issued_at),
                                region->object, region->argument);
  origins->sources[source].call = call->name;
  return number_of(origins, (Origin){(int64_t)offset, .source = source});
}

uint32_t origin_with_bits(Origins *origins, uint32_t origin, uint64_t bits) {
  Origin changed = *origin_details(origins, origin);
  if (changed.bits == bits) return origin;
  if (hmlenu(origins->all) >= MAX_ORIGINS_WITH_BITS) return 0;
  changed.bits = bits;
  return number_of(origins, changed);
}

uint32_t origin_after_use(Origins *origins, uint32_t origin, const Gang *gang, const Op *op,
                          unsigned lane, Use use) {
  Origin changed = *origin_details(origins, origin);
  if (changed.deferred) return origin;
  // Once origins are no longer exact, the first thread stands for all that come to this place.
  UseKey key = {.site = gang_user_site(gang, op), .use = use};
  if (is_exact(origins)) {
    key.block = gang_block_position(gang, lane);
    key.thread = gang_thread(gang, lane);
  }
  if (hmgeti(origins->deferred, key) < 0) {
    DeferredUse deferred = {use, gang_finding(gang, op, lane, FINDING_UNINITIALIZED),
                            gang->block->launch->launched_at};
    deferred.finding.kernel = intern_string(deferred.finding.kernel);
    hmput(origins->deferred, key, deferred);
  }
  changed.deferred = (uint32_t)hmgeti(origins->deferred, key) + 1;
  changed.bits = 0;
  return number_of(origins, changed);
}

const DeferredUse *origin_deferred_use(const Origins *origins, uint32_t origin) {
  uint32_t deferred = origin_details(origins, origin)->deferred;
  return deferred ? &origins->deferred[deferred - 1].value : nullptr;
}

bool origin_is_host_memory(const Origins *origins, uint32_t origin) {
  return host_reads_unseen(&origin_source(origins, origin)->object);
}
