// The check of promises as an observer: passes each access to the parts that it concerns.
#include "interp/observe/promises/promises.h"

#include "interp/base/containers.h"
#include "interp/observe/promises/calls.h"
#include "interp/observe/promises/dynamic.h"
#include "interp/observe/promises/launch.h"

typedef struct LaunchPromises {
  LaunchWrites *writes;
  DynamicArrays *arrays;
  Causes reported;
} LaunchPromises;

typedef struct BlockPromises {
  ByteHistory *histories;
  RecentWrites *recent[MAX_BLOCK_WARPS]; // by a gang's first warp
} BlockPromises;

// A launch's program is known only to its blocks.
static void block_begin(Observer *, Block *block) {
  if (block->launch->shadow[SHADOW_PROMISES]) return;
  LaunchPromises *launch = allocate_zeroed(1, sizeof *launch);
  launch->writes = launch_writes_create(block->program);
  launch->arrays = dynamic_arrays_create(block->program);
  block->launch->shadow[SHADOW_PROMISES] = launch;
}

static void block_end(Observer *, Block *block) {
  BlockPromises *state = block->shadow[SHADOW_PROMISES];
  if (!state) return;
  for (size_t i = 0; i < COUNT_OF(state->recent); i++) free(state->recent[i]);
  free(state->histories);
  free(state);
  block->shadow[SHADOW_PROMISES] = nullptr;
}

static void launch_end(Observer *, Launch *launch) {
  LaunchPromises *state = launch->shadow[SHADOW_PROMISES];
  if (!state) return;
  launch_writes_free(state->writes);
  dynamic_arrays_free(state->arrays);
  arrfree(state->reported);
  free(state);
  launch->shadow[SHADOW_PROMISES] = nullptr;
}

static BlockPromises *state_of(Block *block) {
  void **state = &block->shadow[SHADOW_PROMISES];
  if (!*state) *state = allocate_zeroed(1, sizeof(BlockPromises));
  return *state;
}

static RecentWrites **recent_writes_of(const Gang *gang) {
  return &state_of(gang->block)->recent[gang->first_thread / WARP_SIZE];
}

static void access(Observer *, Gang *gang, const Access *access) {
  if (!access->size) return;
  LaunchPromises *launch = gang->block->launch->shadow[SHADOW_PROMISES];
  const Object *object = access->object;
  if (launch->arrays && object->owner == gang->block &&
      is_shared_in_slot(object, SHARED_SLOT_DYNAMIC))
    dynamic_arrays_check(launch->arrays, &state_of(gang->block)->histories, gang, access,
                         &launch->reported);
  bool is_reported = launch->writes && object->kind < OBJECT_SHARED &&
                     launch_writes_check(launch->writes, gang, access, &launch->reported);
  if (!is_reported && route_at(access->op->site, access->kind != ACCESS_READ)->call_count)
    recent_writes_check(recent_writes_of(gang), gang, access, &launch->reported);
}

static void probe(Observer *, Gang *gang, const Op *op) {
  recent_writes_begin_call(*recent_writes_of(gang), gang, op->detail);
}

Observer *promises_observer_create(void) {
  Observer *observer = allocate_zeroed(1, sizeof *observer);
  *observer = (Observer){.kind = OBSERVER_PROMISES,
                         .needs = DECODE_ACCESSES | DECODE_MEMORY_RULES,
                         .launch_end = launch_end,
                         .block_begin = block_begin,
                         .block_end = block_end,
                         .access = access,
                         .probe = probe};
  return observer;
}
