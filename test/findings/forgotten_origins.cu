// Past its limits, the check for uninitialised values remembers less of where they came from. It
// says so with a finding that has lost by it, and not for a program that drops what it read.
// RUN: %cusim-nvcc %s -o %t
// DEFINE: %{run} = env CUSIM_OPTIONS=--check=init %t
// RUN: %status 66 %{run} 1 1000 use 2>&1 | FileCheck %s --check-prefix=EXACT --implicit-check-not='cusim: note'
// RUN: %status 66 %{run} 1 70000 use 2>&1 | FileCheck %s --check-prefix=OFFSET --implicit-check-not='cusim: note'
// RUN: %status 66 %{run} 5000 1 use 2>&1 | FileCheck %s --check-prefix=OBJECT --implicit-check-not='cusim: note'
// RUN: %{run} 1 70000 2>&1 | count 0
// RUN: %{run} 5000 1 2>&1 | count 0
#include <cstdlib>

// EXACT: an uninitialised value from byte 3996 of a device allocation
// OFFSET: an uninitialised value from {{.*}}280000-byte
// OFFSET: cusim: note: undefined data was read too often to remember each element
// OBJECT: error: {{.*}} an uninitialised value from
// OBJECT: cusim: note: undefined data was read from more than 4096 objects or places
__global__ void read_all(int *const *arrays, int count, int length, int *out, bool use) {
  int last = 0;
  for (int array = 0; array < count; array++)
    for (int i = 0; i < length; i++) last = arrays[array][i];
  if (use) *out = last + 1;
}

int main(int argc, char **argv) {
  int count = atoi(argv[1]), length = atoi(argv[2]);
  int **arrays, *out;
  cudaMallocManaged(&arrays, count * sizeof *arrays);
  cudaMalloc(&out, sizeof *out);
  for (int i = 0; i < count; i++) cudaMalloc(&arrays[i], length * sizeof(int));
  read_all<<<1, 1>>>(arrays, count, length, out, argc > 3);
  return cudaDeviceSynchronize();
}
