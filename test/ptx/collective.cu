// Special registers, named barriers, and the warp's exchanges, as inline PTX.
// RUN: %conform %s
#include "expect.cuh"

#define SPECIAL(name)                                                                              \
  [] {                                                                                             \
    unsigned x;                                                                                    \
    asm volatile("mov.u32 %0, %%" #name ";" : "=r"(x));                                            \
    return x;                                                                                      \
  }()

__global__ void special_registers() {
  unsigned rank = threadIdx.x + 5 * (threadIdx.y + 4 * threadIdx.z), lane = rank % 32;
  EXPECT(SPECIAL(ntid.x) == 5 && SPECIAL(ntid.y) == 4 && SPECIAL(ntid.z) == 3);
  EXPECT(SPECIAL(nctaid.x) == 1 && SPECIAL(nctaid.y) == 2 && SPECIAL(nctaid.z) == 3);
  EXPECT(SPECIAL(tid.y) == threadIdx.y && SPECIAL(ctaid.z) == blockIdx.z);
  EXPECT_EQ(SPECIAL(laneid), lane);
  unsigned own = 1U << lane, below = own - 1;
  EXPECT(SPECIAL(lanemask_eq) == own && SPECIAL(lanemask_lt) == below);
  EXPECT(SPECIAL(lanemask_le) == (below | own) && SPECIAL(lanemask_ge) == ~below);
  EXPECT_EQ(SPECIAL(lanemask_gt), ~below & ~own);
  EXPECT(SPECIAL(smid) < SPECIAL(nsmid) && SPECIAL(warpid) < SPECIAL(nwarpid));
  EXPECT_EQ(SPECIAL(dynamic_smem_size), 256U);
  unsigned long long before, after;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(before));
  do asm volatile("nanosleep.u32 1000; mov.u64 %0, %%globaltimer;" : "=l"(after));
  while (after == before);
  EXPECT(after > before);
}

// One warp produces and the other consumes; they meet at different instructions.
__global__ void named_barriers() {
  __shared__ unsigned cells[32];
  unsigned lane = threadIdx.x % 32, count;
  for (unsigned round = 0; round < 3 && threadIdx.x < 64; round++) {
    if (threadIdx.x < 32) {
      cells[lane] = round + lane;
      asm volatile("bar.arrive 1, 64; barrier.sync %0, 64;" ::"r"(2) : "memory");
    } else {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      EXPECT_EQ(cells[31 - lane], round + 31 - lane);
      asm volatile("barrier.cta.sync 2, 64;" ::: "memory");
    }
  }
  asm volatile("{ .reg .pred p; setp.lt.u32 p, %1, 40; bar.red.popc.u32 %0, 0, !p; }"
               : "=r"(count)
               : "r"(threadIdx.x)
               : "memory");
  EXPECT_EQ(count, 56U);
  asm volatile("{ .reg .pred p; setp.eq.u32 p, %1, 70; barrier.red.or.aligned.pred p, 3, 96, p;"
               "  selp.u32 %0, 1, 0, p; }"
               : "=r"(count)
               : "r"(threadIdx.x)
               : "memory");
  EXPECT_EQ(count, 1U);
}

// Two warps take turns. The first opens its own first turn, and so counts twice at barrier 1.
__global__ void turns() {
  __shared__ unsigned next;
  unsigned warp = threadIdx.x / 32;
  if (threadIdx.x == 0) next = 0;
  if (warp == 0) asm volatile("bar.arrive 1, 64;" ::: "memory");
  for (unsigned round = 0; round < 3; round++) {
    asm volatile("bar.sync %0, 64;" ::"r"(1 + warp) : "memory");
    if (threadIdx.x % 32 == 31) EXPECT_EQ(next++, 2 * round + warp);
    asm volatile("bar.arrive %0, 64;" ::"r"(2 - warp) : "memory");
  }
}

__global__ void exchanges() {
  unsigned lane = threadIdx.x % 32, x = lane + 1;
  for (unsigned step = 1; step < 32; step *= 2)
    asm volatile(
        "{ .reg .u32 t; .reg .pred p; shfl.sync.up.b32 t|p, %0, %1, 0, -1; @p add.u32 %0, %0, t; }"
        : "+r"(x)
        : "r"(step));
  EXPECT_EQ(x, (lane + 1) * (lane + 2) / 2);
  // Segments of eight lanes
  asm volatile("{ .reg .pred p; shfl.sync.down.b32 %0|p, %1, 3, 0x181f, -1; @!p mov.u32 %0, 99; }"
               : "=r"(x)
               : "r"(lane));
  EXPECT_EQ(x, lane % 8 < 5 ? lane + 3 : 99);
  asm volatile("{ .reg .pred p; setp.lt.u32 p, %1, 4; vote.sync.ballot.b32 %0, !p, -1; }"
               : "=r"(x)
               : "r"(lane));
  EXPECT_EQ(x, 0xfffffff0U);
  x = 0;
  asm volatile("{ .reg .pred p; setp.lt.u32 p, %1, 8; @p redux.sync.add.u32 %0, %1, 0xff; }"
               : "+r"(x)
               : "r"(lane));
  EXPECT_EQ(x, lane < 8 ? 28U : 0);
  asm volatile("{ .reg .pred p; match.all.sync.b64 %0|p, %1, -1; @p mov.u32 %0, 1; }"
               : "=r"(x)
               : "l"((unsigned long long)(threadIdx.x / 40) << 32));
  EXPECT_EQ(x, unsigned(threadIdx.x < 32));
  asm volatile("bar.warp.sync -1; activemask.b32 %0;" : "=r"(x));
  EXPECT(x >> lane & 1);
}

int main() {
  special_registers<<<dim3(1, 2, 3), dim3(5, 4, 3), 256>>>();
  named_barriers<<<2, 96>>>();
  turns<<<1, 64>>>();
  exchanges<<<1, 64>>>();
  return finish();
}
