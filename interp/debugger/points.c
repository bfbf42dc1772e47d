// The list of breakpoints and watchpoints.
#include "interp/debugger/points.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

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
