// The launch passes the malloc'ed host copy of the offsets instead of the device copy.
// RUN: %status 66 %cusim-run %s 2>%t
// RUN: FileCheck %s <%t
// RUN: %conform %s -- fixed | FileCheck %s --check-prefix=FIXED --match-full-lines
// FIXED: 190
#include <cstdio>
#include <cstdlib>

constexpr int N = 96;

__global__ void add_offsets(int *values, const int *offsets) {
  int i = threadIdx.x;
  // CHECK: invalid_address_host_pointer.cu:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}} [invalid-address]
  int offset = offsets[i];
  values[i] += offset;
}

int main(int argc, char **) {
  const bool fixed = argc > 1;
  const size_t bytes = N * sizeof(int);
  int *h_offsets = static_cast<int *>(malloc(bytes));
  for (int i = 0; i < N; i++) h_offsets[i] = 2 * i;
  int *d_values, *d_offsets;
  cudaMalloc(&d_values, bytes);
  cudaMalloc(&d_offsets, bytes);
  cudaMemset(d_values, 0, bytes);
  cudaMemcpy(d_offsets, h_offsets, bytes, cudaMemcpyHostToDevice);
  add_offsets<<<1, N>>>(d_values, fixed ? d_offsets : h_offsets);
  int result[N] = {};
  cudaMemcpy(result, d_values, bytes, cudaMemcpyDeviceToHost);
  printf("%d\n", result[N - 1]);
  cudaFree(d_values);
  cudaFree(d_offsets);
  free(h_offsets);
  return 0;
}
