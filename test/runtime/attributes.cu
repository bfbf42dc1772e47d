// What can be set and asked of devices, streams, kernels and pools.
// RUN: %conform %s --devices 2
#include "Inputs/error.cuh"

#include <cuda_profiler_api.h>
#include <string.h>

extern "C" __global__ void store(char value, int *to) { *to = value; }

static void choosing() {
  int order[] = {1, 0}, absent = 2, device;
  FAILS(cudaErrorInvalidDevice, cudaSetValidDevices(&absent, 1));
  FAILS(cudaErrorInvalidValue, cudaSetValidDevices(nullptr, 1));
  CUDA_OK(cudaSetValidDevices(order, 2));
  CUDA_OK(cudaGetDevice(&device));
  EXPECT_EQ(device, 1);
  CUDA_OK(cudaSetDevice(0));
  CUDA_OK(cudaSetValidDevices(order, 2));
  CUDA_OK(cudaGetDevice(&device));
  EXPECT_EQ(device, 0);
  cudaDeviceProp wanted = {};
  wanted.major = 8;
  CUDA_OK(cudaChooseDevice(&(device = -1), &wanted));
  EXPECT(device == 0 || device == 1);
  FAILS(cudaErrorInvalidValue, cudaChooseDevice(&device, nullptr));

  char text[16], expected[16];
  CUDA_OK(cudaGetDeviceProperties(&wanted, 1));
  snprintf(expected, sizeof expected, "%04X:%02X:%02X.0", wanted.pciDomainID, wanted.pciBusID,
           wanted.pciDeviceID);
  CUDA_OK(cudaDeviceGetPCIBusId(text, sizeof text, 1));
  EXPECT(!strcmp(text, expected));
  expected[10] = 0;
  for (const char *form : {text, text + 5, expected}) {
    CUDA_OK(cudaDeviceGetByPCIBusId(&(device = -1), form));
    EXPECT_EQ(device, 1);
  }
  text[0] = '7';
  FAILS(cudaErrorInvalidDevice, cudaDeviceGetByPCIBusId(&device, text));
  FAILS(cudaErrorInvalidValue, cudaDeviceGetByPCIBusId(&device, "no:bus"));
}

static void devices() {
  unsigned flags;
  CUDA_OK(cudaInitDevice(1, cudaDeviceScheduleYield, cudaInitDeviceFlagsAreValid));
  FAILS(cudaErrorInvalidDevice, cudaInitDevice(2, 0, 0));
  CUDA_OK(cudaSetDeviceFlags(cudaDeviceScheduleSpin));
  FAILS(cudaErrorInvalidValue, cudaSetDeviceFlags(1 << 20));
  for (int device : {1, 0}) {
    CUDA_OK(cudaSetDevice(device));
    CUDA_OK(cudaGetDeviceFlags(&flags));
    EXPECT((flags & cudaDeviceScheduleMask) ==
           (device ? cudaDeviceScheduleYield : cudaDeviceScheduleSpin));
  }

  // With this flag even a fill of device memory has ended when its call returns.
  int *memory, can, supported;
  CUDA_OK(cudaMalloc(&memory, 1 << 24));
  CUDA_OK(cudaSetDeviceFlags(cudaDeviceSyncMemops));
  CUDA_OK(cudaMemset(memory, 1, 1 << 24));
  CUDA_OK(cudaStreamQuery(0));
  CUDA_OK(cudaSetDeviceFlags(0));
  CUDA_OK(cudaFree(memory));

  CUDA_OK(cudaDeviceCanAccessPeer(&can, 0, 0));
  EXPECT_EQ(can, 0);
  CUDA_OK(cudaDeviceCanAccessPeer(&can, 0, 1));
  CUDA_OK(cudaDeviceGetP2PAttribute(&supported, cudaDevP2PAttrAccessSupported, 0, 1));
  EXPECT(can == 1 && supported == 1);
  FAILS(cudaErrorInvalidDevice, cudaDeviceCanAccessPeer(&can, 0, 2));
  FAILS(cudaErrorInvalidDevice, cudaDeviceGetP2PAttribute(&can, cudaDevP2PAttrAccessSupported, 1, 1));
  FAILS(cudaErrorInvalidValue, cudaDeviceGetP2PAttribute(&can, cudaDeviceP2PAttr(99), 0, 1));

  cudaSharedMemConfig banks;
  CUDA_OK(cudaDeviceSetSharedMemConfig(cudaSharedMemBankSizeEightByte));
  CUDA_OK(cudaDeviceGetSharedMemConfig(&banks));
  EXPECT_EQ(banks, cudaSharedMemBankSizeFourByte);
  size_t width;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  CUDA_OK(cudaDeviceGetTexture1DLinearMaxWidth(&width, &format, 0));
  EXPECT(width >= 1 << 27);
  FAILS(cudaErrorInvalidValue, cudaDeviceGetTexture1DLinearMaxWidth(nullptr, &format, 0));
  CUDA_OK(cudaCtxResetPersistingL2Cache());
  CUDA_OK(cudaProfilerStart());
  CUDA_OK(cudaProfilerStop());

  void *function;
  cudaDriverEntryPointQueryResult status;
  CUDA_OK(cudaGetDriverEntryPoint("cuDeviceGetCount", &function, cudaEnableDefault, &status));
  int count = 0;
  EXPECT(status == cudaDriverEntryPointSuccess && !((int (*)(int *))function)(&count) && count == 2);
}

