// The driver API: allocations, fills, copies, pools and mappings.
// RUN: %conform %s -lcuda
#include "Inputs/driver.cuh"

#include <numeric>

static CUstream stream;
static CUmemLocation on_device = {CU_MEM_LOCATION_TYPE_DEVICE, 0};

__global__ void increment(int *value) { ++*value; }
__global__ void paint(cudaSurfaceObject_t surface) { surf3Dwrite<short>(-7, surface, 4, 1, 1); }

// Memory that the host and a kernel both reach.
static void expect_shared(void *on_host, CUdeviceptr address) {
  *(int *)on_host = 41;
  increment<<<1, 1, 0, stream>>>((int *)address);
  OK(cuStreamSynchronize(stream));
  EXPECT_EQ(*(int *)on_host, 42);
}

static void host_memory() {
  void *pinned;
  CUdeviceptr address;
  unsigned flags, wanted = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
  OK(cuMemAllocHost(&pinned, 64));
  expect_shared(pinned, (CUdeviceptr)pinned);
  OK(cuMemFreeHost(pinned));
  REFUSED(INVALID_VALUE, cuMemHostAlloc(&pinned, 64, 0x80));
  OK(cuMemHostAlloc(&pinned, 64, wanted));
  OK(cuMemHostGetFlags(&flags, (char *)pinned + 8));
  EXPECT_EQ(flags, wanted);
  REFUSED(INVALID_VALUE, cuMemHostGetDevicePointer(&address, pinned, 1));
  OK(cuMemFreeHost(pinned));
  REFUSED(INVALID_VALUE, cuMemHostGetFlags(&flags, &flags));

  alignas(4096) static int page[1024];
  OK(cuMemHostRegister(page, sizeof page, CU_MEMHOSTREGISTER_DEVICEMAP));
  REFUSED(HOST_MEMORY_ALREADY_REGISTERED, cuMemHostRegister(page, sizeof page, 0));
  OK(cuMemHostGetDevicePointer(&address, page + 3, 0));
  expect_shared(page + 3, address);
  OK(cuMemHostUnregister(page));
  REFUSED(HOST_MEMORY_NOT_REGISTERED, cuMemHostUnregister(page));
  REFUSED(INVALID_VALUE, cuMemHostGetDevicePointer(&address, page, 0));
}

static void managed_memory() {
  CUdeviceptr address;
  REFUSED(INVALID_VALUE, cuMemAllocManaged(&address, 0, CU_MEM_ATTACH_GLOBAL));
  REFUSED(INVALID_VALUE, cuMemAllocManaged(&address, 4096, CU_MEM_ATTACH_SINGLE));
  OK(cuMemAllocManaged(&address, 4096, CU_MEM_ATTACH_GLOBAL));
  expect_shared((void *)address, address);
  OK(cuStreamAttachMemAsync(stream, address, 0, CU_MEM_ATTACH_GLOBAL));
  REFUSED(INVALID_VALUE, cuStreamAttachMemAsync(stream, address, 4, CU_MEM_ATTACH_GLOBAL));
  auto said = [&](CUmem_range_attribute attribute) {
    int value = 99, again = 98;
    void *answer = &again;
    size_t size = sizeof value;
    OK(cuMemRangeGetAttribute(&value, size, attribute, address, 4096));
    OK(cuMemRangeGetAttributes(&answer, &size, &attribute, 1, address, 4096));
    EXPECT_EQ(again, value);
    return value;
  };
  OK(cuMemAdvise(address, 4096, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, {CU_MEM_LOCATION_TYPE_HOST}));
  EXPECT_EQ(said(CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION), CU_DEVICE_CPU);
  OK(cuMemAdvise(address, 4096, CU_MEM_ADVISE_SET_READ_MOSTLY, on_device));
  EXPECT_EQ(said(CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY), 1);
  REFUSED(INVALID_VALUE, cuMemPrefetchAsync(address, 4096, on_device, 1, stream));
  OK(cuMemPrefetchAsync(address, 4096, on_device, 0, stream));
  OK(cuStreamSynchronize(stream));
  EXPECT_EQ(said(CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION), 0);

  CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_HOST_POINTER,
                                 CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_CONTEXT};
  unsigned is_managed = 0;
  CUdeviceptr for_host, for_device;
  CUcontext owner, current;
  void *answers[] = {&is_managed, &for_host, &for_device, &owner};
  OK(cuCtxGetCurrent(&current));
  OK(cuPointerGetAttributes(4, asked, answers, address + 8));
  EXPECT(is_managed && for_host == address + 8 && for_device == address + 8 && owner == current);
  OK(cuPointerGetAttributes(4, asked, answers, (CUdeviceptr)&owner));
  EXPECT(!is_managed && !for_host && !for_device && !owner);
  OK(cuMemFree(address));
}

