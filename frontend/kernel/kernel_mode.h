// Kernel mode: launches one kernel of a device module in this process, with no main and no CUDA
// runtime.
#pragma once

#include "interp/base/part.h"
#include "interp/report/options.h"

#include <stddef.h>

// A zeroed one is ready for use. The strings are borrowed from the command line.
typedef struct KernelOptions {
  bool given;                // whether any kernel-mode option was seen
  const char *kernel;        // null without --kernel
  Dim3 grid, block, cluster; // zero when not given
  uint32_t shared_bytes;
  bool cooperative;
  const char **arguments, **prints, **saves; // stb_ds arrays: the values of --arg, --print, --save
} KernelOptions;

// Reads one kernel-mode option at words[0], as option_table_parse does.
int kernel_options_parse_one(KernelOptions *options, int count, char *const *words, char **error);

// Launches the chosen kernel of a module (bitcode or textual IR), and returns the status that the
// process should end with. With no kernel chosen it lists them instead, each with a command to
// edit. `name` is the input file as the user spelled it.
int kernel_mode_run(const Options *options, const KernelOptions *kernel_options, CodeParts parts,
                    const void *module, size_t module_size, const char *name);
