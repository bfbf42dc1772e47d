// Allocation, copies of every shape, symbols, pools, and the errors that the manual lists for them.
// RUN: %conform %s -Wno-deprecated-declarations
#include "Inputs/error.cuh"

#include <numeric>
#include <unistd.h>
#include <vector>

__device__ int table[4] = {1, 2, 3, 4};
__constant__ int factor;
__managed__ int counter = 39;

__global__ void scale_table() { table[threadIdx.x] *= factor; }
__global__ void count() { atomicAdd(&counter, 1); }
__global__ void add_one(int *values) { values[threadIdx.x]++; }

// A constructor that runs before main already has this file's kernels and variables. A destructor
// that runs after it still has the runtime, and what it frees is no leak.
static struct Global {
  void *memory;
  Global() {
    CUDA_OK(cudaMalloc(&memory, 64));
    EXPECT_EQ(counter, 39);
    count<<<1, 1>>>();
    CUDA_OK(cudaGetLastError());
    CUDA_OK(cudaDeviceSynchronize());
  }
  ~Global() { cudaFree(memory); }
} global;

static void linear() {
  int host[4] = {1, 2, 3, 4}, *a, *b;
  CUDA_OK(cudaMalloc(&a, sizeof host));
  CUDA_OK(cudaMalloc(&b, sizeof host));
  EXPECT_EQ(uintptr_t(a) % 256, 0u);
  CUDA_OK(cudaMemcpyAsync(a, host, sizeof host, cudaMemcpyHostToDevice));
  host[0] = -1; // pageable memory was read before the call returned
  CUDA_OK(cudaMemcpy(b, a, sizeof host, cudaMemcpyDefault));
  CUDA_OK(cudaMemset(b + 3, 0x101, sizeof(int)));
  CUDA_OK(cudaMemcpyAsync(host, b, sizeof host, cudaMemcpyDeviceToHost));
  EXPECT(host[0] == 1 && host[2] == 3 && host[3] == 0x01010101);

  CUDA_OK(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  FAILS(cudaErrorInvalidValue, cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
  FAILS(cudaErrorInvalidMemcpyDirection, cudaMemcpy(a, host, 4, cudaMemcpyKind(7)));
  CUDA_OK(cudaFree(a));
  CUDA_OK(cudaFree(b));
  CUDA_OK(cudaFree(nullptr));
  CUDA_OK(cudaMalloc(&a, 0));
  EXPECT(!a);
  FAILS(cudaErrorInvalidValue, cudaMalloc((void **)nullptr, 4));

  size_t available, total, after;
  CUDA_OK(cudaMemGetInfo(&available, &total));
  FAILS(cudaErrorMemoryAllocation, cudaMalloc(&a, total + 1));
  FAILS(cudaErrorMemoryAllocation, cudaMalloc(&a, SIZE_MAX));
  FAILS(cudaErrorMemoryAllocation, cudaMallocManaged(&a, SIZE_MAX));
  CUDA_OK(cudaMalloc(&a, 64 << 20));
  CUDA_OK(cudaMemGetInfo(&after, &total));
  EXPECT(after <= available - (64 << 20));
  CUDA_OK(cudaFree(a));
}

static void pitched() {
  constexpr int W = 5, H = 4, D = 3;
  std::vector<int> in(W * H * D), out(W * H * D, -1);
  std::iota(in.begin(), in.end(), 0);
  cudaPitchedPtr volume;
  cudaExtent whole = {W * sizeof(int), H, D};
  CUDA_OK(cudaMalloc3D(&volume, whole));
  EXPECT(volume.pitch >= whole.width);
  CUDA_OK(cudaMemset3D(volume, 0, whole));
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = {in.data(), whole.width, W, H};
  copy.srcPos = {sizeof(int), 1, 1};
  copy.dstPtr = volume;
  copy.dstPos = {2 * sizeof(int), 0, 0};
  copy.extent = {2 * sizeof(int), 3, 2};
  copy.kind = cudaMemcpyHostToDevice;
  CUDA_OK(cudaMemcpy3D(&copy));
  CUDA_OK(cudaMemcpy2D(out.data(), whole.width, volume.ptr, volume.pitch, whole.width, H * D,
                       cudaMemcpyDeviceToHost));
  for (int i = 0; i < W * H * D; i++) {
    int x = i % W, y = i / W % H, z = i / (W * H);
    bool copied = x >= 2 && x < 4 && y < 3 && z < 2;
    EXPECT_EQ(out[i], copied ? ((z + 1) * H + y + 1) * W + x - 1 : 0);
  }
  FAILS(cudaErrorInvalidPitchValue,
        cudaMemcpy2D(out.data(), 4, volume.ptr, volume.pitch, 8, 2, cudaMemcpyDeviceToHost));
  CUDA_OK(cudaFree(volume.ptr));

  cudaArray_t array;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  CUDA_OK(cudaMallocArray(&array, &format, W, H));
  CUDA_OK(cudaMemcpyToArray(array, 0, 0, in.data(), W * H * sizeof(int), cudaMemcpyHostToDevice));
  CUDA_OK(cudaMemcpy2DFromArray(out.data(), 8, array, 4, 2, 8, 2, cudaMemcpyDeviceToHost));
  EXPECT(out[0] == 11 && out[1] == 12 && out[2] == 16 && out[3] == 17);
  FAILS(cudaErrorInvalidValue,
        cudaMemcpy2DFromArray(out.data(), 8, array, 0, 3, 8, 2, cudaMemcpyDeviceToHost));
  // A direction that puts an array on the host is corrected only here.
  copy = {};
  copy.srcArray = array;
  copy.dstPtr = {out.data(), whole.width, W, H};
  copy.extent = {W, H, 1};
  copy.kind = cudaMemcpyHostToHost;
  CUDA_OK(cudaMemcpy3D(&copy));
  EXPECT_EQ(out[W * H - 1], W * H - 1);
  FAILS(cudaErrorInvalidPitchValue,
        cudaMemcpy2DFromArray(out.data(), 4, array, 0, 0, 8, 1, cudaMemcpyDeviceToHost));
  CUDA_OK(cudaFreeArray(array));
  FAILS(cudaErrorInvalidValue, cudaMalloc3DArray(&array, &format, {4, 4, 5}, cudaArrayCubemap));
  format.y = 8;
  FAILS(cudaErrorInvalidChannelDescriptor, cudaMallocArray(&array, &format, W, H));

  cudaMipmappedArray_t mipmap;
  cudaExtent extent;
  format.y = 0;
  CUDA_OK(cudaMallocMipmappedArray(&mipmap, &format, {16, 4, 0}, 99));
  CUDA_OK(cudaGetMipmappedArrayLevel(&array, mipmap, 3));
  CUDA_OK(cudaArrayGetInfo(nullptr, &extent, nullptr, array));
  EXPECT(extent.width == 2 && extent.height == 1 && extent.depth == 0);
  FAILS(cudaErrorInvalidValue, cudaGetMipmappedArrayLevel(&array, mipmap, 5));
  CUDA_OK(cudaFreeMipmappedArray(mipmap));
}

static void symbols() {
  int three = 3, two[2];
  size_t size;
  CUDA_OK(cudaMemcpyToSymbol(factor, &three, sizeof three));
  scale_table<<<1, 4>>>();
  CUDA_OK(cudaMemcpyFromSymbol(two, table, sizeof two, 2 * sizeof(int)));
  EXPECT(two[0] == 9 && two[1] == 12);
  CUDA_OK(cudaGetSymbolSize(&size, table));
  EXPECT_EQ(size, sizeof table);
  FAILS(cudaErrorInvalidSymbol, cudaMemcpyToSymbol(three, &three, sizeof three));
  counter++;
  count<<<1, 1>>>();
  CUDA_OK(cudaDeviceSynchronize());
  EXPECT_EQ(counter, 42);
}

static cudaMemoryType type_of(const void *pointer) {
  cudaPointerAttributes attributes;
  CUDA_OK(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.type;
}

static void shared_with_host() {
  std::vector<int> own(32, 7);
  int *pinned, *alias, *unified = managed<int>(32);
  EXPECT_EQ(type_of(own.data()), cudaMemoryTypeUnregistered);
  for (int round = 1; round <= 2; round++) {
    CUDA_OK(cudaHostRegister(own.data(), 32 * sizeof(int), cudaHostRegisterMapped));
    FAILS(cudaErrorHostMemoryAlreadyRegistered, cudaHostRegister(&own[1], 4, 0));
    CUDA_OK(cudaHostGetDevicePointer(&alias, own.data(), 0));
    add_one<<<1, 32>>>(alias);
    CUDA_OK(cudaDeviceSynchronize());
    EXPECT_EQ(own[31], 7 + round);
    CUDA_OK(cudaHostUnregister(own.data()));
  }
  FAILS(cudaErrorHostMemoryNotRegistered, cudaHostUnregister(own.data()));
  CUDA_OK(cudaMallocHost(&pinned, 32 * sizeof(int)));
  CUDA_OK(cudaMemcpy(pinned, own.data(), 32 * sizeof(int), cudaMemcpyDefault));
  EXPECT_EQ(pinned[5], 9);
  EXPECT_EQ(type_of(pinned + 3), cudaMemoryTypeHost);
  EXPECT_EQ(type_of(unified + 3), cudaMemoryTypeManaged);
  EXPECT_EQ(type_of(global.memory), cudaMemoryTypeDevice);
  CUDA_OK(cudaFreeHost(pinned));

  int where;
  CUDA_OK(cudaMemPrefetchAsync(unified, 128, {cudaMemLocationTypeHost, 0}, 0));
  CUDA_OK(
      cudaMemRangeGetAttribute(&where, 4, cudaMemRangeAttributeLastPrefetchLocation, unified, 128));
  EXPECT_EQ(where, cudaCpuDeviceId);
  FAILS(cudaErrorInvalidValue,
        cudaMemPrefetchAsync(global.memory, 4, {cudaMemLocationTypeDevice, 0}, 0));
}

// Unlike cudaMemcpyAsync, a batch can be told to read pageable memory in its stream's turn.
static void batch() {
  cudaStream_t stream;
  CUDA_OK(cudaStreamCreate(&stream));
  int source = 1, *target = managed<int>();
  void *to = target;
  const void *from = &source;
  size_t size = sizeof source, first = 0;
  cudaMemcpyAttributes attributes = {};
  auto copy = [&] { return cudaMemcpyBatchAsync(&to, &from, &size, 1, &attributes, &first, 1, stream); };
  FAILS(cudaErrorInvalidValue, copy());
  attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  auto change = [](void *value) { usleep(5000), *(int *)value = 2; };
  CUDA_OK(cudaLaunchHostFunc(stream, change, &source));
  CUDA_OK(copy());
  CUDA_OK(cudaStreamSynchronize(stream));
  EXPECT_EQ(*target, 2);
  CUDA_OK(cudaStreamDestroy(stream));
}

static void pools() {
  cudaMemPool_t pool;
  cudaStream_t stream;
  uint64_t used;
  int *values, result;
  CUDA_OK(cudaDeviceGetDefaultMemPool(&pool, 0));
  CUDA_OK(cudaStreamCreate(&stream));
  CUDA_OK(cudaMallocAsync(&values, 512, stream));
  CUDA_OK(cudaMemsetAsync(values, 0, 512, stream));
  add_one<<<1, 32, 0, stream>>>(values);
  CUDA_OK(cudaMemcpyAsync(&result, values + 31, 4, cudaMemcpyDeviceToHost, stream));
  EXPECT_EQ(result, 1);
  CUDA_OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
  EXPECT_EQ(used, 512u);
  add_one<<<1, 32, 0, stream>>>(values);
  CUDA_OK(cudaFreeAsync(values, stream));
  CUDA_OK(cudaStreamSynchronize(stream));
  CUDA_OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
  EXPECT_EQ(used, 0u);
  FAILS(cudaErrorInvalidValue, cudaMemPoolDestroy(pool));
  CUDA_OK(cudaStreamDestroy(stream));
}

int main() {
  EXPECT_EQ(counter, 40);
  linear();
  pitched();
  symbols();
  shared_with_host();
  batch();
  pools();
  return finish();
}
