// Fits clang's sanitizers and coverage to the project's GCC. If its host compiler is clang, or
// there is no GCC, then LLVM's runtime libraries and formats are left as they are.
#include "frontend/clang/instrument.h"

#include "frontend/clang/gcov_notes.h"
#include "interp/base/files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_any(const Flags *flags, const char *names) {
  Words wanted = split_at(names, " ");
  FOR_EACH_WORD (name, wanted)
    if (words_contain(flags->host, name)) return true;
  return false;
}

static bool counts_arcs(const Flags *flags) {
  return has_any(flags, "--coverage -coverage -fprofile-arcs");
}

static bool writes_notes(const Flags *flags) {
  return has_any(flags, "--coverage -coverage -ftest-coverage");
}

bool has_side_outputs(const Flags *flags) {
  return counts_arcs(flags) || writes_notes(flags) ||
         has_any(flags, "-fstack-usage -gsplit-dwarf -ftime-trace -fsave-optimization-record");
}

bool is_instrumentation_flag(const char *flag) {
  return starts_with(flag, "-fsanitize") || starts_with(flag, "-fno-sanitize") ||
         starts_with(flag, "-fprofile") || !strcmp(flag, "--coverage") ||
         !strcmp(flag, "-coverage") || (starts_with(flag, "-static-lib") && ends_with(flag, "san"));
}

static Words sanitizers_of(const char *flag) {
  return starts_with(flag, "-fsanitize=") ? split_at(strchr(flag, '=') + 1, ",") : (Words){};
}

static bool asks_for_sanitizer(const Flags *flags, const char *name) {
  FOR_EACH_WORD (flag, flags->host)
    if (words_contain(sanitizers_of(flag), name)) return true;
  return false;
}

static bool host_is_clang(const Flags *flags) {
  return strstr(basename(flags_host_compiler(flags)), "clang");
}

void add_translated_host_flag(const Flags *flags, const char *flag, Words *command) {
  // GCC's profiles, which only steer its optimiser, are of no use to clang.
  if ((starts_with(flag, "-fprofile-generate") || starts_with(flag, "-fprofile-use")) &&
      !host_is_clang(flags))
    return;
  if (starts_with(flag, "-static-lib") && ends_with(flag, "san")) return;
  Words sanitizers = sanitizers_of(flag);
  if (!sanitizers.count) words_add(command, flag);
  FOR_EACH_WORD (name, sanitizers)
    words_add(command, text("-fsanitize=%s", strcmp(name, "bounds-strict") ? name : "bounds"));
}

void add_sanitizer_settings(const Flags *flags, Words *command) {
  bool all = asks_for_sanitizer(flags, "undefined");
  // cusim's usual settings give these faults a meaning, after which clang does not check for them.
  if (all && !has_any(flags, "-fwrapv -fno-strict-overflow"))
    words_add(command, "-fno-wrapv", "-fno-wrapv-pointer");
  if (all || asks_for_sanitizer(flags, "null")) words_add(command, "-fdelete-null-pointer-checks");
  if (!all || host_is_clang(flags)) return;
  // GCC's `undefined` leaves these out, and its runtime library lacks the first.
  if (!asks_for_sanitizer(flags, "function")) words_add(command, "-fno-sanitize=function");
  if (!asks_for_sanitizer(flags, "float-cast-overflow"))
    words_add(command, "-fno-sanitize=float-cast-overflow");
}

// Null if GCC lacks the file.
static const char *find_gcc_file(const Flags *flags, const char *name) {
  Words command = {};
  words_add(&command, flags_host_compiler(flags), text("-print-file-name=%s", name));
  const char *path = run_captured(command).output;
  return *path == '/' ? resolved_path(keep_bytes(path, strcspn(path, "\n")).data) : nullptr;
}

