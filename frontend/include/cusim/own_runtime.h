// Stops a program that has been linked with NVIDIA's runtime in place of cusim's. It would find no
// device, and a test that is skipped without one would seem to pass. The check lies in each object,
// since such a program may hold nothing else of cusim's.
#pragma once

#ifndef __CUDA_ARCH__
#include <stdio.h>
#include <stdlib.h>

// Weak, so that a file that makes no use of CUDA still links without it.
static const char *__cusim_error_name(int) __attribute__((weakref("cudaGetErrorName")));

__attribute__((constructor(101))) static void __cusim_require_own_runtime() {
  // No error has this code, and cusim's cudaGetErrorName answers it with "cusim".
  if (!__cusim_error_name || !__builtin_strcmp(__cusim_error_name(0x6375), "cusim")) return;
  fputs("cusim: error: this program was compiled by cusim but linked with NVIDIA's libcudart, "
        "which cannot run it [unsupported]\n"
        "  configure and build it afresh under `cusim-run --exec`, or link it with "
        "-L\"$(cusim-nvcc --toolkit-root)/lib64\"\n",
        stderr);
  _Exit(125);
}
#endif
