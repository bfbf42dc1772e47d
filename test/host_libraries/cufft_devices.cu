// Transforms on several devices give what one device gives, in the layouts of NVIDIA's manual.
// RUN: %cusim-run --devices 3 --check %s -lcufft 2>&1 | count 0
#include "expect.cuh"

#include <cufftXt.h>
#include <initializer_list>

#define OK(call) EXPECT_EQ(call, CUFFT_SUCCESS)

constexpr int X = 34, Y = 32, Z = 36, room = X * Y * Z;
int devices[] = {2, 0, 1};
float2 *samples, *expected, *result;

cufftHandle make_plan(int rank, cufftType type, int batch, bool is_spread) {
  int sizes[] = {X, Y, Z};
  size_t work_sizes[3];
  cufftHandle plan;
  OK(cufftCreate(&plan));
  if (is_spread) OK(cufftXtSetGPUs(plan, 3, devices));
  OK(cufftMakePlanMany(plan, rank, sizes, nullptr, 1, 0, nullptr, 1, 0, type, batch, work_sizes));
  return plan;
}

// `count` is of complex numbers. The last device's piece has rows of `width` from `start` on.
void check(int rank, cufftType type, int batch, int count, int rows, int start, int width) {
  cufftHandle single = make_plan(rank, type, batch, false), plan = make_plan(rank, type, batch, true);
  memcpy(expected, samples, count * sizeof *samples);
  OK(cufftXtExec(single, expected, expected, CUFFT_FORWARD));
  CUDA_OK(cudaDeviceSynchronize());

  cudaLibXtDesc *data, *natural;
  OK(cufftXtMalloc(plan, &data, CUFFT_XT_FORMAT_INPLACE));
  OK(cufftXtMalloc(plan, &natural, CUFFT_XT_FORMAT_INPLACE));
  OK(cufftXtMemcpy(plan, data, samples, CUFFT_COPY_HOST_TO_DEVICE));
  OK(cufftXtExecDescriptor(plan, data, data, CUFFT_FORWARD));
  EXPECT_EQ(data->subFormat, batch > 1 ? CUFFT_XT_FORMAT_INPLACE : CUFFT_XT_FORMAT_INPLACE_SHUFFLED);
  EXPECT(data->descriptor->nGPUs == 3 && data->descriptor->GPUs[2] == devices[2]);
  CUDA_OK(cudaMemcpy(result, data->descriptor->data[2], rows * width * sizeof *result,
                     cudaMemcpyDefault));
  for (int row = 0; row < rows; row++)
    EXPECT(!memcmp(result + row * width, expected + count / rows * row + start,
                   width * sizeof *result));

  OK(cufftXtMemcpy(plan, natural, data, CUFFT_COPY_DEVICE_TO_DEVICE));
  for (cudaLibXtDesc *descriptor : {data, natural}) {
    memset(result, 0, count * sizeof *result);
    OK(cufftXtMemcpy(plan, result, descriptor, CUFFT_COPY_DEVICE_TO_HOST));
    EXPECT(!memcmp(result, expected, count * sizeof *result));
    OK(cufftXtFree(descriptor));
  }
  OK(cufftDestroy(plan));
  OK(cufftDestroy(single));
}

// The samples may be shuffled on their way in, and the result is then in natural order.
void check_shuffled_input() {
  cufftHandle single = make_plan(1, CUFFT_C2C, 1, false), plan = make_plan(1, CUFFT_C2C, 1, true);
  OK(cufftXtExec(single, samples, expected, CUFFT_FORWARD));
  CUDA_OK(cudaDeviceSynchronize());
  cudaLibXtDesc *data;
  OK(cufftXtMalloc(plan, &data, CUFFT_XT_FORMAT_1D_INPUT_SHUFFLED));
  OK(cufftXtMemcpy(plan, data, samples, CUFFT_COPY_HOST_TO_DEVICE));
  OK(cufftXtExecDescriptor(plan, data, data, CUFFT_FORWARD));
  EXPECT_EQ(data->subFormat, CUFFT_XT_FORMAT_INPLACE);
  OK(cufftXtMemcpy(plan, result, data, CUFFT_COPY_DEVICE_TO_HOST));
  EXPECT(!memcmp(result, expected, X * sizeof *result));
  OK(cufftXtFree(data));
  OK(cufftDestroy(plan));
  OK(cufftDestroy(single));
}

int main() {
  samples = managed<float2>(room), expected = managed<float2>(room), result = managed<float2>(room);
  for (int i = 0; i < room; i++) samples[i] = {(float)drand48(), (float)drand48()};
  check(2, CUFFT_C2C, 1, X * Y, X, 22, 10);
  check(2, CUFFT_R2C, 1, X * 17, X, 12, 5);
  check(3, CUFFT_C2C, 1, X * Y * Z, X, 22 * Z, 10 * Z);
  check(3, CUFFT_R2C, 1, X * Y * 19, X, 22 * 19, 10 * 19);
  check(1, CUFFT_C2C, 7, 7 * X, 1, 5 * X, 2 * X);
  check_shuffled_input();
  return finish();
}
