// The driver API: graphs, their nodes, capture and user objects.
// UNSUPPORTED: through-nvcc
// RUN: %conform %s --devices 2 -lcuda
#include "Inputs/driver.cuh"

#include <atomic>

__global__ void append(int *number, int digit) { *number = *number * 10 + digit; }

__global__ void count_down(int *left, cudaGraphConditionalHandle handle) {
  left[1]++;
  cudaGraphSetConditional(handle, --left[0]);
}

static CUcontext context;
static CUstream stream;
static CUgraphNode node;
static int *number;

static CUgraph new_graph() {
  CUgraph graph;
  OK(cuGraphCreate(&graph, 0));
  return graph;
}

static CUgraphExec instantiate(CUgraph graph) {
  CUgraphExec executable;
  OK(cuGraphInstantiate(&executable, graph, 0));
  return executable;
}

// Returns the number that the graph makes of zero.
static int run(CUgraphExec executable) {
  *number = 0;
  OK(cuGraphLaunch(executable, stream));
  OK(cuStreamSynchronize(stream));
  return *number;
}

static int run(CUgraph graph) { return run(instantiate(graph)); }

// They last until the next call.
static CUDA_KERNEL_NODE_PARAMS *appending(int digit) {
  static int argument;
  static void *arguments[] = {&number, &argument};
  static CUDA_KERNEL_NODE_PARAMS call;
  argument = digit;
  call = {nullptr, 1, 1, 1, 1, 1, 1, 0, arguments};
  CUDA_OK(cudaGetFuncBySymbol(&call.func, (void *)append));
  return &call;
}

static CUgraphNode add_append(CUgraph graph, int digit, CUgraphNode after = nullptr) {
  CUgraphNode added;
  OK(cuGraphAddKernelNode(&added, graph, &after, after != nullptr, appending(digit)));
  return added;
}