static void streams() {
  int least, greatest, value;
  unsigned flags;
  cudaStream_t urgent, idle, remote;
  CUDA_OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  EXPECT(greatest < least);
  CUDA_OK(cudaStreamCreateWithPriority(&urgent, cudaStreamNonBlocking, greatest - 9));
  CUDA_OK(cudaStreamCreateWithPriority(&idle, cudaStreamDefault, least + 9));
  FAILS(cudaErrorInvalidValue, cudaStreamCreateWithPriority(&remote, 64, 0));
  for (cudaStream_t stream : {urgent, idle}) {
    CUDA_OK(cudaStreamGetPriority(stream, &value));
    EXPECT_EQ(value, stream == urgent ? greatest : least);
    CUDA_OK(cudaStreamGetFlags(stream, &flags));
    EXPECT(flags == (stream == urgent ? cudaStreamNonBlocking : cudaStreamDefault));
  }
  CUDA_OK(cudaSetDevice(1));
  CUDA_OK(cudaStreamCreate(&remote));
  CUDA_OK(cudaSetDevice(0));
  CUDA_OK(cudaStreamGetDevice(remote, &value));
  EXPECT_EQ(value, 1);
  unsigned long long ids[5];
  int count = 0;
  for (cudaStream_t stream : {urgent, idle, remote, cudaStreamLegacy, cudaStreamPerThread}) {
    CUDA_OK(cudaStreamGetId(stream, &ids[count]));
    for (int i = 0; i < count; i++) EXPECT(ids[i] != ids[count]);
    count++;
  }

  int *number = managed<int>(2);
  cudaStreamAttrValue set = {}, read;
  set.accessPolicyWindow = {number, 4, 0.5f, cudaAccessPropertyPersisting,
                            cudaAccessPropertyStreaming};
  CUDA_OK(cudaStreamSetAttribute(urgent, cudaStreamAttributeAccessPolicyWindow, &set));
  CUDA_OK(cudaStreamCopyAttributes(idle, urgent));
  FAILS(cudaErrorNotSupported, cudaStreamCopyAttributes(remote, urgent));
  CUDA_OK(cudaStreamGetAttribute(idle, cudaStreamAttributeAccessPolicyWindow, &read));
  EXPECT(read.accessPolicyWindow.base_ptr == number && read.accessPolicyWindow.hitRatio == 0.5f);
  CUDA_OK(cudaStreamGetAttribute(idle, cudaStreamAttributeSynchronizationPolicy, &read));
  EXPECT_EQ(read.syncPolicy, cudaSyncPolicyAuto);
  FAILS(cudaErrorInvalidValue, cudaStreamSetAttribute(idle, cudaLaunchAttributeCooperative, &set));

  CUDA_OK(cudaStreamAttachMemAsync(idle, number));
  FAILS(cudaErrorInvalidValue, cudaStreamAttachMemAsync(cudaStreamLegacy, number));
  FAILS(cudaErrorInvalidValue, cudaStreamAttachMemAsync(idle, number, sizeof(int)));
  static cudaStream_t called_on;
  auto callback = [](cudaStream_t stream, cudaError_t error, void *number) {
    called_on = stream;
    *(int *)number *= error ? 0 : 2;
  };
  store<<<1, 1, 0, idle>>>(21, number);
  CUDA_OK(cudaStreamAddCallback(idle, callback, number, 0));
  FAILS(cudaErrorInvalidValue, cudaStreamAddCallback(idle, callback, number, 1));
  CUDA_OK(cudaStreamSynchronize(idle));
  EXPECT(*number == 42 && called_on == idle);
}

