// The shape of graphs, instantiation, user objects, and a capture that is queried and steered.
// RUN: %conform %s -- %t.dot && FileCheck %s < %t.dot
// CHECK: digraph
// CHECK: append
// CHECK: ->
#include "Inputs/graph.cuh"

#include <atomic>
#include <limits.h>
#include <unistd.h>

static cudaStream_t stream, side;

static cudaGraphNodeType type_of(cudaGraphNode_t node) {
  cudaGraphNodeType type = cudaGraphNodeTypeCount;
  CUDA_OK(cudaGraphNodeGetType(node, &type));
  return type;
}

static void shape(const char *path) {
  int *number = managed<int>();
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t first = add_append(graph, number, 1), empty, nodes[4], twice[] = {first, first};
  FAILS(cudaErrorInvalidValue, cudaGraphAddEmptyNode(&empty, graph, twice, 2));
  CUDA_OK(cudaGraphAddEmptyNode(&empty, graph, &first, 1));
  cudaGraphNode_t last = add_append(graph, number, 2, empty);
  EXPECT(type_of(first) == cudaGraphNodeTypeKernel && type_of(empty) == cudaGraphNodeTypeEmpty);
  run(graph);
  EXPECT_EQ(*number, 12);
  CUDA_OK(cudaGraphDebugDotPrint(graph, path, 0));
  FAILS(cudaErrorOperatingSystem, cudaGraphDebugDotPrint(graph, "", 0));

  size_t count;
  nodes[3] = first;
  CUDA_OK(cudaGraphGetNodes(graph, nodes, &(count = 4)));
  EXPECT(count == 3 && nodes[2] && !nodes[3]);
  CUDA_OK(cudaGraphNodeGetDependencies(empty, nodes, nullptr, &(count = 2)));
  EXPECT(count == 1 && nodes[0] == first && !nodes[1]);
  CUDA_OK(cudaGraphNodeGetDependentNodes(empty, nodes, nullptr, &(count = 2)));
  EXPECT(count == 1 && nodes[0] == last);
  cudaGraphEdgeData edge;
  FAILS(cudaErrorInvalidValue, cudaGraphNodeGetDependencies(empty, nullptr, &edge, &count));
  FAILS(cudaErrorInvalidValue, cudaGraphGetEdges(graph, nullptr, nullptr, &edge, &count));
  CUDA_OK(cudaGraphDestroyNode(empty));
  CUDA_OK(cudaGraphGetNodes(graph, nullptr, &count));
  EXPECT_EQ(count, 2u);
  CUDA_OK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count));
  EXPECT_EQ(count, 0u);
}

static void instantiation() {
  int *number = managed<int>();
  cudaGraph_t graph = new_graph();
  cudaGraphExec_t executable;
  FAILS(cudaErrorInvalidValue,
        cudaGraphInstantiateWithFlags(&executable, graph, cudaGraphInstantiateFlagDeviceLaunch));
  cudaGraphNode_t kernel = add_append(graph, number, 1), host, loop[2];
  cudaGraphInstantiateParams parameters = {
      cudaGraphInstantiateFlagUpload | cudaGraphInstantiateFlagDeviceLaunch, stream, kernel};
  CUDA_OK(cudaGraphInstantiateWithParams(&executable, graph, &parameters));
  EXPECT(parameters.result_out == cudaGraphInstantiateSuccess && !parameters.errNode_out);
  unsigned long long flags;
  CUDA_OK(cudaGraphExecGetFlags(executable, &flags));
  EXPECT(flags == cudaGraphInstantiateFlagDeviceLaunch);

  // An upload runs nothing, and follows earlier launches.
  CUDA_OK(cudaGraphLaunch(executable, stream));
  CUDA_OK(cudaGraphUpload(executable, side));
  append<<<1, 1, 0, side>>>(number, 2);
  CUDA_OK(cudaStreamSynchronize(side));
  EXPECT_EQ(*number, 12);

  cudaHostNodeParams call = {[](void *) {}, nullptr};
  CUDA_OK(cudaGraphAddHostNode(&host, graph, nullptr, 0, &call));
  FAILS(cudaErrorInvalidValue, cudaGraphInstantiateWithParams(&executable, graph, &parameters));
  EXPECT_EQ(parameters.result_out, cudaGraphInstantiateNodeOperationNotSupported);
  EXPECT_EQ(parameters.errNode_out, host);

  CUDA_OK(cudaGraphAddEmptyNode(&loop[0], graph, &host, 1));
  CUDA_OK(cudaGraphAddEmptyNode(&loop[1], graph, &loop[0], 1));
  CUDA_OK(cudaGraphAddDependencies(graph, &loop[1], &loop[0], nullptr, 1));
  CUDA_OK(cudaGraphAddDependencies(graph, &loop[1], &kernel, nullptr, 1));
  FAILS(cudaErrorInvalidValue,
        cudaGraphInstantiateWithParams(&executable, graph, &(parameters = {})));
  EXPECT_EQ(parameters.result_out, cudaGraphInstantiateInvalidStructure);
  EXPECT(parameters.errNode_out == loop[0] || parameters.errNode_out == loop[1]);
}

