// Graphs: built by hand and captured, updated, nested, with memory and conditional nodes.
// RUN: %conform-seeds %s
#include "Inputs/error.cuh"

__global__ void append(int *number, int digit) { *number = *number * 10 + digit; }
__global__ void sum(int *values) { values[0] = values[1] + values[2]; }
__global__ void count_down(cudaGraphConditionalHandle handle, int *left) {
  cudaGraphSetConditional(handle, --*left);
}

static cudaStream_t stream, side;

static void run(cudaGraphExec_t executable) {
  CUDA_OK(cudaGraphLaunch(executable, stream));
  CUDA_OK(cudaStreamSynchronize(stream));
}

static void run_once(cudaGraph_t graph) {
  cudaGraphExec_t executable;
  CUDA_OK(cudaGraphInstantiate(&executable, graph));
  CUDA_OK(cudaGraphDestroy(graph));
  CUDA_OK(cudaGraphLaunch(executable, stream));
  CUDA_OK(cudaGraphExecDestroy(executable));
  CUDA_OK(cudaStreamSynchronize(stream));
}

template <typename Body> static cudaGraph_t capture(Body body) {
  cudaGraph_t graph;
  CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  body();
  CUDA_OK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

static void by_hand() {
  int *number = managed<int>(), digit = 1, copied = 0;
  void *arguments[] = {&number, &digit};
  cudaKernelNodeParams kernel = {(void *)append, 1, 1, 0, arguments, nullptr};
  cudaMemsetParams fill = {number, 0, 7, sizeof(int), 1, 1};
  cudaHostNodeParams host = {[](void *value) { *(int *)value += 1000; }, number};
  cudaGraph_t graph, clone, child = capture([=] { append<<<1, 1, 0, stream>>>(number, 2); });
  cudaGraphNode_t nodes[5], found;
  CUDA_OK(cudaGraphCreate(&graph, 0));
  CUDA_OK(cudaGraphAddKernelNode(&nodes[1], graph, nullptr, 0, &kernel));
  CUDA_OK(cudaGraphAddMemsetNode(&nodes[0], graph, nullptr, 0, &fill));
  CUDA_OK(cudaGraphAddDependencies(graph, &nodes[0], &nodes[1], nullptr, 1));
  FAILS(cudaErrorInvalidValue, cudaGraphAddDependencies(graph, &nodes[0], &nodes[1], nullptr, 1));
  CUDA_OK(cudaGraphAddChildGraphNode(&nodes[2], graph, &nodes[1], 1, child));
  CUDA_OK(cudaGraphDestroy(child));
  CUDA_OK(cudaGraphAddHostNode(&nodes[3], graph, &nodes[2], 1, &host));
  CUDA_OK(cudaGraphAddMemcpyNode1D(&nodes[4], graph, &nodes[3], 1, &copied, number, sizeof copied,
                                   cudaMemcpyDefault));
  size_t count;
  CUDA_OK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count));
  EXPECT_EQ(count, 4u);
  CUDA_OK(cudaGraphGetRootNodes(graph, &found, &(count = 1)));
  EXPECT_EQ(found, nodes[0]);

  cudaGraphExec_t executable;
  CUDA_OK(cudaGraphInstantiate(&executable, graph));
  digit = 5;
  run(executable);
  EXPECT_EQ(copied, 1712);
  CUDA_OK(cudaGraphExecKernelNodeSetParams(executable, nodes[1], &kernel));
  run(executable);
  EXPECT_EQ(copied, 1752);
  CUDA_OK(cudaGraphNodeSetEnabled(executable, nodes[1], 0));
  run(executable);
  EXPECT_EQ(copied, 1072);
  CUDA_OK(cudaGraphExecDestroy(executable));

  CUDA_OK(cudaGraphClone(&clone, graph));
  CUDA_OK(cudaGraphNodeFindInClone(&found, nodes[1], clone));
  CUDA_OK(cudaGraphKernelNodeGetParams(found, &kernel));
  EXPECT_EQ(*(int *)kernel.kernelParams[1], 1);
  run_once(clone);
  EXPECT_EQ(copied, 1712);

  CUDA_OK(cudaGraphAddDependencies(graph, &nodes[4], &nodes[0], nullptr, 1));
  FAILS(cudaErrorInvalidValue, cudaGraphInstantiate(&executable, graph));
  CUDA_OK(cudaGraphDestroy(graph));
}

