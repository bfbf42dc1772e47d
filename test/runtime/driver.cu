// The driver API: modules, launches, graphs, textures and virtual memory.
// UNSUPPORTED: through-nvcc
// RUN: %cusim-nvcc -fatbin %S/Inputs/module.cu -o %t.fatbin
// RUN: %cusim-nvcc -ptx %S/Inputs/module.cu -o %t.ptx
// RUN: %conform %s -lcuda -- %t.fatbin
// RUN: env CUDA_MODULE_LOADING=EAGER %cusim-run -I%root/test/include \
// RUN:   --default-stream per-thread %s -lcuda -- %t.ptx 2>&1 | count 0
// DEFINE: %{run} = %cusim-run -I%root/test/include %s -lcuda --
#include "Inputs/driver.cuh"

#include <fstream>
#include <iterator>
#include <string>

static CUmodule module;
static CUfunction scale;

static void launch(CUdeviceptr values, unsigned count, char which) {
  void *arguments[] = {&values, &which};
  OK(cuLaunchKernel(scale, 1, 1, 1, count, 1, 1, 0, nullptr, arguments, nullptr));
}

static void errors() {
  const char *text;
  OK(cuGetErrorName(CUDA_ERROR_NOT_FOUND, &text));
  EXPECT(!strcmp(text, "CUDA_ERROR_NOT_FOUND"));
  REFUSED(INVALID_VALUE, cuGetErrorString(CUresult(12), &text));
  EXPECT(!text);
  CUmodule absent;
  CUfunction function;
  REFUSED(FILE_NOT_FOUND, cuModuleLoad(&absent, "/no/such/file"));
  REFUSED(NOT_FOUND, cuModuleGetFunction(&function, module, "absent"));
  void *found;
  OK(cuGetProcAddress("cuMemcpyHtoD", &found, CUDA_VERSION, 0, nullptr));
  EXPECT(found == (void *)cuMemcpyHtoD);
}

static void launches(std::string image) {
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

static void libraries(const char *path, const char *image) {
  char log[8];
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  CUlibrary pair[2];
  CUmodule loaded[5];
  for (int i = 0; i < 3; i++) {
    void *values[] = {strcpy(log, "stale"), (void *)sizeof log};
    if (i == 0) OK(cuLibraryLoadData(&pair[0], image, options, values, 2, nullptr, nullptr, 0));
    if (i == 1) OK(cuLibraryLoadFromFile(&pair[1], path, options, values, 2, nullptr, nullptr, 0));
    if (i == 2) OK(cuModuleLoadDataEx(&loaded[2], image, 2, options, values));
    EXPECT(!*log && !values[1]);
  }
  for (int i = 0; i < 2; i++) OK(cuLibraryGetModule(&loaded[i], pair[i]));
  OK(cuModuleLoadData(&loaded[3], image));
  OK(cuModuleLoadFatBinary(&loaded[4], image));
  CUdeviceptr address;
  size_t size;
  for (int i = 0; i < 5; i++) {
    OK(cuModuleGetGlobal(&address, nullptr, loaded[i], "factors"));
    EXPECT_EQ(read(address), 2);
    OK(cuMemsetD32(address, 20 + i, 1));
    if (i >= 2) OK(cuModuleUnload(loaded[i]));
  }
  OK(cuLibraryGetGlobal(&address, &size, pair[1], "factors"));
  EXPECT(read(address) == 21 && size == 8);
  REFUSED(NOT_FOUND, cuLibraryGetManaged(&address, &size, pair[1], "factors"));
  OK(cuLibraryGetManaged(&address, &size, pair[1], "launches"));
  EXPECT(*(int *)address == 10 && size == 4);
  CUkernel kernel;
  CUfunction function;
  const char *names[2];
  REFUSED(NOT_FOUND, cuLibraryGetKernel(&kernel, pair[0], "absent"));
  OK(cuLibraryGetKernel(&kernel, pair[0], "sample"));
  OK(cuKernelGetFunction(&function, kernel));
  OK(cuKernelGetName(&names[0], kernel));
  OK(cuFuncGetName(&names[1], function));
  for (const char *name : names) EXPECT(!strcmp(name, "sample"));
  REFUSED(INVALID_VALUE, cuKernelGetName(names, nullptr));
  REFUSED(INVALID_VALUE, cuFuncGetName(names, nullptr));
  unsigned counts[2];
  CUkernel kernels[2];
  CUfunction functions[2];
  OK(cuLibraryGetKernelCount(&counts[0], pair[0]));
  OK(cuModuleGetFunctionCount(&counts[1], loaded[0]));
  OK(cuLibraryEnumerateKernels(kernels, 2, pair[0]));
  OK(cuModuleEnumerateFunctions(functions, 2, loaded[0]));
  EXPECT(counts[0] == 2 && counts[1] == 2);
  EXPECT((kernels[0] == kernel) != (kernels[1] == kernel));
  EXPECT((functions[0] == function) != (functions[1] == function));
  size_t offset;
  OK(cuKernelGetParamInfo(kernel, 1, &offset, &size));
  EXPECT(offset == 8 && size == 8);
  OK(cuKernelSetCacheConfig(kernel, CU_FUNC_CACHE_PREFER_L1, 0));
  REFUSED(INVALID_DEVICE, cuKernelSetCacheConfig(kernel, CU_FUNC_CACHE_PREFER_L1, 99));
  for (CUlibrary library : pair) OK(cuLibraryUnload(library));
  CUmoduleLoadingMode mode;
  OK(cuModuleGetLoadingMode(&mode));
  EXPECT_EQ(mode, getenv("CUDA_MODULE_LOADING") ? CU_MODULE_EAGER_LOADING : CU_MODULE_LAZY_LOADING);
}

static void functions() {
  size_t offset, size;
  int value;
  OK(cuFuncLoad(scale));
  OK(cuFuncGetParamInfo(scale, 1, &offset, &size));
  EXPECT(offset == 8 && size == 1);
  REFUSED(INVALID_VALUE, cuFuncGetParamInfo(scale, 2, &offset, nullptr));
  OK(cuFuncSetCacheConfig(scale, CU_FUNC_CACHE_PREFER_EQUAL));
  REFUSED(INVALID_VALUE, cuFuncSetCacheConfig(scale, CUfunc_cache(4)));
  REFUSED(INVALID_VALUE, cuFuncSetAttribute(scale, CU_FUNC_ATTRIBUTE_NUM_REGS, 16));
  OK(cuFuncSetAttribute(scale, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 50));
  OK(cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, scale));
  EXPECT_EQ(value, 50);
}

