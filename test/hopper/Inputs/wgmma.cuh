// wgmma for tests. WGMMA names so many accumulators of an array. In its text, %0 and %1 are the
// descriptors `a` and `b`, p says whether `adds`, and A_REGISTERS are the array `fragment`.
#pragma once

#include <stdint.h>

#define LIST_2 "%7,%8"
#define LIST_4 LIST_2 ",%9,%10"
#define LIST_12 LIST_4 ",%11,%12,%13,%14,%15,%16,%17,%18"
#define LIST_24 LIST_12 ",%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30"
#define LIST_64 LIST_24 \
  ",%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,%48,%49,%50,%51,%52," \
  "%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63,%64,%65,%66,%67,%68,%69,%70"
#define LIST_128 LIST_64 \
  ",%71,%72,%73,%74,%75,%76,%77,%78,%79,%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92," \
  "%93,%94,%95,%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111," \
  "%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127,%128,%129," \
  "%130,%131,%132,%133,%134"

#define BIND_2(d) "+r"((d)[0]), "+r"((d)[1])
#define BIND_4(d) BIND_2(d), BIND_2(d + 2)
#define BIND_12(d) BIND_4(d), BIND_4(d + 4), BIND_4(d + 8)
#define BIND_24(d) BIND_12(d), BIND_12(d + 12)
#define BIND_64(d) BIND_24(d), BIND_24(d + 24), BIND_12(d + 48), BIND_4(d + 60)
#define BIND_128(d) BIND_64(d), BIND_64(d + 64)

#define A_REGISTERS "{%3,%4,%5,%6}"
#define WGMMA(count, d, modifiers, operands)                                                       \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; wgmma.mma_async.sync.aligned." modifiers     \
               " {" LIST_##count "}, " operands "; }"                                              \
               : "+l"(a), "+l"(b), "+r"(adds), BIND_4(fragment), BIND_##count(d))

#define FENCE() asm volatile("wgmma.fence.sync.aligned;" ::: "memory")
#define COMMIT() asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory")
#define WAIT(pending) asm volatile("wgmma.wait_group.sync.aligned " #pending ";" ::: "memory")

// Lets wgmma see what the block has written to shared memory.
static __device__ void publish() {
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
}

// `width` is the swizzle's in bytes, or 16 for none.
static __host__ __device__ uint64_t describe(uint64_t start, uint64_t leading, uint64_t stride,
                                             int width = 16, uint64_t base_offset = 0) {
  uint64_t mode = width == 128 ? 1 : width == 64 ? 2 : width == 32 ? 3 : 0;
  return (start & 0x3ffff) >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | base_offset << 49 |
         mode << 62;
}