static void captured() {
  int *values = managed<int>(3);
  cudaEvent_t event;
  CUDA_OK(cudaEventCreate(&event));
  auto diamond = [=](int digit) {
    return capture([=] {
      CUDA_OK(cudaEventRecord(event, stream));
      CUDA_OK(cudaStreamWaitEvent(side, event));
      append<<<1, 1, 0, stream>>>(values + 1, digit);
      append<<<1, 1, 0, side>>>(values + 2, 2);
      CUDA_OK(cudaEventRecord(event, side));
      CUDA_OK(cudaStreamWaitEvent(stream, event));
      sum<<<1, 1, 0, stream>>>(values);
    });
  };
  cudaGraphExec_t executable;
  cudaGraphExecUpdateResultInfo update;
  CUDA_OK(cudaGraphInstantiate(&executable, diamond(1)));
  EXPECT_EQ(values[1], 0);
  CUDA_OK(cudaGraphLaunch(executable, side));
  CUDA_OK(cudaGraphExecUpdate(executable, diamond(4), &update));
  run(executable);
  EXPECT_EQ(values[0], 14 + 22);
  FAILS(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(executable, capture([] {}), &update));
  EXPECT_EQ(update.result, cudaGraphExecUpdateErrorTopologyChanged);

  cudaGraph_t graph;
  void *memory;
  FAILS(cudaErrorStreamCaptureUnsupported,
        cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
  CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CUDA_OK(cudaFree(nullptr));
  FAILS(cudaErrorStreamCaptureUnsupported, cudaMalloc(&memory, 4));
  FAILS(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));
  CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  FAILS(cudaErrorStreamCaptureImplicit, cudaMemsetAsync(values, 0, 4, cudaStreamLegacy));
  FAILS(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));
  CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CUDA_OK(cudaEventRecord(event, stream));
  CUDA_OK(cudaStreamWaitEvent(side, event));
  sum<<<1, 1, 0, side>>>(values);
  FAILS(cudaErrorStreamCaptureUnjoined, cudaStreamEndCapture(stream, &graph));
  EXPECT(!strcmp(cudaGetErrorString(cudaErrorStreamCaptureUnjoined), "capturing stream has unjoined work"));
}

static void with_memory() {
  int *result = managed<int>(), *scratch;
  cudaGraphExec_t executable;
  auto allocate = [&] {
    CUDA_OK(cudaMallocAsync(&scratch, sizeof(int), stream));
    CUDA_OK(cudaMemcpyAsync(scratch, result, sizeof(int), cudaMemcpyDefault, stream));
    append<<<1, 1, 0, stream>>>(scratch, 3);
    CUDA_OK(cudaMemcpyAsync(result, scratch, sizeof(int), cudaMemcpyDefault, stream));
  };
  CUDA_OK(cudaGraphInstantiate(&executable, capture([&] {
    allocate();
    CUDA_OK(cudaFreeAsync(scratch, stream));
  })));
  CUDA_OK(cudaGraphLaunch(executable, stream));
  run(executable);
  EXPECT_EQ(*result, 33);

  cudaGraph_t graph = capture(allocate);
  cudaGraphNode_t from, to;
  size_t edges = 1;
  CUDA_OK(cudaGraphGetEdges(graph, &from, &to, nullptr, &edges));
  FAILS(cudaErrorInvalidValue, cudaGraphRemoveDependencies(graph, &from, &to, nullptr, 1));
  FAILS(cudaErrorInvalidValue,
        cudaGraphInstantiate(&executable, graph,
                             cudaGraphInstantiateFlagDeviceLaunch | cudaGraphInstantiateFlagAutoFreeOnLaunch));
  CUDA_OK(cudaGraphInstantiate(&executable, graph));
  CUDA_OK(cudaGraphLaunch(executable, stream));
  FAILS(cudaErrorInvalidValue, cudaGraphLaunch(executable, stream));
  CUDA_OK(cudaFreeAsync(scratch, stream));
  run(executable);
  CUDA_OK(cudaFree(scratch));
  EXPECT_EQ(*result, 3333);
}

// Runs a node whose body b appends b + 1, and then counts down if the node is a loop.
static int conditional(cudaGraphConditionalNodeType type, unsigned bodies, int value) {
  int *state = managed<int>(2);
  state[1] = value;
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
  CUDA_OK(cudaGraphCreate(&graph, 0));
  CUDA_OK(cudaGraphConditionalHandleCreate(&parameters.conditional.handle, graph, value,
                                           cudaGraphCondAssignDefault));
  parameters.conditional.type = type;
  parameters.conditional.size = bodies;
  CUDA_OK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
  for (unsigned b = 0; b < bodies; b++) {
    CUDA_OK(cudaStreamBeginCaptureToGraph(side, parameters.conditional.phGraph_out[b], nullptr,
                                          nullptr, 0, cudaStreamCaptureModeGlobal));
    append<<<1, 1, 0, side>>>(state, b + 1);
    if (type == cudaGraphCondTypeWhile)
      count_down<<<1, 1, 0, side>>>(parameters.conditional.handle, state + 1);
    CUDA_OK(cudaStreamEndCapture(side, nullptr));
  }
  run_once(graph);
  return state[0];
}

int main() {
  CUDA_OK(cudaStreamCreate(&stream));
  CUDA_OK(cudaStreamCreate(&side));
  by_hand();
  captured();
  with_memory();
  EXPECT_EQ(conditional(cudaGraphCondTypeIf, 1, 0), 0);
  EXPECT_EQ(conditional(cudaGraphCondTypeIf, 2, 9), 1);
  EXPECT_EQ(conditional(cudaGraphCondTypeIf, 2, 0), 2);
  EXPECT_EQ(conditional(cudaGraphCondTypeSwitch, 3, 2), 3);
  EXPECT_EQ(conditional(cudaGraphCondTypeSwitch, 3, 3), 0);
  EXPECT_EQ(conditional(cudaGraphCondTypeWhile, 1, 4), 1111);
  return finish();
}
