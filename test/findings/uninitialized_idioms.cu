// Correct programs handle unwritten data in these ways. Each is reported only if the result is used.
// RUN: %status 66 %cusim-run --check %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %conform %s -- fixed
// RUN: %status 66 %cusim-run --check=init --reference %s 2>%t.reference
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t.reference
#include "Inputs/cases.cuh"

template <typename T> static void copy_back(const T *from, size_t count) {
  std::vector<T> host(count);
  CUDA_OK(cudaMemcpy(host.data(), from, count * sizeof(T), cudaMemcpyDeviceToHost));
}

__global__ void mark(unsigned *mask, bool clears) {
  unsigned row = threadIdx.x;
  if (row % 3)
    atomicOr(mask + row / 32, 1u << row % 32);
  else if (clears)
    atomicAnd(mask + row / 32, ~(1u << row % 32));
}
__global__ void count_marked(const unsigned *mask, int *count) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (45,0,0) branches on an uninitialised value
  if (mask[threadIdx.x / 32] >> threadIdx.x % 32 & 1) atomicAdd(count, 1);
}
CASE(one_bit_too_many) {
  unsigned *mask = unwritten<unsigned>(2), *copy = unwritten<unsigned>(2);
  mark<<<1, 45>>>(mask, true);
  CUDA_OK(cudaMemcpy(copy, mask, 2 * sizeof *mask, cudaMemcpyDeviceToDevice));
  count_marked<<<1, fixed ? 45 : 46>>>(copy, zeroed());
}

CASE(bits_never_cleared) {
  unsigned *mask = unwritten<unsigned>(2), host[2];
  mark<<<1, 45>>>(mask, fixed);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: 8 of the 8 bytes copied to the host are undefined
  CUDA_OK(cudaMemcpy(host, mask, sizeof host, cudaMemcpyDeviceToHost));
}

template <typename Word> __device__ void assign_bits(Word *word, int count) {
  for (int bit = 0; bit < count; bit++)
    if (bit % 3)
      *word |= Word(1) << bit;
    else
      *word &= ~(Word(1) << bit);
}
__global__ void plain_bits(unsigned long long *wide, unsigned char *narrow, int count) {
  __shared__ unsigned word;
  assign_bits(wide, 32 + count);
  assign_bits(narrow, count);
  assign_bits(&word, 8 + count);
  EXPECT_EQ(*narrow & 31, 0b10110);
  EXPECT_EQ(word >> 8 & 15, 0b1101);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} stores a result
  *narrow = __popcll(*wide << 26);
}
CASE(plain_bit_mask) {
  plain_bits<<<1, 1>>>(unwritten<unsigned long long>(1), unwritten<unsigned char>(1), 5 + fixed);
}

__global__ void gather_flags(unsigned *out, bool fixed) {
  unsigned flags;
  if (fixed) flags = 0;
  flags |= 1u << threadIdx.x;
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} stores a result computed with an uninitialised value from flags
  *out = flags;
}
CASE(mask_stored_elsewhere) { gather_flags<<<1, 1>>>(unwritten<unsigned>(1), fixed); }

__global__ void scale_rows(float *out, int rows, int stored) {
  __shared__ float tile[32];
  int t = threadIdx.x;
  if (t < rows) tile[t] = t;
  __syncthreads();
  // CHECK: :[[@LINE+2]]:{{.*}} error: thread (20,0,0) branches on an uninitialised value from tile[20]
  // CHECK: :[[@LINE+2]]:{{.*}} note: the result is used here
  float scaled = tile[t] == -INFINITY ? 0.f : expf(tile[t]);
  if (t < stored) out[t] = scaled;
}
CASE(choice) { scale_rows<<<1, 32>>>(zeroed<float>(32), 20, fixed ? 20 : 21); }

