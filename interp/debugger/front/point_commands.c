// The commands that set, change and list breakpoints and watchpoints.
#include "interp/debugger/front/commands.h"

#include "interp/base/containers.h"
#include "interp/base/numbers.h"

// Cuts " if CONDITION" off the text. Null if it has none.
static char *take_condition(char *text) {
  for (char *at = text; (at = strstr(at, "if")); at++) {
    if ((at > text && !strchr(" \t", at[-1])) || !strchr(" \t(", at[2])) continue;
    char *end = at;
    while (end > text && strchr(" \t", end[-1])) end--;
    *end = 0;
    return at + 2 + strspn(at + 2, " \t");
  }
  return nullptr;
}

static void write_where(const Point *point, FILE *out) {
  if (point->watch) {
    fputs(point->text, out);
  } else if (point->places) {
    fprintf(out, "in %s at ", point->places->function);
    write_place(point->places->location, out);
    if (arrlen(point->places) > 1) fprintf(out, ", and %td more", arrlen(point->places) - 1);
  } else {
    fprintf(out, "pending, at %s", point->text ?: "line");
    if (point->line) fprintf(out, "%c%u", point->text ? ':' : ' ', point->line);
  }
}

static char *add_breakpoint(char *place, bool is_temporary, FILE *out) {
  const char *condition = take_condition(place), *name = place;
  if (condition && !*condition) return format_string("a condition must follow `if`");
  char *colon = strrchr(place, ':'), *path = nullptr;
  const char *number = colon ? colon + 1 : place;
  unsigned line = 0;
  if (*number >= '0' && *number <= '9' && !parse_unsigned(number, 1, INT32_MAX, &line))
    return format_string("%s is no line number", number);
  if (line && colon) *colon = 0;
  if (!*place || (line && !colon)) {
    View view;
    session_view(&view);
    if (!line && !view.call.scope) return format_string("name a line, FILE:LINE or a function");
    name = path = view.call.scope ? source_path(view.call.location) : nullptr;
    line = line ?: view.call.location.line;
  }
  Point *point;
  char *error = breakpoint_add(name, line, condition, &point);
  free(path);
  if (error) return error;
  point->is_temporary = is_temporary;
  fprintf(out, "Breakpoint %u ", point->number);
  if (!point->places) fputs("is ", out);
  write_where(point, out);
  fputs(point->places ? "\n" : ": no device code that is loaded so far has that place\n", out);
  return nullptr;
}

char *command_break(char *arguments, FILE *out) { return add_breakpoint(arguments, false, out); }

char *command_temporary_break(char *arguments, FILE *out) {
  return add_breakpoint(arguments, true, out);
}

char *command_watch(char *arguments, FILE *out) {
  bool by_location = starts_with(arguments, "-l ") || starts_with(arguments, "-location ");
  if (by_location) take_word(&arguments);
  const char *condition = take_condition(arguments);
  if (condition && !*condition) return format_string("a condition must follow `if`");
  View view;
  session_view(&view);
  Point *point;
  char *error = watchpoint_add(&view, arguments, by_location, condition, &point);
  if (!error) fprintf(out, "Watchpoint %u: %s\n", point->number, point->text);
  return error;
}

static char *take_point(char **arguments, Point **point) {
  const char *word = take_word(arguments);
  unsigned number;
  *point = parse_unsigned(word, 1, UINT32_MAX, &number) ? point_find(number) : nullptr;
  return *point ? nullptr : format_string("no breakpoint or watchpoint has the number '%s'", word);
}

char *command_condition(char *arguments, FILE *) {
  Point *point;
  return take_point(&arguments, &point) ?: point_set_condition(point, arguments);
}

// With no numbers, it acts on all. With a bad one, it acts on none.
static char *for_each_named(char *arguments, void (*act)(Point *point)) {
  Point **points = points_list(), *point;
  struct {
    Point *key;
  } *named = nullptr;
  char *error = nullptr;
  for (size_t i = 0; !*arguments && i < arrlenu(points); i++)
    hmputs(named, (typeof(*named)){points[i]});
  while (*arguments && !(error = take_point(&arguments, &point)))
    hmputs(named, (typeof(*named)){point});
  for (size_t i = 0; !error && i < hmlenu(named); i++) act(named[i].key);
  hmfree(named);
  points_note_change();
  return error;
}

static void enable(Point *point) { point->is_disabled = false; }
static void disable(Point *point) { point->is_disabled = true; }

char *command_delete(char *arguments, FILE *) { return for_each_named(arguments, point_delete); }
char *command_enable(char *arguments, FILE *) { return for_each_named(arguments, enable); }
char *command_disable(char *arguments, FILE *) { return for_each_named(arguments, disable); }

char *command_list_points(char *, FILE *out) {
  Point **points = points_list();
  if (!arrlen(points)) fputs("No breakpoints or watchpoints.\n", out);
  for (size_t i = 0; i < arrlenu(points); i++) {
    const Point *point = points[i];
    fprintf(out, "%-3u %s ", point->number, point->watch ? "watchpoint on" : "breakpoint");
    write_where(point, out);
    if (point->condition) fprintf(out, " if %s", point->condition_text);
    if (point->hits) fprintf(out, "; hit %u time%s", point->hits, point->hits == 1 ? "" : "s");
    fputs(point->is_disabled ? "; disabled\n" : "\n", out);
  }
  return nullptr;
}
