// cuFFTDx's block and thread transforms, against the definition of the DFT.
// REQUIRES: all
// RUN: %conform %s -I%wheels/nvidia/mathdx/include -I%wheels/nvidia/mathdx/external/cutlass/include
#include "expect.cuh"

#include <complex>
#include <cufftdx.hpp>
#include <vector>

using namespace cufftdx;

template <unsigned size, class Real, fft_direction direction>
using Transform =
    decltype(Size<size>() + Precision<Real>() + Type<fft_type::c2c>() + Direction<direction>());

template <class Base, unsigned each, unsigned batch>
using InBlock =
    decltype(Base() + Block() + ElementsPerThread<each>() + FFTsPerBlock<batch>() + SM<800>());

// A row of the block's threads shares one transform.
template <class FFT> __global__ void in_block(typename FFT::value_type *data) {
  using Complex = typename FFT::value_type;
  extern __shared__ __align__(16) char shared[];
  Complex own[FFT::storage_size], *first = data + threadIdx.y * size_of<FFT>::value + threadIdx.x;
  for (unsigned i = 0; i < FFT::elements_per_thread; i++) own[i] = first[i * FFT::stride];
  FFT().execute(own, shared);
  for (unsigned i = 0; i < FFT::elements_per_thread; i++) first[i * FFT::stride] = own[i];
}

template <class FFT> __global__ void in_thread(typename FFT::value_type *data) {
  FFT().execute(data + threadIdx.x * size_of<FFT>::value);
}

template <class FFT, class Launch> void check(unsigned batch, double tolerance, Launch launch) {
  constexpr unsigned size = size_of<FFT>::value;
  constexpr double sign = direction_of<FFT>::value == fft_direction::forward ? -1 : 1;
  auto *data = managed<typename FFT::value_type>(batch * size);
  std::vector<std::complex<double>> input;
  for (unsigned i = 0; i < batch * size; i++) {
    input.emplace_back(data[i].x = i * i % 17 - 8.0, data[i].y = i * 7 % 11 - 5.0);
  }
  launch(data);
  CUDA_OK(cudaDeviceSynchronize());
  for (unsigned i = 0; i < batch * size; i++) {
    std::complex<double> sum;
    for (unsigned j = 0; j < size; j++)
      sum += input[i / size * size + j] * std::polar(1.0, sign * 2 * M_PI * (i * j % size) / size);
    EXPECT(std::abs(sum - std::complex<double>(data[i].x, data[i].y)) < tolerance);
  }
}

template <class FFT> void check_block(double tolerance) {
  check<FFT>(FFT::ffts_per_block, tolerance, [](typename FFT::value_type *data) {
    in_block<FFT><<<1, FFT::block_dim, FFT::shared_memory_size>>>(data);
  });
}

int main() {
  check_block<InBlock<Transform<64, float, fft_direction::forward>, 8, 2>>(1e-4);
  check_block<InBlock<Transform<512, double, fft_direction::inverse>, 8, 1>>(1e-10);
  check_block<InBlock<Transform<100, float, fft_direction::inverse>, 10, 3>>(1e-3);
  using Small = decltype(Transform<13, double, fft_direction::forward>() + Thread());
  check<Small>(4, 1e-12, [](Small::value_type *data) { in_thread<Small><<<1, 4>>>(data); });
  return finish();
}
