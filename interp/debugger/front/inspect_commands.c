// The commands that look at a stopped program: its values, calls, source and threads.
#include "interp/debugger/front/commands.h"

#include "interp/base/containers.h"
#include "interp/base/numbers.h"

#include <inttypes.h>

static char *complaint(const View *view) { return format_string("%s", view->environment.error); }

char *command_print(char *arguments, FILE *out) {
  const char *format = *arguments == '/' ? take_word(&arguments) + 1 : "";
  if (*format && (format[1] || !strchr("xtdw", *format)))
    return format_string("the formats are /x, /t, /d, and /w for the whole warp");
  View view;
  session_view(&view);
  if (*format == 'w') {
    if (!session.run) return format_string("no kernel is stopped");
    char *folded = view_text_for_warp(&view, &session.run->scene, arguments);
    if (folded) fprintf(out, "%s\n", folded);
    free(folded);
    return folded ? nullptr : complaint(&view);
  }
  Datum datum;
  if (!view_evaluate(&view, *arguments ? arguments : "$", &datum)) return complaint(&view);
  fprintf(out, "$%zu = ", history_add(&view, datum));
  if (datum.type->kind == TYPE_POINTER && !datum.type->inner->is_character && !*format) {
    fputc('(', out);
    show_type(datum.type, out);
    fputs(") ", out);
  }
  show_datum(&view.environment, datum, (Style){.radix = *format}, out);
  fputc('\n', out);
  return nullptr;
}

char *command_whatis(char *arguments, FILE *out) {
  View view;
  session_view(&view);
  Datum datum;
  if (!view_evaluate(&view, arguments, &datum)) return complaint(&view);
  fputs("type = ", out);
  show_type(datum.type, out);
  fputc('\n', out);
  return nullptr;
}

static char *open_call(View *view) {
  session_view(view);
  if (!session.run) return format_string("no kernel is stopped");
  return view->call.scope ? nullptr : format_string("%s", view_lack(view));
}

static char *list_variables(bool parameters, FILE *out) {
  View view;
  char *error = open_call(&view);
  if (error) return error;
  const DebugSymbol **symbols = view_list_symbols(&view, parameters);
  for (size_t i = 0; i < arrlenu(symbols); i++) {
    Datum datum;
    fprintf(out, "%s = ", symbols[i]->name);
    if (view_symbol(&view, symbols[i], &datum))
      show_datum(&view.environment, datum, (Style){}, out);
    else
      fprintf(out, "<%s>", view.environment.error);
    fputc('\n', out);
  }
  if (!symbols || !arrlen(symbols))
    fprintf(out, "No %s%s%s.\n", parameters ? "arguments" : "locals", view_lack(&view) ? ": " : "",
            view_lack(&view) ?: "");
  arrfree(symbols);
  return nullptr;
}

char *command_locals(char *, FILE *out) { return list_variables(false, out); }
char *command_arguments(char *, FILE *out) { return list_variables(true, out); }

static char *read_count(const char *text, unsigned *count) {
  return !*text || parse_unsigned(text, 0, INT32_MAX, count)
             ? nullptr
             : format_string("%s is no count", text);
}

char *command_backtrace(char *arguments, FILE *out) {
  View view;
  unsigned most = INT32_MAX;
  char *error = read_count(arguments, &most) ?: open_call(&view);
  for (unsigned level = 0;
       !error && level < most && (view_open(&view, view.thread, level), view.call.scope); level++) {
    fprintf(out, "#%-2u ", level);
    write_call(&view, out);
  }
  return error;
}

// The level is `base` plus the count in the text times `sign`.
static char *select_call(const char *text, unsigned count, unsigned base, int sign, FILE *out) {
  View view;
  char *error = read_count(text, &count) ?: open_call(&view);
  if (error) return error;
  int64_t level = base + (int64_t)sign * count;
  view_open(&view, view.thread, (unsigned)level);
  if (!view.call.scope) return format_string("there is no frame %" PRId64, level);
  session.level = (unsigned)level;
  fprintf(out, "#%-2u ", session.level);
  write_call(&view, out);
  write_source_line(view.call.location, out);
  return nullptr;
}

char *command_frame(char *arguments, FILE *out) {
  return select_call(arguments, session.level, 0, 1, out);
}
char *command_up(char *arguments, FILE *out) {
  return select_call(arguments, 1, session.level, 1, out);
}
char *command_down(char *arguments, FILE *out) {
  return select_call(arguments, 1, session.level, -1, out);
}

