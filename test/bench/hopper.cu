// A product of halves by wgmma, against the serial loop on floats. See harness.cuh.
// RUN: %cusim-run -arch=sm_90a -DSHRINK=8 %s -- wgmma
// RUN: %cusim-run -arch=sm_90a -DSHRINK=8 %s -- wgmma_fractions
#include "../hopper/Inputs/wgmma.cuh"
#include "harness.cuh"

#include <cuda_fp16.h>

constexpr int TILE = 128, DEPTH = 64;

// Rows of 128 bytes, with the 128-byte swizzle.
__device__ void fetch(uint4 *tile, const half *rows, int n) {
  for (int i = threadIdx.x; i < TILE * 8; i += BLOCK)
    tile[i ^ i / 8 % 8] = reinterpret_cast<const uint4 *>(rows + i / 8 * n)[i % 8];
}

// Each of two warpgroups has 64 rows of the tile. `right` is stored by columns.
__global__ void wgmma_kernel(int n, const half *left, const half *right, float *out) {
  __shared__ __align__(1024) uint4 tiles[2][TILE * 8];
  uint32_t adds = 1, fragment[4] = {}, d[TILE / 2] = {};
  for (int k = 0; k < n; k += DEPTH) {
    fetch(tiles[0], left + blockIdx.y * TILE * n + k, n);
    fetch(tiles[1], right + blockIdx.x * TILE * n + k, n);
    publish();
    FENCE();
    for (int step = 0; step < DEPTH / 8; step += 2) {
      uint4 *rows = &tiles[0][threadIdx.x / 128 * 64 * 8];
      uint64_t a = describe(__cvta_generic_to_shared(rows + step), 16, 1024, 128);
      uint64_t b = describe(__cvta_generic_to_shared(tiles[1] + step), 16, 1024, 128);
      WGMMA(64, d, "m64n128k16.f32.f16.f16", "%0, %1, p, 1, 1, 0, 0");
    }
    COMMIT();
    WAIT(0);
    __syncthreads();
  }
  int row = blockIdx.y * TILE + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
  int column = blockIdx.x * TILE + threadIdx.x % 4 * 2;
#pragma unroll
  for (int i = 0; i < TILE / 2; i++)
    out[(row + i / 2 % 2 * 8) * n + column + i / 4 * 8 + i % 2] = __uint_as_float(d[i]);
}

SERIAL product_serial(int n, const float *a, const float *b, float *c) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

constexpr int n = 1024 / SHRINK;

static Result multiply(const std::vector<float> &a, const std::vector<float> &b,
                       bool (*agree)(const std::vector<float> &, const std::vector<float> &)) {
  std::vector<half> columns(n * n);
  for (int i = 0; i < n * n; i++) columns[i] = b[i % n * n + i / n];
  DeviceArray<half> left({a.begin(), a.end()}), right(columns);
  return compare(
      std::vector<float>(n * n),
      [&](float *out) {
        wgmma_kernel<<<dim3(n / TILE, n / TILE), BLOCK>>>(n, left.data(), right.data(), out);
      },
      [&](float *out) { product_serial(n, a.data(), b.data(), out); }, agree);
}

static Result run_integers() {
  return multiply(random_ints<float>(n * n, 0, 8, 1), random_ints<float>(n * n, 0, 8, 2),
                  identical<float>);
}

// These use all of a half's bits, so the tensor core cuts some off its sums.
static std::vector<float> fractions(unsigned seed) {
  std::vector<float> values = random_ints<float>(n * n, -2048, 4096, seed);
  for (float &value : values) value /= 2048;
  return values;
}

static bool nearly_equal(const std::vector<float> &got, const std::vector<float> &want) {
  for (size_t i = 0; i < got.size(); i++)
    if (!(fabsf(got[i] - want[i]) < 1e-3f)) return false;
  return true;
}

static Result run_fractions() { return multiply(fractions(1), fractions(2), nearly_equal); }

int main(int argc, char **argv) {
  return run_named(argc, argv, {{"wgmma", run_integers}, {"wgmma_fractions", run_fractions}});
}
