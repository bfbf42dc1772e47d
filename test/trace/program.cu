// Traces of a whole program: filters, the three formats, and each way in which a trace can end.
// DEFINE: %{check} = %python %S/Inputs/check_formats.py
#include <cooperative_groups.h>
#include <cstdio>

namespace demo {
template <typename T> __global__ void invert(T *values) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  values[i] = 1 / values[i];
}
} // namespace demo

// Only warp 1 of block 1 has work to do before each barrier.
__global__ void lopsided(float **table, int work) {
  int mine = blockIdx.x == 1 && threadIdx.x >= 32 ? work : 0;
  for (int i = 0; i < mine; i++) atomicAdd(&table[0][threadIdx.x], 1);
  __syncthreads();
  cooperative_groups::this_grid().sync();
}

int main(int count, char **) {
  float *values, **table, ones[128];
  for (float &one : ones) one = 1;
  cudaMalloc(&values, sizeof ones);
  cudaMallocManaged(&table, sizeof *table);
  *table = values;
  cudaMemcpy(values, ones, sizeof ones, cudaMemcpyHostToDevice);
  cudaMemset(values + 100, 0, 8);
  demo::invert<<<count > 1 ? 5 : 4, 32>>>(values);
  int work = 10;
  void *arguments[] = {&table, &work};
  cudaLaunchCooperativeKernel(lopsided, 2, 64, arguments);
  cudaMemcpy(ones, values, sizeof ones, cudaMemcpyDeviceToHost);
  printf("%g %g %g\n", ones[0], ones[32], ones[100]);
  return 3;
}

// A trace changes no result, and is the same in every run.
// RUN: %status 3 %cusim-run %s | FileCheck %s --check-prefix=RESULT
// RUN: for format in text jsonl perfetto; do \
// RUN:   %status 3 %cusim-run %s --trace=%t.$format --trace-format $format \
// RUN:     | FileCheck %s --check-prefix=RESULT || exit; \
// RUN:   %status 3 %cusim-run %s --trace --trace-format $format --jobs 3 2>&1 >/dev/null \
// RUN:     | cmp - %t.$format || exit; \
// RUN: done
// RESULT: {{^}}1 11 inf{{$}}

// RUN: FileCheck %s --check-prefix=TEXT < %t.text
// TEXT:      copy 512 bytes from host to alloc1
// TEXT-NEXT: fill 8 bytes at alloc1+400
// TEXT-NEXT: launch 1: demo::invert<float>, grid (4,1,1), block (32,1,1)
// TEXT:      program.cu:9: values[i] = 1 / values[i];
// TEXT:      b(3,0,0) w0 ffffffff {{.*}} load float{{.*}} -> {1 x4, 0 x2, 1 x26}  reads values[96..127]
// TEXT-NEXT: {{.*}} fdiv {{.*}} -> {1 x4, inf x2, 1 x26}
// TEXT:      launch 2: lopsided, grid (2,1,1), block (64,1,1), cooperative
// TEXT:      b(1,0,0) w1 ffffffff {{.*}} atomicrmw {{.*}}  updates alloc1[32..63]
// TEXT:      program.cu:18:
// TEXT:      * is released from the grid barrier
// TEXT:      copy 512 bytes from alloc1 to host

// RUN: %{check} jsonl %t.jsonl | FileCheck %s --check-prefix=JSONL
// JSONL:      kernels demo::invert<float> lopsided
// JSONL-NEXT: blocks 0 1 2 3
// JSONL-NEXT: threads 64
// JSONL-NEXT: event barrier-arrive 8
// JSONL-NEXT: event barrier-release 8
// JSONL-NEXT: event copy 2
// JSONL-NEXT: event fill 1

// The idle warp waits for the busy one, and the idle block for the busy block.
// RUN: %{check} perfetto %t.perfetto | sort | FileCheck %s --check-prefix=PERFETTO
// PERFETTO: host, stream 0: lopsided
// PERFETTO: block (0,0,0), warp 0: wait at barrier 0 for 1 until
// PERFETTO: block (0,0,0), warp 0: wait at the grid barrier for {{[0-9][0-9]+}} until [[#GRID:]]
// PERFETTO: block (1,0,0), warp 0: wait at barrier 0 for {{[0-9][0-9]+}} until [[#BLOCK:]]
// PERFETTO: block (1,0,0), warp 1: wait at barrier 0 for 1 until [[#BLOCK]]
// PERFETTO: block (1,0,0), warp 1: wait at the grid barrier for 1 until [[#GRID]]

// DEFINE: %{jsonl} = %status 3 %cusim-run %s --trace=%t.part --trace-format jsonl
// RUN: %{jsonl} --trace-kernel 'inv*t' --trace-block 2 --trace-thread 5,0,0 --check=race
// RUN: %{check} jsonl %t.part | FileCheck %s --check-prefix=FILTERED
// FILTERED:      kernels demo::invert<float>{{$}}
// FILTERED-NEXT: blocks 2{{$}}
// FILTERED-NEXT: threads 1{{$}}
// RUN: %{jsonl} --trace-block 4 2>&1 | FileCheck %s --check-prefix=UNMATCHED
// UNMATCHED: warning: no launch had
// RUN: %status 125 %cusim-run %s --trace-events launch,lunch 2>&1 | FileCheck %s --check-prefix=TYPO
// TYPO: --trace-events: 'lunch'

// The version, 50 records and the note of the limit.
// RUN: %{jsonl} --trace-limit 50 | FileCheck %s --check-prefix=RESULT
// RUN: %{check} jsonl %t.part | FileCheck %s --check-prefix=LIMIT
// RUN: cmp <(head -51 %t.part) <(head -51 %t.jsonl)
// LIMIT: records 52
// LIMIT: event limit 1
// RUN: %{jsonl} --trace-limit 20 --trace-format perfetto && %{check} perfetto %t.part

// A reader that has seen enough is no failure, but a full disk is.
// RUN: %status 3 %cusim-run %s --trace-format jsonl 2>&1 >%t.out | head -1 | count 1
// RUN: FileCheck %s --check-prefix=RESULT < %t.out
// RUN: %status 125 %cusim-run %s --trace=/dev/full 2>%t.err | FileCheck %s --check-prefix=RESULT
// RUN: FileCheck %s --check-prefix=FULL < %t.err
// FULL: cannot write the trace /dev/full: No space left on device
// RUN: (ulimit -f 100 && %status 125 %cusim-run %s --trace=%t.part --trace-format jsonl)
// RUN: %{check} jsonl %t.part

// The fifth block reads past the end.
// RUN: %status 66 %cusim-run %s --trace -- fault 2>&1 | FileCheck %s --check-prefix=FAULT
// FAULT:     b(4,0,0) w0 ffffffff {{.*}} getelementptr {{.*}} -> values+(512..636 by 4)
// FAULT-NEXT: b(4,0,0) w0 ffffffff  * faults at: {{.*}} load float
// FAULT-NEXT: error: {{.*}} [out-of-bounds]
// FAULT:     launch 1 fails
