// cuBLASDx's block GEMM, against a plain loop. The numbers are whole, so the sums are exact.
// REQUIRES: all
// RUN: %conform %s -I%wheels/nvidia/mathdx/include -I%wheels/nvidia/mathdx/external/cutlass/include
#include "expect.cuh"

#include <cublasdx.hpp>

using namespace cublasdx;

constexpr int m = 32, n = 16, k = 24, alpha = 2, beta = -1;

template <class Input, class Output>
using Product = decltype(Size<m, n, k>() + Precision<Input, Input, Output>() + Type<type::real>() +
                         Function<function::MM>() + Arrangement<row_major, col_major, col_major>() +
                         Block() + BlockDim<64>() + SM<800>());

template <class Gemm, class Input, class Output>
__global__ void multiply(const Input *a, const Input *b, Output *c) {
  extern __shared__ __align__(16) char shared[];
  auto [a_space, b_space, c_space] = slice_shared_memory<Gemm>(shared);
  auto a_tile = cublasdx::make_tensor(a_space, Gemm::get_layout_smem_a());
  auto b_tile = cublasdx::make_tensor(b_space, Gemm::get_layout_smem_b());
  auto c_tile = cublasdx::make_tensor(c_space, Gemm::get_layout_smem_c());
  auto result = cublasdx::make_tensor(c, Gemm::get_layout_gmem_c());
  using Alignment = alignment_of<Gemm>;
  cublasdx::copy<Gemm, Alignment::a>(cublasdx::make_tensor(a, Gemm::get_layout_gmem_a()), a_tile);
  cublasdx::copy<Gemm, Alignment::b>(cublasdx::make_tensor(b, Gemm::get_layout_gmem_b()), b_tile);
  cublasdx::copy<Gemm, Alignment::c>(result, c_tile);
  copy_wait();
  Gemm().execute(Output(alpha), a_tile, b_tile, Output(beta), c_tile);
  __syncthreads();
  cublasdx::copy<Gemm, Alignment::c>(c_tile, result);
}

template <class Input, class Output> void check() {
  using Gemm = Product<Input, Output>;
  Input *a = managed<Input>(m * k), *b = managed<Input>(k * n);
  Output *c = managed<Output>(m * n);
  for (int i = 0; i < m * k; i++) a[i] = i * i % 11 - 5;
  for (int i = 0; i < k * n; i++) b[i] = i * 5 % 7 - 3;
  for (int i = 0; i < m * n; i++) c[i] = i;
  multiply<Gemm><<<1, Gemm::block_dim, get_shared_storage_size<Gemm>()>>>(a, b, c);
  CUDA_OK(cudaDeviceSynchronize());
  for (int i = 0; i < m * n; i++) {
    int sum = 0;
    for (int j = 0; j < k; j++) sum += int(a[i % m * k + j]) * int(b[i / m * k + j]);
    EXPECT_EQ(c[i], alpha * sum + beta * i);
  }
}

int main() {
  check<float, float>();
  check<__half, float>(); // on the tensor cores
  return finish();
}
