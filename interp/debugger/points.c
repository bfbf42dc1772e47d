// The list of breakpoints and watchpoints, and their conditions.
#include "interp/debugger/points.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <string.h>
#include <sys/param.h>

static Point **points;
static unsigned last_number;
static uint64_t version = 1;

Point **points_list(void) { return points; }
uint64_t points_version(void) { return version; }
void points_note_change(void) { version++; }

Point *point_find(unsigned number) {
  for (size_t i = 0; i < arrlenu(points); i++)
    if (points[i]->number == number) return points[i];
  return nullptr;
}

char *point_set_condition(Point *point, const char *condition) {
  char *error = nullptr;
  Expression *parsed = condition && *condition ? expression_parse(condition, &error) : nullptr;
  if (error) return error;
  expression_free(point->condition);
  free(point->condition_text);
  point->condition = parsed;
  point->condition_text = parsed ? format_string("%s", condition) : nullptr;
  version++;
  return nullptr;
}

static void free_fields(Point *point) {
  if (point->watch) {
    expression_free(point->watch->expression);
    free(point->watch->bytes);
  }
  free(point->watch);
  expression_free(point->condition);
  free(point->condition_text);
  free(point->text);
  arrfree(point->places);
}

char *point_add(Point fields, const char *condition, Point **added) {
  char *error = point_set_condition(&fields, condition);
  if (error) {
    free_fields(&fields);
    return error;
  }
  *added = arrput(points, allocate_zeroed(1, sizeof fields));
  **added = fields;
  (*added)->number = ++last_number;
  return nullptr;
}

void point_delete(Point *point) {
  size_t index = 0;
  while (points[index] != point) index++;
  arrdel(points, index);
  free_fields(point);
  free(point);
  version++;
}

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

typedef struct BlockOfLaunch {
  const Launch *launch;
  uint64_t index;
} BlockOfLaunch;

static bool bound_in_block(void *context, const char *name, const char *member, Bounds *bounds) {
  const BlockOfLaunch *block = context;
  return bound_position(block->launch, block->index, name, member, bounds);
}

bool point_may_hold_in_block(const Point *point, const Launch *launch, uint64_t block) {
  return !point->condition ||
         condition_may_hold(point->condition, bound_in_block, &(BlockOfLaunch){launch, block});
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
