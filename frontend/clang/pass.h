// One run of clang over one source file: for the host, or for the device.
#pragma once

#include "frontend/build/build.h"
#include "interp/base/command.h"

typedef struct Pass {
  const Build *build;
  const char *source;
  Bytes contents;
  Language language;
  bool device;

  // How this source must be compiled. dialect.c changes these in answer to clang's errors.
  bool relocatable, recent_cccl, may_call_host, default_standard;
  Words originals, replacements; // files that clang is to read in place of the user's
  const char *overlay;           // the file that tells it so
  Words rejected_flags;          // of the host compiler's, which clang does not know
} Pass;

// clang.c. A command is the base, which can share a precompiled header with other sources, and then
// the rest.
Words clang_base_command(const Pass *pass);
void clang_add_rest(const Pass *pass, Words *command);
CacheKey clang_key(const Pass *pass, const char *kind, Words command);
Outcome clang_run(const Pass *pass, Words command, const char *input, const char *output,
                  Words *inputs);
Words read_dependency_file(const char *path);

// search.c
Words environment_directories(Language language);      // of CPATH and its kin
Words shadowing_paths(const Pass *pass, Words inputs); // where a new header would change the source

// precompile.c
Words leading_includes(const Pass *pass); // of library headers, up to the first line of code
bool precompile(const Pass *pass, CacheEntry *header); // false, in silence, if it cannot

// dialect.c: returns true if the pass may succeed when it is run again.
bool repair_dialect(Pass *pass, const char *printed, Words inputs);