static int dynamic_limit() {
  cudaFuncAttributes attributes;
  CUDA_OK(cudaFuncGetAttributes(&attributes, store));
  return attributes.maxDynamicSharedSizeBytes;
}

static void kernels() {
  const char *name;
  size_t offset, size;
  CUDA_OK(cudaFuncGetName(&name, store));
  EXPECT(!strcmp(name, "store"));
  CUDA_OK(cudaFuncGetParamInfo((void *)store, 1, &offset, &size));
  EXPECT(offset == 8 && size == 8);
  FAILS(cudaErrorInvalidValue, cudaFuncGetParamInfo((void *)store, 2, &offset, &size));
  CUDA_OK(cudaFuncSetCacheConfig(store, cudaFuncCachePreferShared));
  CUDA_OK(cudaFuncSetSharedMemConfig(store, cudaSharedMemBankSizeFourByte));
  FAILS(cudaErrorInvalidDeviceFunction, cudaFuncSetCacheConfig(kernels, cudaFuncCachePreferL1));
  FAILS(cudaErrorInvalidValue, cudaFuncSetSharedMemConfig(store, cudaSharedMemConfig(3)));

  int blocks;
  CUDA_OK(cudaOccupancyAvailableDynamicSMemPerBlock(&size, store, 8, 64));
  CUDA_OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store, 64, size));
  EXPECT_EQ(blocks, 8);
  CUDA_OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store, 64, size + 1));
  EXPECT_EQ(blocks, 7);

  cudaKernel_t kernel;
  cudaFunction_t function = nullptr;
  CUDA_OK(cudaGetKernel(&kernel, store));
  CUDA_OK(cudaGetFuncBySymbol(&function, (void *)store));
  EXPECT(function);
  char value = 3;
  int *number = managed<int>();
  void *arguments[] = {&value, &number};
  cudaLaunchConfig_t configuration = {1, 1};
  CUDA_OK(cudaLaunchKernelExC(&configuration, kernel, arguments));
  CUDA_OK(cudaDeviceSynchronize());
  EXPECT_EQ(*number, 3);

  const cudaFuncAttribute limit = cudaFuncAttributeMaxDynamicSharedMemorySize;
  CUDA_OK(cudaKernelSetAttributeForDevice(kernel, limit, 60000, 0));
  CUDA_OK(cudaKernelSetAttributeForDevice(kernel, limit, 50000, 1));
  FAILS(cudaErrorInvalidValue, cudaKernelSetAttributeForDevice(kernel, limit, 1 << 20, 0));
  EXPECT_EQ(dynamic_limit(), 60000);
  CUDA_OK(cudaFuncSetAttribute(store, limit, 70000));
  CUDA_OK(cudaKernelSetAttributeForDevice(kernel, limit, 60000, 0));
  EXPECT_EQ(dynamic_limit(), 70000);
}

static uint64_t bytes_of(cudaMemPool_t pool, cudaMemPoolAttr attribute) {
  uint64_t bytes = 1;
  CUDA_OK(cudaMemPoolGetAttribute(pool, attribute, &bytes));
  return bytes;
}

