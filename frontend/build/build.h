// From source files to objects and programs: what cusim-run and cusim-nvcc have in common.
// Functions that return false have printed why.
#pragma once

#include "frontend/clang/pass.h"
#include "frontend/prepare/prepare.h"

typedef struct Build {
  Toolchain toolchain;
  Cache cache;
  Flags flags;
  Preparation preparation;
  // For an edit-run loop, the headers that a source begins with are worth precompiling too.
  bool precompile_includes;
  bool show_repairs;
  bool strict;
  bool counts_in_text;   // a module that is written as text gets the counters of --device-coverage
  const char *real_nvcc; // found once a strict build meets a CUDA source
} Build;

// build.c
bool build_open(Build *build, const Flags *flags);
void build_close(Build *build);
void add_preparation_to_key(const Build *build, CacheKey *key);
LinkGoal link_goal(const Flags *flags); // to prepare, with those options that were given

typedef struct Compiled {
  const char *source;
  CacheEntry host;   // an object that still lacks its device code
  CacheEntry device; // bitcode: prepared, unless it is relocatable. No path if it is not CUDA.
  bool relocatable;
  const char *repairs;  // the edits that were made to accept it, as a unified diff
  const char *warnings; // of the device's pass, where the flags ask for any
} Compiled;

// source.c: the result has an element for each input, and is null after an error. An input that is
// no source has only its name.
Compiled *compile_inputs(Build *build, bool device_only);
// Of the one that compiled->source names. Returns null, or the errors.
const char *compile_source(const Build *build, bool device_only, Compiled *compiled);
bool preprocess_source(const Build *build, const char *source, const char *output);

// annotate.c: these may replace the device code, and return null or the lines of an error. nvcc is
// asked even about a source that clang has refused, which has no device code.
const char *annotate_oldest_architecture(const Build *build, CacheEntry *device);
const char *consult_nvcc(const Build *build, Pass pass, CacheEntry *device);

// object.c
bool write_object(const Build *build, const Compiled *compiled, const char *path);
bool object_defines(const char *path, const char *symbol);

// device_link.c: makes an object that holds and registers the relocatable device code in the inputs
// (objects, archives and -l flags), unless an input does so already. *object is null if none is
// left.
bool link_device_code(const Build *build, Words inputs, const char **object);
// Adds to an stb_ds array the file itself if it is IR; or else the device code that cusim-nvcc has
// put in it.
bool add_modules_in_file(DeviceModule **modules, DeviceModule file);

// link.c: `libraries` is set to the files that the linker read, if it is not null.
bool link_program(const Build *build, Words objects, const char *output, Words *libraries);
