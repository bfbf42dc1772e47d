// Turns the IR that clang emits for the device into the IR that is interpreted.
#pragma once

#include "interp/base/attributes.h"
#include "interp/base/words.h"

// Annotates a function of the host's that device code may not call.
#define HOST_FUNCTION_MARK "cusim.host"

typedef struct Preparation {
  const char *libdevice;
  Words system_directories; // where the headers of libraries lie
  unsigned architecture;    // such as 80
  bool fuse_products, flush_denormals, precise_square_root, precise_division, fast_math;
  bool adds_counters; // for --device-coverage
  bool for_debugger;  // keep lines, scopes, variables and types: see statements.c
} Preparation;

// IR, as text or as bitcode.
typedef struct DeviceModule {
  Bytes bytes;
  const char *name; // for messages; null for one that our clang has made, which is trusted
  bool is_lazy;     // a library, of which only what is used is taken
} DeviceModule;

typedef struct LinkGoal {
  bool stays_relocatable; // the result is not prepared yet, and can be linked again
  // A module that was left so has recorded its options. Those of the first that has a kernel take
  // the place of the Preparation's, unless one of these is set.
  bool sets_arithmetic, sets_architecture;
} LinkGoal;

// Each of these is thread-safe, and returns false or null after printing why it failed.

// Links modules of any compiler's, and prepares those that are not prepared already. To add
// counters, or for the debugger, it prepares those too, from their origins (interp/base/origin.h).
bool link_modules(const Preparation *preparation, LinkGoal goal, const DeviceModule *modules,
                  size_t count, Bytes *bitcode);

// The same for one module that clang has made.
bool prepare_module(const Preparation *preparation, Bytes module, Bytes *bitcode);

// Gives bitcode that LLVM has read and written again the origin that it had before.
Bytes with_origin_of(Bytes rewritten, Bytes former);

// The module's text. An image has IMAGE_HEADING before that.
const char *list_module(Bytes bitcode);
const char *module_as_image(Bytes bitcode);
