// The less common copies and fills, and what can be read back of memory, textures and libraries.
// UNSUPPORTED: through-nvcc
// RUN: %cusim-nvcc -fatbin %S/Inputs/module.cu -o %t.fatbin
// RUN: %conform %s --devices 2 -- %t.fatbin
#include "Inputs/error.cuh"

#include <string.h>

__constant__ char letters[8];

static const char TEXT[] = "abcdefghijklmnop";
static const cudaMemcpyKind UP = cudaMemcpyHostToDevice, DOWN = cudaMemcpyDeviceToHost;
static cudaStream_t stream;
static char *out; // pinned

// Whether the stream leaves this text in `out`, which is then cleared.
static bool gives(const char *text) {
  CUDA_OK(cudaStreamSynchronize(stream));
  bool same = !strcmp(out, text);
  memset(out, 0, 32);
  return same;
}

static void pitched() {
  char *rows;
  size_t pitch;
  CUDA_OK(cudaMallocPitch(&rows, &pitch, 4, 4));
  EXPECT(pitch >= 4);
  CUDA_OK(cudaMemcpy2DAsync(rows, pitch, TEXT, 4, 4, 4, UP, stream));
  CUDA_OK(cudaMemset2DAsync(rows + 1, pitch, '.', 2, 2, stream));
  CUDA_OK(cudaMemcpy2DAsync(out, 4, rows, pitch, 4, 4, DOWN, stream));
  EXPECT(gives("a..de..hijklmnop"));
  FAILS(cudaErrorInvalidPitchValue, cudaMemcpy2DAsync(out, 3, rows, pitch, 4, 4, DOWN, stream));

  // The same rows, as two slices of two.
  cudaMemcpy3DParms box = {};
  box.srcPtr = {rows, pitch, 4, 2};
  box.dstPtr = {out, 2, 2, 2};
  box.extent = {2, 2, 2};
  box.kind = DOWN;
  CUDA_OK(cudaMemset3DAsync(box.srcPtr, '#', {1, 1, 2}, stream));
  CUDA_OK(cudaMemcpy3DAsync(&box, stream));
  EXPECT(gives("#.e.#jmn"));
  box.kind = cudaMemcpyKind(7);
  FAILS(cudaErrorInvalidMemcpyDirection, cudaMemcpy3DAsync(&box, stream));

  char *remote;
  CUDA_OK(cudaSetDevice(1));
  CUDA_OK(cudaMalloc(&remote, 8));
  CUDA_OK(cudaSetDevice(0));
  cudaMemcpy3DPeerParms peer = {};
  peer.srcPtr = box.srcPtr;
  peer.srcPos = {2, 0, 0};
  peer.dstPtr = {remote, 2, 2, 2};
  peer.dstDevice = 1;
  peer.extent = box.extent;
  CUDA_OK(cudaMemcpy3DPeerAsync(&peer, stream));
  CUDA_OK(cudaMemcpyPeerAsync(remote, 1, rows, 0, 1, stream));
  FAILS(cudaErrorInvalidDevice, cudaMemcpyPeerAsync(remote, 2, rows, 0, 1, stream));
  CUDA_OK(cudaMemcpyAsync(out, remote, 8, DOWN, stream));
  EXPECT(gives("#d.hklop"));
  char pageable[9] = {};
  peer.dstPtr.ptr = pageable;
  CUDA_OK(cudaMemcpy3DPeer(&peer));
  EXPECT(!strcmp(pageable, ".d.hklop"));
  CUDA_OK(cudaFree(remote));
  CUDA_OK(cudaFree(rows));
}

