// The driver API: devices and contexts, and the streams, events and launches that belong to one.
// UNSUPPORTED: through-nvcc
// RUN: %conform %s --devices 2 -lcuda
#include "Inputs/driver.cuh"

#include <cudaProfiler.h>

static CUcontext contexts[2];

__global__ void store(int *to, int value) { *to = value; }

static int attribute(CUdevice_attribute which) {
  int value = -1;
  OK(cuDeviceGetAttribute(&value, which, 1));
  return value;
}

static void devices() {
  int number, major, minor;
  CUdevice device;
  OK(cuDriverGetVersion(&number));
  EXPECT(number >= CUDA_VERSION / 1000 * 1000);
  REFUSED(INVALID_VALUE, cuDriverGetVersion(nullptr));
  OK(cuDeviceGetCount(&number));
  EXPECT_EQ(number, 2);
  REFUSED(INVALID_DEVICE, cuDeviceGet(&device, 2));
  OK(cuDeviceGet(&device, 1));
  cudaDeviceProp properties;
  CUDA_OK(cudaGetDeviceProperties(&properties, 1));
  char text[256];
  OK(cuDeviceGetName(text, sizeof text, device));
  EXPECT(!strcmp(text, properties.name));
  OK(cuDeviceGetName(text, 3, device));
  EXPECT(strlen(text) == 2 && !strncmp(text, properties.name, 2));
  size_t bytes;
  OK(cuDeviceTotalMem(&bytes, device));
  EXPECT_EQ(bytes, properties.totalGlobalMem);
  REFUSED(INVALID_DEVICE, cuDeviceTotalMem(&bytes, 2));
  OK(cuDeviceComputeCapability(&major, &minor, device));
  EXPECT(major == properties.major && minor == properties.minor);
  CUuuid uuids[2];
  for (int i = 0; i < 2; i++) OK(cuDeviceGetUuid(&uuids[i], i));
  EXPECT(!memcmp(&uuids[1], &properties.uuid, 16) && memcmp(&uuids[0], &uuids[1], 16));
  OK(cuDeviceGetPCIBusId(text, sizeof text, device));
  EXPECT_EQ(strtol(strchr(text, ':') + 1, nullptr, 16), attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID));
  OK(cuDeviceGetByPCIBusId(&number, text));
  EXPECT_EQ(number, device);
  REFUSED(INVALID_DEVICE, cuDeviceGetByPCIBusId(&number, "0000:fe:00.0"));
}

static void expect_state(unsigned wanted_flags, int wanted_active) {
  unsigned flags;
  int active;
  OK(cuDevicePrimaryCtxGetState(1, &flags, &active));
  EXPECT_EQ(flags, wanted_flags);
  EXPECT_EQ(active, wanted_active);
}

static void primary_context() {
  CUcontext context;
  CUdeviceptr address;
  expect_state(0, false);
  REFUSED(INVALID_VALUE, cuCtxCreate(&context, nullptr, CU_CTX_SCHED_MASK, 1));
  REFUSED(INVALID_CONTEXT, cuDevicePrimaryCtxRelease(1));
  REFUSED(INVALID_DEVICE, cuDevicePrimaryCtxRetain(&context, 2));
  REFUSED(INVALID_VALUE, cuDevicePrimaryCtxSetFlags(1, CU_CTX_SCHED_SPIN | CU_CTX_SCHED_YIELD));
  OK(cuDevicePrimaryCtxSetFlags(1, CU_CTX_SCHED_YIELD));
  OK(cuDevicePrimaryCtxRetain(&context, 1));
  expect_state(CU_CTX_SCHED_YIELD, true);
  OK(cuCtxPushCurrent(context));
  unsigned flags;
  OK(cuCtxGetFlags(&flags));
  EXPECT_EQ(flags & CU_CTX_SCHED_MASK, CU_CTX_SCHED_YIELD);
  OK(cuMemAlloc(&address, 4));
  OK(cuCtxPopCurrent(nullptr));
  OK(cuDevicePrimaryCtxReset(1));
  REFUSED(INVALID_VALUE, cuPointerGetAttribute(&flags, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address));
  OK(cuDevicePrimaryCtxRelease(1));
  expect_state(0, false);
}

static void expect_current(int wanted) {
  CUcontext context;
  CUdevice device;
  OK(cuCtxGetCurrent(&context));
  OK(cuCtxGetDevice(&device));
  EXPECT(context == contexts[wanted] && device == wanted);
}

