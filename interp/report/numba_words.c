// Numba's words for CUDA's.
#include "interp/report/numba_words.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <stdio.h>
#include <string.h>

static const char *const WORDS[][2] = {
    {"__syncthreads", "cuda.syncthreads"},
    {"__syncwarp", "cuda.syncwarp"},
    {"__threadfence", "cuda.threadfence"},
    {"__ballot_sync", "cuda.ballot_sync"},
    {"atomicAdd", "cuda.atomic.add"},
    {"cuda::atomic with release and acquire", "another kernel"},
    {"cudaDeviceSynchronize", "cuda.synchronize"},
    {"cudaEventRecord and cudaStreamWaitEvent", "an event's record() and wait()"},
    {"cudaMalloc", "cuda.device_array"},
    {"cudaMemset or cudaMemcpy first, and check that their sizes are in bytes",
     "a kernel first, or use cuda.to_device"},
    {"cudaMemset", "a kernel"},
    {"extern __shared__", "dynamic shared"},
    {"a flat pointer", "an array of one dimension"},
};

char *in_numba_words(const char *text) {
  char *result;
  size_t length;
  FILE *out = require_memory(open_memstream(&result, &length));
  while (*text) {
    size_t row = 0;
    while (row < COUNT_OF(WORDS) && !starts_with(text, WORDS[row][0])) row++;
    if (row == COUNT_OF(WORDS)) {
      fputc(*text++, out);
    } else {
      fputs(WORDS[row][1], out);
      text += strlen(WORDS[row][0]);
    }
  }
  fclose(out);
  return result;
}
