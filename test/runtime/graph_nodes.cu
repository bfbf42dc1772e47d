// The parameters of each type of node: read back, changed in a graph, and changed in an executable.
// RUN: %conform %s
#include "Inputs/graph.cuh"

__device__ int table[4];

static cudaGraphNode_t node;
static const cudaMemcpyKind UP = cudaMemcpyHostToDevice, DOWN = cudaMemcpyDeviceToHost;

static int entry(int index) {
  int value = -1;
  CUDA_OK(cudaMemcpyFromSymbol(&value, table, sizeof value, index * sizeof value));
  return value;
}

static int *clear_table() {
  int *address;
  CUDA_OK(cudaGetSymbolAddress((void **)&address, table));
  CUDA_OK(cudaMemset(address, 0, sizeof table));
  return address;
}

static void kernels() {
  int *number = managed<int>(), digit = 2;
  cudaGraph_t graph = new_graph();
  node = add_append(graph, number, 1);
  cudaGraphExec_t before = instantiate(graph);
  void *arguments[] = {&number, &digit};
  cudaKernelNodeParams kernel = {(void *)append, 1, 1, 0, arguments, nullptr};
  CUDA_OK(cudaGraphKernelNodeSetParams(node, &kernel));
  FAILS(cudaErrorInvalidValue, cudaGraphKernelNodeSetParams(node, nullptr));
  digit = 9;
  run(before);
  run(graph);
  EXPECT_EQ(*number, 12);

  unsigned enabled;
  for (unsigned wanted : {0, 1}) {
    CUDA_OK(cudaGraphNodeSetEnabled(before, node, wanted));
    CUDA_OK(cudaGraphNodeGetEnabled(before, node, &enabled));
    EXPECT_EQ(enabled, wanted);
  }
  cudaGraphNode_t later = add_append(graph, number, 3, node);
  FAILS(cudaErrorInvalidValue, cudaGraphNodeGetEnabled(before, later, &enabled));

  cudaKernelNodeAttrValue priority = {}, cooperative = {}, value;
  priority.priority = -1;
  cooperative.cooperative = 1;
  CUDA_OK(cudaGraphKernelNodeSetAttribute(node, cudaKernelNodeAttributePriority, &priority));
  CUDA_OK(cudaGraphKernelNodeSetAttribute(node, cudaKernelNodeAttributeCooperative, &cooperative));
  CUDA_OK(cudaGraphKernelNodeCopyAttributes(later, node));
  CUDA_OK(cudaGraphKernelNodeGetAttribute(later, cudaKernelNodeAttributePriority, &value));
  EXPECT_EQ(value.priority, -1);
  CUDA_OK(cudaGraphKernelNodeGetAttribute(later, cudaKernelNodeAttributeCooperative, &value));
  EXPECT_EQ(value.cooperative, 1);
  FAILS(cudaErrorInvalidValue,
        cudaGraphKernelNodeGetAttribute(node, cudaKernelNodeAttrID(999), &value));
}

