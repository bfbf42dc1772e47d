// The one copy of stb_ds, and allocation that cannot return null.
// Its hash functions shift bytes into the sign bit, which clang defines but UBSan reports.
#pragma clang attribute push(__attribute__((no_sanitize("shift-base"))), apply_to = function)
#define STB_DS_IMPLEMENTATION
#include "interp/base/containers.h"
#pragma clang attribute pop

#include "interp/base/status.h"

#include <stdio.h>
#include <unistd.h>

void *require_memory(void *memory) {
  if (memory) return memory;
  fputs("cusim: error: the host is out of memory\n", stderr);
  _exit(STATUS_CANNOT_RUN);
}

void *allocate_zeroed(size_t count, size_t size) {
  return require_memory(calloc(count ? count : 1, size ? size : 1));
}

void *allocate_aligned(size_t alignment, size_t size) {
  return require_memory(aligned_alloc(alignment, (size / alignment + 1) * alignment));
}

void *reallocate(void *memory, size_t size) {
  return require_memory(realloc(memory, size ? size : 1));
}
