// Where clang, NVIDIA's headers and cusim's own files are on this machine.
#pragma once

#include "interp/base/words.h"

// What was not found is null.
typedef struct Toolchain {
  const char *prefix;      // holds cusim's bin/, lib/ and share/
  const char *clang;       // with lld and llvm-ar beside it
  const char *cuda;        // holds include/ and nvvm/libdevice/
  const char *recent_cccl; // optional: for headers that the CCCL in `cuda` lacks
  Words library_headers;   // the folders that wheels.h fetches into, which may not exist yet
} Toolchain;

Toolchain toolchain_find(void);

// Returns false after saying what is missing and how to mend it.
bool toolchain_is_complete(const Toolchain *toolchain);

const char *toolchain_tool(const Toolchain *toolchain, const char *name);
const char *toolchain_libdevice(const Toolchain *toolchain);
const char *toolchain_runtime(const Toolchain *toolchain);
const char *toolchain_driver(const Toolchain *toolchain);  // cusim's libcuda.so.1
const char *toolchain_headers(const Toolchain *toolchain); // cusim's own

// CUDART_VERSION, such as 13000.
unsigned toolchain_cuda_version(const Toolchain *toolchain);

// Whether <header> is of CCCL and needs the recent one.
bool toolchain_needs_recent_cccl(const Toolchain *toolchain, const char *header);