static void current_context() {
  CUcontext popped;
  OK(cuCtxSetCurrent(contexts[0]));
  OK(cuCtxPushCurrent(contexts[0]));
  OK(cuCtxSetCurrent(contexts[1]));
  expect_current(1);
  size_t limit;
  cudaFuncCache preference;
  OK(cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, 32 << 20));
  OK(cuCtxGetLimit(&limit, CU_LIMIT_MALLOC_HEAP_SIZE));
  EXPECT_EQ(limit, 32 << 20);
  OK(cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_L1));
  CUDA_OK(cudaDeviceGetCacheConfig(&preference));
  EXPECT_EQ(preference, cudaFuncCachePreferL1);
  OK(cuCtxPopCurrent(&popped));
  EXPECT_EQ(popped, contexts[1]);
  expect_current(0);
  OK(cuCtxGetLimit(&limit, CU_LIMIT_MALLOC_HEAP_SIZE));
  EXPECT_EQ(limit, 8 << 20);
  OK(cuCtxPushCurrent(contexts[1]));
  OK(cuCtxSetCurrent(nullptr));
  expect_current(0);
  unsigned version;
  OK(cuCtxGetApiVersion(nullptr, &version));
  EXPECT_EQ(version, 3020);
  CUsharedconfig banks;
  OK(cuCtxSetSharedMemConfig(CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE));
  OK(cuCtxGetSharedMemConfig(&banks));
  EXPECT_EQ(banks, CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE);
  OK(cuCtxResetPersistingL2Cache());
  OK(cuProfilerStart());
  OK(cuProfilerStop());
}

static void peers(CUstream far_stream) {
  int can;
  OK(cuDeviceCanAccessPeer(&can, 0, 1));
  EXPECT_EQ(can, 1);
  OK(cuDeviceGetP2PAttribute(&can, CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, 0, 1));
  EXPECT_EQ(can, 1);
  REFUSED(INVALID_DEVICE,
          cuDeviceGetP2PAttribute(&can, CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK, 1, 1));
  CUdeviceptr near, far;
  OK(cuMemAlloc(&near, 8));
  OK(cuMemAllocAsync(&far, 8, far_stream));
  OK(cuStreamSynchronize(far_stream));
  OK(cuMemsetD32(near, 3, 1));
  OK(cuMemcpyPeer(far, contexts[1], near, contexts[0], 4));
  OK(cuMemcpyPeerAsync(near + 4, contexts[0], far, contexts[1], 4, far_stream));
  OK(cuStreamSynchronize(far_stream));
  EXPECT_EQ(read(near + 4), 3);

  CUmemoryPool pool;
  CUmemAccess_flags flags;
  CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  OK(cuDeviceGetDefaultMemPool(&pool, 1));
  OK(cuMemPoolGetAccess(&flags, pool, &access.location));
  EXPECT_EQ(flags, CU_MEM_ACCESS_FLAGS_PROT_NONE);
  OK(cuMemPoolSetAccess(pool, &access, 1));
  OK(cuMemPoolGetAccess(&flags, pool, &access.location));
  EXPECT_EQ(flags, access.flags);
  store<<<1, 1>>>((int *)far, 4);
  EXPECT_EQ(read(far), 4);
  OK(cuMemFree(far));

  OK(cuCtxPushCurrent(contexts[1]));
  REFUSED(INVALID_CONTEXT, cuCtxEnablePeerAccess(contexts[1], 0));
  REFUSED(INVALID_VALUE, cuCtxEnablePeerAccess(contexts[0], 1));
  OK(cuCtxEnablePeerAccess(contexts[0], 0));
  REFUSED(PEER_ACCESS_ALREADY_ENABLED, cuCtxEnablePeerAccess(contexts[0], 0));
  store<<<1, 1>>>((int *)near, 5);
  EXPECT_EQ(read(near), 5);
  OK(cuCtxDisablePeerAccess(contexts[0]));
  REFUSED(PEER_ACCESS_NOT_ENABLED, cuCtxDisablePeerAccess(contexts[0]));
  OK(cuCtxPopCurrent(nullptr));
  OK(cuMemFree(near));
}

// A CUkernel has no context: it runs in its stream's, or in the one that its graph node names.
static void kernels_without_context(CUstream far_stream) {
  CUkernel kernel;
  CUdeviceptr far;
  CUDA_OK(cudaGetKernel(&kernel, store));
  OK(cuCtxPushCurrent(contexts[1]));
  OK(cuMemAlloc(&far, 4));
  OK(cuCtxPopCurrent(nullptr));
  int value = 1;
  void *arguments[] = {&far, &value};
  auto expect_stored = [&](CUresult result) {
    OK(result);
    OK(cuStreamSynchronize(far_stream));
    EXPECT_EQ(read(far), value++);
  };
  expect_stored(cuLaunchKernel((CUfunction)kernel, 1, 1, 1, 1, 1, 1, 0, far_stream, arguments, 0));
  expect_stored(
      cuLaunchCooperativeKernel((CUfunction)kernel, 1, 1, 1, 1, 1, 1, 0, far_stream, arguments));
  REFUSED(COOPERATIVE_LAUNCH_TOO_LARGE, cuLaunchCooperativeKernel((CUfunction)kernel, 1 << 20, 1, 1,
                                                                  1, 1, 1, 0, nullptr, arguments));
  CUgraph graph;
  CUgraphNode node;
  CUgraphExec executable;
  CUDA_KERNEL_NODE_PARAMS call = {0, 1, 1, 1, 1, 1, 1, 0, arguments, nullptr, kernel, contexts[1]};
  OK(cuGraphCreate(&graph, 0));
  OK(cuGraphAddKernelNode(&node, graph, nullptr, 0, &call));
  OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
  expect_stored(cuGraphLaunch(executable, far_stream));
  OK(cuGraphExecDestroy(executable));
  OK(cuGraphDestroy(graph));
  expect_current(0);

  auto most_shared = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  OK(cuKernelSetAttribute(most_shared, 1000, kernel, 1));
  for (int device = 0; device < 2; device++) {
    OK(cuKernelGetAttribute(&value, most_shared, kernel, device));
    EXPECT_EQ(value, device ? 1000 : 48 << 10);
  }
  REFUSED(INVALID_DEVICE, cuKernelGetAttribute(&value, most_shared, kernel, 2));
  OK(cuMemFree(far));
}

