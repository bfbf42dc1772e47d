// Kernels whose replays must not repeat what they did, or cannot be made. The argument chooses one.
#include <cassert>
#include <cstdio>
#include <cstring>

__global__ void effects(int *total) {
  printf("thread %d\n", threadIdx.x);
  int *own = (int *)malloc(sizeof(int));
  *own = 10 + threadIdx.x;
  long long start = clock64();
  atomicAdd(total, *own);
  free(own);
  if (!threadIdx.x) total[1] = clock64() > start;
}

__global__ void overrun(int *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int doubled = 2 * i;
  if (i <= n) out[i] = doubled;
}

__global__ void asserts(int *out) {
  int half = threadIdx.x / 2;
  assert(half != 1);
  out[threadIdx.x] = half;
}

__global__ void stuck(int *out) {
  int mine = threadIdx.x;
  if (mine < 4)
    __syncwarp();
  else
    __syncthreads();
  out[0] = mine;
}

__global__ void waits(volatile int *flag) {
  while (!flag[0]) {
  }
  flag[1] = 7;
}

__global__ void lossy(int *total) {
  int seen = *total;
  *total = seen + blockIdx.x;
}

__device__ int count_barriers(int wanted) {
  int count = 0;
  while (count < wanted) {
    __syncthreads();
    count++;
  }
  return count;
}

__global__ void long_call(int *out) {
  int count = count_barriers(2000);
  if (!threadIdx.x) *out = count;
}

int main(int, char **words) {
  auto is = [&](const char *name) { return !strcmp(words[1], name); };
  int *data;
  cudaMallocManaged(&data, 4 * sizeof(int));
  memset(data, 0, 4 * sizeof(int));
  if (is("effects")) effects<<<1, 2>>>(data);
  if (is("asserts")) asserts<<<1, 3>>>(data);
  if (is("stuck")) stuck<<<1, 8>>>(data);
  if (is("lossy")) lossy<<<1000, 32>>>(data);
  if (is("long_call")) long_call<<<1, 512>>>(data);
  if (is("waits")) waits<<<1, 1>>>(data), *(volatile int *)data = 1;
  if (is("overrun")) {
    int *out, n = 40000;
    cudaMalloc(&out, n * sizeof(int));
    overrun<<<n / 64 + 1, 64>>>(out, n);
  }
  const char *result = cudaGetErrorName(cudaDeviceSynchronize());
  printf("%s %d %d\n", result, data[0], data[1]);
  cudaFree(data);
}
