// What the files of the stand-in for NVRTC share. NVIDIA's nvrtc.h may be absent: see library.h.
#pragma once

typedef enum NvrtcResult {
#define RESULT(name) NVRTC_##name,
#include "runtime/libraries/nvrtc/results.def"
} NvrtcResult;

// A caller's options, checked and put in the form that the job takes: see frontend/jit/nvrtc.c.
typedef struct NvrtcOptions {
  char **words;      // stb_ds array, which owns them
  bool is_for_chip;  // -arch is sm_80 and not compute_80, so there is a cubin
  bool is_link_time; // -dlto, so there is LTO-IR and nothing else
} NvrtcOptions;

// Returns null, or a line for the log that the caller frees. Either way, *options is to be freed.
char *nvrtc_read_options(int count, const char *const *given, NvrtcOptions *options);
void nvrtc_free_options(NvrtcOptions *options);
