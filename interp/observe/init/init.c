// The check as an observer: does the operations on shadows, and passes the other events on.
#include "interp/observe/init/init.h"

#include "interp/base/containers.h"
#include "interp/code/arithmetic.h"
#include "interp/observe/init/bits.h"
#include "interp/observe/init/checker.h"
#include "interp/observe/init/computed.h"
#include "interp/observe/init/uses.h"

static void check_use(Checker *checker, const Gang *gang, const Op *op) {
  const Register *shadows = gang_register(gang, op->in[0]);
  if (all_defined(shadows, &gang->active) || !blocks_are_in_order(gang->block)) return;
  LaneMask undefined = {};
  FOR_EACH_LANE (lane, &gang->active) {
    if (register_lane(shadows, lane)) mask_add(&undefined, lane);
  }
  unsigned lane = mask_next(&undefined, 0);
  report_use(&checker->origins, origin_in((uint32_t)register_lane(shadows, lane)), gang, op, lane,
             (Use)op->immediate, mask_count(&undefined));
}

static uint32_t bitwise_in_lane(Origins *origins, const Gang *gang, const Op *op, unsigned lane) {
  ShadowedValue a = {gang_input(gang, op, 2, lane), (uint32_t)gang_input(gang, op, 0, lane)};
  ShadowedValue b = {gang_input(gang, op, 3, lane), (uint32_t)gang_input(gang, op, 1, lane)};
  return a.shadow || b.shadow ? shadow_of_bitwise(origins, (Opcode)op->immediate, a, b) : 0;
}

static uint32_t choice_in_lane(Origins *origins, const Gang *gang, const Op *op, unsigned lane) {
  uint32_t origin = origin_in((uint32_t)gang_input(gang, op, 0, lane));
  if (!origin || use_is_excused(origins, origin, op, USE_BRANCH)) return 0;
  origin = origin_after_use(origins, origin, gang, op, lane, USE_BRANCH);
  return shadow_computed(origin << SHADOW_ORIGIN_SHIFT);
}

// For OP_shadow_bitwise and OP_shadow_choice.
static void derive_shadows(Origins *origins, Gang *gang, const Op *op) {
  bool is_bitwise = op->opcode == OP_shadow_bitwise;
  bool is_defined = all_defined(gang_register(gang, op->in[0]), &gang->active) &&
                    (!is_bitwise || all_defined(gang_register(gang, op->in[1]), &gang->active));
  if (is_defined || !blocks_are_in_order(gang->block)) {
    gang_output_uniform(gang, op, 0, 0);
    return;
  }
  uint64_t shadows[GANG_LANES] = {};
  FOR_EACH_LANE (lane, &gang->active)
    shadows[lane] = (is_bitwise ? bitwise_in_lane : choice_in_lane)(origins, gang, op, lane);
  gang_output(gang, op, 0, shadows);
}

// For OP_shadow_new. A variable keeps its origin, so only the first thread to declare it waits.
static uint32_t new_origin(Checker *checker, const Gang *gang, const Op *op) {
  Variable *variable = (Variable *)op->detail;
  uint32_t origin = variable ? __atomic_load_n(&variable->origin, __ATOMIC_RELAXED) : 0;
  if (origin) return origin;
  SourceLocation shuffle = variable ? (SourceLocation){} : gang_user_location(gang, op);
  pthread_mutex_lock(&checker->lock);
  origin = variable ? origin_of_variable(&checker->origins, variable)
                    : origin_of_absent_lane(&checker->origins, shuffle);
  pthread_mutex_unlock(&checker->lock);
  if (variable) __atomic_store_n(&variable->origin, origin, __ATOMIC_RELAXED);
  return origin;
}

static void shadow(Observer *self, Gang *gang, const Op *op) {
  Checker *checker = (Checker *)self;
  if (op->opcode == OP_shadow_loaded) {
    take_loaded(gang, op);
  } else if (op->opcode == OP_shadow_check) {
    check_use(checker, gang, op);
  } else if (op->opcode == OP_shadow_product) {
    follow_warpgroup_product(checker, gang, op);
  } else if (op->opcode != OP_shadow_new) {
    derive_shadows(&checker->origins, gang, op);
  } else {
    uint32_t origin = new_origin(checker, gang, op);
    gang_output_uniform(gang, op, 0, origin << SHADOW_ORIGIN_SHIFT | op->immediate);
  }
}

static void routine(Observer *self, const RoutineEvent *event) {
  Checker *checker = (Checker *)self;
  // A computation names its regions only as it runs, so the check could not look before.
  if (event->effect == ROUTINE_COMPUTES) checker->period++;
  for (size_t i = 0; i < event->region_count; i++) {
    const Region *region = &event->regions[i];
    if (!region->object) continue;
    host_pages_look(region->object, checker->period);
    if (region->is_read) note_results_are_read(checker, region->object);
  }
  if (event->effect == ROUTINE_COMPUTES)
    follow_computation(&checker->origins, event);
  else
    follow_copy_or_fill(checker, event);
  checker->period++;
}

static void launch_begin(Observer *self, Launch *) { ((Checker *)self)->period++; }

static void host_object_use(Observer *self, const Block *block, Object *object) {
  look_for_block((Checker *)self, block, object);
}

static void routine_object_use(Observer *self, Object *object) {
  Checker *checker = (Checker *)self;
  host_pages_look(object, ++checker->period);
}

static void worker_end(Observer *, void *state) { free(state); }

static void block_end(Observer *, Block *block) {
  free(block->shadow[SHADOW_INIT]);
  block->shadow[SHADOW_INIT] = nullptr;
}

static void object_end(Observer *self, Object *object) {
  report_unread_result((Checker *)self, object);
  contents_free(object);
}

static void object_lent(Observer *self, Object *object) {
  Contents *contents = contents_of(object);
  if (contents) contents_define_all(contents);
  // The library may follow pointers to other objects.
  ((Checker *)self)->period++;
}

static bool finish(Observer *self) {
  Checker *checker = (Checker *)self;
  while (hmlen(checker->unread_results))
    report_unread_result(checker, checker->unread_results->key);
  return true;
}

Observer *init_observer_create(void) {
  Checker *checker = allocate_zeroed(1, sizeof *checker);
  checker->observer = (Observer){.kind = OBSERVER_INIT,
                                 .needs = DECODE_ACCESSES | DECODE_UNDEFINED,
                                 .follows_joined_blocks = true,
                                 .worker_begin = create_copy_sources,
                                 .worker_end = worker_end,
                                 .launch_begin = launch_begin,
                                 .block_end = block_end,
                                 .host_object_use = host_object_use,
                                 .object_end = object_end,
                                 .object_lent = object_lent,
                                 .access = follow_any_access,
                                 .shadow = shadow,
                                 .routine_object_use = routine_object_use,
                                 .routine = routine,
                                 .finish = finish};
  pthread_mutex_init(&checker->lock, nullptr);
  checker->period = 1;
  return &checker->observer;
}