// Of LINE, FILE:LINE or FUNCTION. *place holds the present one.
static char *find_place(char *text, SourceLocation *place) {
  char *colon = strrchr(text, ':');
  unsigned line;
  if (parse_unsigned(colon ? colon + 1 : text, 1, INT32_MAX, &line)) {
    if (colon) *colon = 0;
    if (colon) *place = code_find_file(text);
    place->line = line;
  } else if (*text) {
    *place = code_find_function(text);
  }
  return place->file ? nullptr
                     : format_string("no device code that is loaded so far has that place");
}

// With no place it goes on from the last listing, unless the program has moved since.
char *command_list(char *arguments, FILE *out) {
  enum { LINES = 10 };
  static struct {
    SourceLocation next;
    uint64_t moves;
    unsigned level;
  } last;
  View view;
  session_view(&view);
  bool goes_on = last.next.file && last.moves == session.moves && last.level == session.level;
  SourceLocation place = goes_on           ? last.next
                         : view.call.scope ? view.call.location
                                           : code_find_function(nullptr);
  char *end_text = strrchr(arguments, ',');
  unsigned end = 0;
  if (end_text && parse_unsigned(end_text + 1 + strspn(end_text + 1, " "), 1, INT32_MAX, &end))
    *end_text = 0;
  char *error = find_place(arguments, &place);
  if (error) return error;
  if (!end && (*arguments || !goes_on))
    place.line = place.line > LINES / 2 ? place.line - LINES / 2 : 1;
  unsigned first = place.line;
  end = end ?: first + LINES - 1;
  for (char *line; place.line <= end && (line = source_line_text(place)); place.line++) {
    free(line);
    write_source_line(place, out);
  }
  last = (typeof(last)){place, session.moves, session.level};
  return place.line > first
             ? nullptr
             : format_string("%s has no line %u that can be read", place.file, first);
}

// Neighbouring threads of a block that do the same at the same line.
typedef struct ThreadRange {
  ThreadId first;
  unsigned count;
  ThreadState state;
  SourceLocation location;
} ThreadRange;

static void add_ranges(ThreadRange **ranges, uint64_t block, unsigned threads) {
  for (ThreadId id = {block, 0}; id.thread < threads; id.thread++) {
    Thread thread = session_thread(id);
    Call call;
    SourceLocation location = thread_call(&thread, 0, &call) ? call.location : (SourceLocation){};
    ThreadRange *last = id.thread ? &arrlast(*ranges) : nullptr;
    if (last && last->state == thread.state && last->location.line == location.line &&
        last->location.file == location.file)
      last->count++;
    else
      arrput(*ranges, ((ThreadRange){id, 1, thread.state, location}));
  }
}

static void write_range(const Launch *launch, ThreadRange range, FILE *out) {
  ThreadId last = {range.first.block, range.first.thread + range.count - 1};
  bool has_focus =
      session.focus.block == last.block && session.focus.thread - range.first.thread < range.count;
  fputc(has_focus ? '*' : ' ', out);
  Dim3 positions[] = {block_position(launch, last), thread_position(launch, range.first),
                      thread_position(launch, last)};
  for (size_t i = 0; i < COUNT_OF(positions); i++) {
    char *text = format_string(DIM3_FORMAT, DIM3_FIELDS(positions[i]));
    fprintf(out, " %-11s", text);
    free(text);
  }
  fprintf(out, " %5u  %s", range.count, thread_state_text(range.state));
  if (range.location.file) {
    fputs(", at ", out);
    write_place(range.location, out);
  }
  fputc('\n', out);
}

char *command_threads(char *, FILE *out) {
  if (!session.run) return format_string("no kernel is stopped");
  const Scene *scene = &session.run->scene;
  ThreadRange *ranges = nullptr;
  uint64_t blocks = 0;
  for (Block *const *block = scene->blocks; block < scene->blocks + arrlen(scene->blocks); block++)
    for (unsigned i = 0; i < (*block)->joined; i++, blocks++)
      add_ranges(&ranges, (*block)->index + i, (*block)->thread_count);
  fprintf(out, "Kernel %s: %" PRIu64 " of %" PRIu64 " blocks resident\n",
          scene->launch->kernel->name, blocks, dim3_volume(scene->launch->grid));
  if (ranges) fputs("  Block       From thread To thread   Count  Each\n", out);
  for (size_t i = 0; i < arrlenu(ranges); i++) write_range(scene->launch, ranges[i], out);
  arrfree(ranges);
  return nullptr;
}