static void copies() {
  int *device = clear_table(), host[] = {1, 2, 3, 4};
  cudaGraph_t graph = new_graph();
  cudaMemcpy3DParms run_of_bytes = {}, rows, read;
  run_of_bytes.srcPtr = {host, 4, 4, 2};
  run_of_bytes.dstPtr = {device, 8, 4, 2};
  run_of_bytes.extent = {4, 1, 1};
  run_of_bytes.kind = UP;
  rows = run_of_bytes;
  rows.extent.height = 2;
  CUDA_OK(cudaGraphAddMemcpyNode(&node, graph, nullptr, 0, &rows));
  CUDA_OK(cudaGraphMemcpyNodeGetParams(node, &read));
  EXPECT(read.dstPtr.ptr == device && read.dstPtr.pitch == 8 && read.srcPtr.ptr == host);
  EXPECT(read.extent.width == 4 && read.extent.height == 2 && read.kind == UP);
  cudaGraphExec_t executable = instantiate(graph);
  run(executable);
  EXPECT(entry(0) == 1 && entry(1) == 0 && entry(2) == 2);
  FAILS(cudaErrorInvalidValue, cudaGraphExecMemcpyNodeSetParams(executable, node, &run_of_bytes));

  run_of_bytes.dstPos.x = 4;
  CUDA_OK(cudaGraphMemcpyNodeSetParams(node, &run_of_bytes));
  run(executable = instantiate(graph));
  EXPECT(entry(1) == 1 && entry(3) == 0);
  run_of_bytes.srcPos.y = 1;
  CUDA_OK(cudaGraphExecMemcpyNodeSetParams(executable, node, &run_of_bytes));
  run(executable);
  EXPECT_EQ(entry(1), 2);
  CUDA_OK(cudaGraphExecMemcpyNodeSetParams1D(executable, node, device + 1, host + 2, 8, UP));
  FAILS(cudaErrorInvalidValue, cudaGraphExecMemcpyNodeSetParams(executable, node, &rows));
  FAILS(cudaErrorInvalidValue,
        cudaGraphExecMemcpyNodeSetParams1D(executable, node, device, host, 0, UP));
  FAILS(cudaErrorInvalidValue,
        cudaGraphExecMemcpyNodeSetParams1D(executable, node, host, device, 4, DOWN));
  run(executable);
  EXPECT(entry(1) == 3 && entry(2) == 4);

  CUDA_OK(cudaGraphMemcpyNodeSetParams1D(node, host, device + 2, 4, DOWN));
  run(graph);
  EXPECT_EQ(host[0], 4);
  cudaGraphExecUpdateResultInfo update;
  FAILS(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(executable, graph, &update));
  EXPECT(update.result == cudaGraphExecUpdateErrorParametersChanged && update.errorNode == node);
}

static void symbols() {
  clear_table();
  int host[] = {5, 6, 7}, result = 0;
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t back;
  CUDA_OK(cudaGraphAddMemcpyNodeToSymbol(&node, graph, nullptr, 0, table, host, 4, 4, UP));
  CUDA_OK(cudaGraphAddMemcpyNodeFromSymbol(&back, graph, &node, 1, &result, table, 4, 4, DOWN));
  cudaGraphExec_t executable = instantiate(graph);
  run(executable);
  EXPECT(result == 5 && entry(1) == 5);
  CUDA_OK(cudaGraphExecMemcpyNodeSetParamsToSymbol(executable, node, table, host + 1, 4, 8, UP));
  CUDA_OK(cudaGraphExecMemcpyNodeSetParamsFromSymbol(executable, back, &result, table, 4, 8, DOWN));
  run(executable);
  EXPECT(result == 6 && entry(2) == 6);
  CUDA_OK(cudaGraphMemcpyNodeSetParamsToSymbol(node, table, host + 2, 4, 12, UP));
  CUDA_OK(cudaGraphMemcpyNodeSetParamsFromSymbol(back, &result, table, 4, 12, DOWN));
  run(graph);
  EXPECT(result == 7 && entry(3) == 7);
  FAILS(cudaErrorInvalidValue, cudaGraphMemcpyNodeSetParamsToSymbol(node, table, host, 4, 20, UP));
}

static void fills() {
  int *device = clear_table();
  cudaGraph_t graph = new_graph();
  cudaMemsetParams fill = {device, 8, 0x102, 2, 1, 2}, read;
  CUDA_OK(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &fill));
  CUDA_OK(cudaGraphMemsetNodeGetParams(node, &read));
  EXPECT(read.dst == device && read.pitch == 8 && read.value == 0x102 && read.elementSize == 2);
  EXPECT(read.width == 1 && read.height == 2);
  cudaGraphExec_t executable = instantiate(graph);
  fill = {device + 1, 8, 0x304, 2, 1, 2};
  CUDA_OK(cudaGraphExecMemsetNodeSetParams(executable, node, &fill));
  fill.width = 2;
  FAILS(cudaErrorInvalidValue, cudaGraphExecMemsetNodeSetParams(executable, node, &fill));
  run(executable);
  EXPECT(entry(0) == 0 && entry(1) == 0x304 && entry(3) == 0x304);

  fill = {device, 0, 77, 4, 2, 1};
  FAILS(cudaErrorInvalidValue, cudaGraphExecMemsetNodeSetParams(executable, node, &fill));
  CUDA_OK(cudaGraphMemsetNodeSetParams(node, &fill));
  run(executable = instantiate(graph));
  EXPECT(entry(1) == 77 && entry(2) == 0);
  fill.width = 0;
  FAILS(cudaErrorInvalidValue, cudaGraphExecMemsetNodeSetParams(executable, node, &fill));
  cudaHostNodeParams other_type;
  FAILS(cudaErrorInvalidValue, cudaGraphHostNodeGetParams(node, &other_type));
}