static void fills() {
  CUdeviceptr start;
  size_t pitch;
  REFUSED(INVALID_VALUE, cuMemAllocPitch(&start, &pitch, 20, 4, 2));
  OK(cuMemAllocPitch(&start, &pitch, 20, 4, 4));
  int alignment;
  OK(cuDeviceGetAttribute(&alignment, CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, 0));
  EXPECT(pitch >= 20 && pitch % alignment == 0);
  // Each fill sets three elements of some rows, from byte 4 on, and nothing else.
  auto expect_filled = [&](CUresult result, size_t element_bytes, size_t rows) {
    OK(result);
    for (size_t y = 0; y < 4; y++) {
      unsigned char row[20];
      OK(cuMemcpyDtoH(row, start + y * pitch, sizeof row));
      for (size_t x = 0; x < sizeof row; x++)
        EXPECT_EQ(row[x], y < rows && x - 4 < 3 * element_bytes ? x % element_bytes + 1 : 0);
    }
    OK(cuMemsetD8(start, 0, 4 * pitch));
  };
  CUdeviceptr to = start + 4;
  expect_filled(cuMemsetD8(start, 0, 4 * pitch), 1, 0);
  expect_filled(cuMemsetD8(to, 1, 3), 1, 1);
  expect_filled(cuMemsetD8Async(to, 1, 3, stream), 1, 1);
  expect_filled(cuMemsetD16(to, 0x0201, 3), 2, 1);
  expect_filled(cuMemsetD16Async(to, 0x0201, 3, stream), 2, 1);
  expect_filled(cuMemsetD32Async(to, 0x04030201, 3, stream), 4, 1);
  expect_filled(cuMemsetD2D8(to, pitch, 1, 3, 2), 1, 2);
  expect_filled(cuMemsetD2D8Async(to, pitch, 1, 3, 2, stream), 1, 2);
  expect_filled(cuMemsetD2D16(to, pitch, 0x0201, 3, 2), 2, 2);
  expect_filled(cuMemsetD2D16Async(to, pitch, 0x0201, 3, 2, stream), 2, 2);
  expect_filled(cuMemsetD2D32Async(to, pitch, 0x04030201, 3, 2, stream), 4, 2);
  REFUSED(INVALID_VALUE, cuMemsetD16(start + 1, 0, 1));
  REFUSED(INVALID_VALUE, cuMemsetD32Async(start + 2, 0, 1, stream));
  REFUSED(INVALID_VALUE, cuMemsetD2D16(start, 7, 0, 1, 2));
  REFUSED(INVALID_VALUE, cuMemsetD2D8(start, 2, 0, 3, 2));
  OK(cuMemFree(start));
}

// A value is handed along a row of cells, by a different call each time.
static void linear_copies() {
  CUdeviceptr cells;
  OK(cuMemAlloc(&cells, 8 * sizeof(int)));
  auto cell = [&](int index) { return cells + index * sizeof(int); };
  int first = 0x11223344, second = 5, last = 0;
  OK(cuMemcpyHtoDAsync(cell(0), &first, 4, stream));
  OK(cuMemcpyDtoD(cell(1), cell(0), 4));
  OK(cuMemcpyDtoDAsync(cell(2), cell(1), 4, stream));
  OK(cuMemcpy(cell(3), cell(2), 4));
  OK(cuMemcpyAsync(cell(4), cell(3), 4, stream));
  CUdeviceptr to[] = {cell(5), cell(6)}, from[] = {cell(4), (CUdeviceptr)&second};
  size_t sizes[] = {4, 4}, firsts[] = {0, 1};
  CUmemcpyAttributes attributes[2] = {{CU_MEMCPY_SRC_ACCESS_ORDER_STREAM}};
  REFUSED(INVALID_VALUE, cuMemcpyBatchAsync(to, from, sizes, 2, attributes, firsts, 2, stream));
  attributes[1].srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL;
  OK(cuMemcpyBatchAsync(to, from, sizes, 2, attributes, firsts, 2, stream));
  second = 6;
  OK(cuMemcpyDtoHAsync(&last, cell(5), 4, stream));
  OK(cuStreamSynchronize(stream));
  EXPECT_EQ(last, first);
  OK(cuMemcpy((CUdeviceptr)&last, cell(6), 4));
  EXPECT_EQ(last, 5);
  OK(cuMemFree(cells));
}

