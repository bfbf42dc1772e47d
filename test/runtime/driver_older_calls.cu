// The driver API: what PyCUDA, ctypes and the wheels for CUDA 12 call, and arrays.
// RUN: %conform %s -lcuda -Wno-deprecated-declarations
#include "Inputs/driver.cuh"

#include <cudaProfiler.h>
#include <cudaTypedefs.h>

extern "C" __global__ void stamp(float *out, int base, float step) {
  extern __shared__ float row[];
  row[threadIdx.x] = base + step * (threadIdx.x + blockDim.x * (blockIdx.x + 2 * blockIdx.y));
  out[threadIdx.x + blockDim.x * (blockIdx.x + 2 * blockIdx.y)] = row[threadIdx.x];
}

static void staged_launch(CUfunction function) {
  float *out = managed<float>(24);
  REFUSED(INVALID_VALUE, cuFuncSetBlockShape(function, 0, 1, 1));
  REFUSED(INVALID_VALUE, cuParamSeti(function, -4, 1));
  REFUSED(INVALID_VALUE, cuParamSetSize(function, 1 << 20));
  OK(cuFuncSetBlockShape(function, 4, 1, 1));
  OK(cuFuncSetSharedSize(function, 16));
  OK(cuParamSetv(function, 0, &out, sizeof out));
  OK(cuParamSeti(function, 8, 100));
  OK(cuParamSetf(function, 12, 0.5f));
  OK(cuParamSetSize(function, 16));
  OK(cuLaunchGrid(function, 2, 3));
  OK(cuParamSeti(function, 8, 7));
  OK(cuLaunch(function));
  OK(cuCtxSynchronize());
  for (int i = 0; i < 24; i++) EXPECT_EQ(out[i], (i < 4 ? 7 : 100) + 0.5f * i);
}

static void queries(CUfunction function) {
  CUmodule module;
  CUfunctionLoadingState state;
  OK(cuFuncIsLoaded(&state, function));
  EXPECT_EQ(state, CU_FUNCTION_LOADING_STATE_LOADED);
  OK(cuFuncGetModule(&module, function));
  EXPECT(module);
  REFUSED(NOT_SUPPORTED, cuProfilerInitialize("a", "b", CU_OUT_CSV));
  int plain, flagged, grid, block;
  size_t bytes;
  OK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&plain, function, 128, 0));
  OK(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&flagged, function, 128, 0, 1));
  EXPECT_EQ(flagged, plain);
  OK(cuOccupancyAvailableDynamicSMemPerBlock(&bytes, function, 8, 128));
  OK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&plain, function, 128, bytes));
  EXPECT_EQ(plain, 8);
  OK(cuOccupancyMaxPotentialBlockSizeWithFlags(&grid, &block, function, nullptr, 0, 256, 0));
  EXPECT_EQ(block, 256);
}

static void pointers() {
  CUdeviceptr first, second;
  unsigned long long ids[2];
  unsigned on = 1, answer = 0;
  OK(cuMemAlloc(&first, 64));
  OK(cuPointerGetAttribute(&ids[0], CU_POINTER_ATTRIBUTE_BUFFER_ID, first + 8));
  OK(cuMemFree(first));
  OK(cuMemAlloc(&second, 64));
  OK(cuPointerGetAttribute(&ids[1], CU_POINTER_ATTRIBUTE_BUFFER_ID, second));
  EXPECT(ids[0] != ids[1]);
  OK(cuPointerGetAttribute(&answer, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, second));
  EXPECT_EQ(answer, (unsigned)CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE);

  // With this attribute the fill has ended when it returns, so another stream may read the memory.
  REFUSED(INVALID_VALUE, cuPointerSetAttribute(&on, CU_POINTER_ATTRIBUTE_IS_MANAGED, second));
  OK(cuPointerSetAttribute(&on, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, second));
  answer = 0;
  OK(cuPointerGetAttribute(&answer, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, second));
  EXPECT_EQ(answer, 1u);
  CUstream apart;
  OK(cuStreamCreate(&apart, CU_STREAM_NON_BLOCKING));
  OK(cuMemsetD32(second, 5, 16));
  OK(cuMemcpyDtoHAsync(&answer, second, 4, apart));
  OK(cuStreamSynchronize(apart));
  EXPECT_EQ(answer, 5u);
  OK(cuStreamDestroy(apart));
  OK(cuMemFree(second));
}