static void host_calls() {
  int counts[5] = {};
  cudaHostFn_t count = [](void *value) { ++*(int *)value; };
  cudaGraph_t graph = new_graph();
  cudaHostNodeParams host = {count, counts};
  CUDA_OK(cudaGraphAddHostNode(&node, graph, nullptr, 0, &host));
  cudaGraphExec_t executable = instantiate(graph);
  CUDA_OK(cudaGraphHostNodeSetParams(node, &(host = {count, counts + 1})));
  CUDA_OK(cudaGraphExecHostNodeSetParams(executable, node, &(host = {count, counts + 2})));
  CUDA_OK(cudaGraphHostNodeGetParams(node, &host));
  EXPECT(host.fn == count && host.userData == counts + 1);
  run(graph);
  run(executable);
  cudaGraphNodeParams any = {cudaGraphNodeTypeHost};
  any.host = {count, counts + 3};
  CUDA_OK(cudaGraphNodeSetParams(node, &any));
  any.host.userData = counts + 4;
  CUDA_OK(cudaGraphExecNodeSetParams(executable, node, &any));
  run(graph);
  run(executable);
  for (int i = 0; i < 5; i++) EXPECT_EQ(counts[i], int(i > 0));
  cudaGraphNodeParams empty = {cudaGraphNodeTypeEmpty};
  FAILS(cudaErrorInvalidValue, cudaGraphNodeSetParams(node, &empty));
  FAILS(cudaErrorInvalidValue, cudaGraphExecNodeSetParams(executable, node, &empty));
}

static void events() {
  int *number = managed<int>();
  cudaEvent_t events[3], read;
  cudaStream_t first, second;
  for (cudaEvent_t &event : events) CUDA_OK(cudaEventCreate(&event));
  CUDA_OK(cudaStreamCreate(&first));
  CUDA_OK(cudaStreamCreate(&second));
  cudaGraph_t producer = new_graph(), consumer = new_graph();
  cudaGraphNode_t record, wait;
  node = add_append(producer, number, 1);
  CUDA_OK(cudaGraphAddEventRecordNode(&record, producer, &node, 1, events[0]));
  CUDA_OK(cudaGraphAddEventWaitNode(&wait, consumer, nullptr, 0, events[0]));
  add_append(consumer, number, 2, wait);
  CUDA_OK(cudaGraphEventRecordNodeSetEvent(record, events[1]));
  CUDA_OK(cudaGraphEventWaitNodeSetEvent(wait, events[1]));
  FAILS(cudaErrorInvalidValue, cudaGraphEventWaitNodeSetEvent(record, events[1]));
  cudaGraphExec_t produce = instantiate(producer), consume = instantiate(consumer);
  for (int round = 1; round <= 2; round++) {
    CUDA_OK(cudaGraphLaunch(produce, first));
    CUDA_OK(cudaGraphLaunch(consume, second));
    CUDA_OK(cudaStreamSynchronize(second));
    float time;
    CUDA_OK(cudaEventElapsedTime(&time, events[round], events[round]));
    FAILS(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&time, events[0], events[0]));
    CUDA_OK(cudaGraphExecEventRecordNodeSetEvent(produce, record, events[2]));
    CUDA_OK(cudaGraphExecEventWaitNodeSetEvent(consume, wait, events[2]));
  }
  EXPECT_EQ(*number, 1212);
  CUDA_OK(cudaGraphEventRecordNodeGetEvent(record, &read));
  EXPECT_EQ(read, events[1]);
  CUDA_OK(cudaGraphEventWaitNodeGetEvent(wait, &(read = nullptr)));
  EXPECT_EQ(read, events[1]);
}

