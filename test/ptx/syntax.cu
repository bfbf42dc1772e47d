// The syntax of inline PTX: constraints, scopes, labels, predicates, literals and names.
// RUN: %conform %s
#include "expect.cuh"

using u64 = unsigned long long;

extern "C" {
__device__ int named_table[4] = {10, 11, 12, 13};
__constant__ int named_constant[2] = {20, 21};
}

__device__ int sum_to(int n) {
  int sum;
  asm("{ .reg .pred done; .reg .s32 i;\n"
      "  mov.s32 i, %1; mov.s32 %0, 0;\n"
      "AGAIN: setp.le.s32 done, i, 0; // the test comes first\n"
      "  @done bra END;\n"
      "  add.s32 %0, %0, i; /* then the body */ sub.s32 i, i, 1;\n"
      "  bra AGAIN;\n"
      "END: }"
      : "=&r"(sum)
      : "r"(n));
  return sum;
}

__global__ void control_flow() {
  int n = threadIdx.x, x = n;
  EXPECT_EQ(sum_to(n) + sum_to(3), n * (n + 1) / 2 + 6);

  // The inner label hides the outer one, though it is defined later.
  asm("{ .reg .pred p; bra L; add.s32 %0, %0, 100; L:"
      "  { setp.lt.s32 p, %0, 5; @p bra L; add.s32 %0, %0, 1000; L: } }"
      : "+r"(x));
  EXPECT_EQ(x, n < 5 ? n : n + 1000);

  x = n;
  asm("{ .reg .s32 t; mov.s32 t, 1; { .reg .s32 t; mov.s32 t, 20; add.s32 %0, %0, t; }"
      "  add.s32 %0, %0, t; }"
      : "+r"(x));
  EXPECT_EQ(x, n + 21);

  // A load whose guard is false neither faults nor changes its destination.
  x = -1;
  asm("{ .reg .pred p; setp.lt.s32 p, %1, 4; @p ld.s32 %0, [%2]; }"
      : "+r"(x)
      : "r"(n), "l"(named_table + n));
  EXPECT_EQ(x, n < 4 ? 10 + n : -1);
}

__global__ void exit_early(int *ran) {
  asm volatile("{ .reg .pred p; setp.ge.u32 p, %0, 3; @p exit; }" ::"r"(threadIdx.x));
  atomicAdd(ran, 1);
}

__global__ void across_statements() {
  unsigned low = 0xfffffff0 + threadIdx.x % 16, high = 7;
  asm volatile("add.cc.u32 %0, %0, 8;" : "+r"(low));
  asm volatile("addc.u32 %0, %0, 0;" : "+r"(high));
  EXPECT_EQ(u64(high) << 32 | low, 0x7fffffff8ULL + threadIdx.x % 16);

  unsigned total;
  asm volatile("{ .reg .u32 kept; mov.u32 kept, 1;");
  for (unsigned i = 0; i < threadIdx.x % 5; i++) asm volatile("shl.b32 kept, kept, 1;");
  asm volatile("mov.u32 %0, kept; }" : "=r"(total));
  EXPECT_EQ(total, 1U << threadIdx.x % 5);
}

template <int N> __device__ int immediate() {
  int x;
  asm("add.s32 %0, %1, 1;" : "=r"(x) : "n"(N));
  return x;
}

#define EVALUATES(type, constraint, text, value)                                                   \
  do {                                                                                             \
    type x;                                                                                        \
    asm(text : constraint(x));                                                                     \
    EXPECT_EQ(x, value);                                                                           \
  } while (false)