static void arrays() {
  CUarray first, second;
  CUDA_ARRAY_DESCRIPTOR row = {8, 0, CU_AD_FORMAT_SIGNED_INT16, 2}, found;
  OK(cuArrayCreate(&first, &row));
  OK(cuArrayCreate(&second, &row));
  OK(cuArrayGetDescriptor(&found, first));
  EXPECT(!memcmp(&found, &row, sizeof row));
  int values[8] = {0, 1, 2, 3, 4, 5, 6, 7}, back[8];
  CUdeviceptr memory;
  OK(cuMemAlloc(&memory, 32));
  OK(cuMemcpyHtoA(first, 0, values, 32));
  OK(cuMemcpyAtoA(second, 0, first, 16, 16));
  OK(cuMemcpyAtoD(memory, first, 4, 16));
  OK(cuMemcpyDtoA(second, 16, memory, 16));
  OK(cuMemcpyAtoH(back, second, 0, 32));
  for (int i = 0; i < 8; i++) EXPECT_EQ(back[i], i < 4 ? i + 4 : i - 3);
  REFUSED(INVALID_VALUE, cuMemcpyAtoH(back, second, 2, 4));

  CUDA_MEMCPY3D_PEER box = {};
  OK(cuCtxGetCurrent(&box.srcContext));
  box.dstContext = box.srcContext;
  box.srcMemoryType = CU_MEMORYTYPE_ARRAY, box.srcArray = first, box.srcXInBytes = 28;
  box.dstMemoryType = CU_MEMORYTYPE_DEVICE, box.dstDevice = memory;
  box.WidthInBytes = 4, box.Height = box.Depth = 1;
  OK(cuMemcpy3DPeer(&box));
  EXPECT_EQ(read(memory), 7);

  CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_LINEAR}, given_back;
  CUDA_TEXTURE_DESC sampling = {};
  CUtexObject texture;
  resource.res.linear = {memory, CU_AD_FORMAT_HALF, 4, 32};
  OK(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
  OK(cuTexObjectGetResourceDesc(&given_back, texture));
  EXPECT(!memcmp(&given_back.res.linear, &resource.res.linear, sizeof resource.res.linear));
  OK(cuTexObjectDestroy(texture));
  OK(cuMemFree(memory));
  OK(cuArrayDestroy(first));
  OK(cuArrayDestroy(second));

  CUmipmappedArray mipmap;
  CUDA_ARRAY3D_DESCRIPTOR volume = {16, 8, 4, CU_AD_FORMAT_FLOAT, 1, 0};
  OK(cuMipmappedArrayCreate(&mipmap, &volume, 3));
  OK(cuMipmappedArrayGetLevel(&first, mipmap, 2));
  OK(cuArray3DGetDescriptor(&volume, first));
  EXPECT(volume.Width == 4 && volume.Height == 2 && volume.Depth == 1);
  REFUSED(INVALID_VALUE, cuMipmappedArrayGetLevel(&first, mipmap, 3));
  OK(cuMipmappedArrayDestroy(mipmap));
}

template <typename Function> static Function as_in_cuda_12(const char *name) {
  void *function;
  OK(cuGetProcAddress(name, &function, 12000, 0, nullptr));
  return (Function)function;
}

static void earlier_versions() {
  CUgraph graph;
  CUgraphNode nodes[2], from, to;
  size_t count = 1;
  OK(cuGraphCreate(&graph, 0));
  for (CUgraphNode &node : nodes) OK(cuGraphAddEmptyNode(&node, graph, nullptr, 0));
  OK(as_in_cuda_12<PFN_cuGraphAddDependencies_v10000>("cuGraphAddDependencies")(graph, &nodes[0],
                                                                                &nodes[1], 1));
  OK(as_in_cuda_12<PFN_cuGraphGetEdges_v10000>("cuGraphGetEdges")(graph, &from, &to, &count));
  EXPECT(from == nodes[0] && to == nodes[1]);
  OK(cuGraphDestroy(graph));

  CUdeviceptr memory = (CUdeviceptr)managed<int>(4);
  int place = 0;
  OK(as_in_cuda_12<PFN_cuMemAdvise_v8000>("cuMemAdvise")(
      memory, 16, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, CU_DEVICE_CPU));
  OK(cuMemRangeGetAttribute(&place, 4, CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION, memory, 16));
  EXPECT_EQ(place, CU_DEVICE_CPU);
}

int main() {
  CUfunction function;
  CUDA_OK(cudaGetFuncBySymbol(&function, (void *)stamp));
  staged_launch(function);
  queries(function);
  pointers();
  arrays();
  earlier_versions();
  return finish();
}
