// Runs clang's preprocessor with -dD, which keeps each #define and #undef in the output, and reads
// the macros from those lines.
#include "frontend/dialect/macros.h"

#include "interp/base/containers.h"
#include "interp/base/files.h"
#include "interp/base/parallel.h"

#include <ctype.h>
#include <string.h>

enum { DEEPEST_SIMPLE_MACRO = 8 };

typedef struct MacroEvent {
  int pass;
  const char *place;      // in that pass's output
  const char *definition; // what follows the name, up to the end of the line; null for an #undef
} MacroEvent;

struct MacroHistory {
  struct {
    char *key;
    MacroEvent *value; // stb_ds array
  } *names;
};

typedef struct PreprocessorRun {
  Pass pass;
  const char *output;
} PreprocessorRun;

static void run_preprocessor(void *runs, size_t index) {
  PreprocessorRun *run = (PreprocessorRun *)runs + index;
  const char *path = cache_scratch_path(run->pass.cache, "preprocessed");
  Words command = clang_source_command(&run->pass, nullptr), inputs = {};
  words_add(&command, "-E", "-P", "-dD");
  if (!clang_run(&run->pass, command, run->pass.source, path, &inputs).status)
    run->output = read_file(path).data;
}

static void read_history(MacroHistory *history, int pass, const char *output) {
  for (const char *line = output; line && *line; line += *line == '\n') {
    bool defines = starts_with(line, "#define ");
    if (defines || starts_with(line, "#undef ")) {
      const char *name = strchr(line, ' ') + 1, *end = name + strcspn(name, " (\n");
      char *key = copy_string(name, end - name);
      MacroEvent *events = shget(history->names, key);
      arrput(events, ((MacroEvent){pass, line, defines ? end : nullptr}));
      shput(history->names, key, events);
      free(key);
    }
    line = strchrnul(line, '\n');
  }
}

Preprocessed preprocess(Dialect *dialect, const MarkedText *texts) {
  PreprocessorRun runs[PASS_COUNT];
  for (int i = 0; i < PASS_COUNT; i++) {
    runs[i] = (PreprocessorRun){.pass = *dialect->passes[i]};
    if (texts) runs[i].pass.overlay = write_copies(dialect, &runs[i].pass, texts);
    // NVRTC's prelude is for the device alone.
    runs[i].pass.device |= runs[i].pass.flags->is_for_nvrtc;
  }
  run_in_parallel(PASS_COUNT, PASS_COUNT, run_preprocessor, runs);
  Preprocessed result = {.history = allocate_zeroed(1, sizeof *result.history)};
  sh_new_arena(result.history->names);
  for (int i = 0; i < PASS_COUNT; i++)
    read_history(result.history, i, result.outputs[i] = runs[i].output);
  return result;
}

void free_macro_history(MacroHistory *history) {
  if (!history) return;
  for (ptrdiff_t i = 0; i < shlen(history->names); i++) arrfree(history->names[i].value);
  shfree(history->names);
  free(history);
}

static const char *rest_of_line(const char *start) {
  return start ? keep_bytes(start, strcspn(start, "\n")).data : nullptr;
}

const char *definition_at(const Preprocessed *preprocessed, int pass, const char *place,
                          const char *name) {
  const MacroEvent *events = shget(preprocessed->history->names, name);
  for (ptrdiff_t i = arrlen(events) - 1; i >= 0; i--)
    if (events[i].pass == pass && events[i].place < place)
      return rest_of_line(events[i].definition);
  return nullptr;
}

static const MacroEvent *events_of(Dialect *dialect, const char *name) {
  if (!dialect->macros) dialect->macros = preprocess(dialect, nullptr).history;
  return shget(dialect->macros->names, name);
}

bool is_macro_name(Dialect *dialect, const char *name) {
  const MacroEvent *events = events_of(dialect, name);
  for (ptrdiff_t i = 0; i < arrlen(events); i++)
    if (events[i].definition) return true;
  return false;
}

static bool is_simple_word(Dialect *dialect, const char *word, int depth) {
  for (const char *next = word; *next; next++)
    if (!isalnum((unsigned char)*next) && *next != '_' && *next != '.') return false;
  if (depth == DEEPEST_SIMPLE_MACRO || is_one_of(word, "const constexpr auto extern static"))
    return false;
  const MacroEvent *events = events_of(dialect, word);
  for (ptrdiff_t i = 0; i < arrlen(events); i++) {
    Words parts = split_at(rest_of_line(events[i].definition) ?: "", " ");
    FOR_EACH_WORD (part, parts)
      if (strcmp(part, word) != 0 && !is_simple_word(dialect, part, depth + 1)) return false;
  }
  return true;
}

bool is_simple_macro(Dialect *dialect, const char *name) {
  return is_simple_word(dialect, name, 0);
}
