// Variables of many kinds, and calls of many kinds.
#include <cooperative_groups.h>
#include <cstdio>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace tables {
constexpr int SIZE = 4;
__constant__ int squares[SIZE] = {0, 1, 4, 9};
} // namespace tables
__device__ unsigned counter = 4000000000u;

enum class Colour { red, green = 7 };
struct Base {
  int id;
};
struct Particle : Base {
  Particle(int number) : Base{number}, at{1.5f, -2}, flags(5), charge(-2), colour(Colour::green) {}
  float2 at;
  unsigned flags : 3;
  int charge : 4;
  Colour colour;
  __device__ float moved(float by) const {
    float x = at.x + by;
    return x;
  }
};

template <int TIMES, typename T> __device__ T repeated(T value) {
  T total = 0;
  for (int i = 0; i < TIMES; i++) {
    total += value;
  }
  return total;
}

__device__ int factorial(int n) {
  if (n < 2)
    return 1;
  int rest = factorial(n - 1);
  return n * rest;
}

__device__ void bump(int &number, int *other) {
  number += 10;
  *other = number;
}

template <typename F> __device__ int apply(F function, int to) { return function(to); }

__global__ void values(Particle particle, const __half *halves, float *out) {
  __shared__ short grid[2][3];
  extern __shared__ float spare[];
  int t = threadIdx.x, copy = 0;
  if (t < 6) grid[t / 3][t % 3] = t * t;
  if (t < 4) spare[t] = t / 2.f;
  __syncthreads();
  __half half = halves[t % 2];
  __nv_bfloat16 brain = __float2bfloat16(0.5f * t);
  float4 corner = {1, 2, 3, (float)t};
  auto [first, second] = make_int2(t, -t);
  int powers[4] = {1, t, t * t, t * t * t};
  const char *name = "cusim";
  bool is_odd = t & 1;
  __int128 huge = (__int128)t << 100;
  bump(t, &copy);
  float x = particle.moved(t);
  double sum = repeated<3>(0.25 * t);
  auto scaled = [&, is_odd](int by) {
    return by * t + is_odd;
  };
  int product = apply(scaled, 2) + factorial(3);
  {
    int t = 99;
    copy += t;
  }
  out[threadIdx.x] = x + sum + product + copy + __half2float(half) + __bfloat162float(brain) + corner.w +
                     first + second + powers[t % 4] + name[1] + grid[1][2] + spare[1] +
                     tables::squares[t % tables::SIZE] + (counter > 1) + (float)(huge >> 100);
}

int main() {
  __half *halves;
  float *out;
  cudaMallocManaged(&halves, 2 * sizeof(__half));
  cudaMallocManaged(&out, 40 * sizeof(float));
  halves[0] = 0.25f, halves[1] = -3;
  values<<<1, 40, 4 * sizeof(float)>>>(Particle(12), halves, out);
  cudaDeviceSynchronize();
  printf("%g\n", out[3]);
  cudaFree(halves);
  cudaFree(out);
}
