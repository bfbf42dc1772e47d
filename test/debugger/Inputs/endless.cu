// A kernel that ends only when it is stopped.
#include <cstdio>

__device__ unsigned long long count;

__global__ void endless() {
  while (count != ~0ull) count++;
}

int main() {
  puts("launching");
  endless<<<1, 1>>>();
  cudaDeviceSynchronize();
}
