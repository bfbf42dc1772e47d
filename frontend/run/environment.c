// The environment that --exec gives its command.
#include "frontend/run/run.h"

#include "frontend/clang/toolkit.h"
#include "interp/base/containers.h"
#include "interp/base/files.h"
#include "interp/report/output_path.h"

#include <stdlib.h>
#include <string.h>

static void prepend(const char *variable, const char *folder) {
  const char *rest = getenv(variable);
  setenv(variable, rest && *rest ? text("%s:%s", folder, rest) : folder, true);
}

static void set_all(const char *variables, const char *value) {
  Words names = split_at(variables, " ");
  FOR_EACH_WORD (name, names) setenv(name, value, true);
}

bool offer_toolkit(void) {
  Toolchain toolchain = toolchain_find();
  const char *root = toolchain_is_complete(&toolchain) ? toolkit_root(&toolchain) : nullptr;
  if (!root || !toolchain_choose_version(&toolchain, nullptr)) return false;
  if (strchr(root, ':')) return fail("%s cannot go on the PATH, since it has a colon", root);
  set_all("CUDA_HOME CUDA_PATH CUDA_ROOT CUDA_DIR CUDA_INSTALL_PATH CUDA_TOOLKIT_PATH "
          "CUDA_TOOLKIT_ROOT CUDA_TOOLKIT_ROOT_DIR CUDAToolkit_ROOT NCCL_HOME NCCL_ROOT "
          "CUDNN_HOME CUDNN_PATH CUDNN_ROOT",
          root);
  Words compiler = {};
  words_add(&compiler, text("%s/bin/nvcc", root));
  set_all("NVCC CUDACXX", join_quoted(compiler)); // these are commands
  setenv("CUDA_NVCC_EXECUTABLE", compiler.items[0], true);
  setenv("CMAKE_C_LINKER_LAUNCHER", text("%s/bin/cusim-link", root), false);
  setenv("CMAKE_CXX_LINKER_LAUNCHER", text("%s/bin/cusim-link", root), false);
  prepend("PATH", text("%s/bin", root));
  prepend("CMAKE_PREFIX_PATH", root);
  prepend("PKG_CONFIG_PATH", text("%s/lib64/pkgconfig", root));
  // Not lib64 itself. CMake would leave that out of its commands, which would then need --exec.
  prepend("LIBRARY_PATH", text("%s/lib64/stubs", root));
  prepend("LD_LIBRARY_PATH", directory_of(toolchain_driver(&toolchain)));
  prepend("PYTHONPATH", text("%s/share/cusim/python", toolchain.prefix));
  // A wheel that is built now works only with this cusim, so a later install must not reuse it.
  set_all("PIP_NO_CACHE_DIR UV_NO_CACHE", "1");
  toolkit_offer_headers(&toolchain);
  prepend("CPATH", text("%s/cusim/runners", toolchain_headers(&toolchain)));
  FOR_EACH_WORD (folder, toolchain.library_headers) prepend("CPATH", folder);
  if (toolchain.acts_as_cuda_12) prepend("CPATH", toolchain.old_cccl);
  return true;
}

static const char *from_here(const char *path) {
  return *path == '/' ? path : text("%s/%s", working_directory(), path);
}

// In the name of an output, a percent sign is written twice.
static const char *pattern_from_here(const char *pattern) {
  if (*pattern == '/') return pattern;
  const char *here = working_directory();
  char *escaped = keep(allocate_zeroed(strlen(here) + 1, 2)), *end = escaped;
  for (; *here; here++) {
    if (*here == '%') *end++ = '%';
    *end++ = *here;
  }
  return text("%s/%s", escaped, pattern);
}

// The processes work in folders of their own, so each file is named by its whole path.
void pass_on_options(Words given) {
  Words passed = {};
  for (int next = 0, count = (int)given.count, taken; next < count; next += taken) {
    Options one = {};
    char *error = nullptr;
    taken = options_parse_one(&one, count - next, (char *const *)given.items + next, &error);
    const char *report = options_report_file(&one);
    if (report) {
      if (output_path_is_for_each_process(report))
        words_add(&passed, "--report", pattern_from_here(report));
    } else if (one.trace_file) {
      words_add(&passed, text("--trace=%s", pattern_from_here(one.trace_file)));
    } else if (one.profile_file) {
      words_add(&passed, text("--profile=%s", pattern_from_here(one.profile_file)));
    } else if (one.coverage_file) {
      words_add(&passed, "--device-coverage", pattern_from_here(one.coverage_file));
    } else if (one.new_suppressions_file) {
      words_add(&passed, "--write-suppressions", pattern_from_here(one.new_suppressions_file));
    } else if (one.suppress_files) {
      words_add(&passed, "--suppress", from_here(*one.suppress_files));
    } else if (one.host_libraries && file_exists(*one.host_libraries)) {
      words_add(&passed, "--link-host", from_here(*one.host_libraries));
    } else {
      for (int i = 0; i < taken; i++) words_add(&passed, given.items[next + i]);
    }
    options_free(&one);
  }
  setenv("CUSIM_OPTIONS", join_quoted(passed), true);
}
