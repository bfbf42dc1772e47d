// Multiplies two matrices, which are stored by columns, with cuBLAS.
#include <cstdio>
#include <cublas_v2.h>

__global__ void count_from_one(float *values) { values[threadIdx.x] = threadIdx.x + 1; }

int main() {
  float *values, one = 1, zero = 0, c[4];
  cublasHandle_t handle;
  if (cudaMalloc(&values, 12 * sizeof(float)) || cublasCreate(&handle)) return 1;
  count_from_one<<<1, 8>>>(values);
  if (cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &one, values, 2, values + 4, 2, &zero,
                  values + 8, 2) ||
      cudaMemcpy(c, values + 8, sizeof c, cudaMemcpyDeviceToHost))
    return 1;
  printf("%g %g %g %g\n", c[0], c[1], c[2], c[3]);
  return cublasDestroy(handle) || cudaFree(values);
}