static void graphs() {
  int *values = managed<int>(2);
  values[0] = values[1] = 1;
  char which = 1;
  void *arguments[] = {&values, &which};
  CUlaunchAttribute attributes[] = {{CU_LAUNCH_ATTRIBUTE_IGNORE},
                                    {CU_LAUNCH_ATTRIBUTE_COOPERATIVE}};
  attributes[1].value.cooperative = 1;
  CUlaunchConfig launch = {1 << 20, 1, 1, 2, 1, 1, 0, CU_STREAM_PER_THREAD, attributes, 2};
  REFUSED(COOPERATIVE_LAUNCH_TOO_LARGE, cuLaunchKernelEx(&launch, scale, arguments, nullptr));
  launch.gridDimX = 1;
  CUgraph graph;
  CUstreamCaptureStatus status;
  OK(cuStreamBeginCapture(launch.hStream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
  OK(cuLaunchKernelEx(&launch, scale, arguments, nullptr));
  OK(cuStreamIsCapturing(launch.hStream, &status));
  EXPECT_EQ(status, CU_STREAM_CAPTURE_STATUS_ACTIVE);
  OK(cuStreamEndCapture(launch.hStream, &graph));

  CUgraphNode first, second;
  size_t count = 1, size = 9;
  CUDA_OK(cudaGraphGetNodes(graph, &first, &count));
  void *packed[] = {values, (void *)1};
  void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, 0};
  CUDA_KERNEL_NODE_PARAMS call = {scale, 1, 1, 1, 1, 1, 1, 0, nullptr, extra};
  OK(cuGraphAddKernelNode(&second, graph, &first, 1, &call));
  OK(cuGraphKernelNodeSetAttribute(first, attributes[1].id, &attributes[0].value));
  cudaLaunchAttributeValue found = {.cooperative = 1};
  CUDA_OK(cudaGraphKernelNodeGetAttribute(first, cudaLaunchAttributeCooperative, &found));
  EXPECT_EQ(found.cooperative, 0);
  CUgraphExec executable;
  OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
  OK(cuGraphDestroy(graph));
  OK(cuGraphLaunch(executable, nullptr));
  OK(cuGraphExecDestroy(executable));
  OK(cuCtxSynchronize());
  EXPECT(values[0] == 9 && values[1] == 3);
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
  REFUSED(INVALID_VALUE, cuMemCreate(&handle, granule + 1, &properties, 0));
  OK(cuMemCreate(&handle, granule, &properties, 0));
  OK(cuMemMap(start, granule, 0, handle, 0));
  REFUSED(INVALID_VALUE, cuMemMap(start, granule, 0, handle, 0));
  REFUSED(INVALID_VALUE, cuMemSetAccess(start, 2 * granule, &access, 1));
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

  REFUSED(INVALID_VALUE, cuMemAddressFree(start, 3 * granule));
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
  // RUN: %status 125 %{run} %t.fatbin green 2>&1 | FileCheck %s --check-prefix=GREEN
  // GREEN: driver.cu:[[@LINE+1]]:{{.*}}cuGreenCtxDestroy [unsupported]
  if (fault == "green") cuGreenCtxDestroy(nullptr);
  errors();
  std::ifstream file(words[1], std::ios::binary);
  std::string image(std::istreambuf_iterator<char>(file), {});
  launches(image);
  libraries(words[1], image.c_str());
  functions();
  graphs();
  textures();
  virtual_memory(fault);
  OK(cuModuleUnload(module));
  int status = finish();
  OK(cuCtxDestroy(context));
  return status;
}
