// A lookup table is freed after the first pass although the second pass still reads it.
// RUN: %status 66 %cusim-run %s 2>%t
// RUN: FileCheck %s <%t
// RUN: %conform %s -- fixed | FileCheck %s --check-prefix=FIXED --match-full-lines
// FIXED: 4 43
#include <cstdio>

constexpr int N = 128;
constexpr int ENTRIES = 16;

__global__ void translate(int *codes, const int *table) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int slot = codes[i] & (ENTRIES - 1);
  // CHECK: use_after_free_table.cu:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}} [use-after-free]
  codes[i] = table[slot];
}

int main(int argc, char **) {
  const bool fixed = argc > 1;
  int host[N], entries[ENTRIES];
  for (int i = 0; i < N; i++) host[i] = i;
  for (int i = 0; i < ENTRIES; i++) entries[i] = 3 * i + 1;
  int *codes, *table;
  cudaMalloc(&codes, sizeof host);
  cudaMalloc(&table, sizeof entries);
  cudaMemcpy(codes, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemcpy(table, entries, sizeof entries, cudaMemcpyHostToDevice);
  for (int pass = 0; pass < 2; pass++) {
    translate<<<2, N / 2>>>(codes, table);
    cudaDeviceSynchronize();
    if (pass == (fixed ? 1 : 0)) cudaFree(table);
  }
  cudaMemcpy(host, codes, sizeof host, cudaMemcpyDeviceToHost);
  printf("%d %d\n", host[0], host[N - 1]);
  cudaFree(codes);
  return 0;
}
