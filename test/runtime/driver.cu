// The driver API: modules, launches, copies, textures and virtual memory.
// UNSUPPORTED: through-nvcc
// RUN: %cusim-nvcc -fatbin %S/Inputs/module.cu -o %t.fatbin
// RUN: %cusim-nvcc -ptx %S/Inputs/module.cu -o %t.ptx
// RUN: %conform %s -lcuda -- %t.fatbin
// RUN: %cusim-run -I%root/test/include --default-stream per-thread %s -lcuda -- %t.ptx 2>&1 | count 0
// DEFINE: %{run} = %cusim-run -I%root/test/include %s -lcuda --
#include "expect.cuh"

#include <cuda.h>
#include <fstream>
#include <iterator>
#include <string>

#define OK(...) EXPECT_EQ((__VA_ARGS__), CUDA_SUCCESS)

static CUmodule module;
static CUfunction scale;

static void launch(CUdeviceptr values, unsigned count, char which) {
  void *arguments[] = {&values, &which};
  OK(cuLaunchKernel(scale, 1, 1, 1, count, 1, 1, 0, nullptr, arguments, nullptr));
}

static int read(CUdeviceptr address) {
  int value = -1;
  OK(cuMemcpyDtoH(&value, address, sizeof value));
  return value;
}

static void errors() {
  const char *text;
  OK(cuGetErrorName(CUDA_ERROR_NOT_FOUND, &text));
  EXPECT(!strcmp(text, "CUDA_ERROR_NOT_FOUND"));
  EXPECT_EQ(cuGetErrorString(CUresult(12), &text), CUDA_ERROR_INVALID_VALUE);
  EXPECT(!text);
  CUmodule absent;
  CUfunction function;
  EXPECT_EQ(cuModuleLoad(&absent, "/no/such/file"), CUDA_ERROR_FILE_NOT_FOUND);
  EXPECT_EQ(cuModuleGetFunction(&function, module, "absent"), CUDA_ERROR_NOT_FOUND);
  void *found;
  OK(cuGetProcAddress("cuMemcpyHtoD", &found, CUDA_VERSION, 0, nullptr));
  EXPECT(found == (void *)cuMemcpyHtoD);
}

