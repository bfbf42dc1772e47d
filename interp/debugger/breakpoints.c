// Finds the places of breakpoints in the device code that is known so far.
#include "interp/debugger/points.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/decode/module.h"
#include "interp/report/own_line.h"

#include <string.h>

typedef struct KnownModule {
  Module *key;
  Statement *value; // stb_ds array
} KnownModule;

static KnownModule *modules; // stb_ds map, in the order in which they came

// By its whole path, or by the last parts of that.
static bool is_named(SourceLocation location, const char *name) {
  char *path = source_path(location);
  size_t length = strlen(path), wanted = strlen(name);
  bool matches = ends_with(path, name) && (length == wanted || path[length - wanted - 1] == '/');
  if (!matches && strchr(name, '/')) {
    char *real = realpath(path, nullptr), *real_name = realpath(name, nullptr);
    matches = real && real_name && !strcmp(real, real_name);
    free(real);
    free(real_name);
  }
  free(path);
  return matches;
}

static SourceLocation find_file(const Statement *statements, const char *name) {
  const char *refused = nullptr;
  for (size_t i = 0; i < arrlenu(statements); i++) {
    SourceLocation location = statements[i].site->location;
    if (location.file != refused && is_named(location, name)) return location;
    refused = location.file;
  }
  return (SourceLocation){};
}

static bool begins_function(const Statement *statement, const char *name) {
  const char *function = statement->site->scope->function;
  size_t extra = strlen(function) - strlen(name);
  return statement->is_first &&
         (kernel_name_matches(name, function) ||
          (ends_with(function, name) && (!extra || function[extra - 1] == ':')));
}

SourceLocation code_find_file(const char *name) {
  SourceLocation found = {};
  for (size_t i = 0; !found.file && i < hmlenu(modules); i++)
    found = find_file(modules[i].value, name);
  return found;
}

SourceLocation code_find_function(const char *name) {
  SourceLocation found = {};
  for (size_t i = 0; i < hmlenu(modules); i++)
    for (const Statement *each = modules[i].value;
         each < modules[i].value + arrlen(modules[i].value); each++) {
      if (name ? !begins_function(each, name) : each->site->scope->depth || found.file) continue;
      found = each->site->location;
      if (name || !source_is_header(found)) return found;
    }
  return found;
}

static void add_place(Point *point, const Statement *statement) {
  if (!breakpoint_is_at(point, statement))
    arrput(point->places,
           ((BoundPlace){statement->site->location, statement->site->scope->function}));
}

// A line with no code stands for the next one of its function that has some.
static void bind_line(Point *point, const Statement *statements) {
  enum { LINES_BEFORE_NAME = 2 }; // such as a `template` line
  const char *file =
      (point->text ? find_file(statements, point->text) : code_find_function(nullptr)).file;
  const Statement *nearest = nullptr;
  for (const Statement *each = statements; file && each < statements + arrlen(statements); each++) {
    const Site *site = each->site;
    if (site->location.file == file && site->location.line >= point->line &&
        site->scope->line <= point->line + LINES_BEFORE_NAME &&
        (!nearest || site->location.line < nearest->site->location.line))
      nearest = each;
  }
  if (nearest && (!point->places || point->places->location.line >= nearest->site->location.line))
    add_place(point, nearest);
}

static void bind(Point *point, const Statement *statements) {
  if (point->line) return bind_line(point, statements);
  for (size_t i = 0; i < arrlenu(statements); i++)
    if (begins_function(&statements[i], point->text)) add_place(point, &statements[i]);
}

void breakpoints_learn(Module *module) {
  if (hmgeti(modules, module) >= 0) return;
  Statement *statements = module_list_statements(module);
  hmput(modules, module, statements);
  Point **points = points_list();
  for (size_t i = 0; i < arrlenu(points); i++)
    if (!points[i]->watch) bind(points[i], statements);
  points_note_change();
}

char *breakpoint_add(const char *function_or_file, unsigned line, const char *condition,
                     Point **added) {
  Point point = {.text = function_or_file ? format_string("%s", function_or_file) : nullptr,
                 .line = line};
  for (size_t i = 0; i < hmlenu(modules); i++) bind(&point, modules[i].value);
  SourceLocation file = !line        ? (SourceLocation){}
                        : point.text ? code_find_file(point.text)
                                     : code_find_function(nullptr);
  if (point.places || !file.file) return point_add(point, condition, added);
  free(point.text);
  char *path = source_shown_path(file);
  char *error = format_string("line %u of %s has no device code that a kernel uses", line, path);
  free(path);
  return error;
}

bool breakpoint_is_at(const Point *point, const Statement *statement) {
  const Site *site = statement->site;
  for (const BoundPlace *place = point->places; place < point->places + arrlen(point->places);
       place++)
    if (place->location.line == site->location.line &&
        place->location.file == site->location.file &&
        (point->line || (statement->is_first && place->function == site->scope->function)))
      return true;
  return false;
}