static std::atomic<int> destroyed, destroyed_before_use;

static void user_objects() {
  cudaHostFn_t destroy = [](void *count) { ++*(std::atomic<int> *)count; };
  const unsigned flags = cudaUserObjectNoDestructorSync;
  cudaUserObject_t object;
  FAILS(cudaErrorInvalidValue, cudaUserObjectCreate(&object, &destroyed, destroy, 1, 0));
  FAILS(cudaErrorInvalidValue, cudaUserObjectCreate(&object, &destroyed, destroy, 0, flags));
  CUDA_OK(cudaUserObjectCreate(&object, &destroyed, destroy, 1, flags));
  CUDA_OK(cudaUserObjectRetain(object, 2));
  FAILS(cudaErrorInvalidValue, cudaUserObjectRetain(object, 0));
  cudaGraph_t child = new_graph(), graph = new_graph();
  CUDA_OK(cudaGraphRetainUserObject(child, object, INT_MAX));
  CUDA_OK(cudaGraphReleaseUserObject(child, object, INT_MAX));
  CUDA_OK(cudaGraphRetainUserObject(child, object, 1, cudaGraphUserObjectMove));
  CUDA_OK(cudaUserObjectRelease(object, 2));

  // The last reference is that of a launch, through its child graph.
  cudaGraphNode_t node = add_append(child, managed<int>(), 1), use;
  cudaHostNodeParams call = {[](void *) { destroyed_before_use += destroyed; }, nullptr};
  CUDA_OK(cudaGraphAddHostNode(&use, child, &node, 1, &call));
  CUDA_OK(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, child));
  cudaGraphExec_t executable = instantiate(graph);
  CUDA_OK(cudaGraphDestroy(child));
  CUDA_OK(cudaGraphDestroy(graph));
  CUDA_OK(cudaGraphLaunch(executable, stream));
  CUDA_OK(cudaGraphExecDestroy(executable));
  CUDA_OK(cudaStreamSynchronize(stream));
  for (int i = 0; i < 10000 && !destroyed; i++) usleep(1000);
  EXPECT(destroyed == 1 && destroyed_before_use == 0);
}

static cudaStreamCaptureStatus status_of(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatus(-1);
  CUDA_OK(cudaStreamIsCapturing(stream, &status));
  return status;
}

// The node that the next one will follow.
static cudaGraphNode_t latest(cudaGraph_t *graph = nullptr) {
  cudaStreamCaptureStatus status;
  const cudaGraphNode_t *nodes;
  size_t count;
  CUDA_OK(cudaStreamGetCaptureInfo(stream, &status, nullptr, graph, &nodes, nullptr, &count));
  EXPECT(status == cudaStreamCaptureStatusActive && count == 1);
  return nodes[0];
}