__global__ void literals() {
  EXPECT_EQ(immediate<-5>(), -4);
  EVALUATES(int, "=r", "mov.s32 %0, 0x10 + 010 + 0b11 + 4U;", 31);
  EVALUATES(int, "=r", "mov.s32 %0, (1 << 4) - 2 * 3 + -7 / 2;", 7);
  EVALUATES(int, "=r", "mov.s32 %0, 3 > 2 && !0 ? ~5 : 1;", -6);
  EVALUATES(int, "=r", "mov.s32 %0, WARP_SZ;", 32);
  // What ptxas folds these to. A complement, a remainder and a huge literal are unsigned.
  EVALUATES(int, "=r", "mov.s32 %0, 0x8000000000000000 >> 60;", 8);
  EVALUATES(int, "=r", "mov.s32 %0, (-1U > 0) + 2 * (-1 > 0) + 4 * ((.u64)-1 > 0);", 5);
  EVALUATES(int, "=r", "mov.s32 %0, (~0 >> 60) + ((.s64)~0 >> 60);", 14);
  EVALUATES(int, "=r", "mov.s32 %0, (-8 %% -1) >> 62;", 3);
  EVALUATES(u64, "=l", "mov.u64 %0, 0xffffffffffffffff;", ~0ULL);
  EVALUATES(short, "=h", "mov.s16 %0, -2;", -2);
  EVALUATES(float, "=f", "mov.f32 %0, 0f3FC00000;", 1.5f);
  EVALUATES(float, "=f", "mov.f32 %0, -2.5e-1;", -0.25f);
  EVALUATES(float, "=f", "add.f32 %0, 0d3FF8000000000000, 1.;", 2.5f);
  EVALUATES(double, "=d", "mov.f64 %0, 1.0 / 4.0;", 0.25);
  EVALUATES(unsigned, "=r", "mov.b32 %0, 0f3f800000;", 0x3f800000U);
}

__global__ void names() {
  EVALUATES(int, "=r", "ld.global.s32 %0, [named_table + 8];", 12);
  EVALUATES(int, "=r", "ld.const.s32 %0, [named_constant+4];", 21);
  EVALUATES(int, "=r", "{ .reg .u64 a; mov.u64 a, named_table + 12; ld.global.s32 %0, [a+-8]; }",
            11);
  EVALUATES(int, "=r",
            "{ .reg .s32 %%t<3>; mov.s32 %%t2, 4; mov.s32 %%t0, 5; add .s32 %0, %%t2, %%t0; }", 9);
  EVALUATES(
      int, "=r",
      "{ .reg .v2 .s32 v; mov.v2.s32 v, {3, 8}; .pragma \"nounroll\"; sub.s32 %0, v.y, v.x; }", 5);
  EXPECT_EQ(named_table[0] + named_constant[0], 30);
}

__global__ void memory_declarations() {
  unsigned x, y;
  asm volatile("{ .local .align 8 .u32 own[2][2]; .reg .u64 a;"
               "  st.local.u32 own[3], %1; cvta.local.u64 a, own; ld.u32 %0, [a + 12]; }"
               : "=r"(x)
               : "r"(threadIdx.x)
               : "memory");
  EXPECT_EQ(x, threadIdx.x);

  asm volatile(".shared .b8 first; .shared .align 128 .b32 row[64];");
  asm volatile("mov.u32 %0, row;" : "=r"(x));
  EXPECT_EQ(x % 128, 0);
  asm volatile("st.shared.u32 [%0], %1;" ::"r"(x + 4 * threadIdx.x), "r"(threadIdx.x + blockIdx.x)
               : "memory");
  __syncthreads();
  asm volatile("ld.shared.u32 %0, [row + 40];" : "=r"(y)::"memory");
  EXPECT_EQ(y, 10 + blockIdx.x);
}

__global__ void operands() {
  int a = threadIdx.x, b = 100;
  asm("{ .reg .b64 t; mov.b64 t, {%0, %1}; mov.b64 {%1, %0}, t; }" : "+r"(a), "+r"(b));
  EXPECT(a == 100 && b == threadIdx.x);

  __int128 wide = __int128(threadIdx.x) << 64 | 9, swapped;
  asm("{ .reg .b64 l, h; mov.b128 {l, h}, %1; mov.b128 %0, {h, l}; }" : "=q"(swapped) : "q"(wide));
  EXPECT(swapped == (__int128(9) << 64 | threadIdx.x));

  asm volatile("" : "+r"(a)::"memory");
  EXPECT_EQ(a, 100);
}

int main() {
  int *ran = managed<int>();
  control_flow<<<1, 64>>>();
  exit_early<<<1, 64>>>(ran);
  across_statements<<<1, 64>>>();
  literals<<<1, 1>>>();
  names<<<1, 1>>>();
  memory_declarations<<<2, 64>>>();
  operands<<<1, 32>>>();
  CUDA_OK(cudaDeviceSynchronize());
  EXPECT_EQ(*ran, 3);
  return finish();
}
