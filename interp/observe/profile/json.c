// A profile as JSON.
#include "interp/base/containers.h"
#include "interp/observe/profile/counts.h"
#include "interp/report/json_text.h"

// It rises when the meaning of a field changes, but not when one is added.
enum { PROFILE_VERSION = 1 };

static json_t *with_counts(json_t *object, Counts counts) {
#define COUNT(name) json_object_set_new(object, #name, json_integer((json_int_t)counts.name));
#include "interp/observe/profile/counts.def"
  return object;
}

static json_t *line_json(const LineProfile *line) {
  json_t *object = with_counts(json_pack("{so sI}", "file", text_json(line->location.file), "line",
                                         (json_int_t)line->location.line),
                               line->counts);
  json_t *sentences = json_array();
  char **problems = counts_problems(&line->counts);
  for (ptrdiff_t i = 0; i < arrlen(problems); i++)
    json_array_append_new(sentences, json_string(problems[i]));
  problems_free(problems);
  json_object_set_new(object, "problems", sentences);
  return object;
}

static json_t *kernel_json(const KernelProfile *kernel) {
  json_t *lines = json_array();
  for (ptrdiff_t i = 0; i < arrlen(kernel->lines); i++)
    json_array_append_new(lines, line_json(kernel->lines[i]));
  const SourceLocation *script = kernel->script;
  json_t *launch = script
                       ? json_pack("{so si}", "file", text_json(script->file), "line", script->line)
                       : nullptr;
  return json_pack("{so so sI so* so so}", "name", text_json(kernel->name), "linkage_name",
                   text_json(kernel->linkage_name), "launches", (json_int_t)kernel->launches,
                   "first_launch", launch, "total",
                   with_counts(json_object(), kernel_profile_total(kernel)), "lines", lines);
}

void profile_write_json(FILE *out, KernelProfile *const *kernels) {
  json_t *list = json_array();
  for (ptrdiff_t i = 0; i < arrlen(kernels); i++)
    json_array_append_new(list, kernel_json(kernels[i]));
  json_t *profile = json_pack("{ss si ss so}", "format", "cusim-profile", "version",
                              PROFILE_VERSION, "note", PROFILE_CAVEAT, "kernels", list);
  json_dumpf(profile, out, JSON_INDENT(2));
  fputc('\n', out);
  json_decref(profile);
}
