// ThreadSanitizer sees two workers race through each kind of vector access, and does not blame the
// lanes that are idle. Were it blind to these, a clean run under it would mean little.
// REQUIRES: thread-sanitizer
// RUN: %cusim-nvcc %s -o %t
// DEFINE: %{run} = env CUSIM_OPTIONS='--jobs 2' TSAN_OPTIONS="$TSAN_OPTIONS halt_on_error=1" %t
// RUN: not %{run} contiguous 2>&1 | FileCheck %s -DHANDLER=load_warp
// RUN: not %{run} strided 2>&1 | FileCheck %s -DHANDLER=load_warp
// RUN: not %{run} indexed 2>&1 | FileCheck %s -DHANDLER=load_warp
// RUN: not %{run} store 2>&1 | FileCheck %s -DHANDLER=store_contiguous
// RUN: for kind in contiguous strided indexed store; do %{run} $kind idle || exit; done
// CHECK: ThreadSanitizer: data race
// CHECK: [[HANDLER]]
#include <string>

enum Kind { CONTIGUOUS, STRIDED, INDEXED, STORE };

// Block 0 keeps updating the word that lane 20 of block 1 touches, if that lane takes part.
template <Kind kind> __global__ void collide(int *data, int *sums, unsigned lanes, int trips) {
  unsigned t = threadIdx.x;
  int sum = 0;
  if (blockIdx.x == 0) {
    for (int trip = 0; trip < trips; trip++) atomicAdd(&data[kind == STRIDED ? 40 : 20], 1);
  } else if (t < lanes) {
    for (int trip = 0; trip < trips; trip++) {
      if (kind == STORE)
        data[t] = t + trip;
      else
        sum += data[kind == CONTIGUOUS ? t : kind == STRIDED ? 2 * t : t ^ 1 ^ (t == 20 || t == 21)];
    }
    sums[t] = sum;
  }
  // Blocks with a barrier are not joined into one gang.
  __syncthreads();
}

int main(int argc, char **argv) {
  std::string kind = argv[1];
  bool idle = argc > 2;
  auto kernel = kind == "contiguous" ? collide<CONTIGUOUS>
                : kind == "strided"  ? collide<STRIDED>
                : kind == "indexed"  ? collide<INDEXED>
                                     : collide<STORE>;
  int *data, *sums;
  cudaMalloc(&data, 64 * sizeof *data);
  cudaMalloc(&sums, 32 * sizeof *sums);
  // One worker may happen to run both blocks. The first report ends the process.
  for (int launch = 0; launch < (idle ? 10 : 2000); launch++) {
    kernel<<<2, 32>>>(data, sums, idle ? 16 : 32, 1000);
    if (cudaDeviceSynchronize()) return 2;
  }
}
