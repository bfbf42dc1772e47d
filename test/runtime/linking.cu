// Linking device code while the program runs, with the driver and with nvJitLink.
// UNSUPPORTED: through-nvcc
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %cusim-nvcc -rdc=true -ptx %S/Inputs/link_parts.cu -DKERNEL -o kernel.ptx
// RUN: %cusim-nvcc -dc %S/Inputs/link_parts.cu -o function.o
// RUN: ar rc libfunction.a function.o
// RUN: %cusim-nvcc -dc %S/Inputs/link_parts.cu -DKERNEL -o kernel.o
// RUN: %cusim-nvcc -dlink -cubin kernel.o libfunction.a
// RUN: ln -s "$(%cusim-nvcc --toolkit-root)/lib64/libcudadevrt.a" .
// RUN: %cusim-nvcc -I%root/test/include %s -lcuda -lnvJitLink -o program
// RUN: env CUSIM_OPTIONS=--check ./program 2>&1 | count 0
// RUN: ./program real 2>&1 | FileCheck %s
// CHECK: note: a link failed, as it was given code for a real GPU; {{.*}}cusim-nvcc
#include "Inputs/driver.cuh"

#include <fstream>
#include <iterator>
#include <nvJitLink.h>
#include <string>
#include <vector>

static std::string kernel;

// The kernel gives the product of its argument and a variable, by a function of the other file.
static float run(const void *image, float argument) {
  CUmodule module;
  CUfunction function;
  float *out = managed<float>(1);
  void *arguments[] = {&out, &argument};
  OK(cuModuleLoadData(&module, image));
  OK(cuModuleGetFunction(&function, module, "apply"));
  OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  OK(cuCtxSynchronize());
  OK(cuModuleUnload(module));
  return *out;
}

struct DriverLink {
  char log[200] = "stale";
  CUjit_option options[2] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[2] = {log, (void *)sizeof log}, *image;
  CUlinkState state;
  explicit DriverLink(std::string text) {
    OK(cuLinkCreate(2, options, values, &state));
    OK(cuLinkAddData(state, CU_JIT_INPUT_PTX, &text[0], text.size() + 1, "first", 0, 0, 0));
  }
  ~DriverLink() { OK(cuLinkDestroy(state)); }
};

static void with_the_driver() {
  DriverLink link(kernel);
  size_t size;
  REFUSED(INVALID_PTX, cuLinkComplete(link.state, &link.image, &size));
  EXPECT(strstr(link.log, "scaled"));
  EXPECT_EQ((size_t)link.values[1], strlen(link.log));
  REFUSED(FILE_NOT_FOUND, cuLinkAddFile(link.state, CU_JIT_INPUT_PTX, "absent", 0, 0, 0));
  OK(cuLinkAddFile(link.state, CU_JIT_INPUT_LIBRARY, "libfunction.a", 0, 0, 0));
  OK(cuLinkAddFile(link.state, CU_JIT_INPUT_LIBRARY, "libcudadevrt.a", 0, 0, 0));
  OK(cuLinkComplete(link.state, &link.image, &size));
  EXPECT(!*link.log);
  EXPECT_EQ(run(std::vector<char>((char *)link.image, (char *)link.image + size).data(), 6), 3.f);
  REFUSED(INVALID_HANDLE, cuLinkDestroy((CUlinkState)&size));
}

static std::string error_log(nvJitLinkHandle handle) {
  size_t size;
  EXPECT_EQ(nvJitLinkGetErrorLogSize(handle, &size), NVJITLINK_SUCCESS);
  std::string log(size, '?');
  EXPECT_EQ(nvJitLinkGetErrorLog(handle, &log[0]), NVJITLINK_SUCCESS);
  EXPECT_EQ(nvJitLinkDestroy(&handle), NVJITLINK_SUCCESS);
  EXPECT(!handle);
  return log;
}

static float with_nvjitlink(std::vector<const char *> options, float argument) {
  nvJitLinkHandle handle;
  size_t size;
  EXPECT(!nvJitLinkCreate(&handle, options.size(), options.data()));
  EXPECT(!nvJitLinkAddData(handle, NVJITLINK_INPUT_PTX, kernel.data(), kernel.size(), nullptr));
  EXPECT(!nvJitLinkAddFile(handle, NVJITLINK_INPUT_OBJECT, "function.o"));
  EXPECT_EQ(nvJitLinkGetLinkedCubinSize(handle, &size), NVJITLINK_ERROR_INTERNAL);
  EXPECT(!nvJitLinkComplete(handle));
  EXPECT_EQ(nvJitLinkGetLinkedPtxSize(handle, &size), NVJITLINK_ERROR_INVALID_INPUT);
  EXPECT(!nvJitLinkGetLinkedCubinSize(handle, &size));
  std::vector<char> image(size);
  EXPECT(!nvJitLinkGetLinkedCubin(handle, image.data()));
  EXPECT(error_log(handle).empty());
  return run(image.data(), argument);
}

// The statuses are those of NVIDIA's library.
static void expect_refused(std::vector<const char *> options, nvJitLinkResult status) {
  nvJitLinkHandle handle;
  EXPECT_EQ(nvJitLinkCreate(&handle, options.size(), options.data()), status);
  EXPECT(!error_log(handle).empty());
}

static void real_ptx() {
  const char ptx[] = ".version 8.0\n.target sm_80\n", *architecture = "-arch=sm_80";
  DriverLink link(ptx);
  REFUSED(INVALID_PTX, cuLinkComplete(link.state, &link.image, nullptr));
  EXPECT(strstr(link.log, "first holds PTX for a real GPU"));
  nvJitLinkHandle handle;
  EXPECT(!nvJitLinkCreate(&handle, 1, &architecture));
  EXPECT(!nvJitLinkAddData(handle, NVJITLINK_INPUT_PTX, ptx, sizeof ptx, "real"));
  EXPECT(nvJitLinkComplete(handle));
  EXPECT(error_log(handle).find("cusim-nvcc") != std::string::npos);
}

int main(int count, char **) {
  CUDA_OK(cudaSetDevice(0));
  std::ifstream file("kernel.ptx");
  kernel.assign(std::istreambuf_iterator<char>(file), {});
  if (count > 1) return real_ptx(), finish();
  with_the_driver();
  std::ifstream linked("a_dlink.cubin");
  EXPECT_EQ(run(std::string(std::istreambuf_iterator<char>(linked), {}).data(), 6), 3.f);
  // Half of the smallest normal number is flushed only where the link makes the code.
  EXPECT_EQ(with_nvjitlink({"-arch=sm_80", "-O3", "-ftz=1"}, 0x1p-126f), 0x1p-127f);
  EXPECT_EQ(with_nvjitlink({"-arch=sm_80", "-lto", "-ftz=1"}, 0x1p-126f), 0.f);
  expect_refused({}, NVJITLINK_ERROR_MISSING_ARCH);
  expect_refused({"-arch=sm_XX"}, NVJITLINK_ERROR_UNRECOGNIZED_OPTION);
  expect_refused({"-arch=sm_50"}, NVJITLINK_ERROR_UNSUPPORTED_ARCH);
  expect_refused({"-arch=compute_80"}, NVJITLINK_ERROR_INCOMPATIBLE_OPTIONS);
  expect_refused({"-arch=sm_80", "-ptx"}, NVJITLINK_ERROR_INCOMPATIBLE_OPTIONS);
  expect_refused({"-arch=sm_80", "-O2"}, NVJITLINK_ERROR_UNRECOGNIZED_OPTION);
  return finish();
}
