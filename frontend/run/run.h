// The parts of cusim-run. Those that return an int give the status to end with.
#pragma once

#include "frontend/build/build.h"
#include "frontend/kernel/kernel_mode.h"

typedef struct Invocation {
  Words command_line;
  Flags flags;
  Options options;
  Words run_words; // what `options` was read from
  KernelOptions kernel;
  Words program_arguments;
  uint64_t explore; // how many seeds; 0 for one plain run
  bool emit_llvm, emit_bytecode, doctor;
} Invocation;

// `sources` has an element for each input. One that needed no compiling has only its name.

// executable.c: returns the program's path in the cache, or null after printing why not.
const char *link_cached(const Build *build, const Compiled *sources);

// module.c: prints the device code or launches one kernel of it, with no host program.
int run_module(Build *build, const Invocation *request, const Compiled *sources);

// explore.c
int explore(const Build *build, const Invocation *request, const char *program, Words arguments);

// doctor.c
int diagnose_installation(void);
