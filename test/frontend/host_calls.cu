// A __host__ __device__ function may name a host function, which nvcc only warns of. It is an error
// when a thread gets there.
// RUN: %cusim-run %s | grep -x 'result 7'
// RUN: %status 125 %cusim-run %s -- reach 2>&1 | FileCheck %s
#include <cstdio>
#include <vector>

int on_host(int value) { return std::vector<int>(3, value)[2]; }

template <class T> __host__ __device__ T either(T value) {
  // CHECK: host_calls.cu:[[@LINE+1]]:{{.*}} calls on_host(int), which is a host function
  return value > 1 ? on_host(value) : value;
}

struct Shape {
  __device__ virtual int sides() = 0;
  virtual ~Shape() {}
};
struct Hexagon : Shape {
  __device__ int sides() { return 6; }
};

__global__ void kernel(int value, Shape **shape) {
  *shape = new Hexagon;
  printf("result %d\n", (*shape)->sides() + either(value));
}

int main(int count, char **) {
  Shape **shape;
  cudaMalloc(&shape, sizeof *shape);
  kernel<<<1, 1>>>(either(count), shape);
  return cudaDeviceSynchronize();
}
