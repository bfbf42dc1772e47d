// A library's call as device work: its place in a stream, graphs, the two pointer modes, and what
// it may leave undefined.
// RUN: %conform %s -lcublas -Xlinker --export-dynamic

// RUN: %cusim-run --trace --trace-events launch %s -lcublas 2>&1 | FileCheck %s --check-prefix=TEXT
// TEXT: call cublasSaxpy: reads x at alloc{{[0-9]+.*}}, updates y at alloc{{.*}}, stream 1
// RUN: %cusim-run --trace=%t.jsonl --trace-format jsonl --trace-events launch %s -lcublas && %python -m json.tool --json-lines --compact %t.jsonl | FileCheck %s --check-prefix=JSON
// JSON: {"event":"call","name":"cublasSaxpy","arguments":[{"name":"x","reads":"{{[^"]*}}"},{"name":"y","updates":"{{[^"]*}}"}],"stream":1}
// RUN: %cusim-run --trace=%t.json --trace-format perfetto --trace-events launch %s -lcublas && %python -m json.tool --compact %t.json | FileCheck %s --check-prefix=PERFETTO
// PERFETTO: "cat":"call","name":"cublasSaxpy","args":{"x":
#include "expect.cuh"

#include <cfenv>
#include <cublas_v2.h>

#define BLAS_OK(...) EXPECT_EQ((__VA_ARGS__), CUBLAS_STATUS_SUCCESS)

constexpr int N = 8;
constexpr auto PLAIN = CUBLAS_OP_N;
const float ONE = 1, ZERO = 0;
cublasHandle_t blas;
cudaStream_t stream;

// The program's own BLAS must not be taken for the stand-in's.
extern "C" [[gnu::visibility("default")]] void saxpy_() { abort(); }

__global__ void fill(float *values, float value) { values[threadIdx.x] = value; }
__global__ void aim(float **slot, float *target) { *slot = target; }

float first_of(const float *values) {
  float value;
  BLAS_OK(cublasGetVectorAsync(1, sizeof value, values, 1, &value, 1, stream));
  CUDA_OK(cudaStreamSynchronize(stream));
  return value;
}

// A scalar on the host is read at the call, and one on the device in its turn. So is a batch.
void scalars_and_graphs(float *x, float *y, float *scalar, float **slots) {
  float alpha = 3, sum;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  fill<<<1, N, 0, stream>>>(x, 2);
  fill<<<1, N, 0, stream>>>(y, 1);
  CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  BLAS_OK(cublasSaxpy(blas, N, &alpha, x, 1, y, 1));
  alpha = 100;
  BLAS_OK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
  BLAS_OK(cublasSasum(blas, 1, y, 1, scalar));
  BLAS_OK(cublasSscal(blas, N, scalar, x, 1));
  BLAS_OK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST));
  CUDA_OK(cudaStreamEndCapture(stream, &graph));
  CUDA_OK(cudaGraphInstantiate(&exec, graph));
  CUDA_OK(cudaGraphDestroy(graph));
  EXPECT_EQ(first_of(y), 1);
  for (int i = 0; i < 2; i++) CUDA_OK(cudaGraphLaunch(exec, stream));
  BLAS_OK(cublasSasum(blas, N, y, 1, &sum));
  EXPECT(sum == N * (7 + 3 * 14) && first_of(x) == 14 * 49);
  CUDA_OK(cudaGraphExecDestroy(exec));

  aim<<<1, 1, 0, stream>>>(slots, y);
  aim<<<1, 1, 0, stream>>>(slots + 1, x);
  BLAS_OK(cublasSgemmBatched(blas, PLAIN, PLAIN, 1, 1, 1, &ONE, slots, 1, slots, 1, &ZERO, slots + 1, 1, 1));
  EXPECT_EQ(first_of(x), 49 * 49);

  // A result on the host needs a wait, which a capture cannot have.
  CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT(cublasSasum(blas, N, y, 1, &sum) != CUBLAS_STATUS_SUCCESS);
  EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
  cudaGetLastError();
}

void transfers(float *x) {
  float spaced[] = {1, -1, 2, -1, 3, -1, 4}, back[6] = {};
  CUDA_OK(cudaStreamSynchronize(stream));
  BLAS_OK(cublasSetVector(4, sizeof(float), spaced, 2, x, 1));
  BLAS_OK(cublasGetMatrix(2, 2, sizeof(float), x, 2, back, 3));
  EXPECT(back[0] == 1 && back[1] == 2 && back[2] == 0 && back[3] == 3 && back[4] == 4);
  BLAS_OK(cublasSetMatrixAsync(1, 2, sizeof(float), spaced + 2, 4, x, 2, stream));
  EXPECT(first_of(x) == 2 && first_of(x + 1) == 2 && first_of(x + 2) == 4);
}

