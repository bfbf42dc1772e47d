// Turns the IR that clang emits for the device into the IR that is interpreted.
#pragma once

#include "interp/base/words.h"

// Ends the name of an array that stands in for one of the user's variables.
#define STORAGE_SUFFIX "_cusim_storage"

// Annotates a function of the host's that device code may not call.
#define HOST_FUNCTION_MARK "cusim.host"

typedef struct Preparation {
  const char *libdevice;
  Words system_directories; // where the headers of libraries lie
  unsigned architecture;    // such as 80
  bool fuse_products, flush_denormals, precise_square_root, precise_division, fast_math;
} Preparation;

// Each of these is thread-safe, and returns false after printing why it failed.

// Links clang's unoptimised modules and prepares the result.
bool prepare_modules(const Preparation *preparation, const Bytes *modules, size_t count,
                     Bytes *bitcode);

// Links modules that are prepared already, or that are another compiler's, adding only what they
// call of libdevice. `names` are for messages.
bool combine_modules(const Preparation *preparation, const Bytes *modules, const char *const *names,
                     size_t count, Bytes *bitcode);

// The module's text, or null.
const char *list_module(Bytes module, const char *name);
