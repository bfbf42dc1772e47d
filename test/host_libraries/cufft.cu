// cuFFT's transforms, held to the definition.
// RUN: %conform %s -lcufft
#include "expect.cuh"

#include <algorithm>
#include <complex>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cufftXt.h>
#include <vector>

#define OK(call) EXPECT_EQ(call, CUFFT_SUCCESS)

typedef std::complex<double> Number;
typedef std::vector<Number> Numbers;
typedef std::vector<int> Sizes;

Number root(long long k, long long n) { return std::polar(1.0, 2 * M_PI * (k % n) / n); }

// Along each axis in turn, for items that lie one after another.
Numbers by_definition(Numbers in, const Sizes &sizes, int direction) {
  size_t stride = 1;
  for (int axis = sizes.size() - 1; axis >= 0; stride *= sizes[axis--]) {
    size_t n = sizes[axis];
    Numbers out(in.size()), roots(n);
    for (size_t k = 0; k < n; k++) roots[k] = root(direction * (long long)k, n);
    for (size_t i = 0; i < in.size(); i++)
      for (size_t j = 0, k = i / stride % n; j < n; j++)
        out[i] += in[i + (j - k) * stride] * roots[j * k % n];
    in = out;
  }
  return in;
}

// Where one side of a transform keeps its elements. An embedding that is empty is the basic layout.
struct Side {
  Sizes embedding;
  int stride = 1, distance = 0;
};

// Calls `visit` with each stored element's index in the whole array, and its place in memory.
template <typename Visit>
void for_each(const Sizes &sizes, int batch, int row, const Side &side, Visit visit) {
  int count = batch;
  for (int size : sizes) count *= size;
  for (int i = 0; i < count; i++) {
    int rest = i, place = 0, step = side.stride;
    for (int axis = sizes.size() - 1; axis >= 0; rest /= sizes[axis], step *= side.embedding[axis--])
      place += rest % sizes[axis] * step;
    if (i % sizes.back() < row) visit(i, place + rest * side.distance);
  }
}

Side packed(Sizes sizes, int row) {
  sizes.back() = row;
  Side side = {sizes, 1, 1};
  for (int size : sizes) side.distance *= size;
  return side;
}

constexpr int room = 1 << 15;
constexpr double untouched = 77;

template <typename Real>
void check(cufftType type, Sizes sizes, int batch, bool in_place, Side from = {}, Side to = {}) {
  static Real *input = managed<Real>(room), *separate = managed<Real>(room);
  Real *output = in_place ? input : separate;
  bool from_real = type == CUFFT_R2C || type == CUFFT_D2Z;
  bool to_real = type == CUFFT_C2R || type == CUFFT_Z2D;
  int direction = to_real || (!from_real && batch % 2 == 0) ? CUFFT_INVERSE : CUFFT_FORWARD;
  int n = sizes.back(), half = n / 2 + 1, from_row = to_real ? half : n;
  int to_row = from_real ? half : n;
  cufftHandle plan;
  OK(cufftPlanMany(&plan, sizes.size(), sizes.data(), from.embedding.data(), from.stride,
                   from.distance, to.embedding.data(), to.stride, to.distance, type, batch));
  if (from.embedding.empty()) {
    from = packed(sizes, from_real && in_place ? 2 * half : from_row);
    to = packed(sizes, to_real && in_place ? 2 * half : to_row);
  }

  Numbers signal(batch * packed(sizes, n).distance);
  for (Number &x : signal) x = {drand48() - 0.5, from_real || to_real ? 0 : drand48() - 0.5};
  if (to_real) signal = by_definition(signal, sizes, CUFFT_FORWARD);
  std::fill_n(input, room, untouched);
  std::fill_n(output, room, untouched);
  for_each(sizes, batch, from_row, from, [&](int i, int place) {
    input[from_real ? place : 2 * place] = signal[i].real();
    if (!from_real) input[2 * place + 1] = signal[i].imag();
  });
  switch (type) {
  case CUFFT_C2C: OK(cufftExecC2C(plan, (float2 *)input, (float2 *)output, direction)); break;
  case CUFFT_R2C: OK(cufftExecR2C(plan, (float *)input, (float2 *)output)); break;
  case CUFFT_C2R: OK(cufftExecC2R(plan, (float2 *)input, (float *)output)); break;
  case CUFFT_Z2Z: OK(cufftExecZ2Z(plan, (double2 *)input, (double2 *)output, direction)); break;
  case CUFFT_D2Z: OK(cufftExecD2Z(plan, (double *)input, (double2 *)output)); break;
  case CUFFT_Z2D: OK(cufftExecZ2D(plan, (double2 *)input, (double *)output)); break;
  }
  OK(cufftDestroy(plan));
  CUDA_OK(cudaDeviceSynchronize());

  Numbers expected = by_definition(signal, sizes, direction);
  double error = 0, size = 0;
  for_each(sizes, batch, to_row, to, [&](int i, int place) {
    Real *parts = output + (to_real ? place : 2 * place);
    error += norm(Number(parts[0], to_real ? 0 : parts[1]) - expected[i]);
    size += norm(expected[i]);
    std::fill_n(parts, to_real ? 1 : 2, untouched);
  });
  bool is_close = sqrt(error / size) < (sizeof(Real) == 4 ? 1e-6 : 3e-15);
  if (!is_close) printf("type %#x, rank %zu, n %d: %g\n", type, sizes.size(), n, sqrt(error / size));
  EXPECT(is_close);
  if (!in_place) EXPECT_EQ(std::count(output, output + room, untouched), room);
}

