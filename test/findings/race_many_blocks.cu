// More blocks leave stamps in one array than a table of the race check's has entries for, so the
// array's shadow is split into sections.
// REQUIRES: all
// RUN: %status 66 %cusim-run --check=race %s 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: %cusim-run --check=race %s -- fixed 2>&1 | count 0
#include "Inputs/cases.cuh"

constexpr unsigned BLOCKS = 2'200'000;

__global__ void mark(int *marks, int *out, bool fixed) {
  marks[blockIdx.x] = 1;
  if (blockIdx.x != BLOCKS - 1 || fixed) return;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reads marks[3], which thread (0,0,0) of block (3,0,0) writes
  out[0] = marks[3];
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} reads marks[2000000], which thread (0,0,0) of block (2000000,0,0) writes
  out[1] = marks[2'000'000];
}
CASE(far_apart) { mark<<<BLOCKS, 1>>>(zeroed(BLOCKS), zeroed(2), fixed); }
