// An editor's breakpoints. It sets them a whole group at a time: those of one file, those of
// functions, or those of data.
#include "interp/debugger/front/dap.h"

#include "interp/base/containers.h"
#include "interp/report/json_text.h"

typedef struct EditorPoint {
  const char *group, *key; // interned. The key is what the editor said of it.
  unsigned number;
  bool is_pending, is_wanted;
} EditorPoint;

static EditorPoint *editor_points; // stb_ds array

typedef char *AddFunction(const char *group, const json_t *wanted, Point **added);

static json_t *describe_point(const Point *point) {
  json_t *breakpoint =
      json_pack("{si sb}", "id", point->number, "verified", point->watch || point->places);
  if (point->places)
    json_object_set_new(breakpoint, "line", json_integer(point->places->location.line));
  else if (!point->watch)
    json_object_set_new(breakpoint, "message",
                        json_string("no device code that is loaded so far has this place"));
  return breakpoint;
}

// Some clients want an id even for this.
static json_t *describe_refusal(const char *message) {
  static int unused_id = INT32_MAX;
  return json_pack("{si sb so}", "id", unused_id--, "verified", false, "message",
                   text_json(message));
}

// One that is as before stays, since a watchpoint belongs to the place where it was first set.
static json_t *set_point(const char *group, const json_t *wanted, AddFunction *add) {
  char *text = json_dumps(wanted, JSON_SORT_KEYS | JSON_ENCODE_ANY), *error = nullptr;
  const char *key = intern_string(text);
  free(text);
  for (EditorPoint *each = editor_points; each < editor_points + arrlen(editor_points); each++)
    if (each->group == group && each->key == key && point_find(each->number)) {
      each->is_wanted = true;
      return describe_point(point_find(each->number));
    }
  Point *point = nullptr;
  if (*dap_string(wanted, "hitCondition") || *dap_string(wanted, "logMessage"))
    error = format_string("cusim does not support hit counts or log messages");
  if (!error) error = add(group, wanted, &point);
  json_t *breakpoint = error ? describe_refusal(error) : describe_point(point);
  if (!error)
    arrput(editor_points,
           ((EditorPoint){group, key, point->number, !point->watch && !point->places, true}));
  free(error);
  return breakpoint;
}

static char *set_group(const char *name, const json_t *arguments, AddFunction *add, json_t *body) {
  const char *group = intern_string(name);
  for (EditorPoint *each = editor_points; each < editor_points + arrlen(editor_points); each++)
    each->is_wanted = each->group != group;
  json_t *wanted = json_object_get(arguments, "breakpoints"), *breakpoints = json_array();
  for (size_t i = 0; i < json_array_size(wanted); i++)
    json_array_append_new(breakpoints, set_point(group, json_array_get(wanted, i), add));
  json_object_set_new(body, "breakpoints", breakpoints);
  for (size_t i = arrlenu(editor_points); i--;) {
    if (editor_points[i].is_wanted) continue;
    Point *point = point_find(editor_points[i].number);
    if (point) point_delete(point);
    arrdel(editor_points, i);
  }
  return nullptr;
}

static char *add_line(const char *file, const json_t *wanted, Point **added) {
  json_int_t line = dap_number(wanted, "line");
  if (line < 1 || line > INT32_MAX) return format_string("there is no such line");
  return breakpoint_add(file, (unsigned)line, dap_string(wanted, "condition"), added);
}

static char *add_function(const char *, const json_t *wanted, Point **added) {
  return breakpoint_add(dap_string(wanted, "name"), 0, dap_string(wanted, "condition"), added);
}

// Its id is "THREAD LEVEL EXPRESSION".
static char *add_data(const char *, const json_t *wanted, Point **added) {
  char *rest;
  Thread thread;
  const char *access = dap_string(wanted, "accessType");
  if (*access && strcmp(access, "write") != 0) return format_string("cusim watches only writes");
  if (!dap_find_thread(strtoll(dap_string(wanted, "dataId"), &rest, 10), &thread))
    return format_string("a data breakpoint needs a kernel that is stopped");
  View view;
  view_open(&view, thread, (unsigned)strtoul(rest, &rest, 10));
  return watchpoint_add(&view, rest + strspn(rest, " "), true, dap_string(wanted, "condition"),
                        added);
}

char *dap_set_breakpoints(const json_t *arguments, json_t *body) {
  const json_t *source = json_object_get(arguments, "source");
  const char *file = dap_string(source, *dap_string(source, "path") ? "path" : "name");
  return *file ? set_group(file, arguments, add_line, body)
               : format_string("the source has no path");
}

char *dap_set_function_breakpoints(const json_t *arguments, json_t *body) {
  return set_group("<functions>", arguments, add_function, body);
}

char *dap_set_data_breakpoints(const json_t *arguments, json_t *body) {
  return set_group("<data>", arguments, add_data, body);
}

char *dap_data_breakpoint_info(const json_t *arguments, json_t *body) {
  ThreadId thread;
  unsigned level;
  char *expression = dap_name_value(arguments, &thread, &level);
  if (!expression) return format_string("there is no such variable");
  char *id = format_string("%lld %u %s", dap_thread_number(thread), level, expression);
  json_object_update_new(body, json_pack("{so so s[s]}", "dataId", text_json(id), "description",
                                         text_json(expression), "accessTypes", "write"));
  free(id);
  free(expression);
  return nullptr;
}

void dap_announce_breakpoints(void) {
  for (EditorPoint *each = editor_points; each < editor_points + arrlen(editor_points); each++) {
    const Point *point = point_find(each->number);
    if (!each->is_pending || !point || !point->places) continue;
    each->is_pending = false;
    dap_send(dap_event("breakpoint", json_pack("{ss so}", "reason", "changed", "breakpoint",
                                               describe_point(point))));
  }
}
