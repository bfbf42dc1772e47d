// Asynchronous work: a thread starts it and goes on, and only a wait of the right kind says that it
// is done.
#pragma once

#include <stdint.h>

typedef enum AsyncKind : uint8_t {
  // A thread gathers work of each of these kinds in groups, which end in the order of their
  // commits.
  ASYNC_COPY,    // cp.async
  ASYNC_BULK,    // a bulk or tensor copy to global memory
  ASYNC_PRODUCT, // wgmma
  // This kind tells an mbarrier how many bytes it has written.
  ASYNC_SIGNALLING // a bulk or tensor copy to shared memory, st.async or red.async
} AsyncKind;

// The immediate of OP_commit_group, which has only a kind, and of OP_await_groups.
typedef struct AsyncGroups {
  AsyncKind kind;
  bool only_reads; // the wait ends once the sources have been read
  uint16_t unused;
  uint32_t pending; // so many of the newest groups need not be done
} AsyncGroups;

static inline uint64_t groups_immediate(AsyncGroups groups) {
  return __builtin_bit_cast(uint64_t, groups);
}

static inline AsyncGroups groups_named_by(uint64_t immediate) {
  return __builtin_bit_cast(AsyncGroups, immediate);
}

// The warps that share a wgmma.
enum { WARPGROUP_WARPS = 4, WARPGROUP_THREADS = 128 };
