// One run of clang over one source file: for the host, or for the device.
#pragma once

#include "frontend/clang/cache.h"
#include "frontend/clang/flags.h"
#include "frontend/clang/toolchain.h"
#include "interp/base/command.h"

typedef struct Pass {
  const Toolchain *toolchain;
  const Cache *cache;
  const Flags *flags;
  Words system_directories; // where the headers of the toolchain's libraries lie
  bool precompile_includes; // also the library headers that the source begins with

  const char *source;
  Bytes contents;
  Language language;
  bool device;

  // How this source must be compiled. These change in answer to clang's errors.
  bool relocatable, recent_cccl, old_cccl, may_call_host, default_standard;
  Words rejected_flags; // of the host compiler's, which clang does not know
  const char *overlay;  // a file that tells clang to read edited copies in place of some files
  bool exact_places;    // errors are printed for a program to read: with ranges, and ignoring #line
} Pass;

// clang.c. A command is the base, which can share a precompiled header with other sources, and then
// the rest.
Words clang_base_command(const Pass *pass);
void clang_add_rest(const Pass *pass, Words *command);
Words clang_source_command(const Pass *pass, const char *header); // precompiled, or null
CacheKey clang_key(const Pass *pass, const char *kind, Words command);
Outcome clang_run(const Pass *pass, Words command, const char *input, const char *output,
                  Words *inputs);
const char *clang_missing_header(const char *printed); // the one it did not find, or null
size_t clang_error_count(const char *printed);         // the most there is, if one was fatal
Words read_dependency_file(const char *path);

// search.c
bool has_installed_header(const Pass *pass, const char *name); // by the user or the system
Words environment_directories(Language language);              // of CPATH and its kin
Words shadowing_paths(const Pass *pass, Words inputs); // where a new header would change the source
bool assembly_reads_files(const Pass *pass, Words inputs); // by .incbin or .include

// precompile.c
const char *skip_blanks_and_comments(const char *next);
const char *prelude_of(const Pass *pass); // what -include is to name
Words leading_includes(const Pass *pass); // of library headers, up to the first line of code
bool precompile(const Pass *pass, CacheEntry *header); // false, in silence, if it cannot
