// What nvcc accepts and clang, left to itself, does not.
// RUN: %conform %s
#include "expect.cuh"

#include <cuda/barrier>
#include <cuda_fp16.h>
#include <sm_60_atomic_functions.h>

#if !defined(__NVCC__) || __CUDA_ARCH_LIST__ != 800 || __CUDA_API_VER_MAJOR__ != 13
#error "one of nvcc's macros is missing"
#endif
static_assert(!__nv_is_extended_device_lambda_closure_type(int));
template <class T, class = void> struct OnlyOnDevice : std::false_type {};
template <class T>
struct OnlyOnDevice<T, std::enable_if_t<__nv_is_extended_device_lambda_closure_type(T)>>
    : std::true_type {};
static_assert(!OnlyOnDevice<int>::value);

// clang-format off
struct Counter {
  int value = 7;
  __device__ void add(int amount) { atomicAdd(&value, amount); }
};

#define DECLARE_COUNTER(name) __shared__ Counter name
#define DECLARE_PASTED(stem) \
  __shared__ Counter stem ## _counter;
#define LANE(out) asm("mov.u32 %0, %laneid;" : "=r"(out))

__shared__ Counter at_file_scope;

template <class T> __device__ T &instance() {
  static __shared__ T object;
  return object;
}

__global__ void shared_objects() {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ Counter first, second;
  __shared__ Counter array[2];
  DECLARE_COUNTER(from_macro);
  DECLARE_PASTED(pasted);
  Counter *all[] = {&first, &second, &array[0], &array[1], &from_macro, &pasted_counter,
                    &at_file_scope, &instance<Counter>()};
  if (threadIdx.x == 0) {
    init(&barrier, blockDim.x);
    for (Counter *counter : all) counter->value = 0;
  }
  __syncthreads();
  for (int i = 0; i < 8; i++) all[i]->add(i + 1);
  barrier.arrive_and_wait();
  for (int i = 0; i < 8; i++) EXPECT_EQ(all[i]->value, 64 * (i + 1));
}

#define HOST __host__
template <class T> struct Guided {
  template <class U> __host__ __device__ Guided(U) {}
};
HOST Guided(int) -> Guided<long>;
__host__ explicit Guided(char) -> Guided<short>;
template <class T> __device__ Guided(T *) -> Guided<T>;
static_assert(std::is_same_v<decltype(Guided(1)), Guided<long>>);
static_assert(std::is_same_v<decltype(Guided('a')), Guided<short>>);
__device__ Guided<float> guided(float *place) { return Guided(place); }