static void boxes() {
  short given[3][4][5], back[2][2][3] = {};
  std::iota(&given[0][0][0], &given[0][0][0] + 60, 0);
  CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_ARRAY};
  CUarray &array = resource.res.array.hArray;
  CUDA_ARRAY3D_DESCRIPTOR shape = {
      4, 2, 2, CU_AD_FORMAT_SIGNED_INT16, 3, CUDA_ARRAY3D_SURFACE_LDST};
  REFUSED(INVALID_VALUE, cuArray3DCreate(&array, &shape));
  shape.NumChannels = 1;
  OK(cuArray3DCreate(&array, &shape));
  CUDA_MEMCPY3D in = {4, 1, 1, 0, CU_MEMORYTYPE_HOST, given}, out = {};
  in.srcPitch = sizeof given[0][0], in.srcHeight = 4;
  in.dstMemoryType = CU_MEMORYTYPE_ARRAY, in.dstArray = array, in.dstXInBytes = 1;
  in.WidthInBytes = 6, in.Height = in.Depth = 2;
  REFUSED(INVALID_VALUE, cuMemcpy3D(&in));
  in.dstXInBytes = 2, in.dstLOD = 1;
  REFUSED(INVALID_VALUE, cuMemcpy3D(&in));
  in.dstLOD = 0;
  OK(cuMemcpy3D(&in));

  CUsurfObject surface;
  resource.flags = 1;
  REFUSED(INVALID_VALUE, cuSurfObjectCreate(&surface, &resource));
  resource.flags = 0;
  OK(cuSurfObjectCreate(&surface, &resource));
  paint<<<1, 1, 0, stream>>>(surface);
  out.srcMemoryType = CU_MEMORYTYPE_ARRAY, out.srcArray = array, out.srcXInBytes = 2;
  out.dstMemoryType = CU_MEMORYTYPE_HOST, out.dstHost = back, out.dstPitch = 6, out.dstHeight = 2;
  out.WidthInBytes = 6, out.Height = out.Depth = 2;
  OK(cuMemcpy3DAsync(&out, stream));
  OK(cuStreamSynchronize(stream));
  given[2][2][3] = -7;
  for (int z = 0; z < 2; z++)
    for (int y = 0; y < 2; y++)
      for (int x = 0; x < 3; x++) EXPECT_EQ(back[z][y][x], given[z + 1][y + 1][x + 2]);
  OK(cuSurfObjectDestroy(surface));
  REFUSED(INVALID_VALUE, cuSurfObjectDestroy(surface));
  OK(cuArrayDestroy(array));
}

static void rectangles(bool misuse) {
  char text[] = "abcdefghijkl", back[] = "........";
  CUdeviceptr start;
  OK(cuMemAlloc(&start, 32));
  CUDA_MEMCPY2D in = {1, 1, CU_MEMORYTYPE_HOST, text, 0, nullptr, 4};
  in.dstMemoryType = CU_MEMORYTYPE_DEVICE, in.dstDevice = start, in.dstPitch = 7, in.dstY = 2;
  in.WidthInBytes = 3, in.Height = 2;
  OK(cuMemcpy2DUnaligned(&in));
  CUDA_MEMCPY2D out = {0, 2, CU_MEMORYTYPE_UNIFIED, nullptr, start, nullptr, 7};
  out.dstMemoryType = CU_MEMORYTYPE_HOST, out.dstHost = back, out.dstPitch = 4, out.dstXInBytes = 1;
  out.WidthInBytes = 3, out.Height = 2;
  OK(cuMemcpy2DAsync(&out, stream));
  OK(cuStreamSynchronize(stream));
  EXPECT(!strcmp(back, ".fgh.jkl"));
  out.dstPitch = 3;
  REFUSED(INVALID_VALUE, cuMemcpy2DAsync(&out, stream));
  out.dstPitch = 1ULL << 40, out.Height = 1;
  REFUSED(INVALID_VALUE, cuMemcpy2DUnaligned(&out));
  // Host memory that is said to be the device's. This is apart because --check warns of it.
  // RUN: %if !through-nvcc %{ %cusim-run -I%root/test/include %s -lcuda -- misuse %}
  in.dstDevice = (CUdeviceptr)back, in.dstPitch = 4, in.dstY = 0;
  if (misuse) REFUSED(INVALID_VALUE, cuMemcpy2D(&in));
  OK(cuMemFree(start));
}

static cuuint64_t figure(CUmemoryPool pool, CUmemPool_attribute attribute) {
  cuuint64_t value = 99;
  OK(cuMemPoolGetAttribute(pool, attribute, &value));
  return value;
}

