// What cuBLAS and cuBLASLt return for a bad argument, by NVIDIA's manual. --check says why.
// RUN: %cusim-run %s -lcublas -lcublasLt 2>&1 | count 0
// RUN: %cusim-run --check %s -lcublas -lcublasLt 2>&1 | FileCheck %s --implicit-check-not=error:
#include "expect.cuh"

#include <cublasLt.h>
#include <cublas_v2.h>

#define GIVES(status, ...) EXPECT_EQ((__VA_ARGS__), CUBLAS_STATUS_##status)

constexpr auto N = CUBLAS_OP_N, T = CUBLAS_OP_T;
constexpr auto LOWER = CUBLAS_FILL_MODE_LOWER;
const float one = 1;

void classic(cublasHandle_t h, float *p) {
  // CHECK: statuses.cu:[[@LINE+1]]:{{.*}} warning: cublasSgemm fails with status 7: lda is 3, and must be at least 4 [failed-call]
  GIVES(INVALID_VALUE, cublasSgemm(h, T, N, 3, 2, 4, &one, p, 3, p, 4, &one, p, 3));
  GIVES(INVALID_VALUE, cublasSgemm(h, N, N, 3, 2, 4, &one, p, 3, p, 4, &one, p, 2));
  GIVES(INVALID_VALUE, cublasSgemm(h, N, N, 0, 0, 0, &one, p, 0, p, 1, &one, p, 1));
  GIVES(INVALID_VALUE, cublasSgemm(h, N, N, 3, -1, 4, &one, p, 3, p, 4, &one, p, 3));
  GIVES(INVALID_VALUE, cublasSgemm(h, CUBLAS_OP_CONJG, N, 1, 1, 1, &one, p, 1, p, 1, &one, p, 1));
  GIVES(INVALID_VALUE, cublasSgemm(h, N, N, 1, 1, 1, nullptr, p, 1, p, 1, &one, p, 1));
  GIVES(NOT_INITIALIZED, cublasSgemm(nullptr, N, N, 1, 1, 1, &one, p, 1, p, 1, &one, p, 1));
  GIVES(SUCCESS, cublasSgemm(h, N, N, 0, 2, 4, &one, nullptr, 1, nullptr, 4, &one, nullptr, 1));
  GIVES(INVALID_VALUE, cublasSgemmStridedBatched(h, N, N, 1, 1, 1, &one, p, 1, 0, p, 1, 0, &one, p, 1, 0, -1));
  auto ex = [&](cudaDataType in, cudaDataType out, cublasComputeType_t compute, int ld) {
    return cublasGemmEx(h, N, N, 1, 1, 1, &one, p, in, ld, p, in, ld, &one, p, out, ld, compute, CUBLAS_GEMM_DEFAULT);
  };
  GIVES(NOT_SUPPORTED, ex(CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_16F, 4));
  GIVES(NOT_SUPPORTED, ex(CUDA_R_32F, CUDA_R_16F, CUBLAS_COMPUTE_32F, 4));
  GIVES(NOT_SUPPORTED, ex(CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I, 2));

  // CHECK: warning: cublasSgemv fails with status 7: incy is 0
  GIVES(INVALID_VALUE, cublasSgemv(h, N, 2, 2, &one, p, 2, p, 1, &one, p, 0));
  GIVES(INVALID_VALUE, cublasSgbmv(h, N, 4, 4, 1, 1, &one, p, 2, p, 1, &one, p, 1));
  GIVES(INVALID_VALUE, cublasSsyrk(h, CUBLAS_FILL_MODE_FULL, N, 2, 2, &one, p, 2, &one, p, 2));
  GIVES(INVALID_VALUE, cublasStrsm(h, CUBLAS_SIDE_RIGHT, LOWER, N, CUBLAS_DIAG_UNIT, 2, 3, &one, p, 2, p, 2));
  GIVES(INVALID_VALUE, cublasSgeam(h, T, N, 2, 2, &one, p, 2, &one, p + 4, 2, p, 2));
  GIVES(INVALID_VALUE, cublasSnrm2(h, 1, p, 1, nullptr));
  GIVES(NOT_SUPPORTED, cublasAxpyEx(h, 1, &one, CUDA_R_32F, p, CUDA_R_16F, 1, p, CUDA_R_32F, 1, CUDA_R_32F));
  GIVES(SUCCESS, cublasSaxpy(h, -1, &one, nullptr, 1, nullptr, 1));
  int info = 0;
  GIVES(INVALID_VALUE, cublasSgetrsBatched(h, N, 2, 1, nullptr, 1, nullptr, nullptr, 2, &info, 1));
  EXPECT(info < 0);
  GIVES(INVALID_VALUE, cublasSmatinvBatched(h, 33, nullptr, 33, nullptr, 33, nullptr, 1));

  GIVES(INVALID_VALUE, cublasSetVector(1, 4, &one, 0, p, 1));
  GIVES(INVALID_VALUE, cublasSetPointerMode(h, cublasPointerMode_t(2)));
  GIVES(INVALID_VALUE, cublasSetWorkspace(h, p + 1, 64));
  EXPECT(!strcmp(cublasGetStatusName(CUBLAS_STATUS_NOT_SUPPORTED), "CUBLAS_STATUS_NOT_SUPPORTED"));
}

void light(cublasLtHandle_t h, float *p) {
  cublasLtMatmulDescOpaque_t product;
  cublasLtMatrixLayoutOpaque_t square, wide, bytes;
  cublasLtMatmulDescInit(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  cublasLtMatrixLayoutInit(&square, CUDA_R_32F, 16, 16, 16);
  cublasLtMatrixLayoutInit(&wide, CUDA_R_32F, 16, 17, 16);
  cublasLtMatrixLayoutInit(&bytes, CUDA_R_8F_E4M3, 16, 16, 16);
  auto run = [&](cublasLtMatrixLayout_t in) {
    return cublasLtMatmul(h, &product, &one, p, in, p, in, &one, p, &square, p, &square, nullptr, nullptr, 0, 0);
  };
  // CHECK: warning: cublasLtMatmul fails with status 7: op(A) is 16 by 17, op(B) 16 by 17
  GIVES(INVALID_VALUE, run(&wide));
  GIVES(NOT_SUPPORTED, run(&bytes));
  int64_t epilogue = CUBLASLT_EPILOGUE_BIAS;
  GIVES(INVALID_VALUE, cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, 8));
  GIVES(SUCCESS, cublasLtMatmulDescSetAttribute(&product, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, 4));
  GIVES(INVALID_VALUE, run(&square));
}

int main() {
  cublasHandle_t handle;
  float *memory = managed<float>(16 * 17);
  GIVES(SUCCESS, cublasCreate(&handle));
  classic(handle, memory);
  light((cublasLtHandle_t)handle, memory);
  GIVES(SUCCESS, cublasDestroy(handle));
  GIVES(NOT_INITIALIZED, cublasSetStream(handle, 0));
  return finish();
}