static void symbols() {
  void *address = nullptr;
  FAILS(cudaErrorInvalidSymbol, cudaGetSymbolAddress(&address, TEXT));
  EXPECT(!address);
  CUDA_OK(cudaGetSymbolAddress(&address, letters));
  CUDA_OK(cudaMemcpyAsync(address, TEXT, 8, UP, stream));
  CUDA_OK(cudaMemcpyToSymbolAsync(letters, "XY", 2, 3, UP, stream));
  CUDA_OK(cudaMemcpyFromSymbolAsync(out, letters, 4, 2, DOWN, stream));
  EXPECT(gives("cXYf"));
  FAILS(cudaErrorInvalidMemcpyDirection, cudaMemcpyToSymbolAsync(letters, out, 1, 0, DOWN, stream));
  FAILS(cudaErrorInvalidSymbol, cudaMemcpyFromSymbolAsync(out, TEXT, 1, 0, DOWN, stream));
}

// Four rows of two texels, each of two bytes.
static cudaArray_t new_array() {
  cudaArray_t array;
  cudaChannelFormatDesc format = cudaCreateChannelDesc<uchar2>();
  CUDA_OK(cudaMallocArray(&array, &format, 2, 4, cudaArraySurfaceLoadStore));
  CUDA_OK(cudaMemcpyToArrayAsync(array, 0, 0, TEXT, 16, UP, stream));
  return array;
}

static void arrays() {
  cudaArray_t from = new_array(), to = new_array();
  cudaChannelFormatDesc format;
  CUDA_OK(cudaGetChannelDesc(&format, to));
  EXPECT(format.x == 8 && format.y == 8 && !format.z && format.f == cudaChannelFormatKindUnsigned);
  CUDA_OK(cudaMemcpy2DFromArrayAsync(out, 2, from, 2, 1, 2, 3, DOWN, stream));
  EXPECT(gives("ghklop"));
  CUDA_OK(cudaMemcpyFromArrayAsync(out, from, 2, 1, 6, DOWN, stream));
  EXPECT(gives("ghijkl"));
  CUDA_OK(cudaMemcpy2DArrayToArray(to, 0, 0, from, 2, 2, 2, 2));
  CUDA_OK(cudaMemcpyArrayToArray(to, 2, 2, from, 0, 0, 4));
  CUDA_OK(cudaMemcpyFromArray(out, to, 0, 0, 16, DOWN));
  EXPECT(gives("klcdopghijabcdop"));
  FAILS(cudaErrorInvalidValue, cudaMemcpy2DArrayToArray(to, 2, 0, from, 0, 0, 4, 1));
  FAILS(cudaErrorInvalidMemcpyDirection, cudaMemcpyFromArray(out, to, 0, 0, 2, UP));
  CUDA_OK(cudaFreeArray(from));
  CUDA_OK(cudaFreeArray(to));
}

static void descriptors() {
  cudaResourceDesc resource = {cudaResourceTypeArray}, read = {};
  cudaArray_t array = resource.res.array.array = new_array();
  cudaTextureDesc sampling = {{cudaAddressModeMirror}};
  sampling.normalizedCoords = 1;
  cudaResourceViewDesc view = {cudaResViewFormatUnsignedShort1, 2, 4};
  cudaTextureObject_t plain, viewed;
  cudaSurfaceObject_t surface;
  CUDA_OK(cudaCreateTextureObject(&plain, &resource, &sampling, nullptr));
  CUDA_OK(cudaCreateTextureObject(&viewed, &resource, &sampling, &view));
  CUDA_OK(cudaCreateSurfaceObject(&surface, &resource));
  CUDA_OK(cudaGetTextureObjectResourceDesc(&read, plain));
  EXPECT(read.resType == cudaResourceTypeArray && read.res.array.array == array);
  CUDA_OK(cudaGetSurfaceObjectResourceDesc(&(read = {}), surface));
  EXPECT_EQ(read.res.array.array, array);
  CUDA_OK(cudaGetTextureObjectTextureDesc(&(sampling = {}), plain));
  EXPECT(sampling.addressMode[0] == cudaAddressModeMirror && sampling.normalizedCoords);
  CUDA_OK(cudaGetTextureObjectResourceViewDesc(&(view = {}), viewed));
  EXPECT(view.format == cudaResViewFormatUnsignedShort1 && view.height == 4);
  FAILS(cudaErrorInvalidValue, cudaGetTextureObjectResourceViewDesc(&view, plain));
  CUDA_OK(cudaDestroyTextureObject(plain));
  CUDA_OK(cudaDestroyTextureObject(viewed));
  CUDA_OK(cudaDestroySurfaceObject(surface));
  CUDA_OK(cudaFreeArray(array));
}

