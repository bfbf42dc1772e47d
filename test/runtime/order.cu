// What a run prints: with no seed in the order issued, and with one in a repeatable shuffle.
// RUN: %cusim-run %s | FileCheck %s --match-full-lines
// CHECK: host aaabbb done
// RUN: for seed in $(seq 12); do %cusim-run --seed $seed %s || exit; done > %t.first
// RUN: for seed in $(seq 12); do %cusim-run --seed $seed %s || exit; done | diff - %t.first
// RUN: test $(sort -u %t.first | wc -l) -ge 5
// RUN: %cusim-run --trace --trace-format jsonl %s 2>&1 >/dev/null | FileCheck %s --check-prefix=NVTX
// NVTX: "both streams"
// NVTX: "say"
// NVTX: "café"
#include <cstdio>
#include <nvtx3/nvToolsExt.h>

__global__ void say(char letter) { printf("%c", letter); }

int main() {
  nvtxRangePushA("both streams");
  for (char letter : {'a', 'b'}) {
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    for (int i = 0; i < 3; i++) say<<<1, 1, 0, stream>>>(letter);
  }
  printf("host ");
  cudaDeviceSynchronize();
  nvtxRangePop();
  nvtxMarkW(L"café");
  puts(" done");
}
