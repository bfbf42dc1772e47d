// Six small kernels that every introduction to CUDA has. See harness.cuh.
// RUN: %cusim-run -DSHRINK=32 %s > %t.names
// RUN: test -s %t.names && xargs -n 1 %cusim-run -DSHRINK=32 %s -- < %t.names
#include "harness.cuh"

// Sizes put each serial loop at roughly 5-30 ms. Override with -D.
#ifndef SAXPY_N
#define SAXPY_N ((1 << 24) / SHRINK)
#endif
#ifndef SGEMM_N
#define SGEMM_N                                                                                    \
  (SHRINK > 1 ? 80 : 272) // not a power of two: cache aliasing would slow the serial loop
#endif
#ifndef REDUCE_N
#define REDUCE_N ((1 << 23) / SHRINK)
#endif
#ifndef HISTOGRAM_N
#define HISTOGRAM_N ((1 << 24) / SHRINK)
#endif
#ifndef MANDELBROT_N
#define MANDELBROT_N (SHRINK > 1 ? 64 : 320)
#endif

constexpr int TILE = 16;
constexpr int BINS = 256;
constexpr int PER_THREAD = 64; // elements per thread in the grid-stride kernels
constexpr int MAX_ITER = 256;
static_assert(SGEMM_N % TILE == 0, "sgemm has no edge handling");

// ---------------------------------------------------------------- kernels

__global__ void saxpy_kernel(int n, float a, const float *x, float *y) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
    y[i] = a * x[i] + y[i];
}

__global__ void sgemm_kernel(int n, const float *a, const float *b, float *c) {
  __shared__ float as[TILE][TILE];
  __shared__ float bs[TILE][TILE];
  int tx = threadIdx.x, ty = threadIdx.y;
  int row = blockIdx.y * TILE + ty, col = blockIdx.x * TILE + tx;
  float acc = 0.0f;
  for (int t = 0; t < n; t += TILE) {
    as[ty][tx] = a[row * n + t + tx];
    bs[ty][tx] = b[(t + ty) * n + col];
    __syncthreads();
    for (int k = 0; k < TILE; k++) acc += as[ty][k] * bs[k][tx];
    __syncthreads();
  }
  c[row * n + col] = acc;
}

__global__ void reduce_kernel(int n, const float *in, float *sum) {
  __shared__ float part[BLOCK];
  unsigned tid = threadIdx.x;
  int i = blockIdx.x * blockDim.x + tid;
  part[tid] = i < n ? in[i] : 0.0f;
  __syncthreads();
  for (unsigned s = blockDim.x / 2; s > 0; s >>= 1) {
    if (tid < s) part[tid] += part[tid + s];
    __syncthreads();
  }
  if (tid == 0) atomicAdd(sum, part[0]);
}

__global__ void shuffle_kernel(int n, const float *in, float *sum) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = i < n ? in[i] : 0.0f;
  for (int d = 16; d > 0; d >>= 1) v += __shfl_down_sync(0xffffffffu, v, d);
  if (threadIdx.x % 32 == 0) atomicAdd(sum, v);
}

__global__ void histogram_kernel(int n, const unsigned char *in, unsigned *bins) {
  __shared__ unsigned part[BINS];
  for (int b = threadIdx.x; b < BINS; b += blockDim.x) part[b] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
    atomicAdd(&part[in[i]], 1u);
  __syncthreads();
  for (int b = threadIdx.x; b < BINS; b += blockDim.x) atomicAdd(&bins[b], part[b]);
}

__global__ void mandelbrot_kernel(int n, float step, int max_iter, int *out) {
  int px = blockIdx.x * blockDim.x + threadIdx.x;
  int py = blockIdx.y * blockDim.y + threadIdx.y;
  if (px >= n || py >= n) return;
  float cr = px * step - 2.0f, ci = py * step - 1.25f;
  float zr = 0.0f, zi = 0.0f;
  int it = 0;
  while (it < max_iter && zr * zr + zi * zi <= 4.0f) {
    float t = zr * zr - zi * zi + cr;
    zi = 2.0f * zr * zi + ci;
    zr = t;
    it++;
  }
  out[py * n + px] = it;
}

// ----------------------------------------------------------- serial loops

SERIAL saxpy_serial(int n, float a, const float *x, float *y) {
  for (int i = 0; i < n; i++) y[i] = a * x[i] + y[i];
}

SERIAL sgemm_serial(int n, const float *a, const float *b, float *c) {
  for (int row = 0; row < n; row++)
    for (int col = 0; col < n; col++) {
      float acc = 0.0f;
      for (int k = 0; k < n; k++) acc += a[row * n + k] * b[k * n + col];
      c[row * n + col] = acc;
    }
}

