// Where clang, NVIDIA's headers and cusim's own files are on this machine.
#pragma once

#include "interp/base/words.h"

// What was not found is null.
typedef struct Toolchain {
  const char *prefix;      // holds cusim's bin/, lib/ and share/
  const char *clang;       // with lld and llvm-ar beside it
  const char *cuda;        // holds include/ and nvvm/libdevice/
  const char *recent_cccl; // optional: for headers that the CCCL in `cuda` lacks
  const char *old_cccl;    // optional: CCCL 2, which came with CUDA 12
  bool acts_as_cuda_12;
  Words library_headers; // the folders that wheels.h fetches into, which may not exist yet
} Toolchain;

#define FETCHED_CCCL "cccl-recent" // in one of the folders of `library_headers`

Toolchain toolchain_find(void);
const char *find_on_path(const char *name); // with links resolved; null if it is not there

// Returns false after saying what is missing and how to mend it.
bool toolchain_is_complete(const Toolchain *toolchain);
// Which versions of CUDA were refused, and how to get the headers.
const char *toolchain_cuda_remedy(const Toolchain *toolchain);

const char *toolchain_tool(const Toolchain *toolchain, const char *name);
const char *toolchain_libdevice(const Toolchain *toolchain);
const char *toolchain_runtime(const Toolchain *toolchain);
const char *toolchain_driver(const Toolchain *toolchain);  // cusim's libcuda.so.1
const char *toolchain_headers(const Toolchain *toolchain); // cusim's own

// conda's clang, which is also the one that cusim bundles, does not look at the system's headers
// and libraries. This adds the options that make it compile and link for the system, as nvcc does.
void toolchain_add_system(const Toolchain *toolchain, Words *command);

// Takes "12", "13", or null for what the environment says. Returns false after printing why not.
bool toolchain_choose_version(Toolchain *toolchain, const char *version);

// CUDART_VERSION, such as 13000.
unsigned toolchain_cuda_version(const Toolchain *toolchain);

// Whether <header> is of CCCL and needs the recent one.
bool toolchain_needs_recent_cccl(const Toolchain *toolchain, const char *header);
