// nvcuda::wmma in every element type and shape, and each layout. The products are exact.
// RUN: %conform %s
#include "expect.cuh"

#include <cuda_bf16.h>
#include <mma.h>

using namespace nvcuda::wmma;
namespace small = experimental::precision;

// Every matrix has this many bytes from one line to the next.
constexpr int pitch = 160;

static int a_at(int row, int k) { return (row * 3 + k * k) % 7; }
static int b_at(int k, int column) { return (k * 5 + column * column) % 5; }
static int c_at(int row, int column) { return row - 2 * column; }

template <typename T> constexpr int bits = 8 * sizeof(T);
template <> constexpr int bits<small::u4> = 4;
template <> constexpr int bits<small::s4> = 4;
template <> constexpr int bits<small::b1> = 1;
template <> constexpr int bits<precision::tf32> = 32;
template <typename T>
using Stored = std::conditional_t < bits<T>
               <8, unsigned char, std::conditional_t<std::is_same_v<T, precision::tf32>, float, T>>;

template <typename T> void put(void *matrix, bool by_column, int row, int column, int value) {
  auto *line = (Stored<T> *)((char *)matrix + pitch * (by_column ? column : row));
  int place = by_column ? row : column;
  if constexpr (bits<T> < 8)
    line[place * bits<T> / 8] |= (value & ((1 << bits<T>)-1)) << place * bits<T> % 8;
  else
    line[place] = Stored<T>(value);
}

template <int M, int N, int K, typename In, typename Out, typename A, typename B>
__global__ void multiply(Stored<In> *a, Stored<In> *b, Out *c, Out *d, layout_t layout) {
  fragment<matrix_a, M, N, K, In, A> left;
  fragment<matrix_b, M, N, K, In, B> right;
  fragment<accumulator, M, N, K, Out> sums;
  load_matrix_sync(left, a, pitch * 8 / bits<In>);
  load_matrix_sync(right, b, pitch * 8 / bits<In>);
  load_matrix_sync(sums, c, pitch / sizeof(Out), layout);
  if constexpr (bits<In> == 1)
    bmma_sync(sums, left, right, sums, experimental::bmmaBitOpAND);
  else
    mma_sync(sums, left, right, sums);
  for (int i = 0; i < sums.num_elements; i++) sums.x[i] = sums.x[i] + Out(1);
  store_matrix_sync(d, sums, pitch / sizeof(Out),
                    layout == mem_row_major ? mem_col_major : mem_row_major);
}

template <int M, int N, int K, typename In, typename Out, typename A = row_major,
          typename B = col_major>
void check(int line, layout_t layout) {
  char *a = managed<char>(5 * 32 * pitch), *b = a + 32 * pitch, *c = b + 32 * pitch;
  char *d = c + 32 * pitch, *expected = d + 32 * pitch;
  bool is_signed = !std::is_same_v<In, unsigned char> && !std::is_same_v<In, small::u4>;
  auto value = [&](int n) { return bits<In> == 1 ? n & 1 : is_signed ? n - 3 : n * 2; };
  for (int k = 0; k < K; k++) {
    for (int i = 0; i < M; i++) put<In>(a, std::is_same_v<A, col_major>, i, k, value(a_at(i, k)));
    for (int j = 0; j < N; j++) put<In>(b, std::is_same_v<B, col_major>, k, j, value(b_at(k, j)));
  }
  for (int i = 0; i < M; i++)
    for (int j = 0; j < N; j++) {
      int sum = c_at(i, j) + 1;
      for (int k = 0; k < K; k++) sum += value(a_at(i, k)) * value(b_at(k, j));
      put<Out>(c, layout == mem_col_major, i, j, c_at(i, j));
      put<Out>(expected, layout != mem_col_major, i, j, sum);
    }
  multiply<M, N, K, In, Out, A, B>
      <<<1, 32>>>((Stored<In> *)a, (Stored<In> *)b, (Out *)c, (Out *)d, layout);
  CUDA_OK(cudaDeviceSynchronize());
  EXPECT_EQ(memcmp(d, expected, 32 * pitch) ? line : 0, 0);
}

// Programs rely on where sm_80 keeps an accumulator's elements, though it is not promised.
__global__ void accumulator_layout() {
  __shared__ alignas(32) float tile[2][256];
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  fragment<accumulator, 16, 16, 16, float> sums;
  for (int i = 0; i < 8; i++)
    sums.x[i] = (lane / 4 + (i & 2) * 4) * 16 + lane % 4 * 2 + (i & 1) + (i & 4) * 2;
  store_matrix_sync(tile[warp], sums, 16, mem_row_major);
  for (int i = lane; i < 256; i += 32) EXPECT_EQ(tile[warp][i], i);
}

// Each warp but the second multiplies its own a, which ends where the array does, by the identity.
// The registers that the second warp holds meanwhile must keep their values.
__global__ void several_warps(const half *a, int stride) {
  __shared__ alignas(32) half identity[256];
  __shared__ alignas(32) float sums[4][256];
  for (int i = threadIdx.x; i < 256; i += blockDim.x) identity[i] = i % 17 == 0;
  __syncthreads();
  int warp = threadIdx.x / 32;
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, row_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(left, 7);
  fill_fragment(sum, 0);
  if (warp != 1) load_matrix_sync(left, a + 16 * warp, stride);
  load_matrix_sync(right, identity, 16);
  mma_sync(sum, left, right, sum);
  store_matrix_sync(sums[warp], sum, 16, mem_row_major);
  for (int i = threadIdx.x % 32; i < 256; i += 32)
    EXPECT_EQ(sums[warp][i], warp == 1 ? 7 : i / 16 * stride + 16 * warp + i % 16);
}

int main() {
  for (int stride : {64, 66, 0}) {
    half *a = managed<half>(15 * stride + 64);
    for (int i = 0; i < 15 * stride + 64; i++) a[i] = i;
    several_warps<<<1, 128>>>(a, stride);
    CUDA_OK(cudaDeviceSynchronize());
  }
  check<16, 16, 16, half, float>(__LINE__, mem_row_major);
  check<16, 16, 16, half, half, col_major, row_major>(__LINE__, mem_col_major);
  check<32, 8, 16, half, float, row_major, row_major>(__LINE__, mem_col_major);
  check<8, 32, 16, half, half, col_major, col_major>(__LINE__, mem_row_major);
  check<16, 16, 16, __nv_bfloat16, float>(__LINE__, mem_row_major);
  check<8, 32, 16, __nv_bfloat16, float, col_major, row_major>(__LINE__, mem_row_major);
  check<16, 16, 16, unsigned char, int>(__LINE__, mem_row_major);
  check<32, 8, 16, signed char, int, col_major, row_major>(__LINE__, mem_col_major);
  check<16, 16, 8, precision::tf32, float, col_major, col_major>(__LINE__, mem_row_major);
  check<8, 8, 4, double, double, row_major, row_major>(__LINE__, mem_col_major);
  check<8, 8, 32, small::s4, int>(__LINE__, mem_row_major);
  check<8, 8, 32, small::u4, int>(__LINE__, mem_col_major);
  check<8, 8, 128, small::b1, int>(__LINE__, mem_row_major);
  accumulator_layout<<<1, 64>>>();
  return finish();
}
