// NVIDIA's own nvcc, which --strict asks for its verdict on a source. Thread-safe.
#pragma once

#include "frontend/clang/pass.h"

// Null if there is none on this machine. It is never cusim's stand-in.
const char *real_nvcc_find(const Toolchain *toolchain);

// The same, after fetching NVIDIA's wheels if need be. Returns null after printing why not.
const char *real_nvcc_obtain(const Toolchain *toolchain, const Cache *cache);

// Compiles the pass's source as the user wrote it, for the host and each architecture, unless the
// cache knows the outcome. The code is thrown away, and *report is what ptxas said of it. Returns
// null, or the lines of an error.
const char *real_nvcc_compile(const char *nvcc, const Pass *pass, CacheEntry *report);