static void pools() {
  CUmemoryPool standard, same, pool;
  OK(cuDeviceGetDefaultMemPool(&standard, 0));
  OK(cuMemGetDefaultMemPool(&same, &on_device, CU_MEM_ALLOCATION_TYPE_PINNED));
  EXPECT_EQ(same, standard);
  REFUSED(INVALID_VALUE, cuMemGetDefaultMemPool(&same, &on_device, CU_MEM_ALLOCATION_TYPE_INVALID));
  REFUSED(INVALID_VALUE, cuMemPoolDestroy(standard));
  CUmemPoolProps properties = {CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, on_device};
  properties.maxSize = 64 << 20;
  OK(cuMemPoolCreate(&pool, &properties));
  cuuint64_t kept = 1ULL << 40;
  OK(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept));
  EXPECT_EQ(figure(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD), kept);
  REFUSED(INVALID_VALUE, cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH, &kept));

  CUdeviceptr a, b;
  REFUSED(OUT_OF_MEMORY, cuMemAllocFromPoolAsync(&b, 128 << 20, pool, stream));
  OK(cuMemAllocAsync(&a, 1024, stream));
  OK(cuMemAllocFromPoolAsync(&b, 2048, pool, stream));
  OK(cuMemsetD32Async(a, 8, 1, stream));
  OK(cuMemcpyDtoDAsync(b, a, 4, stream));
  EXPECT_EQ(read(b), 8);
  EXPECT_EQ(figure(standard, CU_MEMPOOL_ATTR_USED_MEM_CURRENT), 1024);
  EXPECT_EQ(figure(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT), 2048);
  OK(cuMemFreeAsync(a, stream));
  OK(cuMemFreeAsync(b, stream));
  OK(cuStreamSynchronize(stream));
  EXPECT_EQ(figure(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT), 0);
  EXPECT(figure(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT) >= 2048);
  OK(cuMemPoolTrimTo(pool, 0));
  EXPECT_EQ(figure(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT), 0);
  OK(cuMemPoolDestroy(pool));
}

static void mappings() {
  CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED}, found = {};
  properties.location = on_device;
  size_t size;
  CUdeviceptr start;
  CUmemGenericAllocationHandle handle, retained;
  unsigned long long flags;
  OK(cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  OK(cuMemAddressReserve(&start, size, 0, 0, 0));
  OK(cuMemCreate(&handle, size, &properties, 0));
  REFUSED(INVALID_VALUE, cuMemRetainAllocationHandle(&retained, (void *)start));
  OK(cuMemMap(start, size, 0, handle, 0));
  OK(cuMemRelease(handle));
  for (auto given : {CU_MEM_ACCESS_FLAGS_PROT_READ, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}) {
    CUmemAccessDesc access = {on_device, given};
    OK(cuMemSetAccess(start, size, &access, 1));
    OK(cuMemGetAccess(&flags, &on_device, start));
    EXPECT_EQ(flags, given);
  }
  OK(cuMemRetainAllocationHandle(&retained, (void *)(start + 100)));
  EXPECT_EQ(retained, handle);
  OK(cuMemUnmap(start, size));
  REFUSED(INVALID_VALUE, cuMemGetAccess(&flags, &on_device, start));
  OK(cuMemGetAllocationPropertiesFromHandle(&found, retained));
  EXPECT(found.type == properties.type && found.location.type == on_device.type);
  OK(cuMemRelease(retained));
  OK(cuMemAddressFree(start, size));
}

static void current_pool() {
  CUmemLocation here = on_device;
  CUmemPoolProps properties = {CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, here};
  CUmemoryPool standard, own, current;
  OK(cuDeviceGetDefaultMemPool(&standard, 0));
  OK(cuMemPoolCreate(&own, &properties));
  OK(cuDeviceSetMemPool(0, own));
  OK(cuMemGetMemPool(&current, &here, properties.allocType));
  EXPECT_EQ(current, own);
  OK(cuMemSetMemPool(&here, properties.allocType, standard));
  OK(cuDeviceGetMemPool(&current, 0));
  EXPECT_EQ(current, standard);
  OK(cuMemPoolDestroy(own));
}

int main(int count, char **) {
  CUDA_OK(cudaSetDevice(0));
  OK(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
  host_memory();
  managed_memory();
  fills();
  linear_copies();
  boxes();
  rectangles(count > 1);
  pools();
  current_pool();
  mappings();
  OK(cuStreamDestroy(stream));
  return finish();
}
