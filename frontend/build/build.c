// Gathers what every step of a build needs.
#include "frontend/build/build.h"

#include "frontend/clang/toolkit.h"
#include "frontend/clang/wheels.h"
#include "interp/base/files.h"
#include "interp/report/options.h"

#include <stdlib.h>

static Words system_directories(const Toolchain *toolchain) {
  const char *llvm = directory_of(directory_of(toolchain->clang));
  Words directories = {};
  words_add_list(&directories, toolchain->library_headers.items);
  words_add(&directories, text("%s/include", toolchain->cuda), toolchain_headers(toolchain),
            text("%s/lib/clang", llvm), text("%s/lib/gcc", llvm), text("%s/bin/..", llvm),
            "/usr/include", "/usr/lib", "/usr/bin/..", toolchain->recent_cccl);
  words_add(&directories, toolkit_installed_root(toolchain), toolchain->old_cccl);
  return directories;
}

// So that what a program compiles as it runs, or a command builds under --exec, can be debugged.
static bool is_under_debugger(void) {
  Options options = {};
  free(options_parse_text(&options, getenv("CUSIM_OPTIONS") ?: ""));
  options_free(&options);
  return options.debugger;
}

bool build_open(Build *build, const Flags *flags) {
  *build = (Build){.toolchain = toolchain_find(), .flags = *flags};
  build->flags.for_debugger |= is_under_debugger();
  if (!toolchain_is_complete(&build->toolchain) ||
      !toolchain_choose_version(&build->toolchain, flags->cuda_version))
    return false;
  toolkit_withdraw_headers(&build->toolchain);
  build->preparation = (Preparation){.libdevice = toolchain_libdevice(&build->toolchain),
                                     .system_directories = system_directories(&build->toolchain),
                                     .architecture = flags_architecture(flags),
                                     .fuse_products = flags->fuse_products,
                                     .flush_denormals = flags->flush_denormals,
                                     .precise_square_root = flags->precise_square_root,
                                     .precise_division = flags->precise_division,
                                     .fast_math = flags->fast_math,
                                     .for_debugger = build->flags.for_debugger};
  if (!cache_open(&build->cache, build->preparation.system_directories)) return false;
  if (fetch_libraries(&build->toolchain, &build->cache, flags->fetched_libraries)) return true;
  build_close(build);
  return false;
}

void build_close(Build *build) { cache_close(&build->cache); }

// What clang's command does not show.
void add_preparation_to_key(const Build *build, CacheKey *key) {
  const Preparation *preparation = &build->preparation;
  bool settings[] = {preparation->fuse_products, preparation->precise_square_root,
                     preparation->precise_division, preparation->fast_math,
                     preparation->for_debugger};
  cache_key_add(key, (Bytes){(char *)settings, sizeof settings});
  cache_key_add_tool(&build->cache, key, preparation->libdevice);
}

LinkGoal link_goal(const Flags *flags) {
  return (LinkGoal){.sets_arithmetic = flags->chosen_arithmetic || flags->fast_math,
                    .sets_architecture = flags->architectures.count || flags->capability};
}