static void streams(CUstream far_stream) {
  CUstream stream;
  CUcontext context;
  int least, greatest, number;
  unsigned flags;
  unsigned long long ids[2];
  REFUSED(INVALID_VALUE, cuStreamCreate(&stream, 2));
  OK(cuCtxGetStreamPriorityRange(&least, &greatest));
  OK(cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, greatest - 10));
  OK(cuStreamGetPriority(stream, &number));
  EXPECT(number == greatest && greatest < least);
  OK(cuStreamGetFlags(stream, &flags));
  EXPECT_EQ(flags, CU_STREAM_NON_BLOCKING);
  OK(cuStreamGetDevice(far_stream, &number));
  OK(cuStreamGetCtx(far_stream, &context));
  EXPECT(number == 1 && context == contexts[1]);
  OK(cuStreamGetId(stream, &ids[0]));
  OK(cuStreamGetId(far_stream, &ids[1]));
  EXPECT(ids[0] != ids[1]);
  CUstreamAttrValue policy = {.syncPolicy = CU_SYNC_POLICY_YIELD};
  OK(cuStreamSetAttribute(stream, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY, &policy));
  OK(cuStreamCopyAttributes(CU_STREAM_PER_THREAD, stream));
  OK(cuStreamGetAttribute(CU_STREAM_PER_THREAD, CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY,
                          &(policy = {})));
  EXPECT_EQ(policy.syncPolicy, CU_SYNC_POLICY_YIELD);

  CUevent start, end, untimed;
  float milliseconds = -1;
  REFUSED(INVALID_VALUE, cuEventCreate(&start, CU_EVENT_INTERPROCESS));
  OK(cuEventCreate(&start, CU_EVENT_DEFAULT));
  OK(cuEventCreate(&end, CU_EVENT_BLOCKING_SYNC));
  OK(cuEventCreate(&untimed, CU_EVENT_DISABLE_TIMING));
  OK(cuEventQuery(end));
  REFUSED(INVALID_HANDLE, cuEventElapsedTime(&milliseconds, start, end));
  REFUSED(INVALID_HANDLE, cuEventRecord(start, far_stream));
  EXPECT(cuEventRecordWithFlags(start, stream, CU_EVENT_RECORD_EXTERNAL) != CUDA_SUCCESS);
  // Only in this order do the two give 21.
  number = 1;
  auto multiply = [](CUstream, CUresult status, void *data) { *(int *)data *= status ? 0 : 7; };
  OK(cuEventRecord(start, stream));
  OK(cuLaunchHostFunc(
      stream, [](void *data) { *(int *)data += 2; }, &number));
  OK(cuEventRecord(untimed, stream));
  OK(cuEventRecordWithFlags(end, stream, CU_EVENT_RECORD_DEFAULT));
  OK(cuStreamWaitEvent(far_stream, end, CU_EVENT_WAIT_DEFAULT));
  OK(cuStreamAddCallback(far_stream, multiply, &number, 0));
  OK(cuStreamSynchronize(far_stream));
  EXPECT_EQ(number, 21);
  OK(cuEventSynchronize(end));
  OK(cuStreamQuery(stream));
  OK(cuEventElapsedTime(&milliseconds, start, end));
  EXPECT(milliseconds >= 0);
  REFUSED(INVALID_HANDLE, cuEventElapsedTime(&milliseconds, start, untimed));
  for (CUevent event : {start, end, untimed}) OK(cuEventDestroy(event));
  OK(cuStreamDestroy(stream));
  REFUSED(INVALID_HANDLE, cuStreamDestroy(nullptr));
}

int main() {
  OK(cuInit(0));
  primary_context();
  devices();
  for (int i = 0; i < 2; i++) OK(cuDevicePrimaryCtxRetain(&contexts[i], i));
  CUstream far_stream;
  OK(cuCtxSetCurrent(contexts[1]));
  OK(cuStreamCreate(&far_stream, CU_STREAM_DEFAULT));
  current_context();
  peers(far_stream);
  streams(far_stream);
  kernels_without_context(far_stream);
  OK(cuStreamDestroy(far_stream));
  return finish();
}