static cudaMemAllocNodeParams allocation_of(size_t size) {
  cudaMemAllocNodeParams allocation = {};
  allocation.poolProps.allocType = cudaMemAllocationTypePinned;
  allocation.poolProps.location = {cudaMemLocationTypeDevice, 0};
  allocation.bytesize = size;
  return allocation;
}

static void children() {
  int *number = managed<int>();
  cudaGraph_t graph = new_graph(), child = new_graph(), other = new_graph(), embedded;
  add_append(child, number, 1);
  add_append(other, number, 2);
  CUDA_OK(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, child));
  cudaGraphExec_t executable = instantiate(graph);
  CUDA_OK(cudaGraphExecChildGraphNodeSetParams(executable, node, other));
  FAILS(cudaErrorInvalidValue, cudaGraphExecChildGraphNodeSetParams(executable, node, new_graph()));
  run(executable);
  CUDA_OK(cudaGraphChildGraphNodeGetGraph(node, &embedded));
  size_t count = 1;
  CUDA_OK(cudaGraphGetNodes(embedded, &node, &count));
  add_append(embedded, number, 3, node);
  run(graph);
  run(child);
  EXPECT_EQ(*number, 2131);
  cudaMemAllocNodeParams allocation = allocation_of(4);
  FAILS(cudaErrorNotSupported, cudaGraphAddMemAllocNode(&node, embedded, nullptr, 0, &allocation));
}

static uint64_t graph_memory(cudaGraphMemAttributeType attribute) {
  uint64_t bytes = 1;
  CUDA_OK(cudaDeviceGetGraphMemAttribute(0, attribute, &bytes));
  return bytes;
}

static void memory() {
  cudaGraph_t owner = new_graph(), other = new_graph();
  cudaGraphNode_t release;
  cudaMemAccessDesc access = {{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite};
  cudaMemAllocNodeParams kept = allocation_of(4096), brief = kept, read;
  kept.accessDescs = &access;
  kept.accessDescCount = 1;
  CUDA_OK(cudaGraphAddMemAllocNode(&node, owner, nullptr, 0, &kept));
  access = {};
  CUDA_OK(cudaGraphMemAllocNodeGetParams(node, &read));
  EXPECT(read.dptr == kept.dptr && read.bytesize == 4096);
  EXPECT(read.accessDescCount == 1 && read.accessDescs->flags == cudaMemAccessFlagsProtReadWrite);
  CUDA_OK(cudaGraphAddMemFreeNode(&release, other, nullptr, 0, kept.dptr));
  void *freed;
  CUDA_OK(cudaGraphMemFreeNodeGetParams(release, &freed));
  EXPECT_EQ(freed, kept.dptr);
  FAILS(cudaErrorInvalidValue, cudaGraphAddMemFreeNode(&release, other, nullptr, 0, kept.dptr));
  FAILS(cudaErrorInvalidValue, cudaGraphAddMemFreeNode(&release, owner, &node, 1, kept.dptr));
  FAILS(cudaErrorInvalidValue, cudaGraphAddMemFreeNode(&release, owner, &node, 1, clear_table()));
  CUDA_OK(cudaGraphAddMemAllocNode(&node, owner, nullptr, 0, &brief));
  CUDA_OK(cudaGraphAddMemFreeNode(&release, owner, &node, 1, brief.dptr));
  FAILS(cudaErrorInvalidValue, cudaGraphAddMemFreeNode(&release, other, nullptr, 0, brief.dptr));
  FAILS(cudaErrorInvalidValue, cudaGraphDestroyNode(node));

  run(owner);
  CUDA_OK(cudaMemset(kept.dptr, 0, 4096));
  EXPECT(graph_memory(cudaGraphMemAttrUsedMemCurrent) >= 4096);
  run(other);
  CUDA_OK(cudaDeviceGraphMemTrim(0));
  EXPECT_EQ(graph_memory(cudaGraphMemAttrReservedMemCurrent), 0u);
  EXPECT(graph_memory(cudaGraphMemAttrUsedMemHigh) >= 4096);
  uint64_t zero = 0, one = 1;
  FAILS(cudaErrorInvalidValue, cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &one));
  CUDA_OK(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &zero));
  EXPECT_EQ(graph_memory(cudaGraphMemAttrUsedMemHigh), 0u);
  FAILS(cudaErrorInvalidDevice, cudaDeviceGraphMemTrim(99));
}

