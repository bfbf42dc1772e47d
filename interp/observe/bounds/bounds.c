// Passes each event on to the part of the check that it concerns.
#include "interp/observe/bounds/bounds.h"

#include "interp/base/containers.h"
#include "interp/observe/bounds/alignment.h"
#include "interp/observe/bounds/pool_access.h"
#include "interp/observe/bounds/rows.h"

static unsigned wanted_objects(Observer *, const Program *program) {
  return (has_had_pools ? GLOBAL_OBJECTS : 0) | may_push_off(program) << OBJECT_SHARED;
}

static void access(Observer *, Gang *gang, const Access *access) {
  if (access->object->kind == OBJECT_SHARED)
    check_packing(gang, access);
  else if (object_span(access->object))
    check_pool_access(gang, access);
}

static void probe(Observer *, Gang *gang, const Op *op) {
  if (op->detail)
    check_subscripts(gang, op);
  else
    check_cast(gang, op);
}

static void routine(Observer *, const RoutineEvent *event) { check_pool_routine(event); }
static void object_end(Observer *, Object *object) { forget_pools(object); }

Observer *bounds_observer_create(void) {
  Observer *observer = allocate_zeroed(1, sizeof *observer);
  *observer = (Observer){.kind = OBSERVER_BOUNDS,
                         .needs = DECODE_ACCESSES | DECODE_MEMORY_RULES,
                         .follows_joined_blocks = true,
                         .wanted_objects = wanted_objects,
                         .object_end = object_end,
                         .access = access,
                         .probe = probe,
                         .routine = routine};
  return observer;
}
