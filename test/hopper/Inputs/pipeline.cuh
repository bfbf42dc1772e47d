// The PTX that pipelines are built from, an instruction or two to a function.
#pragma once

#include <cooperative_groups.h>
#include <stdint.h>

namespace cg = cooperative_groups;

inline __device__ unsigned at(const void *p) { return __cvta_generic_to_shared(p); }

inline __device__ unsigned in_rank(const void *p, unsigned rank) {
  unsigned mapped;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(mapped) : "r"(at(p)), "r"(rank));
  return mapped;
}

#define PTX_STATEMENT(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")
#define PROXY_FENCE() PTX_STATEMENT("fence.proxy.async;", )
#define INIT(barrier, count) PTX_STATEMENT("mbarrier.init.shared.b64 [%0], %1;", "r"(at(barrier)), "r"(unsigned(count)))
#define ARRIVE(barrier) PTX_STATEMENT("mbarrier.arrive.shared.b64 _, [%0];", "r"(at(barrier)))
#define ARRIVE_IN(rank, barrier, modifiers) \
  PTX_STATEMENT("mbarrier.arrive" modifiers ".shared::cluster.b64 _, [%0];", "r"(in_rank(barrier, rank)))
#define EXPECT_BYTES(barrier, bytes) \
  PTX_STATEMENT("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;", "r"(at(barrier)), "r"(unsigned(bytes)))
#define AWAIT_WITH(modifiers, barrier, parity)                                                         \
  PTX_STATEMENT("{ .reg .pred p; again: mbarrier.try_wait.parity" modifiers ".shared.b64 p, [%0], %1;" \
                "  @!p bra again; }", "r"(at(barrier)), "r"(unsigned(parity)))
#define AWAIT(barrier, parity) AWAIT_WITH("", barrier, parity)
#define LOAD(to, from, bytes, barrier)                                                                 \
  PTX_STATEMENT("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];", \
                "r"(at(to)), "l"(from), "r"(unsigned(bytes)), "r"(at(barrier)))
#define STORE(to, from, bytes)                                                                         \
  PTX_STATEMENT("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;", \
                "l"(to), "r"(at(from)), "r"(unsigned(bytes)))
#define AWAIT_STORES(modifiers, pending) PTX_STATEMENT("cp.async.bulk.wait_group" modifiers " " #pending ";", )