static void bad_parameters() {
  const cudaError_t INVALID = cudaErrorInvalidValue;
  int *device = clear_table(), host[4];
  cudaGraph_t graph = new_graph();
  for (cudaMemsetParams fill : {cudaMemsetParams{device, 0, 0, 4, 0, 1}, {device, 16, 0, 4, 4, 0}})
    FAILS(INVALID, cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &fill));
  FAILS(INVALID, cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, device, host, 0, UP));
  FAILS(INVALID, cudaGraphAddMemcpyNodeToSymbol(&node, graph, nullptr, 0, table, host, 0, 0, UP));
  FAILS(INVALID,
        cudaGraphAddMemcpyNodeFromSymbol(&node, graph, nullptr, 0, host, table, 0, 0, DOWN));
  CUDA_OK(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, device, host, 4, UP));
  FAILS(INVALID, cudaGraphMemcpyNodeSetParamsToSymbol(node, table, host, 0, 0, UP));
  cudaMemcpy3DParms rows = {};
  rows.srcPtr = {host, size_t(1) << 31, 4, 2};
  rows.dstPtr = {device, 4, 4, 2};
  rows.extent = {4, 2, 1};
  rows.kind = UP;
  FAILS(INVALID, cudaGraphMemcpyNodeSetParams(node, &rows));
  cudaGraphNodeParams any = {cudaGraphNodeTypeEmpty};
  any.reserved2 = 1;
  FAILS(INVALID, cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &any));

  cudaGraphNode_t copy = node, first = add_append(graph, device, 1);
  cudaGraphNode_t second = add_append(graph, device, 2);
  cudaGraphEdgeData early = {cudaGraphKernelNodePortProgrammatic, 0,
                             cudaGraphDependencyTypeProgrammatic};
  FAILS(INVALID, cudaGraphAddDependencies(graph, &first, &first, nullptr, 1));
  FAILS(INVALID, cudaGraphAddDependencies(graph, &copy, &second, &early, 1));
  FAILS(INVALID, cudaGraphAddDependencies(graph, &first, &copy, &early, 1));
  for (cudaGraphEdgeData edge : {cudaGraphEdgeData{0, 1}, {0, 0, 2}, {1}, {0, 0, 0, {0, 1}}})
    FAILS(INVALID, cudaGraphAddDependencies(graph, &first, &second, &edge, 1));
  CUDA_OK(cudaGraphAddDependencies(graph, &first, &second, &early, 1));

  int most;
  CUDA_OK(cudaDeviceGetAttribute(&most, cudaDevAttrMaxAccessPolicyWindowSize, 0));
  cudaLaunchAttribute hint = {cudaLaunchAttributeAccessPolicyWindow};
  cudaLaunchConfig_t launch = {1, 1, 0, cudaStreamPerThread, &hint, 1};
  for (cudaAccessPolicyWindow window :
       {cudaAccessPolicyWindow{device, 4, 1.5f}, {device, 4, -0.5f}, {device, most + size_t(1), 1},
        {device, 4, 1, cudaAccessPropertyNormal, cudaAccessPropertyPersisting}}) {
    hint.val.accessPolicyWindow = window;
    FAILS(INVALID, cudaGraphKernelNodeSetAttribute(first, hint.id, &hint.val));
    FAILS(INVALID, cudaStreamSetAttribute(launch.stream, hint.id, &hint.val));
    FAILS(INVALID, cudaLaunchKernelEx(&launch, append, device, 1));
  }
}

int main() {
  kernels();
  copies();
  symbols();
  fills();
  host_calls();
  events();
  children();
  memory();
  bad_parameters();
  return finish();
}
