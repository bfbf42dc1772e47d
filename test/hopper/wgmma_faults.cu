// Misuses of wgmma's registers and descriptors, and uninitialised operands.
// RUN: %status 66 %cusim-run --check -arch=sm_90a %s 2>%t
// RUN: FileCheck %s --implicit-check-not=error: --implicit-check-not=warning: <%t
// RUN: %conform %s -arch=sm_90a -- fixed
#include "../findings/Inputs/cases.cuh"
#include "Inputs/wgmma.cuh"

#define MULTIPLY(d) WGMMA(4, d, "m64n8k32.s32.u8.u8", "%0, %1, p")
#define MULTIPLY_HELD(d) WGMMA(4, d, "m64n8k32.s32.u8.u8", A_REGISTERS ", %1, p")

// One tile of 64 lines, of which the first `written` are all ones, serves for both operands.
#define PREPARE(written)                                                                           \
  __shared__ __align__(128) uint32_t tile[64 * 8];                                                 \
  for (int i = threadIdx.x; i < 8 * (written); i += blockDim.x) tile[i] = 0x01010101;              \
  publish();                                                                                       \
  uint64_t a = describe(__cvta_generic_to_shared(tile), 128, 256), b = a;                          \
  uint32_t adds = 1, fragment[4] = {}, d[4] = {}

static uint32_t *results() { return zeroed<uint32_t>(128); }

__global__ void newest_group(uint32_t *out, int steps, bool fixed) {
  PREPARE(64);
  uint32_t other[4] = {};
  for (int step = 0; step < steps; step++) {
    FENCE();
    MULTIPLY(other);
    COMMIT();
    MULTIPLY(d);
    COMMIT();
    asm volatile("" : BIND_4(d));
    WAIT(1);
    out[threadIdx.x] += other[0];
  }
  if (fixed) WAIT(0);
  // CHECK: :[[@LINE+2]]:{{.*}} warning: thread (0,0,0) uses an accumulator of a wgmma that it has not waited for [data-race]
  // CHECK: :[[@LINE-8]]:{{.*}} note: the wgmma is here
  out[threadIdx.x] += d[1] & 0xffff;
  EXPECT_EQ(out[threadIdx.x], 32 + 64 + 96 + 96);
}
CASE(wait_leaves_a_group) { newest_group<<<1, 128>>>(results(), 3, fixed); }

__global__ void no_commit(uint32_t *out, bool fixed) {
  PREPARE(64);
  FENCE();
  MULTIPLY(d);
  if (fixed) COMMIT();
  WAIT(0);
  // CHECK: :[[@LINE+2]]:{{.*}} warning: {{.*}} has not waited for
  // CHECK: note: the wgmma is here, and no wgmma.commit_group has followed it
  out[threadIdx.x] = d[0];
}
CASE(wait_without_commit) { no_commit<<<1, 128>>>(results(), fixed); }

__global__ void no_fence(uint32_t *out, bool fixed) {
  PREPARE(64);
  if (fixed) FENCE();
  // CHECK: :[[@LINE+1]]:{{.*}} warning: thread (0,0,0) starts its first wgmma before any wgmma.fence
  MULTIPLY(d);
  COMMIT();
  WAIT(0);
  d[2] *= 3;
  if (fixed) FENCE();
  // CHECK: :[[@LINE+2]]:{{.*}} warning: {{.*}} no wgmma.fence since its registers were written
  // CHECK: :[[@LINE-3]]:{{.*}} note: one of them is written here
  MULTIPLY(d);
  COMMIT();
  WAIT(0);
  EXPECT_EQ(d[2], 128);
}
CASE(missing_fences) { no_fence<<<1, 128>>>(results(), fixed); }

#define MULTIPLY_BY(d, word)                                                                       \
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 {%0,%1,%2,%3}, {%4,%4,%4,%4}, %5, 1;" \
               : BIND_4(d)                                                                         \
               : "r"(word), "l"(b))

__global__ void reload(uint32_t *in, int steps, bool fixed) {
  PREPARE(64);
  // A load ahead is right: its value takes the place of a only after the wait.
  uint32_t now = in[0];
  for (int step = 0; step < steps; step++) {
    FENCE();
    MULTIPLY_BY(d, now);
    COMMIT();
    uint32_t next = in[step + 1];
    WAIT(0);
    now = next;
  }
  for (int step = 0; step < steps; step++) {
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} rewrites a register that an unfinished wgmma reads as operand A
    uint32_t word = in[step];
    FENCE();
    MULTIPLY_BY(d, word);
    COMMIT();
    if (fixed) WAIT(0);
  }
  WAIT(0);
}
CASE(operand_rewritten) { reload<<<1, 128>>>(results(), 3, fixed); }