Words instrumentation_libraries(const Flags *flags) {
  Words given = {}, question = {}, files = {};
  FOR_EACH_WORD (flag, flags->host)
    if (is_instrumentation_flag(flag)) words_add(&given, flag);
  if (!given.count) return given;
  // GCC prints its link command, or fails if a sanitizer is one that only clang has.
  words_add(&question, flags_host_compiler(flags), "-###", "/dev/null");
  words_add_list(&question, given.items);
  if (flags->shared) words_add(&question, "-shared");
  Outcome answer = run_captured(question);
  const char *link = answer.status ? nullptr : strstr(answer.output, "/collect2 ");
  if (!link) return given;
  Words words = split_at(keep_bytes(link, strcspn(link, "\n")).data, " \"");
  FOR_EACH_WORD (word, words) {
    const char *name = ends_with(word, "san_preinit.o") ? basename(word) : nullptr;
    if (starts_with(word, "-l") && ends_with(word, "san")) name = text("lib%s.so", word + 2);
    if (!strcmp(word, "-lgcov")) name = "libgcov.a";
    const char *file = name ? find_gcc_file(flags, name) : nullptr;
    if (name && !file) return given;
    if (name) words_add(&files, file);
  }
  return files;
}

// The path of the side outputs, less their extensions. Null if no object is wanted.
static const char *side_output_stem(const Flags *flags, const char *source) {
  struct stat status;
  const char *stem = without_extension(basename(source)), *output = flags->output;
  if (flags->goal == GOAL_DEPENDENCIES || flags->goal == GOAL_MODULE ||
      (output && !stat(output, &status) && !S_ISREG(status.st_mode)))
    return nullptr;
  if (!output) return flags->output_directory ? text("%s/%s", flags->output_directory, stem) : stem;
  if (flags->goal == GOAL_OBJECT) return without_extension(output);
  return strcmp(basename(output), stem) ? text("%s-%s", output, stem) : output;
}

// As GCC writes it in its files, or 0 if there is no GCC that is recent enough.
static GcovVersion ask_gcov_version(const Pass *pass) {
  const char *stem = cache_scratch_path(pass->cache, "probe");
  if (!write_text_file(text("%s.c", stem), "#if __clang__ || __GNUC__ < 9\n#error\n#endif\n"))
    return 0;
  Words command = {};
  words_add(&command, flags_host_compiler(pass->flags), "-ftest-coverage", "-c", text("%s.c", stem),
            "-o", text("%s.o", stem));
  return run_captured(command).status ? 0 : gcov_version_of(read_file(text("%s.gcno", stem)));
}

Outcome clang_run_instrumented(const Pass *pass, Words command, const char *output, Words *inputs) {
  const Flags *flags = pass->flags;
  if (asks_for_sanitizer(flags, "thread")) words_add(&command, "-include", "cusim/gcc_tsan.h");
  const char *stem = has_side_outputs(flags) ? side_output_stem(flags, pass->source) : nullptr;
  if (!stem) return clang_run(pass, command, pass->source, output, inputs);

  GcovVersion version = counts_arcs(flags) || writes_notes(flags) ? ask_gcov_version(pass) : 0;
  if (version && counts_arcs(flags))
    words_add(&command, text("-D__CUSIM_GCOV_VERSION=%#x", version),
              text("-D__CUSIM_GCC=%u", gcov_major(version)), "-include", "cusim/gcc_gcov.h");
  // No report should show the headers that are included unasked.
  words_add(&command, "-Xclang",
            "-fprofile-exclude-files=/cusim/include/|/__clang_cuda_[a-z_]*\\.h$");
  // clang names the side outputs after the object, so that is made in their place and then moved.
  const char *object = text("%s.cusim-%d", stem, getpid()), *notes = text("%s.gcno", stem);
  Outcome outcome = clang_run(pass, command, pass->source, object, inputs);
  if (outcome.status) return outcome;
  bool moved = write_file(output, read_file(object));
  unlink(object);
  if (!moved || (version && writes_notes(flags) && !convert_gcov_notes(notes, version)))
    return (Outcome){1, ""};
  return outcome;
}
