// Each thread's stack of contexts, how the runtime takes part in it, and what a context owns.
// UNSUPPORTED: through-nvcc
// RUN: %cusim-nvcc -fatbin %S/Inputs/module.cu -o %t.fatbin
// RUN: %conform %s --devices 2 -lcuda -- %t.fatbin
#include "Inputs/driver.cuh"
#include "Inputs/graph.cuh"

#include <thread>
#include <vector>

static CUcontext current() {
  CUcontext context = (CUcontext)-1;
  OK(cuCtxGetCurrent(&context));
  return context;
}

static CUcontext create(CUdevice device = 0, unsigned flags = 0) {
  CUcontext context;
  OK(cuCtxCreate(&context, nullptr, flags, device));
  return context;
}

static bool is_active(CUdevice device) {
  unsigned flags;
  int active = -1;
  OK(cuDevicePrimaryCtxGetState(device, &flags, &active));
  return active;
}

static CUcontext owner_of(CUdeviceptr address) {
  CUcontext owner;
  return cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, address) ? nullptr : owner;
}

static void before_init() {
  int number;
  CUcontext context;
  const char *name;
  OK(cuDriverGetVersion(&number));
  OK(cuGetErrorName(CUDA_ERROR_NOT_INITIALIZED, &name));
  REFUSED(NOT_INITIALIZED, cuDeviceGetCount(&number));
  REFUSED(NOT_INITIALIZED, cuCtxGetCurrent(&context));
  REFUSED(NOT_INITIALIZED, cuCtxCreate(&context, nullptr, 0, 0));
}

