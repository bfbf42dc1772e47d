// Observers judge an access in rows as they would its lanes one by one, which is how --reference
// sends every access. Each seed makes a few racy launches that read undefined data, with strides,
// block shapes, element sizes and idle lanes of its own.
// RUN: %cusim-nvcc %s -o %t
// DEFINE: %{mode} =
// DEFINE: %{run} = for seed in {1..200}; do \
// DEFINE:   CUSIM_OPTIONS="--check=race,init --profile %{mode}" %t $seed 2>&1; echo "status $?"; done
// RUN: %{run} > %t.rows
// REDEFINE: %{mode} = --reference
// RUN: %{run} > %t.lanes
// RUN: diff %t.lanes %t.rows
// The seeds bring out both kinds of finding, and some are free of errors.
// RUN: grep -q 'data-race' %t.rows && grep -q 'uninitialized' %t.rows && grep -q 'status 0' %t.rows
#include <cstdlib>
#include <initializer_list>

// Spans several chunks of the race check's shadow, whatever the element.
constexpr int ELEMENTS = 1 << 20, SHARED_ELEMENTS = 4096;

struct Shape {
  int start, per_x, per_y, per_block;
  unsigned first, end, every; // the threads that take part

  __device__ bool includes(unsigned thread) const {
    return thread >= first && thread < end && thread % every == 0;
  }
  __device__ int index() const {
    return start + int(threadIdx.x) * per_x + int(threadIdx.y) * per_y + int(blockIdx.x) * per_block;
  }
};

struct Steps {
  Shape shapes[4];
  bool barrier, same_value;
  enum { STORES, COPIES, ADDS, TAKES_MAXIMUM } last;
};

template <class T> __device__ void take_steps(T *data, Steps steps, int *sink) {
  unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
  int sum = 0;
  if (steps.shapes[0].includes(thread))
    data[steps.shapes[0].index()] = steps.same_value ? 1 : thread;
  if (steps.barrier) __syncthreads();
  if (steps.shapes[1].includes(thread)) sum += data[steps.shapes[1].index()];
  if (steps.shapes[2].includes(thread)) sum += data[steps.shapes[2].index()];
  if (steps.barrier) __syncthreads();
  if (steps.shapes[3].includes(thread)) {
    T *place = &data[steps.shapes[3].index()];
    if (steps.last == Steps::STORES) *place = 2;
    if (steps.last == Steps::COPIES) *place = data[steps.shapes[1].index()];
    if constexpr (sizeof(T) == sizeof(int)) {
      if (steps.last == Steps::ADDS) atomicAdd((int *)place, int(steps.same_value));
      if (steps.last == Steps::TAKES_MAXIMUM) atomicMax((int *)place, int(thread % 3));
    }
    sum += *place;
  }
  if (sum == -12345) *sink = 1;
}

template <class T> __global__ void in_global(T *data, Steps steps, int *sink) {
  take_steps(data, steps, sink);
}

template <class T, class Access> __global__ void in_shared(Steps steps, int *sink) {
  __shared__ T data[SHARED_ELEMENTS];
  take_steps<Access>(data, steps, sink);
}

// Each thread's shapes wrap round within an array of its own.
template <class T> __global__ void in_local(Steps steps, int *sink) {
  T data[7];
  unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
  for (int k = 0; k < 6; k++)
    if (steps.barrier || steps.shapes[0].includes(thread))
      data[(steps.shapes[0].index() + k) % 7] = k;
  if (steps.shapes[1].includes(thread))
    data[steps.shapes[1].index() % 7] = data[steps.shapes[2].index() % 7];
  if (steps.shapes[3].includes(thread) && data[steps.shapes[3].index() % 7] == -1) *sink = 1;
}

int pick(std::initializer_list<int> choices) { return choices.begin()[lrand48() % choices.size()]; }

Shape random_shape(dim3 block, bool shared) {
  int threads = block.x * block.y;
  int per_x = shared ? pick({1, 1, 0, 0, 2, -1, 3}) : pick({1, 1, 1, 0, 2, -1, 3, -40, 700});
  return {.start = (shared ? SHARED_ELEMENTS : ELEMENTS) / 2 + pick({0, 0, 1, -7, -100}),
          .per_x = per_x,
          .per_y = pick({int(block.x), int(block.x), 0, 1, 33}),
          .per_block = shared ? 0 : pick({threads, threads, 0, 2000}),
          .first = unsigned(pick({0, 0, 0, 5, 40})),
          .end = unsigned(pick({threads, threads, threads, 1, 50})),
          .every = unsigned(pick({1, 1, 1, 1, 2, 33}))};
}

template <class T> void launch(void *data, int *sink) {
  const dim3 blocks[] = {{32}, {100}, {256}, {320}, {16, 16}, {32, 8}, {8, 4}, {4, 20}, {12, 9}};
  dim3 block = blocks[lrand48() % (sizeof blocks / sizeof *blocks)];
  int space = pick({0, 0, 0, 1, 1, 2, 3});
  Steps steps = {.barrier = bool(pick({0, 1, 1})), .same_value = bool(pick({0, 0, 1}))};
  steps.last = decltype(steps.last)(pick({0, 0, 1, 2, 2, 3}));
  Shape usual = random_shape(block, space);
  for (Shape &shape : steps.shapes) shape = pick({0, 1}) ? usual : random_shape(block, space);
  if (space == 0) in_global<<<pick({1, 3}), block>>>((T *)data, steps, sink);
  if (space == 1) in_shared<T, T><<<1, block>>>(steps, sink);
  if (space == 2) in_shared<T, volatile T><<<1, block>>>(steps, sink);
  if (space == 3) in_local<T><<<1, block>>>(steps, sink);
}

int main(int, char **argv) {
  srand48(atoi(argv[1]));
  void *data;
  int *sink;
  cudaMalloc(&data, ELEMENTS * sizeof(long));
  cudaMalloc(&sink, sizeof *sink);
  if (pick({0, 1})) cudaMemset(data, 0, ELEMENTS * sizeof(long));
  void (*const launches[])(void *, int *) = {launch<char>, launch<short>, launch<int>, launch<long>};
  for (int count = pick({1, 2, 4}); count--;) launches[pick({0, 1, 2, 2, 3})](data, sink);
  return cudaDeviceSynchronize();
}
