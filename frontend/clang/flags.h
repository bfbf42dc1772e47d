// nvcc's command line.
#pragma once

#include "interp/base/part.h"
#include "interp/base/words.h"

typedef enum Language { LANGUAGE_NONE, LANGUAGE_CUDA, LANGUAGE_CXX, LANGUAGE_C } Language;

typedef enum Goal {
  GOAL_PROGRAM,
  GOAL_OBJECT,
  GOAL_ARCHIVE,
  GOAL_DEVICE_LINK,
  GOAL_PREPROCESSED,
  GOAL_DEPENDENCIES,
  GOAL_MODULE, // -ptx, -cubin or -fatbin
  GOAL_UNSUPPORTED,
} Goal;

typedef struct Flags {
  Words inputs;
  Language language; // from -x
  Goal goal;
  const char *output, *output_directory, *module_extension;
  bool shared, run, verbose, dry_run, help, version, list_architectures, list_codes;
  Words run_arguments, fetched_libraries;

  Words macros; // -DNAME=VALUE and -UNAME, in order
  Words directories, system_directories, forced_includes;
  const char *standard;     // such as "c++17"; null for the default
  const char *optimization; // such as "2"; null when not given
  const char *cuda_version; // that the sources are written for; null when not given
  bool debug, device_debug; // -g and -G
  bool for_debugger;        // the code is to run under --debugger
  Words host, linker;       // for the compiler driver; `linker` follows the inputs
  Words library_directories;
  const char *host_compiler; // from -ccbin
  Words for_nvcc;            // as they were given: the options that --strict passes on

  Words architectures; // all that -arch and -gencode name, such as "sm_90a"
  unsigned capability; // from --capability, which the caller reads; 0 when not given
  bool relocatable, fast_math, per_thread_stream;
  bool fuse_products, flush_denormals, precise_square_root, precise_division;
  unsigned chosen_arithmetic; // of those four, a bit for each that its own option has set

  // The source is one of NVRTC's, which has a prelude of its own and none of the host's headers.
  bool is_for_nvrtc;
  Words for_headers, for_source; // clang's own options. The second are for no precompiled header.

  bool write_dependencies, omit_system_dependencies, phony_dependencies;
  const char *dependency_file, *dependency_target;
} Flags;

Flags flags_default(void);

// Reads one option or input at words[0]. Returns how many words it took, or -1 with *error set.
// An unknown option is an error unless `forward_unknown` hands it to the host compiler.
int flags_parse_one(Flags *flags, size_t count, const char *const *words, bool forward_unknown,
                    const char **error);

// Replaces each --options-file with the words in it. Returns null, or what is wrong.
const char *flags_expand_files(Words words, Words *expanded);

bool is_linker_input(const char *path);  // an object or a library
bool is_device_module(const char *path); // LLVM IR

// The compiler that nvcc would use for host code. cusim uses only its runtime libraries.
const char *flags_host_compiler(const Flags *flags);

// The one architecture that is compiled for.
unsigned flags_architecture(const Flags *flags);         // such as 90
char flags_variant(const Flags *flags);                  // 'a', 'f' or 0
const char *flags_architecture_name(const Flags *flags); // such as "90a"

unsigned flags_oldest_architecture(const Flags *flags); // of all that are named
CodeParts flags_parts(const Flags *flags);
Language flags_language_of(const Flags *flags, const char *input);