void arithmetic(float *x, float *y) {
  // Tensor cores keep 10 bits of each input's fraction.
  fill<<<1, N, 0, stream>>>(x, 1 + 0x1p-10f + 0x1p-12f);
  fill<<<1, N, 0, stream>>>(y, 1);
  for (cublasMath_t mode : {CUBLAS_TF32_TENSOR_OP_MATH, CUBLAS_DEFAULT_MATH}) {
    BLAS_OK(cublasSetMathMode(blas, mode));
    BLAS_OK(cublasSgemm(blas, PLAIN, PLAIN, 2, 2, 2, &ONE, x, 2, y, 2, &ZERO, y + 4, 2));
    EXPECT_EQ(first_of(y + 4), 2 + 0x1p-9f + (mode == CUBLAS_DEFAULT_MATH ? 0x1p-11f : 0));
  }
  float tiny = 0x1p-30f;
  fesetround(FE_UPWARD);
  BLAS_OK(cublasSaxpy(blas, 1, &tiny, x, 1, y, 1));
  EXPECT(first_of(y) == 1 && fegetround() == FE_UPWARD);
  fesetround(FE_TONEAREST);
  fill<<<1, 1, 0, stream>>>(x, INFINITY);
  BLAS_OK(cublasSscal(blas, 1, &ZERO, x, 1));
  EXPECT(isnan(first_of(x)));
}

__global__ void keep_corner(const float *scores, float *out) {
  int row = threadIdx.x % N, column = threadIdx.x / N;
  float score = scores[threadIdx.x];
  out[threadIdx.x] = row < 3 && column < 2 ? score * 2 : 0;
}

// Only 3 rows of A and 2 columns of B are written, and only that corner of the product is used.
void half_written() {
  float *a, *b, *c;
  for (float **matrix : {&a, &b, &c}) CUDA_OK(cudaMalloc(matrix, N * N * sizeof(float)));
  for (int column = 0; column < N; column++) fill<<<1, 3, 0, stream>>>(a + column * N, 1);
  fill<<<1, 2 * N, 0, stream>>>(b, 1);
  BLAS_OK(cublasSgemm(blas, PLAIN, PLAIN, N, N, N, &ONE, a, N, b, N, &ZERO, c, N));
  BLAS_OK(cublasSgeam(blas, CUBLAS_OP_T, PLAIN, N, N, &ONE, c, N, &ZERO, nullptr, N, b, N));
  EXPECT_EQ(first_of(b + 2 * N + 1), N);
  keep_corner<<<1, N * N, 0, stream>>>(c, a);
  float sum;
  BLAS_OK(cublasSasum(blas, N * N, a, 1, &sum));
  EXPECT_EQ(sum, 6 * 2 * N);
  for (float *matrix : {a, b, c}) CUDA_OK(cudaFree(matrix));
}

// Another stream may use the padding of a column, and the other triangle.
void shared_with_another_stream(float *x, float *y) {
  cudaStream_t other;
  CUDA_OK(cudaStreamCreate(&other));
  fill<<<1, N, 0, stream>>>(x, 1);
  fill<<<1, N, 0, stream>>>(y, 1);
  CUDA_OK(cudaDeviceSynchronize());
  fill<<<1, 2, 0, other>>>(x + 2, 5);
  BLAS_OK(cublasSsyrk(blas, CUBLAS_FILL_MODE_LOWER, PLAIN, 2, 3, &ONE, y, 2, &ONE, x, 3));
  CUDA_OK(cudaStreamSynchronize(other));
  EXPECT(first_of(x + 1) == 4 && first_of(x + 3) == 5 && first_of(x + 4) == 4);
  CUDA_OK(cudaStreamDestroy(other));
}

int main() {
  float *x, *y, *scalar, **slots;
  for (float **values : {&x, &y, &scalar}) CUDA_OK(cudaMalloc(values, N * sizeof(float)));
  CUDA_OK(cudaMalloc(&slots, 2 * sizeof *slots));
  CUDA_OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  BLAS_OK(cublasCreate(&blas));
  BLAS_OK(cublasSetStream(blas, stream));
  scalars_and_graphs(x, y, scalar, slots);
  transfers(x);
  arithmetic(x, y);
  half_written();
  shared_with_another_stream(x, y);
  BLAS_OK(cublasDestroy(blas));
  CUDA_OK(cudaStreamDestroy(stream));
  for (void *memory : {x, y, scalar, (float *)slots}) CUDA_OK(cudaFree(memory));
  return finish();
}
