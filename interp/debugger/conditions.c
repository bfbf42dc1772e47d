// Tests the condition of a breakpoint or a watchpoint for a thread. It first tries to rule that out
// for a whole block or gang: see expression/bounds.c.
#include "interp/debugger/points.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <string.h>
#include <sys/param.h>

bool point_holds(const Point *point, Thread thread, char **error) {
  if (!point->condition) return true;
  View view;
  view_open(&view, thread, 0);
  bool holds;
  if (evaluate_condition(&view.environment, point->condition, &holds)) return holds;
  free(*error);
  *error = format_string("%s", view.environment.error);
  return true;
}

static bool bound_position(const Launch *launch, uint64_t block, const char *name,
                           const char *member, Bounds *bounds) {
  bool is_thread = !strcmp(name, "threadIdx");
  Dim3 most;
  if (is_thread || !strcmp(name, "blockDim"))
    most = launch->block;
  else if (!strcmp(name, "blockIdx"))
    most = dim3_position(launch->grid, block);
  else if (!strcmp(name, "gridDim"))
    most = launch->grid;
  else
    return false;
  if (!member || member[1] || !strchr("xyz", *member)) return false;
  int64_t value = *member == 'x' ? most.x : *member == 'y' ? most.y : most.z;
  *bounds = is_thread ? (Bounds){0, value - 1} : (Bounds){value, value};
  return true;
}

typedef struct BlockAtPlace {
  const Launch *launch;
  uint64_t index;
  const PointInProgram *place;
} BlockAtPlace;

static bool bound_parameter(const Launch *launch, const char *number, Bounds *bounds) {
  const Parameter *parameter = &launch->kernel->parameters[strtoul(number, nullptr, 10)];
  uint64_t value = 0;
  memcpy(&value, launch->parameters + parameter->offset, parameter->size);
  *bounds = (Bounds){(int64_t)value, (int64_t)value};
  return value <= INT32_MAX;
}

static bool bound_in_formula(void *context, const char *name, const char *member, Bounds *bounds) {
  const BlockAtPlace *block = context;
  return *name == '$' ? bound_parameter(block->launch, name + 1, bounds)
                      : bound_position(block->launch, block->index, name, member, bounds);
}

static const Expression *parsed_formula(const char *formula) {
  static struct {
    const char *key;
    Expression *value;
  } *known;
  char *no_error;
  if (!hmget(known, formula)) hmput(known, formula, expression_parse(formula, &no_error));
  return hmget(known, formula);
}

static bool bound_in_block(void *context, const char *name, const char *member, Bounds *bounds) {
  const BlockAtPlace *block = context;
  if (member) return bound_position(block->launch, block->index, name, member, bounds);
  Frame frame = {.function = block->place->function};
  const Site *site = block->place->site;
  View view = {.thread.launch = block->launch, .call = {&frame, site->scope, site->location}};
  const DebugSymbol *symbol = view_find_local(&view, name);
  return symbol && symbol->formula &&
         expression_bounds(parsed_formula(symbol->formula), bound_in_formula, context, bounds) &&
         bounds->most <= INT32_MAX;
}

bool point_may_hold_in_block(const PointInProgram *place, const Launch *launch, uint64_t block) {
  const Expression *condition = place->point->condition;
  return !condition ||
         condition_may_hold(condition, bound_in_block, &(BlockAtPlace){launch, block, place});
}

// It also knows the integers of one word that the running threads have in their frame.
static bool bound_in_gang(void *context, const char *name, const char *member, Bounds *bounds) {
  const View *view = context;
  const Gang *gang = view->thread.gang;
  const Block *block = gang->block;
  if (member)
    return block->joined == 1 && bound_position(block->launch, block->index, name, member, bounds);
  const DebugSymbol *symbol = view_find_local(view, name);
  if (!symbol || symbol->home != HOME_LOCAL || symbol->type->number != VALUE_INT32) return false;
  const int32_t *values = (const int32_t *)view->call.frame->locals[symbol->number].storage;
  *bounds = (Bounds){INT32_MAX, 0};
  FOR_EACH_BIT (warp, gang->active_warps)
    for (unsigned lane = warp * WARP_SIZE; lane < (warp + 1) * WARP_SIZE; lane++)
      *bounds = (Bounds){MIN(bounds->least, values[lane]), MAX(bounds->most, values[lane])};
  return bounds->least >= 0;
}

bool point_may_hold_in_gang(const Point *point, const Scene *scene) {
  if (!point->condition) return true;
  View view;
  view_open(&view, running_thread(scene, mask_next(&scene->gang->active, 0)), 0);
  return condition_may_hold(point->condition, bound_in_gang, &view);
}
