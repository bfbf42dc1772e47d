// RUN: %cusim-nvcc -I%root/test/include %s -lcurand -o %t
// RUN: %t refused
// RUN: not %t small 2>&1 | FileCheck %s --check-prefix=SMALL
// RUN: not %cusim-run --check %s -lcurand -- shared 2>&1 | FileCheck %s --check-prefix=SHARED
// RUN: %status 125 %t quasirandom 2>&1 | FileCheck %s --check-prefix=QUASIRANDOM
#include "expect.cuh"

#include <curand.h>
#include <string>

int main(int, char **arguments) {
  std::string mistake = arguments[1];
  float *numbers = managed<float>(8);
  curandGenerator_t generator;
  curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);

  // SMALL: curandGenerateUniformDouble writes argument outputPtr, which spans 64 bytes {{.*}}[out-of-bounds]
  if (mistake == "small") curandGenerateUniformDouble(generator, (double *)numbers, 8);

  // SHARED: argument generator{{.*}}[data-race]
  for (int i = 0; i < 2 && mistake == "shared"; i++) {
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    curandSetStream(generator, stream);
    curandGenerateUniform(generator, numbers + 4 * i, 4);
  }

  // QUASIRANDOM: curandCreateGenerator with a quasirandom generator{{.*}}[unsupported]
  if (mistake == "quasirandom") curandCreateGenerator(&generator, CURAND_RNG_QUASI_SOBOL32);

  if (mistake == "refused") {
    EXPECT_EQ(curandGenerateNormal(generator, numbers, 3, 0, 1), CURAND_STATUS_LENGTH_NOT_MULTIPLE);
    EXPECT_EQ(curandGeneratePoisson(generator, (unsigned *)numbers, 2, 0),
              CURAND_STATUS_OUT_OF_RANGE);
    EXPECT_EQ(curandGenerateLongLong(generator, nullptr, 2), CURAND_STATUS_TYPE_ERROR);
    EXPECT_EQ(curandSetGeneratorOrdering(generator, CURAND_ORDERING_QUASI_DEFAULT),
              CURAND_STATUS_OUT_OF_RANGE);
    EXPECT_EQ(curandDestroyGenerator(generator), CURAND_STATUS_SUCCESS);
    EXPECT_EQ(curandGenerateUniform(generator, numbers, 2), CURAND_STATUS_NOT_INITIALIZED);
    EXPECT_EQ(curandCreateGenerator(&generator, (curandRngType_t)55), CURAND_STATUS_TYPE_ERROR);
    curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_MTGP32);
    EXPECT_EQ(curandSetGeneratorOffset(generator, 1), CURAND_STATUS_TYPE_ERROR);
  }
  return finish();
}