__device__ uint3 operator*(uint3 a, dim3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
template <class T> __device__ __noinline__ unsigned sum_of(const T &v) { return v.x + v.y + v.z; }
__device__ const unsigned &column() { return threadIdx.x; }

__global__ void builtins(float4 *cells) {
  register unsigned lane, again;
  asm volatile("mov.u32 %0, %laneid; mov.u32 %1, %laneid;" : "=r"(lane), "=r"(again));
  EXPECT_EQ(lane + again, 2 * (threadIdx.x + 4 * threadIdx.y));
  LANE(again);
  EXPECT_EQ(again, lane);

  auto position = threadIdx;
  position.x += 10;
  EXPECT_EQ(position.x - 10, column());
  EXPECT_EQ((blockIdx * blockDim).x, 4 * blockIdx.x);
  EXPECT_EQ(sum_of(blockDim), 7u);
  EXPECT(isnan(nan("")) && isnan(nanf("")));
  EXPECT(__reduce_add_sync(0xff, -1) < 0);

  float4 *cell = cells + blockIdx.x * 8 + lane;
  __stcs(&cell->x, 1);
  EXPECT_EQ(__ldcg(&cell->x), 1.0f);
  __stwb(cell, make_float4(2, 3, 4, 5));
  EXPECT_EQ(__ldcg(&cell->x) + __ldca(cell).w + __ldlu(&cell->y), 10.0f);
}

template <class T> struct Box {
  T value;
  __host__ __device__ Box(T start);
  __host__ __device__ T *address();
};
template <class T> Box<T>::Box(T start) : value(start) {}
template <class T> T *Box<T>::address() { return &value; }
int twice(int value);
__host__ __device__ int twice(int value) { return 2 * value; }

__global__ void lenient(int count) {
#pragma unroll
  int sum = 0;
#define UNROLL #pragma unroll
  UNROLL
  for (int i = -1; i < 2; i++) sum += i;
#pragma unroll -1
  for (int i = 0; i < count; i++) sum += twice(*Box<int>(i).address());
  EXPECT_EQ(sum, 12);
}

template <class T> struct Traits {
  template <class U> struct Rebound { typedef U type; };
  template <int factor> static __device__ T scale(T value) { return factor * value; }
};
template <class T> __device__ T tripled(T value) {
  typename Traits<T>::Rebound<int>::type result = Traits<T>::scale<3>(value);
  return result;
}
template int tripled<int>(int);
template <class T> __host__ __device__ int rank_of(T) { return 0; }
template <> int rank_of<float>(float) { return 1; }

const double length = 1.0, step = 0.25;
const int cells = length / step;
struct Halve { __device__ float operator()(int value) const { return value / 2.0f; } };
template <class F> size_t result_size(F function) { return sizeof(decltype(function(1))); }

struct OnDevice { int value = 5; __device__ OnDevice() = default; };
struct OnHost { int value = 6; __host__ OnHost() = default; };

__global__ void device_only_forms(__device__ float4 *aligned, int choice) {
  extern __shared__ int sized[4];
  __device__ __shared__ int both;
  __shared__ char row[cells];
  EXPECT_EQ(sizeof row, 4u);
  _Pragma("unroll") if (!choice) return;
  sized[3] = both = tripled(choice);
  EXPECT_EQ(sized[3] + both + rank_of(1.0f) + OnHost().value, 13);
  EXPECT(aligned > 0 && (unsigned)aligned % 16 == 0);
  EXPECT_EQ(gridDim.y * blockDim.x, 2u);
  switch (choice) {
  case 1:
    const int next = choice + 1;
    EXPECT_EQ(next, 2);
    break;
  default: EXPECT(false);
  }
  half2 pair = __floats2half2_rn(1, 2);
  pair = {};
  EXPECT_EQ(__high2float(pair), 0.0f);
}

// Under nvcc, whose host code is not optimised, this does no harm.
int without_return(int *out) { *out = 1; }

__managed__ int total = 40;
__device__ __managed__ int squares[4];

__global__ void use_managed() {
  squares[threadIdx.x] = threadIdx.x * threadIdx.x;
  atomicAdd(&total, 1);
}

#define ON_TWO_BLOCKS(kernel) kernel<< < 2, dim3(4, 2)>>>

main() {
  shared_objects << <2, 64 >> >();
  ON_TWO_BLOCKS(builtins)(managed<float4>(16));
  CUDA_OK(cudaDeviceSynchronize());

  total += 2;
  use_managed<<<1, 4>>>();
  CUDA_OK(cudaDeviceSynchronize());
  EXPECT_EQ(total, 46);
  EXPECT_EQ(squares[3], 9);

  EXPECT_EQ(min(3, 5) + max(2.5f, 1.0f), 5.5f);
  EXPECT_EQ(min(-1, 2u), 2u);
  EXPECT_EQ(ullmax(1, 1ull << 40), 1ull << 40);
  EXPECT_EQ(max(NAN, 1.0f), 1.0f);
  EXPECT(time(nullptr) > 0 && sqrt(4.0) == 2);
  int wide = 3;
  dim3 narrowed{wide};
  EXPECT_EQ(narrowed.x, 3u);
  int cleared[wide] = {0};
  EXPECT_EQ(cleared[2], 0);
  float square[wide][wide] = {{0}}, listed[wide] = {0.0f};
  int counted[wide] = {4, 5};
  EXPECT_EQ(square[2][2] + listed[2] + counted[0] + counted[1] + counted[2], 9.0f);
  float sine, cosine;
  sincos(0.0f, &sine, &cosine);
  EXPECT_EQ(cosine + rsqrtf(4) + OnDevice().value + rank_of(1.0f), 7.5f);
  EXPECT_EQ(result_size(Halve()), sizeof(float));
  without_return(&wide);
  device_only_forms<<<{1, 2}, {1, 1}>>>(managed<float4>(), wide);
  lenient<<<1, 1>>>(4);
  return finish();
}