static void structure() {
  CUgraph graph = new_graph(), clone;
  CUgraphNode second = add_append(graph, 2), first = add_append(graph, 1), from, to;
  OK(cuGraphAddDependencies(graph, &first, &second, nullptr, 1));
  OK(cuGraphAddEmptyNode(&node, graph, &second, 1));
  EXPECT_EQ(run(graph), 12);
  CUgraphNodeType type;
  OK(cuGraphNodeGetType(node, &type));
  EXPECT_EQ(type, CU_GRAPH_NODE_TYPE_EMPTY);
  OK(cuGraphDestroyNode(node));
  size_t count;
  OK(cuGraphGetNodes(graph, nullptr, &count));
  EXPECT_EQ(count, 2u);
  OK(cuGraphGetEdges(graph, &from, &to, nullptr, &(count = 1)));
  EXPECT(from == first && to == second);
  OK(cuGraphGetRootNodes(graph, &node, &count));
  OK(cuGraphNodeGetDependentNodes(node, &to, nullptr, &count));
  OK(cuGraphNodeGetDependencies(to, &from, nullptr, &count));
  EXPECT(node == first && from == first && to == second);
  OK(cuGraphDebugDotPrint(graph, "/dev/null", 0));

  OK(cuGraphClone(&clone, graph));
  OK(cuGraphNodeFindInClone(&node, second, clone));
  OK(cuGraphKernelNodeSetParams(node, appending(7)));
  CUgraphExec executable;
  CUDA_GRAPH_INSTANTIATE_PARAMS how = {CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH};
  CUgraphExecUpdateResultInfo update;
  cuuint64_t flags;
  OK(cuGraphInstantiateWithParams(&executable, graph, &how));
  OK(cuGraphExecGetFlags(executable, &flags));
  EXPECT_EQ(flags, how.flags);
  OK(cuGraphExecUpdate(executable, clone, &update));
  OK(cuGraphUpload(executable, stream));
  EXPECT_EQ(run(executable), 17);
  OK(cuGraphRemoveDependencies(graph, &first, &second, nullptr, 1));
  REFUSED(GRAPH_EXEC_UPDATE_FAILURE, cuGraphExecUpdate(executable, graph, &update));
  EXPECT_EQ(update.result, CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
}

static void kernels() {
  CUgraph graph = new_graph();
  CUgraphNode first = add_append(graph, 1);
  CUDA_KERNEL_NODE_PARAMS found;
  OK(cuGraphKernelNodeGetParams(first, &found));
  EXPECT(found.func == appending(2)->func && found.ctx == context && found.blockDimZ == 1);
  EXPECT_EQ(*(int *)found.kernelParams[1], 1);
  CUgraphNodeParams any = {CU_GRAPH_NODE_TYPE_KERNEL};
  memcpy(&any.kernel, appending(2), sizeof any.kernel);
  OK(cuGraphAddNode(&node, graph, &first, nullptr, 1, &any));
  CUgraphExec executable = instantiate(graph);
  OK(cuGraphExecKernelNodeSetParams(executable, first, appending(3)));
  EXPECT_EQ(run(executable), 32);
  appending(4);
  OK(cuGraphExecNodeSetParams(executable, node, &any));
  unsigned enabled;
  OK(cuGraphNodeSetEnabled(executable, first, false));
  OK(cuGraphNodeGetEnabled(executable, first, &enabled));
  EXPECT(!enabled && run(executable) == 4);
  OK(cuGraphNodeSetParams(node, &any));
  EXPECT_EQ(run(graph), 14);

  CUkernelNodeAttrValue value = {.priority = -1};
  OK(cuGraphKernelNodeSetAttribute(first, CU_LAUNCH_ATTRIBUTE_PRIORITY, &value));
  OK(cuGraphKernelNodeCopyAttributes(node, first));
  OK(cuGraphKernelNodeGetAttribute(node, CU_LAUNCH_ATTRIBUTE_PRIORITY, &(value = {})));
  EXPECT_EQ(value.priority, -1);
  REFUSED(INVALID_VALUE, cuGraphKernelNodeSetParams(node, nullptr));
}

// A node stays in the context that it was given, whichever is current when it is changed.
static void other_contexts() {
  CUcontext far;
  CUgraph graph = new_graph();
  OK(cuCtxCreate(&far, nullptr, 0, 1));
  OK(cuCtxPopCurrent(nullptr));
  CUDA_KERNEL_NODE_PARAMS call = *appending(1);
  CUDA_OK(cudaGetKernel(&call.kern, append));
  call.func = nullptr;
  OK(cuCtxPopCurrent(nullptr));
  REFUSED(INVALID_CONTEXT, cuGraphAddKernelNode(&node, graph, nullptr, 0, &call));
  call.ctx = far;
  OK(cuGraphAddKernelNode(&node, graph, nullptr, 0, &call));
  OK(cuCtxPushCurrent(context));
  OK(cuGraphKernelNodeSetParams(node, appending(5)));
  OK(cuGraphKernelNodeGetParams(node, &call));
  EXPECT(call.ctx == far && run(graph) == 5);
  OK(cuGraphDestroy(graph));
  OK(cuCtxDestroy(far));
}

static void copies() {
  int host[] = {1, 2, 3, 4};
  CUarray array;
  CUDA_ARRAY_DESCRIPTOR shape = {4, 1, CU_AD_FORMAT_SIGNED_INT32, 1};
  OK(cuArrayCreate(&array, &shape));
  CUDA_MEMCPY3D up = {}, down = {}, found;
  up.srcMemoryType = CU_MEMORYTYPE_HOST;
  up.srcHost = host;
  up.dstMemoryType = down.srcMemoryType = CU_MEMORYTYPE_ARRAY;
  up.dstArray = down.srcArray = array;
  up.WidthInBytes = sizeof host;
  up.Height = up.Depth = down.Height = down.Depth = 1;
  down.srcXInBytes = down.WidthInBytes = sizeof(int);
  down.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  down.dstDevice = (CUdeviceptr)number;
  CUgraph graph = new_graph();
  CUgraphNode first;
  CUgraphNodeParams any = {CU_GRAPH_NODE_TYPE_MEMCPY};
  any.memcpy = {0, 0, context, up};
  OK(cuGraphAddNode(&first, graph, nullptr, nullptr, 0, &any));
  OK(cuGraphAddMemcpyNode(&node, graph, &first, 1, &down, context));
  CUgraphExec executable = instantiate(graph);
  EXPECT_EQ(run(executable), 2);
  OK(cuGraphMemcpyNodeGetParams(first, &found));
  EXPECT(found.srcMemoryType == CU_MEMORYTYPE_HOST && found.srcHost == host);
  EXPECT(found.dstArray == array && found.WidthInBytes == sizeof host);
  OK(cuGraphMemcpyNodeGetParams(node, &found));
  EXPECT(found.srcXInBytes == sizeof(int) && found.dstDevice == down.dstDevice);
  found.srcXInBytes = 2 * sizeof(int);
  OK(cuGraphMemcpyNodeSetParams(node, &found));
  EXPECT_EQ(run(graph), 3);
  found.srcXInBytes = 3 * sizeof(int);
  OK(cuGraphExecMemcpyNodeSetParams(executable, node, &found, context));
  EXPECT_EQ(run(executable), 4);
  found.srcXInBytes = 4 * sizeof(int);
  REFUSED(INVALID_VALUE, cuGraphMemcpyNodeSetParams(node, &found));
  OK(cuArrayDestroy(array));
}

static void fills() {
  CUgraph graph = new_graph();
  CUDA_MEMSET_NODE_PARAMS fill = {(CUdeviceptr)number, 0, 0x102, 2, 2, 1}, found;
  OK(cuGraphAddMemsetNode(&node, graph, nullptr, 0, &fill, context));
  CUgraphExec executable = instantiate(graph);
  EXPECT_EQ(run(executable), 0x1020102);
  fill.value = 3;
  OK(cuGraphExecMemsetNodeSetParams(executable, node, &fill, context));
  EXPECT_EQ(run(executable), 0x30003);
  fill.width = 1;
  OK(cuGraphMemsetNodeSetParams(node, &fill));
  OK(cuGraphMemsetNodeGetParams(node, &found));
  EXPECT(found.dst == fill.dst && found.value == 3 && found.elementSize == 2 && found.width == 1);
  CUgraphNodeParams any = {CU_GRAPH_NODE_TYPE_MEMSET};
  any.memset = {fill.dst, 0, 9, 4, 1, 1, context};
  OK(cuGraphNodeSetParams(node, &any));
  EXPECT_EQ(run(graph), 9);
  REFUSED(INVALID_CONTEXT, cuGraphAddMemsetNode(&node, graph, nullptr, 0, &fill, (CUcontext)&fill));
}

static void host_calls_and_children() {
  CUgraph graph = new_graph(), child = new_graph(), inner;
  CUhostFn store = [](void *value) { *number = (int)(size_t)value; };
  CUDA_HOST_NODE_PARAMS call = {store, (void *)1};
  CUgraphNode host, within = add_append(child, 2);
  OK(cuGraphAddHostNode(&host, graph, nullptr, 0, &call));
  OK(cuGraphAddChildGraphNode(&node, graph, &host, 1, child));
  CUgraphExec executable = instantiate(graph);
  EXPECT_EQ(run(executable), 12);
  OK(cuGraphExecHostNodeSetParams(executable, host, &(call = {store, (void *)3})));
  OK(cuGraphKernelNodeSetParams(within, appending(4)));
  OK(cuGraphExecChildGraphNodeSetParams(executable, node, child));
  EXPECT_EQ(run(executable), 34);
  OK(cuGraphHostNodeGetParams(host, &call));
  EXPECT(call.fn == store && call.userData == (void *)1);
  OK(cuGraphHostNodeSetParams(host, &(call = {store, (void *)5})));
  OK(cuGraphChildGraphNodeGetGraph(node, &inner));
  EXPECT(inner != child && run(graph) == 52);
}

static void events() {
  CUevent events[3], found;
  for (CUevent &event : events) OK(cuEventCreate(&event, 0));
  CUgraph producer = new_graph(), consumer = new_graph();
  CUgraphNode record, wait;
  node = add_append(producer, 1);
  OK(cuGraphAddEventRecordNode(&record, producer, &node, 1, events[0]));
  OK(cuGraphAddEventWaitNode(&wait, consumer, nullptr, 0, events[0]));
  add_append(consumer, 2, wait);
  OK(cuGraphEventRecordNodeSetEvent(record, events[1]));
  OK(cuGraphEventRecordNodeGetEvent(record, &found));
  OK(cuGraphEventWaitNodeSetEvent(wait, found));
  OK(cuGraphEventWaitNodeGetEvent(wait, &found));
  EXPECT_EQ(found, events[1]);
  CUgraphExec produce = instantiate(producer), consume = instantiate(consumer);
  OK(cuGraphExecEventRecordNodeSetEvent(produce, record, events[2]));
  OK(cuGraphExecEventWaitNodeSetEvent(consume, wait, events[2]));
  *number = 0;
  OK(cuGraphLaunch(produce, CU_STREAM_PER_THREAD));
  OK(cuGraphLaunch(consume, stream));
  OK(cuStreamSynchronize(stream));
  EXPECT_EQ(*number, 12);
}

static void memory() {
  CUgraph graph = new_graph();
  CUgraphNode allocations[2], release;
  CUDA_MEM_ALLOC_NODE_PARAMS request = {{CU_MEM_ALLOCATION_TYPE_PINNED}}, found;
  request.poolProps.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  request.bytesize = 64;
  CUgraphNodeParams any = {CU_GRAPH_NODE_TYPE_MEM_ALLOC};
  memcpy(&any.alloc, &request, sizeof request);
  OK(cuGraphAddMemAllocNode(&allocations[0], graph, nullptr, 0, &request));
  OK(cuGraphAddNode(&allocations[1], graph, allocations, nullptr, 1, &any));
  OK(cuGraphMemAllocNodeGetParams(allocations[1], &found));
  EXPECT(found.bytesize == 64 && found.dptr == any.alloc.dptr && found.dptr != request.dptr);
  CUDA_MEMSET_NODE_PARAMS fill = {any.alloc.dptr, 0, 8, 4, 1, 1};
  OK(cuGraphAddMemsetNode(&node, graph, allocations, 2, &fill, context));
  OK(cuGraphAddMemFreeNode(&release, graph, &node, 1, request.dptr));
  CUdeviceptr freed;
  OK(cuGraphMemFreeNodeGetParams(release, &freed));
  EXPECT_EQ(freed, request.dptr);
  run(graph);
  EXPECT_EQ(read(any.alloc.dptr), 8);
  OK(cuMemFree(any.alloc.dptr));
  cuuint64_t bytes, zero = 0;
  OK(cuDeviceGetGraphMemAttribute(0, CU_GRAPH_MEM_ATTR_USED_MEM_HIGH, &bytes));
  EXPECT(bytes >= 128);
  OK(cuDeviceGraphMemTrim(0));
  OK(cuDeviceSetGraphMemAttribute(0, CU_GRAPH_MEM_ATTR_USED_MEM_HIGH, &zero));
  OK(cuDeviceGetGraphMemAttribute(0, CU_GRAPH_MEM_ATTR_USED_MEM_HIGH, &bytes));
  EXPECT_EQ(bytes, 0u);
}

static void captured_loop() {
  CUgraph graph = new_graph();
  CUgraphNodeParams loop = {CU_GRAPH_NODE_TYPE_CONDITIONAL};
  loop.conditional = {0, CU_GRAPH_COND_TYPE_WHILE, 1, nullptr, context};
  OK(cuGraphConditionalHandleCreate(&loop.conditional.handle, graph, context, 1,
                                    CU_GRAPH_COND_ASSIGN_DEFAULT));
  OK(cuGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
  int *left = managed<int>(2);
  left[0] = 5;
  OK(cuStreamBeginCaptureToGraph(stream, loop.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                 CU_STREAM_CAPTURE_MODE_GLOBAL));
  count_down<<<1, 1, 0, stream>>>(left, loop.conditional.handle);
  OK(cuStreamEndCapture(stream, nullptr));
  run(graph);
  EXPECT(left[0] == 0 && left[1] == 5);
}

static void steered_capture() {
  CUgraph graph;
  CUstreamCaptureStatus status;
  cuuint64_t id = 0;
  const CUgraphNode *frontier;
  size_t count;
  OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  append<<<1, 1, 0, stream>>>(number, 1);
  OK(cuStreamGetCaptureInfo(stream, &status, &id, &graph, &frontier, nullptr, &count));
  EXPECT(status == CU_STREAM_CAPTURE_STATUS_ACTIVE && id && count == 1);
  node = add_append(graph, 2, frontier[0]);
  OK(cuStreamUpdateCaptureDependencies(stream, &node, nullptr, 1,
                                       CU_STREAM_SET_CAPTURE_DEPENDENCIES));
  append<<<1, 1, 0, stream>>>(number, 3);
  CUdeviceptr address;
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  OK(cuThreadExchangeStreamCaptureMode(&mode));
  EXPECT_EQ(mode, CU_STREAM_CAPTURE_MODE_GLOBAL);
  OK(cuMemAlloc(&address, 4));
  OK(cuThreadExchangeStreamCaptureMode(&mode));
  OK(cuStreamEndCapture(stream, &graph));
  EXPECT_EQ(run(graph), 123);
  OK(cuMemFree(address));
}

static void user_objects() {
  static std::atomic<bool> destroyed;
  CUuserObject object;
  CUgraph graph = new_graph();
  OK(cuUserObjectCreate(&object, nullptr, [](void *) { destroyed = true; }, 1,
                        CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  OK(cuUserObjectRetain(object, 2));
  OK(cuGraphRetainUserObject(graph, object, 2, CU_GRAPH_USER_OBJECT_MOVE));
  OK(cuUserObjectRelease(object, 1));
  OK(cuGraphReleaseUserObject(graph, object, 1));
  OK(cuCtxSynchronize());
  EXPECT(!destroyed);
  OK(cuGraphDestroy(graph));
  while (!destroyed) cuStreamQuery(stream);
}

// A function of an older version has other parameters, so it must not be today's.
static void versions() {
  void *old, *now;
  OK(cuGetProcAddress("cuGraphGetEdges", &old, 12020, 0, nullptr));
  OK(cuGetProcAddress("cuGraphGetEdges", &now, 12030, 0, nullptr));
  EXPECT(now == (void *)cuGraphGetEdges && old != now);
  OK(cuGetProcAddress("cuStreamGetCaptureInfo", &old, 11030, 0, nullptr));
  OK(cuGetProcAddress("cuStreamGetCaptureInfo", &now, 12030, 0, nullptr));
  EXPECT(now == (void *)cuStreamGetCaptureInfo && old != now);
}

int main() {
  number = managed<int>();
  OK(cuCtxGetCurrent(&context));
  OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  structure();
  kernels();
  other_contexts();
  copies();
  fills();
  host_calls_and_children();
  events();
  memory();
  captured_loop();
  steered_capture();
  user_objects();
  versions();
  return finish();
}
