// Host code that needs OpenMP's library.
#include <cstdio>
#include <omp.h>

int main() {
  int count = 0;
#pragma omp parallel num_threads(3) reduction(max : count)
  count = omp_get_thread_num() + 1;
  printf("%d threads\n", count);
  return cudaDeviceSynchronize();
}
