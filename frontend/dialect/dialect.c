// Answers clang's errors on what nvcc accepts, so a source that compiles is never touched. The
// answer is another command, or an edit to a copy that clang reads in the file's place.
#include "frontend/clang/pass.h"

#include "frontend/dialect/repairs.h"
#include "interp/base/containers.h"
#include "interp/base/files.h"

#include <fnmatch.h>
#include <jansson.h>
#include <string.h>

static bool repair_file(Pass *pass, const char *path, const Diagnostic *diagnostics,
                        bool needs_constants) {
  const char *current = path;
  for (size_t i = 0; i < pass->originals.count; i++)
    if (!strcmp(pass->originals.items[i], path)) current = pass->replacements.items[i];
  Document document = {path, read_file(current).data, nullptr};
  if (!document.text) return false;
  for (const Diagnostic *next = diagnostics; next < diagnostics + arrlen(diagnostics); next++) {
    if (strcmp(next->path, path) != 0) continue;
    if (!*next->note && !document.edits) repair_chevrons(&document);
    repair_diagnostic(&document, next);
  }
  if (needs_constants && !is_under_any(path, pass->build->preparation.system_directories))
    repair_real_constants(&document);
  const char *repaired = document_finish(&document);
  if (!repaired) return false;
  if (current == path) {
    current = cache_scratch_path(&pass->build->cache, "repaired");
    words_add(&pass->originals, path);
    words_add(&pass->replacements, current);
  }
  return write_text_file(current, repaired);
}

static bool repair_command(Pass *pass, const char *printed) {
  const char *header = quoted_after(printed, "fatal error: '");
  if (header && !pass->recent_cccl && toolchain_needs_recent_cccl(&pass->build->toolchain, header))
    return pass->recent_cccl = true;
  // A kernel that launches another. Asking for -rdc=true would only cost the user a second try.
  if (!pass->relocatable && (strstr(printed, "reference to __global__ function") ||
                             strstr(printed, "requires relocatable device code")))
    return pass->relocatable = true;
  // Many Makefiles ask for an older standard, which CCCL took until CUDA 13.
  if (!pass->default_standard && strstr(printed, "requires at least C++"))
    return pass->default_standard = true;
  // Flags that were meant for GCC.
  bool repaired = false;
  FOR_EACH_WORD (flag, pass->build->flags.host) {
    if (words_contain(pass->rejected_flags, flag) ||
        (!strstr(printed, text("unknown argument: '%s'", flag)) &&
         !strstr(printed, text("unknown argument '%s'", flag))))
      continue;
    words_add(&pass->rejected_flags, flag);
    repaired = true;
  }
  return repaired;
}

static bool write_overlay(Pass *pass) {
  json_t *files = json_array();
  for (size_t i = 0; i < pass->originals.count; i++) {
    const char *path = pass->originals.items[i];
    if (*path != '/') path = text("%s/%s", working_directory(), path);
    json_array_append_new(files, json_pack("{ss ss ss}", "type", "file", "name", path,
                                           "external-contents", pass->replacements.items[i]));
  }
  json_t *overlay =
      json_pack("{si sb so}", "version", 0, "use-external-names", false, "roots", files);
  pass->overlay = cache_scratch_path(&pass->build->cache, "overlay.json");
  bool written = !json_dump_file(overlay, pass->overlay, 0);
  json_decref(overlay);
  return written;
}

bool repair_dialect(Pass *pass, const char *printed, Words inputs) {
  if (repair_command(pass, printed)) return true;
  if (pass->language != LANGUAGE_CUDA) return false;
  Diagnostic *diagnostics = parse_diagnostics(printed);
  Words paths = {};
  bool calls_host = false, repaired = false;
  for (const Diagnostic *next = diagnostics; next < diagnostics + arrlen(diagnostics); next++) {
    words_add(&paths, next->path);
    calls_host = calls_host || !fnmatch(HOST_CALL_ERROR, next->error, 0);
  }
  bool needs_constants = strstr(printed, "cannot use variable-length arrays") ||
                         strstr(printed, "constant expression");
  if (needs_constants) words_add_list(&paths, inputs.items);
  paths = words_sorted(paths);
  FOR_EACH_WORD (path, paths) repaired |= repair_file(pass, path, diagnostics, needs_constants);
  arrfree(diagnostics);
  if (repaired && !write_overlay(pass)) return false;
  if (calls_host && pass->device && !pass->may_call_host) return pass->may_call_host = true;
  return repaired;
}
