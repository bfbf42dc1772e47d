// A thread that has exited counts as arrived, at block barriers and at warp operations. It is
// doubtful code, which --check warns of, so this is not run under it.
// RUN: %cusim-run %s
// RUN: %cusim-run %s --reference
// RUN: %cusim-run %s --seed 1
#include "expect.cuh"

__global__ void some_leave(unsigned staying) {
  __shared__ unsigned cells[1024];
  unsigned t = threadIdx.x;
  if (t >= staying) return;
  cells[t] = t;
  __syncthreads();
  EXPECT_EQ(cells[staying - 1 - t], staying - 1 - t);
  EXPECT_EQ(__popc(__ballot_sync(~0u, true)), min(32u, staying - t / 32 * 32));
  __syncwarp();
}

// The last to exit releases those that wait.
__global__ void leave_late(unsigned *sink) {
  if (threadIdx.x % 2) {
    for (unsigned i = 0; i < threadIdx.x; i++) sink[threadIdx.x] += i;
    return;
  }
  __syncthreads();
  sink[threadIdx.x] = 1;
}

// Each warp has a role, and a barrier of its own. Lanes that leave first do not split their warp.
__global__ void roles(unsigned *sink) {
  if (threadIdx.x < 32) {
    sink[threadIdx.x] = 7;
    __syncthreads();
  } else if (threadIdx.x < 40) {
    __syncthreads();
    EXPECT_EQ(sink[threadIdx.x - 32], 7);
  }
}

int main() {
  for (unsigned staying : {1, 32, 45, 300}) some_leave<<<2, 512>>>(staying);
  unsigned *sink = managed<unsigned>(300);
  leave_late<<<1, 300>>>(sink);
  CUDA_OK(cudaDeviceSynchronize());
  for (unsigned t = 0; t < 300; t++) EXPECT_EQ(sink[t], t % 2 ? t * (t - 1) / 2 : 1);
  roles<<<1, 64>>>(sink);
  return finish();
}
