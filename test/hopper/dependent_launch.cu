// Kernels that may start before the one before them has ended.
// RUN: %status 66 %cusim-run --check %s -arch=sm_90 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %conform %s -arch=sm_90 -- fixed
// RUN: for seed in 1 2 3; do %cusim-run --check --seed $seed %s -arch=sm_90 -- fixed 2>&1 | count 0 || exit; done
#include "../findings/Inputs/cases.cuh"
#include "../findings/Inputs/streams.cuh"

#define TRIGGER cudaTriggerProgrammaticLaunchCompletion()
#define WAIT cudaGridDependencySynchronize()
#define OWN (blockIdx.x * blockDim.x + threadIdx.x)

constexpr int BLOCKS = 2, THREADS = 320, COUNT = BLOCKS * THREADS;

template <typename... Parameters, typename... Arguments>
void launch(cudaStream_t stream, cudaLaunchAttribute attribute, void (*kernel)(Parameters...),
            Arguments... arguments) {
  cudaLaunchConfig_t configuration = {BLOCKS, THREADS, 0, stream, &attribute, 1};
  CUDA_OK(cudaLaunchKernelEx(&configuration, kernel, arguments...));
}

cudaLaunchAttribute early(bool allowed = true) {
  cudaLaunchAttribute attribute = {cudaLaunchAttributeProgrammaticStreamSerialization};
  attribute.val.programmaticStreamSerializationAllowed = allowed;
  return attribute;
}

__global__ void produce(int *cells) {
  TRIGGER;
  cells[OWN] = 7;
}

// Each case has a copy, so that its finding is its own.
#define CONSUMER(name) __global__ void name(const int *cells, bool waits) { if (waits) WAIT; EXPECT_EQ(cells[OWN], 7); }

// CHECK: :[[@LINE+2]]:{{.*}} error: kernel reads_early in the default stream reads cells[0], which kernel produce in the default stream writes after it lets this dependent launch start, with no wait for it between [data-race]
// CHECK: call cudaGridDependencySynchronize() before this access
CONSUMER(reads_early)

CASE(read_before_wait) {
  int *cells = zeroed(COUNT);
  produce<<<BLOCKS, THREADS>>>(cells);
  launch(0, early(), reads_early, cells, fixed);
}

__global__ void look(const int *cells) {
  if (threadIdx.x == 0) TRIGGER;
  EXPECT_EQ(cells[OWN], 0);
}

__global__ void overwrite(int *cells, bool fixed) {
  if (threadIdx.x == 0) WAIT;
  if (fixed) __syncthreads();
  // CHECK: :[[@LINE+1]]:{{.*}} error: kernel overwrite {{.*}} writes cells[{{.*}}], which kernel look {{.*}} reads after it lets
  if (threadIdx.x >= 300) cells[OWN] = 1;
}

CASE(one_thread_triggers_and_one_waits) {
  Stream stream;
  int *cells = zeroed(COUNT);
  look<<<BLOCKS, THREADS, 0, stream>>>(cells);
  launch(stream, early(), overwrite, cells, fixed);
}

__global__ void produce_first(int *cells, bool fences) {
  cells[OWN] = 7;
  if (fences) __threadfence();
  __syncthreads();
  TRIGGER;
}

// CHECK: :[[@LINE+1]]:{{.*}} warning: kernel trusts_trigger {{.*}} writes before it lets this dependent launch start
CONSUMER(trusts_trigger)

CASE(written_before_trigger) {
  int *cells = zeroed(COUNT);
  produce_first<<<BLOCKS, THREADS>>>(cells, fixed);
  launch(0, early(), trusts_trigger, cells, false);
}

__global__ void fill(int *cells) { cells[OWN] = 7; }

// CHECK: :[[@LINE+1]]:{{.*}} warning: kernel trusts_end {{.*}} which kernel fill {{.*}} writes before it lets
CONSUMER(trusts_end)

CASE(no_trigger) {
  int *cells = zeroed(COUNT);
  fill<<<BLOCKS, THREADS>>>(cells);
  launch(0, early(), trusts_end, cells, fixed);
}

__global__ void middle(bool waits_before, bool waits_after) {
  if (waits_before) WAIT;
  TRIGGER;
  if (waits_after) WAIT;
}

// CHECK: :[[@LINE+2]]:{{.*}} error: kernel third {{.*}} which kernel produce
// CHECK: the kernel in between triggers before it waits
CONSUMER(third)

CASE(chain_of_three) {
  int *cells = zeroed(COUNT);
  produce<<<BLOCKS, THREADS>>>(cells);
  launch(0, early(), middle, fixed, true);
  launch(0, early(), third, cells, false);
}

// CHECK: :[[@LINE+1]]:{{.*}} warning: kernel last_link {{.*}} writes and the dependent launch in between never waits for it
CONSUMER(last_link)

CASE(broken_chain) {
  int *cells = zeroed(COUNT);
  produce<<<BLOCKS, THREADS>>>(cells);
  launch(0, early(), middle, false, fixed);
  launch(0, early(), last_link, cells, true);
}

// CHECK: :[[@LINE+1]]:{{.*}} error: kernel captured {{.*}} which kernel produce
CONSUMER(captured)