// Both ways give a defined value, and the lanes with defined conditions share the code.
__global__ void classify(int *out, const int *in, int stored) {
  int t = threadIdx.x, kind = 0, other = 0;
  for (int i = 0; i < stored; i++) {
    // CHECK: :[[@LINE+1]]:{{.*}} error: thread (4,0,0) branches on
    if (t > 1 && in[t] > 5) {
      kind = 1;
      if (in[t] > 9) kind = 2;
    } else {
      kind = 3;
    }
    if (in[0]) other++;
  }
  out[32 + t] = other;
  if (t < stored) out[t] = kind;
}
CASE(short_if) {
  int *in = unwritten(32);
  CUDA_OK(cudaMemset(in, 0, 4 * sizeof *in));
  classify<<<1, 32>>>(zeroed(64), in, fixed ? 4 : 5);
}

__global__ void twice(const char *in, char *out, size_t pitch) {
  float4 v = ((const float4 *)(in + blockIdx.x * pitch))[threadIdx.x];
  v = make_float4(2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w);
  // CHECK: :[[@LINE+2]]:{{.*}} error: thread (2,0,0) stores a result computed with an uninitialised value
  // CHECK: :[[@LINE+10]]:{{.*}} note: the result is copied to the host here
  ((float4 *)(out + blockIdx.x * pitch))[threadIdx.x] = v;
}
CASE(padded_rows) {
  const size_t pitch = 512;
  float host[3][12];
  char *in = unwritten<char>(3 * pitch), *out = unwritten<char>(3 * pitch);
  for (int row = 0; row < 3; row++) CUDA_OK(cudaMemset(in + row * pitch, 0, 40));
  twice<<<3, 3>>>(in, out, pitch);
  twice<<<3, 3>>>(out, out, pitch);
  CUDA_OK(cudaMemcpy2D(host, 48, out, pitch, fixed ? 40 : 44, 3, cudaMemcpyDeviceToHost));
}

// CHECK: :[[@LINE+2]]:{{.*}} error: thread (20,0,0) stores a result
// CHECK: :[[@LINE+2]]:{{.*}} note: the result is used here
__global__ void negate(int *out, const int *in) { out[threadIdx.x] = -in[threadIdx.x]; }
__global__ void add_up(int *sum, const int *in) { atomicAdd(sum, in[threadIdx.x]); }
CASE(rounded_up_length) {
  int *in = unwritten(32), *out = unwritten(32);
  CUDA_OK(cudaMemset(in, 0, 20 * sizeof *in));
  negate<<<1, 32>>>(out, in);
  add_up<<<1, fixed ? 20 : 21>>>(zeroed(), out);
}

// CHECK: :[[@LINE+1]]:{{.*}} error: thread (31,0,0) stores a result
__global__ void increment(int *out, const int *in) { out[threadIdx.x] = in[threadIdx.x] + 1; }
CASE(nothing_shows_what_is_wanted) {
  int *in = unwritten(32), *out = unwritten(32);
  CUDA_OK(cudaMemset(in, 0, 31 * sizeof *in));
  increment<<<1, 32>>>(out, in);
  if (fixed) copy_back(out, 31);
}

// CHECK: :[[@LINE+1]]:{{.*}} error: thread (8,0,0) stores a result
__global__ void accumulate(int *sums) { sums[threadIdx.x] += 1; }
CASE(short_memset_is_no_padding) {
  int *sums = unwritten(32);
  CUDA_OK(cudaMemset(sums, 0, fixed ? 32 * sizeof *sums : 32));
  accumulate<<<1, 32>>>(sums);
  copy_back(sums, 1);
}

__global__ void totals(float *out, bool fixed) {
  float total;
  if (fixed) total = 0;
  // CHECK: :[[@LINE+2]]:{{.*}} error: {{.*}} from total
  // CHECK: finding at {{.*}}:[[@LINE+1]]:{{.*}} occurred 3 times
  out[0] = total * 2;
  out[1] = total + 3;
  if (total < 5) out[2] = 1;
  out[3] = total;
}
CASE(one_cause) {
  float *out = zeroed<float>(4);
  totals<<<1, 1>>>(out, fixed);
  copy_back(out, 4);
}
