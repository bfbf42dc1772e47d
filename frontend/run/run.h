// The parts of cusim-run. Those that return an int give the status to end with.
#pragma once

#include "frontend/build/build.h"
#include "frontend/kernel/kernel_mode.h"
#include "interp/report/report.h"

typedef struct Invocation {
  Words command_line;
  Flags flags;
  Options options;
  Words run_words; // what `options` was read from
  KernelOptions kernel;
  Words program_arguments;
  Words command;        // of --exec
  const char *own_word; // the first option that a script cannot take, if there is one
  uint64_t explore;     // how many seeds; 0 for one plain run
  bool emit_llvm, emit_bytecode, doctor, sets_up_cupy, dap;
} Invocation;

// main.c: returns false after printing why.
bool parse_request(Invocation *request, int count, char **words);

// `sources` has an element for each input. One that needed no compiling has only its name.

// executable.c: returns the program's path in the cache, or null after printing why not.
const char *link_cached(const Build *build, const Compiled *sources);

// module.c: prints the device code or launches one kernel of it, with no host program.
int run_module(Build *build, const Invocation *request, const Compiled *sources);

// explore.c
int explore(const Cache *cache, const Invocation *request, const char *program, Words arguments);

// dap.c
int serve_dap(const Invocation *request);

// exec.c
int run_command(const Invocation *request);
// `conclude` is given the report and the status, and returns the status to end with.
int run_command_then(const Invocation *request, int (*conclude)(const Report *, int));

// sanitizer.c: `words` are the stand-in's arguments, up to a null.
int run_as_compute_sanitizer(char **words);

// environment.c: these set variables for the command. The first returns false after printing why it
// cannot.
bool offer_toolkit(void);
void pass_on_options(Words given);

// doctor.c
int diagnose_installation(void);