// nvcc unrolls the loop, however long, so the sums stay in registers.
__global__ void indexed(float *out, bool fixed) {
  PREPARE(64);
  uint32_t sums[128] = {};
  b = describe(__cvta_generic_to_shared(tile), 128, 0);
  FENCE();
  WGMMA(128, sums, "m64n256k32.s32.u8.u8", "%0, %1, p");
  COMMIT();
  if (fixed) WAIT(0);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}} has not waited for
  for (int i = 0; i < 128; i++) out[threadIdx.x] += sums[i] / 3.0f;
}
CASE(long_loop_over_accumulators) { indexed<<<1, 128>>>(zeroed<float>(128), fixed); }

// An index that is known only at run time keeps the accumulators in local memory.
__global__ void spilled(int steps) {
  PREPARE(64);
  uint32_t sums[2][4] = {};
  FENCE();
  for (int step = 0; step < steps; step++) MULTIPLY(sums[step % 2]);
  COMMIT();
  WAIT(0);
  EXPECT_EQ(sums[0][0] - sums[1][3], 32);
}
CASE(spills_are_no_uses) { spilled<<<1, 128>>>(5); }

// With one warpgroup, each write comes before the wgmma on a GPU. With two it may not.
template <int WRITER> __global__ void no_barrier(bool fixed) {
  PREPARE(64);
  if (threadIdx.x == WRITER) tile[0] = 0;
  if (fixed) publish();
  if (threadIdx.x >= 128) return;
  FENCE();
  // CHECK: :[[@LINE+2]]:{{.*}} warning: a wgmma by {{.*}} reads tile[0], which thread (127,0,0) writes with no barrier between
  // CHECK: help: this works because a wgmma starts only when its four warps have come
  if (WRITER < 128) MULTIPLY_HELD(d);
  // CHECK: error: {{.*}}thread (128,0,0) writes{{.*}}[data-race]
  else MULTIPLY_HELD(d);
  COMMIT();
  WAIT(0);
}
CASE(written_within_the_warpgroup) { no_barrier<127><<<1, 128>>>(fixed); }
CASE(written_by_another_warpgroup) { no_barrier<128><<<1, 256>>>(fixed); }

// Rows from 56 on are padding.
__global__ void padded(uint32_t *out, bool fixed) {
  PREPARE(56);
  FENCE();
  MULTIPLY(d);
  COMMIT();
  WAIT(0);
  out[threadIdx.x] = d[1];
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (96,0,0) {{.*}}[uninitialized]
  if (threadIdx.x < (fixed ? 96 : 128)) out[threadIdx.x] = d[2];
}
CASE(undefined_rows) { padded<<<1, 128>>>(results(), fixed); }

// Columns 6 and 7 of a transposed b are never written.
__global__ void narrow(uint32_t *out, bool fixed) {
  PREPARE(0);
  if (threadIdx.x < 64 && threadIdx.x % 4 < 3) tile[threadIdx.x] = 0;
  publish();
  b = describe(__cvta_generic_to_shared(tile), 128, 0);
  FENCE();
  WGMMA(2, d, "m64n8k16.f16.f16.f16", A_REGISTERS ", %1, p, 1, 1, 1");
  COMMIT();
  WAIT(0);
  // CHECK: :[[@LINE+1]]:{{.*}} error: thread (3,0,0) {{.*}}[uninitialized]
  if (!fixed || threadIdx.x % 4 < 3) out[threadIdx.x] = d[0];
}
CASE(undefined_columns) { narrow<<<1, 128>>>(results(), fixed); }

__global__ void never_cleared(uint32_t *out, bool fixed) {
  PREPARE(64);
  uint32_t sums[4];
  adds = !fixed;
  FENCE();
  MULTIPLY(sums);
  COMMIT();
  WAIT(0);
  // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}}sums{{.*}}[uninitialized]
  out[threadIdx.x] = sums[3];
}
CASE(undefined_addend) { never_cleared<<<1, 128>>>(results(), fixed); }

__global__ void stray(uint64_t added_to_a, uint64_t kept_of_b) {
  PREPARE(64);
  a += added_to_a;
  b &= kept_of_b;
  FENCE();
  // CHECK: :[[@LINE+1]]:{{.*}} error: the wgmma of thread (96,0,0) reads its operand A from tile[512], past the end of the 2048-byte shared array tile [out-of-bounds]
  if (added_to_a) MULTIPLY(d);
  // CHECK: :[[@LINE+1]]:{{.*}} error: the wgmma of thread (0,0,0) reads its operand B from byte 0 of shared memory, which is in no variable [out-of-bounds]
  else MULTIPLY_HELD(d);
  COMMIT();
  WAIT(0);
}
CASE(operand_past_its_array) { stray<<<1, 128>>>(!fixed, ~0ULL); }
CASE(descriptor_without_address) { stray<<<1, 128>>>(0, fixed ? ~0ULL : ~0x3fffULL); }
