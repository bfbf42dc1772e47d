// Rows of ten floats are read as float4, so every second row starts off a 16-byte boundary.
// RUN: %status 66 %cusim-run %s 2>%t
// RUN: FileCheck %s <%t
// RUN: %conform %s -- fixed | FileCheck %s --check-prefix=FIXED --match-full-lines
// FIXED: 6 10
#include <cstdio>

constexpr int ROWS = 32;
constexpr int COLS = 10;

__global__ void sum_first_four(const float *matrix, float *sums, int cols) {
  int row = threadIdx.x;
  const float4 *start = reinterpret_cast<const float4 *>(matrix + row * cols);
  // CHECK: misaligned_row_pitch.cu:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}} [misaligned]
  float4 v = *start;
  sums[row] = v.x + v.y + v.z + v.w;
}

int main(int argc, char **) {
  const bool fixed = argc > 1;
  float host[ROWS * COLS], result[ROWS] = {};
  for (int i = 0; i < ROWS * COLS; i++) host[i] = float(i % 7);
  float *matrix, *sums;
  cudaMalloc(&matrix, sizeof host);
  cudaMalloc(&sums, sizeof result);
  cudaMemcpy(matrix, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemset(sums, 0, sizeof result);
  sum_first_four<<<1, ROWS>>>(matrix, sums, fixed ? 8 : COLS);
  cudaMemcpy(result, sums, sizeof result, cudaMemcpyDeviceToHost);
  printf("%g %g\n", result[0], result[1]);
  cudaFree(matrix);
  cudaFree(sums);
  return 0;
}
