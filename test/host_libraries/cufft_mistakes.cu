// RUN: %cusim-nvcc -I%root/test/include %s -lcufft -o %t
// RUN: %t refused
// RUN: not %t unpadded 2>&1 | FileCheck %s --check-prefix=UNPADDED
// RUN: %cusim-run --check %s -lcufft -- written 2>&1 | count 0
// RUN: not %cusim-run --check %s -lcufft -- unwritten 2>&1 | FileCheck %s --check-prefix=UNWRITTEN
// RUN: %status 125 %t callback 2>&1 | FileCheck %s --check-prefix=CALLBACK
#include "expect.cuh"

#include <cufftXt.h>

__global__ void test_sign(const cufftComplex *number) {
  if (number->x < 0) printf("negative\n");
}

int main(int, char **arguments) {
  auto is = [&](const char *mistake) { return !strcmp(arguments[1], mistake); };
  cufftHandle plan, other;
  float *reals;
  cufftComplex *spectra;
  cudaMalloc(&reals, 2 * 8 * sizeof *reals);
  cudaMalloc(&spectra, 2 * 5 * sizeof *spectra);
  cudaMemset(reals, 0, 15 * sizeof *reals);
  cufftPlan1d(&plan, 8, CUFFT_R2C, 2);

  // UNPADDED: cufftExecR2C reads argument idata, which spans 72 bytes {{.*}}[out-of-bounds]
  if (is("unpadded")) cufftExecR2C(plan, reals, (cufftComplex *)reals);

  // Only the second item lacks an element.
  // UNWRITTEN: [uninitialized]
  if (is("written") || is("unwritten")) {
    cufftExecR2C(plan, reals, spectra);
    test_sign<<<1, 1>>>(spectra + (is("written") ? 4 : 5));
  }

  // CALLBACK: cufftXtSetCallback{{.*}}[unsupported]
  if (is("callback")) cufftXtSetCallback(plan, nullptr, CUFFT_CB_LD_REAL, nullptr);

  if (is("refused")) {
    int sizes[] = {2, 2, 2, 2};
    EXPECT_EQ(cufftPlan1d(&other, 0, CUFFT_C2C, 1), CUFFT_INVALID_SIZE);
    EXPECT_EQ(cufftPlan3d(&other, 1 << 30, 1 << 30, 1 << 30, CUFFT_C2C), CUFFT_INVALID_SIZE);
    EXPECT_EQ(cufftPlan2d(&other, 2, 2, (cufftType)1), CUFFT_INVALID_TYPE);
    EXPECT_EQ(cufftPlanMany(&other, 4, sizes, nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, 1),
              CUFFT_INVALID_VALUE);
    EXPECT_EQ(cufftExecR2C(plan, reals + 1, spectra), CUFFT_INVALID_VALUE);
    EXPECT_EQ(cufftExecR2C(plan, reals, nullptr), CUFFT_INVALID_VALUE);
    EXPECT_EQ(cufftExecC2R(plan, spectra, reals), CUFFT_INVALID_VALUE);
    EXPECT_EQ(cufftCreate(&other), CUFFT_SUCCESS);
    EXPECT_EQ(cufftExecR2C(other, reals, spectra), CUFFT_INVALID_PLAN);
    EXPECT_EQ(cufftXtSetGPUs(other, 2, sizes), CUFFT_INVALID_DEVICE);
    EXPECT_EQ(cufftDestroy(other), CUFFT_SUCCESS);
    EXPECT_EQ(cufftDestroy(other), CUFFT_INVALID_PLAN);
  }
  cufftDestroy(plan);
  cudaFree(reals);
  cudaFree(spectra);
  return finish();
}
