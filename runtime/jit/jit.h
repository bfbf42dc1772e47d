// Compiling while the program runs: what NVRTC, libnvvm, nvJitLink and the driver have in common.
// An image, which programs take for PTX, a cubin or LTO-IR, is always LLVM IR as text.
#pragma once

#include "interp/base/jit_request.h"

typedef struct JitResult {
  Bytes image; // null data after a failure; its size leaves out the closing zero
  char *log;   // what the compiler printed
} JitResult;

// For an stb_ds array of files that owns copies of their names and contents.
void jit_add_file(JitFile **files, const char *name, const void *data, size_t size, bool is_lazy);
void jit_free_files(JitFile **files);

// Thread-safe. It takes a while, so the caller should not hold the API lock.
JitResult jit_run(const JitRequest *request);
void jit_result_free(JitResult *result);
