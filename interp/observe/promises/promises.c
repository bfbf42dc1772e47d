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
  DynamicHistory *history;
  RecentWrites *recent[MAX_BLOCK_WARPS]; // by a gang's first warp
} BlockPromises;

// The kinds of promise that a program makes.
typedef struct Made {
  bool for_launch, for_calls, names_dynamic_array;
} Made;

static Made promises_made(const Program *program) {
  Made made = {};
  for (size_t i = 0; i < program->function_count; i++) {
    if (!program->functions[i]) continue;
    const RouteSummary *routes = program->functions[i]->routes;
    made.for_launch |= routes->has_stray_load;
    made.for_calls |= routes->has_calls;
    for (size_t k = 0; k < routes->origin_count; k++) {
      const PointerOrigin *origin = routes->origins[k];
      made.for_launch |= origin->is_restrict || origin->has_read_only_load;
      made.names_dynamic_array |= origin->kind == FROM_DYNAMIC_SHARED;
    }
  }
  return made;
}

static unsigned wanted_objects(Observer *, const Program *program) {
  Made made = promises_made(program);
  if (made.for_calls) return ALL_OBJECTS;
  return (made.for_launch ? GLOBAL_OBJECTS : 0) | made.names_dynamic_array << OBJECT_SHARED;
}

static void free_launch_promises(LaunchPromises *state) {
  launch_writes_free(state->writes);
  dynamic_arrays_free(state->arrays);
  arrfree(state->reported);
  free(state);
}

// A launch's program is known only to its blocks.
static LaunchPromises *launch_promises_of(const Block *block) {
  void **shadow = &block->launch->shadow[SHADOW_PROMISES];
  LaunchPromises *state = __atomic_load_n(shadow, __ATOMIC_ACQUIRE);
  if (state) return state;
  state = allocate_zeroed(1, sizeof *state);
  if (promises_made(block->program).for_launch)
    state->writes = launch_writes_create(block->launch, block->program);
  state->arrays = dynamic_arrays_create(block->program);
  void *earlier = __sync_val_compare_and_swap(shadow, nullptr, state);
  if (earlier) free_launch_promises(state);
  return earlier ?: state;
}

static void block_end(Observer *, Block *block) {
  BlockPromises *state = block->shadow[SHADOW_PROMISES];
  if (!state) return;
  for (size_t i = 0; i < COUNT_OF(state->recent); i++) free(state->recent[i]);
  dynamic_history_free(state->history);
  free(state);
  block->shadow[SHADOW_PROMISES] = nullptr;
}

static void launch_end(Observer *, Launch *launch) {
  if (launch->shadow[SHADOW_PROMISES]) free_launch_promises(launch->shadow[SHADOW_PROMISES]);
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
  LaunchPromises *launch = launch_promises_of(gang->block);
  const Object *object = access->object;
  if (launch->arrays && object->owner == gang->block &&
      is_shared_in_slot(object, SHARED_SLOT_DYNAMIC))
    dynamic_arrays_check(launch->arrays, &state_of(gang->block)->history, gang, access,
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
                         .follows_joined_blocks = true,
                         .wanted_objects = wanted_objects,
                         .launch_end = launch_end,
                         .block_end = block_end,
                         .access = access,
                         .probe = probe};
  return observer;
}