static void prefetches() {
  void *ranges[] = {managed<int>(), managed<int>(), managed<int>()};
  size_t sizes[] = {4, 4, 4}, firsts[] = {0, 2};
  cudaMemLocation locations[] = {{cudaMemLocationTypeDevice, 1}, {cudaMemLocationTypeHost}};
  CUDA_OK(cudaMemPrefetchBatchAsync(ranges, sizes, 3, locations, firsts, 2, 0, stream));
  FAILS(cudaErrorInvalidValue,
        cudaMemPrefetchBatchAsync(ranges, sizes, 3, locations, firsts + 1, 1, 0, stream));
  CUDA_OK(cudaMemAdvise(ranges[1], 4, cudaMemAdviseSetReadMostly, locations[0]));
  CUDA_OK(cudaStreamSynchronize(stream));
  cudaMemRangeAttribute asked[] = {cudaMemRangeAttributeLastPrefetchLocation,
                                   cudaMemRangeAttributeReadMostly};
  int location, read_mostly;
  void *answers[] = {&location, &read_mostly};
  for (int i = 0; i < 3; i++) {
    CUDA_OK(cudaMemRangeGetAttributes(answers, sizes, asked, 2, ranges[i], 4));
    EXPECT(location == (i < 2 ? 1 : cudaCpuDeviceId) && read_mostly == (i == 1));
  }
  FAILS(cudaErrorInvalidValue, cudaMemRangeGetAttributes(answers, sizes, asked, 2, out, 4));
}

static void library(const char *path) {
  cudaLibrary_t library;
  CUDA_OK(cudaLibraryLoadFromFile(&library, path, nullptr, nullptr, 0, nullptr, nullptr, 0));
  unsigned count;
  cudaKernel_t kernels[3] = {}, scale;
  CUDA_OK(cudaLibraryGetKernelCount(&count, library));
  CUDA_OK(cudaLibraryEnumerateKernels(kernels, 3, library));
  CUDA_OK(cudaLibraryGetKernel(&scale, library, "scale"));
  EXPECT(count == 2 && (kernels[0] == scale) != (kernels[1] == scale) && !kernels[2]);
  void *address;
  size_t size;
  int factors[2];
  CUDA_OK(cudaLibraryGetGlobal(&address, &size, library, "factors"));
  CUDA_OK(cudaMemcpy(factors, address, sizeof factors, DOWN));
  EXPECT(size == sizeof factors && factors[0] == 2 && factors[1] == 3);
  CUDA_OK(cudaLibraryGetManaged(&address, nullptr, library, "launches"));
  EXPECT_EQ(*(int *)address, 10);
  FAILS(cudaErrorSymbolNotFound, cudaLibraryGetManaged(&address, &size, library, "factors"));
  FAILS(cudaErrorSymbolNotFound, cudaLibraryGetGlobal(&address, &size, library, "absent"));
  FAILS(cudaErrorInvalidValue, cudaLibraryGetGlobal(nullptr, nullptr, library, "factors"));
  CUDA_OK(cudaLibraryUnload(library));
}

int main(int, char **arguments) {
  CUDA_OK(cudaStreamCreate(&stream));
  unsigned flags = cudaHostAllocPortable | cudaHostAllocMapped, read;
  FAILS(cudaErrorInvalidValue, cudaHostAlloc(&out, 32, 1 << 8));
  CUDA_OK(cudaHostAlloc(&out, 32, flags));
  CUDA_OK(cudaHostGetFlags(&read, out + 5));
  EXPECT_EQ(read, flags);
  FAILS(cudaErrorInvalidValue, cudaHostGetFlags(&read, &flags));
  memset(out, 0, 32);
  pitched();
  symbols();
  arrays();
  descriptors();
  prefetches();
  library(arguments[1]);
  CUDA_OK(cudaFreeHost(out));
  return finish();
}