CASE(in_capture) {
  Stream stream;
  int *cells = zeroed(COUNT);
  Captured graph(stream, [&] {
    produce<<<BLOCKS, THREADS, 0, stream>>>(cells);
    launch(stream, early(), captured, cells, fixed);
  });
  cudaGraphNode_t from, to;
  cudaGraphEdgeData edge;
  size_t count = 1;
  CUDA_OK(cudaGraphGetEdges(graph.graph, &from, &to, &edge, &count));
  EXPECT(edge.type == cudaGraphDependencyTypeProgrammatic &&
         edge.from_port == cudaGraphKernelNodePortProgrammatic);
  graph.run(stream);
}

// CHECK: :[[@LINE+1]]:{{.*}} error: kernel behind_edge {{.*}} which kernel fill {{.*}} writes after it lets
CONSUMER(behind_edge)

CASE(edge_from_start_of_blocks) {
  int *cells = zeroed(COUNT);
  void *arguments[] = {&cells, &fixed};
  cudaKernelNodeParams first = {(void *)fill, BLOCKS, THREADS, 0, arguments}, second = first;
  second.func = (void *)behind_edge;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaGraphNode_t from, to;
  cudaGraphEdgeData edge = {cudaGraphKernelNodePortLaunchCompletion, 0, cudaGraphDependencyTypeProgrammatic};
  CUDA_OK(cudaGraphCreate(&graph, 0));
  CUDA_OK(cudaGraphAddKernelNode(&from, graph, nullptr, 0, &first));
  CUDA_OK(cudaGraphAddKernelNode(&to, graph, nullptr, 0, &second));
  CUDA_OK(cudaGraphAddDependencies(graph, &from, &to, &edge, 1));
  CUDA_OK(cudaGraphInstantiate(&exec, graph));
  CUDA_OK(cudaGraphLaunch(exec, 0));
  cudaGraphExecDestroy(exec);
  cudaGraphDestroy(graph);
}

// Runs `produce` in one stream, and the consumer in another, behind the event of this attribute.
void across_streams(cudaStream_t first, cudaLaunchAttributeID id, void (*consumer)(const int *, bool),
                    int *cells, bool waits, bool also_follows = false) {
  Stream second;
  cudaEvent_t event;
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  cudaLaunchAttribute attribute = {id};
  if (id == cudaLaunchAttributeProgrammaticEvent) attribute.val.programmaticEvent = {event};
  else attribute.val.launchCompletionEvent = {event};
  launch(first, attribute, produce, cells);
  cudaStreamWaitEvent(second, event);
  if (also_follows) follow(second, first);
  consumer<<<BLOCKS, THREADS, 0, second>>>(cells, waits);
  follow(first, second);
  cudaEventDestroy(event);
}

// CHECK: :[[@LINE+1]]:{{.*}} error: kernel behind_event {{.*}} writes after it lets
CONSUMER(behind_event)
// CHECK: :[[@LINE+1]]:{{.*}} error: kernel behind_captured_event {{.*}} writes after it lets
CONSUMER(behind_captured_event)
// CHECK: :[[@LINE+1]]:{{.*}} error: kernel behind_launch {{.*}} writes with only a launch completion event or edge between
CONSUMER(behind_launch)

CASE(events) {
  Stream stream;
  int *cells = zeroed(COUNT);
  across_streams(stream, cudaLaunchAttributeProgrammaticEvent, behind_event, cells, fixed);
  cudaDeviceSynchronize();
  Captured(stream, [&] {
    across_streams(stream, cudaLaunchAttributeProgrammaticEvent, behind_captured_event, cells, fixed);
  }).run(stream);
  across_streams(stream, cudaLaunchAttributeLaunchCompletionEvent, behind_launch, cells, true, fixed);
}

// The rest is right either way.
CONSUMER(consume)

__global__ void hand_over(int *cells, int *flags) {
  TRIGGER;
  cells[OWN] = 7;
  __threadfence();
  atomicExch(&flags[OWN], 1);
}

__global__ void take_over(const int *cells, int *flags) {
  while (!atomicAdd(&flags[OWN], 0)) {}
  __threadfence();
  EXPECT_EQ(cells[OWN], 7);
}

CASE(ordered_in_other_ways) {
  Stream stream;
  int *cells = zeroed(COUNT), *others = zeroed(COUNT), *flags = zeroed(COUNT), *shared = managed<int>(COUNT);
  auto start = [&] { produce<<<BLOCKS, THREADS, 0, stream>>>(cells); };
  start();
  launch(stream, early(false), consume, cells, false);
  start();
  cudaStreamSynchronize(stream);
  launch(stream, early(), consume, cells, false);
  start();
  cudaMemsetAsync(others, 0, 4, stream);
  launch(stream, early(), consume, cells, false);
  // A dependent that shares nothing need not wait, and what comes later follows both.
  start();
  launch(stream, early(), produce, shared);
  consume<<<BLOCKS, THREADS, 0, stream>>>(cells, false);
  cudaStreamSynchronize(stream);
  EXPECT_EQ(shared[COUNT - 1], 7);
  // A wait covers a whole chain; and what was written before the chain needs none.
  fill<<<BLOCKS, THREADS, 0, stream>>>(others);
  start();
  for (int i = 0; i < 12; i++) launch(stream, early(), middle, false, true);
  launch(stream, early(), consume, cells, true);
  launch(stream, early(), consume, others, false);
  hand_over<<<BLOCKS, THREADS, 0, stream>>>(cells, flags);
  launch(stream, early(), take_over, cells, flags);
}
