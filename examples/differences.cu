// Takes the difference of each number and the next. It has a bug: see docs/first-steps.md.
#include <cstdio>

constexpr int N = 512;

__global__ void differences(const int *in, int *out) {
  __shared__ int tile[N];
  int t = threadIdx.x;
  tile[t] = in[t];
  if (t < N - 1) out[t] = tile[t + 1] - tile[t];
}

int main() {
  int *in, *out, wrong = 0;
  cudaMallocManaged(&in, N * sizeof(int));
  cudaMallocManaged(&out, N * sizeof(int));
  for (int i = 0; i < N; i++) in[i] = 3 * i;
  differences<<<1, N>>>(in, out);
  cudaDeviceSynchronize();
  for (int i = 0; i < N - 1; i++) {
    if (out[i] == 3) continue;
    printf("out[%d] is %d, not 3\n", i, out[i]);
    wrong++;
  }
  printf("%d wrong\n", wrong);
  cudaFree(in);
  cudaFree(out);
}