template <typename Real> void test_type(cufftType type) {
  for (int n : {1, 2, 3, 8, 30, 31, 37, 64, 74, 169, 211}) check<Real>(type, {n}, 1 + n % 3, n % 5 < 2);
  for (bool in_place : {false, true}) {
    check<Real>(type, {6, 9}, 2, in_place);
    check<Real>(type, {41, 1}, 1, in_place);
    check<Real>(type, {3, 5, 4}, 3, in_place);
    check<Real>(type, {10}, 4, in_place, {{0}, 4, 1}, {{0}, 4, 1}); // interleaved
  }
  check<Real>(type, {5, 6}, 2, false, {{5, 8}, 2, 100}, {{7, 7}, 3, 150});
  check<Real>(type, {2, 3, 7}, 3, false, {{2, 4, 9}, 1, 80}, {{2, 5, 8}, 3, 1});
}

// The transform of an impulse at 3 is known, so the size can be large.
void test_large_prime() {
  const int n = 30011;
  Number *data = managed<Number>(n);
  data[3] = 1;
  cufftHandle plan;
  OK(cufftPlan1d(&plan, n, CUFFT_Z2Z, 1));
  OK(cufftXtExec(plan, data, data, CUFFT_INVERSE));
  CUDA_OK(cudaDeviceSynchronize());
  for (int k = 0; k < n; k++) EXPECT(abs(data[k] - root(3 * k, n)) < 1e-14);
  OK(cufftDestroy(plan));
}

template <typename Half> void test_16_bits(cudaDataType real, cudaDataType complex) {
  long long n = 4;
  size_t work_size;
  Half *input = managed<Half>(n), *output = managed<Half>(6);
  for (int i = 0; i < n; i++) input[i] = i + 1.0f;
  cufftHandle plan;
  OK(cufftCreate(&plan));
  OK(cufftXtMakePlanMany(plan, 1, &n, nullptr, 1, 0, real, nullptr, 1, 0, complex, 1, &work_size,
                         complex));
  OK(cufftXtExec(plan, input, output, CUFFT_FORWARD));
  CUDA_OK(cudaDeviceSynchronize());
  const float expected[] = {10, 0, -2, 2, -2, 0};
  for (int i = 0; i < 6; i++) EXPECT_EQ((float)output[i], expected[i]);
  OK(cufftDestroy(plan));
}

// Two forward transforms reverse an array and scale it, so four only scale it.
void test_graph_with_own_work_area() {
  cufftComplex *data = managed<cufftComplex>(24);
  for (int i = 0; i < 24; i++) data[i].x = i;
  cufftHandle plan;
  size_t estimate, size, later_size;
  void *area;
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t launchable;
  OK(cufftEstimate3d(2, 3, 4, CUFFT_C2C, &estimate));
  OK(cufftCreate(&plan));
  OK(cufftSetAutoAllocation(plan, false));
  OK(cufftMakePlan3d(plan, 2, 3, 4, CUFFT_C2C, &size));
  OK(cufftGetSize(plan, &later_size));
  EXPECT(size == later_size && size <= estimate);
  CUDA_OK(cudaMalloc(&area, size));
  OK(cufftSetWorkArea(plan, area));
  CUDA_OK(cudaStreamCreate(&stream));
  OK(cufftSetStream(plan, stream));
  CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cufftExecC2C(plan, data, data, CUFFT_FORWARD));
  CUDA_OK(cudaStreamEndCapture(stream, &graph));
  CUDA_OK(cudaGraphInstantiate(&launchable, graph));
  for (int launch = 0; launch < 4; launch++) CUDA_OK(cudaGraphLaunch(launchable, stream));
  CUDA_OK(cudaStreamSynchronize(stream));
  for (int i = 0; i < 24; i++) EXPECT(fabs(data[i].x / (24 * 24) - i) < 1e-4);
  CUDA_OK(cudaGraphExecDestroy(launchable));
  CUDA_OK(cudaGraphDestroy(graph));
  OK(cufftDestroy(plan));
  CUDA_OK(cudaStreamDestroy(stream));
  CUDA_OK(cudaFree(area));
}

int main() {
  for (cufftType type : {CUFFT_C2C, CUFFT_R2C, CUFFT_C2R}) test_type<float>(type);
  for (cufftType type : {CUFFT_Z2Z, CUFFT_D2Z, CUFFT_Z2D}) test_type<double>(type);
  check<float>(CUFFT_R2C, {6}, 3001, true); // more than are transformed together
  test_large_prime();
  test_16_bits<__half>(CUDA_R_16F, CUDA_C_16F);
  test_16_bits<__nv_bfloat16>(CUDA_R_16BF, CUDA_C_16BF);
  test_graph_with_own_work_area();
  int version;
  OK(cufftGetVersion(&version));
  EXPECT_EQ(version / 1000, CUFFT_VER_MAJOR);
  return finish();
}
