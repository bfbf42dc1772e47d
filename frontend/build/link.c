// Links a program or a shared library against cusim's runtime, and never against NVIDIA's.
#include "frontend/build/build.h"

#include "frontend/clang/instrument.h"
#include "frontend/clang/libraries.h"
#include "frontend/clang/pass.h"
#include "frontend/clang/toolkit.h"
#include "interp/base/files.h"

#include <stdio.h>
#include <string.h>

static void add_all_but_nvidias(Words *inputs, Words words) {
  for (size_t i = 0; i < words.count; i++) {
    const char *prefix = strcmp(words.items[i], "-Xlinker") ? nullptr : words.items[i++];
    if (is_nvidia_library(words.items[i])) continue;
    words_add(inputs, prefix);
    words_add(inputs, words.items[i]);
  }
}

bool link_program(const Build *build, Words objects, const char *output, Words *libraries) {
  const Flags *flags = &build->flags;
  const Toolchain *toolchain = &build->toolchain;
  Words inputs = {}, command = {};
  add_all_but_nvidias(&inputs, objects);
  add_all_but_nvidias(&inputs, flags->linker);
  const char *device_object, *list = cache_scratch_path(&build->cache, "libraries.d");
  if (!link_device_code(build, inputs, &device_object)) return false;

  words_add(&command, toolchain->clang, "--driver-mode=g++", "-fuse-ld=lld", "-w", "-o", output,
            "-Xlinker", text("--dependency-file=%s", list), "-Wl,--error-limit=0", device_object);
  toolchain_add_system(toolchain, &command);
  if (flags->shared) words_add(&command, "-shared");
#ifdef CUSIM_SANITIZE // an instrumented libcusim.so needs the sanitizers' runtime in the program
  words_add(&command, "-fsanitize=" CUSIM_SANITIZE);
#endif
  words_add_list(&command, instrumentation_libraries(flags).items);
  FOR_EACH_WORD (flag, flags->host) {
    if (starts_with(flag, "-fopenmp"))
      words_add(&command, "-fopenmp", "-Xlinker",
                text("-rpath=%s", toolchain_tool(toolchain, "../lib")));
    else if (!starts_with(flag, "-f") && !is_instrumentation_flag(flag))
      words_add(&command, flag);
  }
  // This folder also serves for NVIDIA's libraries that are named in other ways, as by
  // -Wl,-lcublas.
  words_add(&command, "-L", text("%s/lib64", toolkit_installed_root(toolchain)));
  // Ours comes first, so that it answers for any other copy of the runtime among the inputs. The
  // program records only its name and a RUNPATH, so it can also run with a cusim that lies
  // elsewhere.
  words_add(&command, "-Wl,--enable-new-dtags,--push-state,--no-as-needed", "-lcusim",
            toolchain_driver(toolchain), "-Wl,--pop-state", "-Xlinker",
            text("-rpath=%s", directory_of(toolchain_driver(toolchain))));
  FOR_EACH_WORD (path, flags->library_directories) words_add(&command, "-L", path);
  words_add_list(&command, inputs.items);
  words_add(&command, "-pthread", "-ldl", "-lrt");

  Outcome outcome = run_captured(command);
  if (outcome.status && !report_missing_functions(outcome.output)) fputs(outcome.output, stderr);
  if (libraries) *libraries = read_dependency_file(list);
  return !outcome.status;
}
