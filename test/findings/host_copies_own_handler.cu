// A program that handles SIGSEGV itself must not see the faults that watch the host's copies.
// UNSUPPORTED: sanitizer
// RUN: %cusim-run --check %s 2>&1 | FileCheck %s
// RUN: %cusim-run --check %s -- sigaction 2>&1 | FileCheck %s
// CHECK: note: the program handles SIGSEGV itself, so the host's use of __device__
#include <signal.h>
#include <stdlib.h>

__device__ int limit;

int main(int argc, char **) {
  struct sigaction action = {};
  action.sa_handler = [](int) { abort(); };
  if (argc > 1)
    sigaction(SIGSEGV, &action, nullptr);
  else
    signal(SIGSEGV, action.sa_handler);
  limit = 9;
  return limit != 9;
}