SERIAL sum_serial(int n, const float *in, float *sum) {
  float acc = 0.0f;
  for (int i = 0; i < n; i++) acc += in[i];
  *sum += acc;
}

SERIAL histogram_serial(int n, const unsigned char *in, unsigned *bins) {
  for (int i = 0; i < n; i++) bins[in[i]]++;
}

SERIAL mandelbrot_serial(int n, float step, int max_iter, int *out) {
  for (int py = 0; py < n; py++)
    for (int px = 0; px < n; px++) {
      float cr = px * step - 2.0f, ci = py * step - 1.25f;
      float zr = 0.0f, zi = 0.0f;
      int it = 0;
      while (it < max_iter && zr * zr + zi * zi <= 4.0f) {
        float t = zr * zr - zi * zi + cr;
        zi = 2.0f * zr * zi + ci;
        zr = t;
        it++;
      }
      out[py * n + px] = it;
    }
}

// ------------------------------------------------------------------- runs

static Result run_saxpy() {
  const int n = SAXPY_N, grid = ceil_div(n, BLOCK * PER_THREAD);
  auto x = random_ints<float>(n, -100, 201, 1);
  DeviceArray<float> dx(x);
  return compare(
      random_ints<float>(n, -100, 201, 2),
      [&](float *y) { saxpy_kernel<<<grid, BLOCK>>>(n, 2.5f, dx.data(), y); },
      [&](float *y) { saxpy_serial(n, 2.5f, x.data(), y); });
}

static Result run_sgemm() {
  const int n = SGEMM_N;
  const dim3 grid(n / TILE, n / TILE), block(TILE, TILE);
  auto a = random_ints<float>(n * n, -4, 9, 1), b = random_ints<float>(n * n, -4, 9, 2);
  DeviceArray<float> da(a), db(b);
  return compare(
      std::vector<float>(n * n, -1.0f),
      [&](float *c) { sgemm_kernel<<<grid, block>>>(n, da.data(), db.data(), c); },
      [&](float *c) { sgemm_serial(n, a.data(), b.data(), c); });
}

// Values 0..3: the default total stays below 2^24, so every partial sum is exact.
static std::vector<float> summands() { return random_ints<float>(REDUCE_N, 0, 4, 1); }

template <auto kernel> static Result run_sum() {
  const int n = REDUCE_N, grid = ceil_div(n, BLOCK);
  auto in = summands();
  DeviceArray<float> din(in);
  return compare(
      std::vector<float>(1), [&](float *sum) { kernel<<<grid, BLOCK>>>(n, din.data(), sum); },
      [&](float *sum) { sum_serial(n, in.data(), sum); });
}

static Result run_histogram() {
  const int n = HISTOGRAM_N, grid = ceil_div(n, BLOCK * PER_THREAD);
  auto in = random_ints<unsigned char>(n, 0, BINS, 1);
  DeviceArray<unsigned char> din(in);
  return compare(
      std::vector<unsigned>(BINS),
      [&](unsigned *bins) { histogram_kernel<<<grid, BLOCK>>>(n, din.data(), bins); },
      [&](unsigned *bins) { histogram_serial(n, in.data(), bins); });
}

// The device may fuse multiply-adds where the host does not, and the iteration
// is chaotic at the edge of the set: up to 1% of the pixels may differ.
static bool same_picture(const std::vector<int> &got, const std::vector<int> &want) {
  size_t differing = 0;
  for (size_t i = 0; i < want.size(); i++) {
    if (got[i] < 1 || got[i] > MAX_ITER) return false;
    differing += got[i] != want[i];
  }
  return differing <= want.size() / 100;
}

static Result run_mandelbrot() {
  const int n = MANDELBROT_N;
  const float step = 2.5f / n;
  const dim3 grid(ceil_div(n, TILE), ceil_div(n, TILE)), block(TILE, TILE);
  return compare(
      std::vector<int>(n * n, -1),
      [&](int *out) { mandelbrot_kernel<<<grid, block>>>(n, step, MAX_ITER, out); },
      [&](int *out) { mandelbrot_serial(n, step, MAX_ITER, out); }, same_picture);
}

int main(int argc, char **argv) {
  return run_named(argc, argv,
                   {{"saxpy", run_saxpy},
                    {"sgemm", run_sgemm},
                    {"reduce", run_sum<reduce_kernel>},
                    {"shuffle", run_sum<shuffle_kernel>},
                    {"histogram", run_histogram},
                    {"mandelbrot", run_mandelbrot}});
}
