// Where the race check cannot watch host code, a note says so once. With "fixed" there is no need.
// RUN: for why in handler waiting ranges large; do \
// RUN:   %cusim-run --check=race %s -- $why 2>&1 | FileCheck %s --check-prefix=$why --implicit-check-not=cusim: && \
// RUN:   %cusim-run --check=race %s -- $why fixed 2>&1 | count 0 || exit; done
// handler: cusim: note: the program handles SIGSEGV itself
// waiting: cusim: note: the host goes on beside work that is waiting
// ranges:  cusim: note: the race check watches host code in at most 16384 ranges
// large:   cusim: note: the race check has stopped watching host code in a large
#include "expect.cuh"

#include <csignal>
#include <string>

__global__ void set(int *first, int *second) { *first = *second = 1; }

__global__ void await(volatile int *flag) {
  while (!*flag) {
  }
}

int main(int count, char **words) {
  std::string why = words[1];
  bool fixed = count > 2;
  int *cell = managed<int>(), *flag = managed<int>();
  if (why == "handler" && !fixed) signal(SIGSEGV, [](int) { abort(); });
  set<<<1, 1>>>(cell, cell);
  if (fixed) cudaDeviceSynchronize();
  if (why == "waiting") await<<<1, 1>>>(flag), *(volatile int *)flag = 1;
  for (int i = 0; why == "ranges" && i < 16500; i++) {
    cudaMallocManaged(&cell, sizeof *cell);
    set<<<1, 1>>>(cell, cell);
    if (fixed && i % 1000 == 0) cudaDeviceSynchronize();
  }
  if (why == "large") {
    const size_t bytes = 16 << 20;
    cudaMallocManaged(&cell, bytes);
    cudaMemsetAsync(cell, 0, bytes);
    for (int i = 0; i < 400; i++) {
      set<<<1, 1>>>(cell, cell);
      if (fixed) cudaDeviceSynchronize();
    }
  }
  CUDA_OK(cudaDeviceSynchronize());
  return finish();
}