static void with_no_context(const char *path) {
  CUcontext context;
  CUdevice device;
  CUdeviceptr address;
  CUstream stream;
  CUevent event;
  CUmodule module;
  size_t size;
  EXPECT(!current());
  OK(cuCtxSetCurrent(nullptr));
  CUexecAffinityParam share = {CU_EXEC_AFFINITY_TYPE_SM_COUNT, {{1}}};
  CUctxCreateParams limited = {&share, 1};
  REFUSED(UNSUPPORTED_EXEC_AFFINITY, cuCtxCreate(&context, &limited, 0, 0));
  REFUSED(INVALID_CONTEXT, cuCtxPopCurrent(&context));
  REFUSED(INVALID_CONTEXT, cuCtxPushCurrent((CUcontext)&size));
  REFUSED(INVALID_CONTEXT, cuCtxGetDevice(&device));
  REFUSED(INVALID_CONTEXT, cuCtxSynchronize());
  REFUSED(INVALID_CONTEXT, cuMemAlloc(&address, 4));
  REFUSED(INVALID_CONTEXT, cuMemGetInfo(&size, &size));
  REFUSED(INVALID_CONTEXT, cuStreamCreate(&stream, 0));
  REFUSED(INVALID_CONTEXT, cuEventCreate(&event, 0));
  REFUSED(INVALID_CONTEXT, cuModuleLoad(&module, path));
  for (CUstream special : {CUstream(), CU_STREAM_LEGACY, CU_STREAM_PER_THREAD}) {
    REFUSED(INVALID_CONTEXT, cuStreamGetCtx(special, &context));
    REFUSED(INVALID_CONTEXT, cuMemAllocAsync(&address, 4, special));
  }

  // A library needs no context, and a stream brings its own.
  CUlibrary library;
  CUkernel kernel;
  OK(cuLibraryLoadFromFile(&library, path, nullptr, nullptr, 0, nullptr, nullptr, 0));
  OK(cuLibraryGetKernel(&kernel, library, "scale"));
  context = create(1);
  OK(cuStreamCreate(&stream, 0));
  OK(cuMemAlloc(&address, 4));
  OK(cuModuleLoad(&module, path));
  OK(cuCtxPopCurrent(nullptr));
  CUdeviceptr variable;
  OK(cuModuleGetGlobal(&variable, nullptr, module, "factors"));
  EXPECT_EQ(owner_of(variable), context);
  char which = 1;
  int value;
  void *arguments[] = {&address, &which};
  OK(cuMemsetD32Async(address, 5, 1, stream));
  OK(cuLaunchKernel((CUfunction)kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
  OK(cuMemcpyDtoHAsync(&value, address, 4, stream));
  OK(cuStreamSynchronize(stream));
  EXPECT_EQ(value, 15);
  REFUSED(INVALID_CONTEXT, cuMemcpyDtoH(&value, address, 4));
  OK(cuCtxDestroy(context));
  OK(cuLibraryUnload(library));
  EXPECT(!current() && !is_active(0) && !is_active(1));
}

static void stack() {
  CUcontext first = create(), second = create(), third, popped;
  CUresult (*create_as_in_cuda_11)(CUcontext *, unsigned, CUdevice);
  OK(cuGetProcAddress("cuCtxCreate", (void **)&create_as_in_cuda_11, 11000, 0, nullptr));
  OK(create_as_in_cuda_11(&third, 0, 1));
  EXPECT(first != second && current() == third);
  unsigned long long ids[2];
  OK(cuCtxGetId(first, &ids[0]));
  OK(cuCtxGetId(nullptr, &ids[1]));
  EXPECT(ids[0] != ids[1]);
  std::thread([] { EXPECT(!current()); }).join();
  OK(cuCtxSetCurrent(first));
  std::vector<CUcontext> wanted = {first, second, first};
  for (int i = 0; i < 200; i++) OK(cuCtxPushCurrent(wanted.emplace_back(i % 3 ? third : second)));
  for (; !wanted.empty(); wanted.pop_back()) {
    OK(cuCtxPopCurrent(&popped));
    EXPECT_EQ(popped, wanted.back());
  }
  EXPECT(!current());

  // Destroying a context pops it only if it is the caller's current one.
  OK(cuCtxPushCurrent(first));
  OK(cuCtxPushCurrent(second));
  OK(cuCtxDestroy(third));
  EXPECT_EQ(current(), second);
  std::thread([=] { OK(cuCtxDestroy(second)); }).join();
  EXPECT_EQ(current(), second);
  REFUSED(CONTEXT_IS_DESTROYED, cuCtxSynchronize());
  FAILS(cudaErrorContextIsDestroyed, cudaDeviceSynchronize());
  OK(cuCtxPopCurrent(nullptr));
  OK(cuCtxAttach(&popped, 0));
  OK(cuCtxDetach(popped));
  EXPECT_EQ(current(), first);
  OK(cuCtxDetach(first));
  EXPECT(!current());
}

static void with_the_runtime() {
  int device;
  CUcontext primaries[2];
  CUDA_OK(cudaGetDeviceCount(&device));
  CUDA_OK(cudaInitDevice(1, 0, 0));
  EXPECT(!current() && !is_active(0) && is_active(1));
  CUDA_OK(cudaFree(nullptr));
  for (int i = 0; i < 2; i++) OK(cuDevicePrimaryCtxRetain(&primaries[i], i));
  EXPECT_EQ(current(), primaries[0]);

  // The runtime works in the context that it finds, and cudaSetDevice replaces the top one.
  CUcontext created = create(1);
  void *memory;
  CUDA_OK(cudaGetDevice(&device));
  CUDA_OK(cudaMalloc(&memory, 4));
  EXPECT(device == 1 && owner_of((CUdeviceptr)memory) == created);
  CUDA_OK(cudaDeviceReset());
  CUDA_OK(cudaSetDevice(1));
  EXPECT_EQ(current(), primaries[1]);
  CUDA_OK(cudaDeviceReset());
  EXPECT_EQ(owner_of((CUdeviceptr)memory), created);
  OK(cuCtxDestroy(created));

  // A primary context that was reset stays current, and the runtime's next call revives it.
  EXPECT(current() == primaries[1] && !is_active(1));
  REFUSED(CONTEXT_IS_DESTROYED, cuCtxSynchronize());
  CUDA_OK(cudaFree(nullptr));
  OK(cuCtxSynchronize());
  OK(cuCtxPopCurrent(nullptr));
  EXPECT_EQ(current(), primaries[0]);
  for (int i = 0; i < 2; i++) OK(cuDevicePrimaryCtxRelease(i));
  EXPECT(is_active(0) && is_active(1));
}

static void ownership(const char *path) {
  CUcontext primary = current(), found;
  CUdeviceptr kept, lost, pooled;
  CUstream stream;
  CUevent event;
  CUmodule module;
  CUfunction function;
  unsigned flags;
  OK(cuMemAlloc(&kept, 4));
  OK(cuEventCreate(&event, 0));
  CUcontext created = create(0, CU_CTX_SCHED_YIELD);
  OK(cuCtxGetFlags(&flags));
  EXPECT_EQ(flags, CU_CTX_SCHED_YIELD);
  OK(cuCtxSetFlags(CU_CTX_SCHED_SPIN));
  OK(cuCtxGetFlags(&flags));
  EXPECT_EQ(flags, CU_CTX_SCHED_SPIN);
  OK(cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_L1));
  OK(cuMemAlloc(&lost, 4));
  OK(cuMemAllocAsync(&pooled, 4, CU_STREAM_PER_THREAD));
  OK(cuMemsetD32Async(pooled, 7, 1, CU_STREAM_PER_THREAD));
  OK(cuModuleLoad(&module, path));
  OK(cuStreamCreate(&stream, 0));
  OK(cuStreamGetCtx(stream, &found));
  EXPECT(found == created && owner_of(lost) == created && owner_of(kept) == primary);
  REFUSED(INVALID_HANDLE, cuEventRecord(event, stream));

  // A capture forbids the legacy stream of its own context only.
  CUgraph graph;
  OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
  OK(cuCtxPushCurrent(primary));
  OK(cuMemsetD32(kept, 3, 1));
  OK(cuCtxPopCurrent(nullptr));
  OK(cuStreamEndCapture(stream, &graph));
  OK(cuGraphDestroy(graph));

  OK(cuCtxDestroy(created));
  CUfunc_cache preference;
  OK(cuCtxGetCacheConfig(&preference));
  EXPECT_EQ(preference, CU_FUNC_CACHE_PREFER_NONE);
  EXPECT(!owner_of(lost) && read(kept) == 3 && read(pooled) == 7);
  REFUSED(INVALID_HANDLE, cuStreamQuery(stream));
  REFUSED(INVALID_HANDLE, cuModuleGetFunction(&function, module, "scale"));
  OK(cuEventDestroy(event));
  OK(cuMemFree(pooled));
  OK(cuMemFree(kept));
}

static void order_between_contexts() {
  CUcontext primary = current();
  int *number = managed<int>();
  CUstream before, after;
  CUevent event;
  OK(cuEventCreate(&event, 0));
  OK(cuStreamCreate(&before, CU_STREAM_NON_BLOCKING));
  append<<<1, 1, 0, before>>>(number, 1);
  OK(cuCtxRecordEvent(primary, event));
  CUcontext created = create();
  REFUSED(INVALID_HANDLE, cuCtxRecordEvent(created, event));
  OK(cuCtxWaitEvent(created, event));
  OK(cuStreamCreate(&after, CU_STREAM_NON_BLOCKING));
  append<<<1, 1, 0, after>>>(number, 2);
  OK(cuCtxSynchronize());
  EXPECT_EQ(*number, 12);
  OK(cuCtxDestroy(created));
}

__global__ void prints(bool aloud) {
  if (aloud) printf("hello\n");
}

__global__ void releases(int *pointer) { delete pointer; }

// cudaDeviceSetLimit's manual: neither size can change once a kernel that uses it was launched.
static void limits() {
  auto expect_fixed = [](bool heap, bool buffer) {
    cudaError_t wanted[] = {cudaSuccess, cudaErrorInvalidValue};
    EXPECT_EQ(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20), wanted[heap]);
    EXPECT_EQ(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 2 << 20), wanted[buffer]);
    CUDA_OK(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
    cudaGetLastError();
  };
  CUcontext context = create();
  append<<<1, 1>>>(managed<int>(), 1);
  expect_fixed(false, false);
  prints<<<1, 1>>>(false);
  expect_fixed(false, true);
  cudaGraph_t graph;
  CUDA_OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  releases<<<1, 1, 0, cudaStreamPerThread>>>(nullptr);
  CUDA_OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  expect_fixed(false, true);
  run(graph);
  expect_fixed(true, true);
  OK(cuCtxDestroy(context));

  size_t size;
  CUDA_OK(cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize));
  EXPECT_EQ(size, 8 << 20);
  releases<<<1, 1>>>(nullptr);
  expect_fixed(true, false);
  CUDA_OK(cudaDeviceReset());
  expect_fixed(false, false);
}

int main(int, char **words) {
  before_init();
  OK(cuInit(0));
  with_no_context(words[1]);
  stack();
  with_the_runtime();
  ownership(words[1]);
  order_between_contexts();
  limits();
  return finish();
}