static void pools() {
  const cudaMemAllocationType PINNED = cudaMemAllocationTypePinned;
  cudaMemLocation here = {cudaMemLocationTypeDevice, 0}, there = {cudaMemLocationTypeDevice, 1};
  cudaMemPoolProps properties = {PINNED, cudaMemHandleTypeNone, here};
  properties.maxSize = 64 << 20;
  cudaMemPool_t pool, standard, current;
  CUDA_OK(cudaMemPoolCreate(&pool, &properties));
  CUDA_OK(cudaMemGetDefaultMemPool(&standard, &here, PINNED));
  CUDA_OK(cudaDeviceGetMemPool(&current, 0));
  EXPECT_EQ(current, standard);
  FAILS(cudaErrorInvalidValue, cudaDeviceSetMemPool(1, pool));
  CUDA_OK(cudaDeviceSetMemPool(0, pool));
  CUDA_OK(cudaMemGetMemPool(&current, &here, PINNED));
  EXPECT_EQ(current, pool);

  uint64_t all = UINT64_MAX, zero = 0;
  CUDA_OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &all));
  EXPECT_EQ(bytes_of(pool, cudaMemPoolAttrReleaseThreshold), all);
  int *first, *second;
  CUDA_OK(cudaMallocAsync(&first, 1024, 0));
  CUDA_OK(cudaMemSetMemPool(&here, PINNED, standard));
  FAILS(cudaErrorMemoryAllocation, cudaMallocFromPoolAsync(&second, 128 << 20, pool, 0));
  CUDA_OK(cudaMallocFromPoolAsync(&second, 2048, pool, 0));
  EXPECT_EQ(bytes_of(pool, cudaMemPoolAttrUsedMemCurrent), 3072u);

  cudaMemAccessFlags flags;
  cudaMemAccessDesc access = {there, cudaMemAccessFlagsProtReadWrite};
  CUDA_OK(cudaMemPoolGetAccess(&flags, pool, &there));
  EXPECT_EQ(flags, cudaMemAccessFlagsProtNone);
  CUDA_OK(cudaMemPoolSetAccess(pool, &access, 1));
  CUDA_OK(cudaMemPoolGetAccess(&flags, pool, &there));
  EXPECT_EQ(flags, cudaMemAccessFlagsProtReadWrite);
  CUDA_OK(cudaStreamSynchronize(0));
  CUDA_OK(cudaSetDevice(1));
  store<<<1, 1>>>(8, first);
  int value;
  CUDA_OK(cudaMemcpy(&value, first, sizeof value, cudaMemcpyDefault));
  EXPECT_EQ(value, 8);
  CUDA_OK(cudaSetDevice(0));

  CUDA_OK(cudaFreeAsync(first, 0));
  CUDA_OK(cudaFreeAsync(second, 0));
  CUDA_OK(cudaStreamSynchronize(0));
  CUDA_OK(cudaMemPoolTrimTo(pool, 1024));
  EXPECT(bytes_of(pool, cudaMemPoolAttrReservedMemCurrent) >= 1024);
  CUDA_OK(cudaMemPoolTrimTo(pool, 0));
  EXPECT_EQ(bytes_of(pool, cudaMemPoolAttrReservedMemCurrent), 0u);
  FAILS(cudaErrorInvalidValue, cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &all));
  CUDA_OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &zero));
  EXPECT_EQ(bytes_of(pool, cudaMemPoolAttrUsedMemHigh), 0u);

  // Each location has a managed pool of its own.
  const cudaMemAllocationType MANAGED = cudaMemAllocationTypeManaged;
  CUDA_OK(cudaMemGetDefaultMemPool(&pool, &here, MANAGED));
  CUDA_OK(cudaMemGetMemPool(&current, &there, MANAGED));
  EXPECT(pool != current);
  FAILS(cudaErrorInvalidValue, cudaMemSetMemPool(&there, MANAGED, pool));
  FAILS(cudaErrorInvalidValue, cudaMemSetMemPool(&here, PINNED, pool));
  properties = {PINNED, cudaMemHandleTypePosixFileDescriptor, {cudaMemLocationTypeHost}};
  FAILS(cudaErrorInvalidValue, cudaMemPoolCreate(&pool, &properties));
}

int main() {
  choosing();
  devices();
  streams();
  kernels();
  pools();
  return finish();
}