static void launches(const char *path) {
  // Destroying the context frees this.
  CUdeviceptr values, factors, count;
  size_t size;
  OK(cuMemAlloc(&values, 8 * sizeof(int)));
  OK(cuMemsetD32(values, 1, 8));
  OK(cuMemsetD2D32(values, 4 * sizeof(int), 5, 1, 2));
  OK(cuModuleGetGlobal(&factors, &size, module, "factors"));
  EXPECT_EQ(size, 2 * sizeof(int));
  OK(cuMemsetD32(factors, 7, 1));
  launch(values, 8, 0);

  struct {
    CUdeviceptr values;
    char which;
  } packed = {values, 1};
  size = sizeof(CUdeviceptr) + 1;
  void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   CU_LAUNCH_PARAM_END};
  OK(cuLaunchKernel(scale, 1, 1, 1, 5, 1, 1, 0, nullptr, nullptr, extra));
  EXPECT_EQ(read(values + 4 * sizeof(int)), 5 * 7 * 3);
  EXPECT_EQ(read(values + 5 * sizeof(int)), 7);
  OK(cuModuleGetGlobal(&count, nullptr, module, "launches"));
  EXPECT_EQ(*(int *)count, 12);

  int grid, block, blocks, multiprocessors;
  OK(cuOccupancyMaxPotentialBlockSize(&grid, &block, scale, nullptr, 0, 256));
  OK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, scale, block, 0));
  OK(cuDeviceGetAttribute(&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
  EXPECT(block == 256 && grid == blocks * multiprocessors);

  // A second copy has variables of its own, and does not need its image to stay.
  std::ifstream file(path, std::ios::binary);
  std::string image(std::istreambuf_iterator<char>(file), {});
  cudaLibrary_t library;
  cudaKernel_t kernel;
  CUDA_OK(cudaLibraryLoadData(&library, image.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  image.assign(image.size(), 'x');
  CUDA_OK(cudaLibraryGetKernel(&kernel, library, "scale"));
  char which = 0;
  void *arguments[] = {&values, &which};
  CUDA_OK(cudaLaunchKernel((void *)kernel, 1, 8, arguments));
  EXPECT_EQ(read(values + 5 * sizeof(int)), 14);
  CUDA_OK(cudaLibraryUnload(library));
}

static void textures() {
  unsigned char texels[2][4] = {{0, 0, 0, 0}, {0, 51, 0, 0}};
  CUDA_ARRAY_DESCRIPTOR shape = {4, 2, CU_AD_FORMAT_UNSIGNED_INT8, 1};
  CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_ARRAY};
  OK(cuArrayCreate(&resource.res.array.hArray, &shape));
  CUDA_MEMCPY2D copy = {};
  copy.srcMemoryType = CU_MEMORYTYPE_HOST;
  copy.srcHost = texels;
  copy.srcPitch = 4;
  copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
  copy.dstArray = resource.res.array.hArray;
  copy.dstXInBytes = 1;
  copy.WidthInBytes = 3;
  copy.Height = 2;
  OK(cuMemcpy2D(&copy));
  CUDA_TEXTURE_DESC sampling = {};
  CUtexObject texture;
  CUfunction sample;
  OK(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
  OK(cuModuleGetFunction(&sample, module, "sample"));
  float *out = managed<float>();
  void *arguments[] = {&out, &texture};
  OK(cuLaunchKernel(sample, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  OK(cuCtxSynchronize());
  EXPECT(fabsf(*out - 0.2f) < 1e-4f);
  OK(cuTexObjectDestroy(texture));
  OK(cuArrayDestroy(resource.res.array.hArray));
}

static void virtual_memory(std::string fault) {
  CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED};
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  size_t granule;
  CUdeviceptr start;
  CUmemGenericAllocationHandle handle;
  OK(cuMemGetAllocationGranularity(&granule, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  OK(cuMemAddressReserve(&start, 3 * granule, 0, 0, 0));
  EXPECT_EQ(cuMemCreate(&handle, granule + 1, &properties, 0), CUDA_ERROR_INVALID_VALUE);
  OK(cuMemCreate(&handle, granule, &properties, 0));
  OK(cuMemMap(start, granule, 0, handle, 0));
  EXPECT_EQ(cuMemMap(start, granule, 0, handle, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemSetAccess(start, 2 * granule, &access, 1), CUDA_ERROR_INVALID_VALUE);
  OK(cuMemSetAccess(start, granule, &access, 1));
  OK(cuMemsetD32(start, 1, granule / sizeof(int)));

  // The same memory twice over is a ring, and a kernel can run across the seam.
  // RUN: %status 66 %{run} %t.fatbin inaccessible 2>&1 | FileCheck %s --check-prefix=SEAM
  // SEAM: module.cu:{{.*}} [out-of-bounds]
  OK(cuMemMap(start + granule, granule, 0, handle, 0));
  OK(cuMemRelease(handle));
  if (fault != "inaccessible") OK(cuMemSetAccess(start + granule, granule, &access, 1));
  launch(start + granule - sizeof(int), 2, 1);
  EXPECT_EQ(read(start), 3);
  EXPECT_EQ(read(start + sizeof(int)), 1);
  EXPECT_EQ(read(start + 2 * granule - sizeof(int)), 3);
  // RUN: %status 66 %{run} %t.fatbin host 2>&1 | FileCheck %s --check-prefix=HOST
  // HOST: driver.cu:[[@LINE+1]]:{{.*}} [host-access]
  if (fault == "host") *(volatile int *)start = 0;

  EXPECT_EQ(cuMemAddressFree(start, 3 * granule), CUDA_ERROR_INVALID_VALUE);
  OK(cuMemUnmap(start, granule));
  EXPECT_EQ(read(start + granule), 3);
  OK(cuMemUnmap(start + granule, granule));
  OK(cuMemAddressFree(start, 3 * granule));
}

int main(int count, char **words) {
  std::string fault = count > 2 ? words[2] : "";
  CUcontext context;
  OK(cuInit(0));
  // A context takes its memory with it.
  size_t before, after, total;
  CUdeviceptr forgotten;
  OK(cuCtxCreate(&context, nullptr, 0, 0));
  OK(cuMemGetInfo(&before, &total));
  OK(cuMemAlloc(&forgotten, 64 << 20));
  OK(cuCtxDestroy(context));
  OK(cuCtxCreate(&context, nullptr, 0, 0));
  OK(cuMemGetInfo(&after, &total));
  EXPECT(after >= before);

  // RUN: head -c 100 %t.fatbin > %t.short
  // RUN: %{run} %t.short short 2>&1 | count 0
  if (fault == "short") return cuModuleLoad(&module, words[1]) != CUDA_ERROR_INVALID_IMAGE;
  // RUN: echo '.version 8.0 .target sm_80' > %t.real
  // RUN: %status 125 %{run} %t.real 2>&1 | FileCheck %s --check-prefix=REAL
  // REAL: driver.cu:[[@LINE+1]]:{{.*}}compiled for a real GPU [unsupported]
  OK(cuModuleLoad(&module, words[1]));
  OK(cuModuleGetFunction(&scale, module, "scale"));
  // RUN: %status 125 %{run} %t.fatbin link 2>&1 | FileCheck %s --check-prefix=LINK
  // LINK: driver.cu:[[@LINE+1]]:{{.*}}cuLinkDestroy [unsupported]
  if (fault == "link") cuLinkDestroy(nullptr);
  errors();
  launches(words[1]);
  textures();
  virtual_memory(fault);
  OK(cuModuleUnload(module));
  int status = finish();
  OK(cuCtxDestroy(context));
  return status;
}