static void steered_capture() {
  int *numbers = managed<int>(2);
  cudaEvent_t event, external;
  cudaGraph_t graph, during;
  CUDA_OK(cudaEventCreate(&event));
  CUDA_OK(cudaEventCreate(&external));
  EXPECT_EQ(status_of(stream), cudaStreamCaptureStatusNone);
  FAILS(cudaErrorIllegalState, cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0));
  CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  cudaStreamCaptureStatus status;
  const cudaGraphEdgeData *edges;
  FAILS(cudaErrorStreamCaptureImplicit, cudaStreamIsCapturing(cudaStreamLegacy, &status));
  FAILS(cudaErrorInvalidValue,
        cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, nullptr, &edges));
  EXPECT_EQ(status_of(stream), cudaStreamCaptureStatusActive);

  int digit = 1;
  void *arguments[] = {&numbers, &digit};
  cudaLaunchAttribute priority = {cudaLaunchAttributePriority};
  priority.val.priority = -1;
  cudaLaunchConfig_t configuration = {1, 1, 0, stream, &priority, 1};
  CUDA_OK(cudaLaunchKernelExC(&configuration, (void *)append, arguments));
  cudaGraphNode_t first = latest(&during), by_hand = add_append(during, numbers, 2, first);
  CUDA_OK(cudaStreamUpdateCaptureDependencies(stream, &by_hand, nullptr, 1));
  append<<<1, 1, 0, stream>>>(numbers, 3);
  size_t count;
  CUDA_OK(cudaGraphNodeGetDependencies(latest(), nullptr, nullptr, &count));
  EXPECT_EQ(count, 2u);

  // Work that was joined and then dropped from the dependencies is not unjoined.
  CUDA_OK(cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault));
  CUDA_OK(cudaStreamWaitEvent(side, event));
  append<<<1, 1, 0, side>>>(numbers + 1, 4);
  CUDA_OK(cudaEventRecord(event, side));
  CUDA_OK(cudaStreamWaitEvent(stream, event));
  CUDA_OK(cudaStreamUpdateCaptureDependencies(stream, &first, nullptr, 1,
                                              cudaStreamSetCaptureDependencies));
  EXPECT_EQ(latest(), first);
  CUDA_OK(cudaEventRecordWithFlags(external, stream, cudaEventRecordExternal));
  EXPECT_EQ(type_of(latest()), cudaGraphNodeTypeEventRecord);
  CUDA_OK(cudaStreamEndCapture(stream, &graph));
  EXPECT_EQ(graph, during);
  cudaKernelNodeAttrValue value;
  CUDA_OK(cudaGraphKernelNodeGetAttribute(first, cudaKernelNodeAttributePriority, &value));
  EXPECT_EQ(value.priority, -1);
  run(graph);
  EXPECT(numbers[0] == 123 && numbers[1] == 4);
}

static void capture_modes() {
  void *memory;
  cudaGraph_t graph;
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CUDA_OK(cudaThreadExchangeStreamCaptureMode(&mode));
  EXPECT_EQ(mode, cudaStreamCaptureModeGlobal);
  CUDA_OK(cudaMalloc(&memory, 4));
  CUDA_OK(cudaThreadExchangeStreamCaptureMode(&mode));
  EXPECT_EQ(mode, cudaStreamCaptureModeRelaxed);
  FAILS(cudaErrorStreamCaptureUnsupported,
        cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void *) {}, nullptr, 0));
  EXPECT_EQ(status_of(stream), cudaStreamCaptureStatusInvalidated);
  FAILS(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));
  CUDA_OK(cudaFree(memory));
}

// No graph can replay a wait, so only a relaxed capture allows one, even for other work.
static void waits_during_capture() {
  static cudaEvent_t earlier;
  CUDA_OK(cudaEventCreate(&earlier));
  CUDA_OK(cudaEventRecord(earlier, side));
  CUDA_OK(cudaStreamSynchronize(side));
  cudaError_t (*waits[])() = {
      [] { return cudaEventQuery(earlier); }, [] { return cudaEventSynchronize(earlier); },
      [] { return cudaStreamQuery(side); }, [] { return cudaStreamSynchronize(side); }};
  cudaGraph_t graph;
  for (auto wait : waits) {
    for (auto mode : {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal}) {
      CUDA_OK(cudaStreamBeginCapture(stream, mode));
      FAILS(cudaErrorStreamCaptureUnsupported, wait());
      FAILS(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));
    }
    CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    CUDA_OK(wait());
    CUDA_OK(cudaStreamEndCapture(stream, &graph));
  }
}

int main(int count, char **arguments) {
  CUDA_OK(cudaStreamCreate(&stream));
  CUDA_OK(cudaStreamCreate(&side));
  shape(count > 1 ? arguments[1] : "/dev/null");
  instantiation();
  user_objects();
  steered_capture();
  capture_modes();
  waits_during_capture();
  return finish();
}
