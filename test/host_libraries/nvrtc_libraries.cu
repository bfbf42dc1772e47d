// NVIDIA's device libraries compile as they do under NVRTC, where they take other paths.
// REQUIRES: all
// UNSUPPORTED: through-nvcc
// RUN: %cusim-run --check %s -lnvrtc -lcuda 2>&1 | count 0
#include "Inputs/nvrtc.cuh"

int main() {
  std::string source = R"(
    #include <cooperative_groups.h>
    #include <cooperative_groups/reduce.h>
    #include <cub/block/block_scan.cuh>
    #include <cuda/atomic>
    #include <cuda/barrier>
    #include <cuda/std/cmath>
    #include <cuda_bf16.h>
    #include <cuda_fp8.h>
    namespace cg = cooperative_groups;
  )" + kernel(R"(
    __shared__ cub::BlockScan<int, 64>::TempStorage storage;
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    if (!threadIdx.x) init(&barrier, 64);
    __syncthreads();
    int one = cuda::std::ilogb(blockDim.x / 32.f), exponent, rank;
    cuda::std::frexp(float(one), &exponent);
    cub::BlockScan<int, 64>(storage).InclusiveSum(exponent, rank);
    barrier.arrive_and_wait();
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    int doubled = __nv_bfloat16(rank) * __nv_bfloat16(__nv_fp8_e4m3(2));
    int sum = cg::reduce(warp, doubled, cg::plus<int>());
    if (!warp.thread_rank()) cuda::atomic_ref<int, cuda::thread_scope_device>(*out) += sum;)");
  for (const char *space : {"-std=c++20", "-default-device"}) {
    Program program(source, {"-arch=sm_80", space});
    EXPECT_EQ(run(program.load(), "test", 64), 64 * 65);
  }
  return finish();
}
