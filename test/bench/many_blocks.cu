// Launches of 65,536 blocks, for timing the debugger. The argument chooses one; with none, it lists
// them. The host does as little as it can, so that the launch is most of the run.
// RUN: for name in $(%cusim-run %s); do %cusim-run %s -- $name || exit; done
#include <cstdio>
#include <cstring>

constexpr int BLOCKS = 65536;

__device__ void keep(float *out, int i, float value) {
  out[i] = value;
}

__global__ void update(float *data) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  keep(data, i, 2 * data[i] + 1);
}

__global__ void reduce(float *data) {
  __shared__ float sums[256];
  int t = threadIdx.x;
  sums[t] = data[blockIdx.x * 256 + t] + 1;
  for (int half = 128; half; half /= 2) {
    __syncthreads();
    if (t < half) sums[t] += sums[t + half];
  }
  if (!t) keep(data, blockIdx.x * 256, sums[0] / 256);
}

struct Complex {
  float re, im;
  __device__ Complex squared() const { return {re * re - im * im, 2 * re * im}; }
};

template <typename F> __device__ void repeat(int count, F step) {
  for (int i = 0; i < count; i++) step();
}

__global__ void iterate(float *data, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Complex z = {data[i] + 1, 0 * data[i]};
  repeat(count, [&] { z = z.squared(); });
  keep(data, i, z.re + z.im);
}

int main(int count, char **words) {
  if (count < 2) return puts("update small_blocks reduce iterate") < 0;
  float *data, first;
  cudaMalloc(&data, BLOCKS * 256 * sizeof(float));
  // These floats vanish when 1 is added. Zeros would spare the debugger its copy.
  cudaMemset(data, 0x2e, BLOCKS * 256 * sizeof(float));
  if (!strcmp(words[1], "update")) update<<<BLOCKS, 256>>>(data);
  if (!strcmp(words[1], "small_blocks")) iterate<<<BLOCKS, 32>>>(data, 200);
  if (!strcmp(words[1], "reduce")) reduce<<<BLOCKS, 256>>>(data);
  if (!strcmp(words[1], "iterate")) iterate<<<BLOCKS, 256>>>(data, 50);
  cudaMemcpy(&first, data, sizeof first, cudaMemcpyDeviceToHost);
  cudaFree(data);
  return first != 1;
}
