// The arithmetic of atomic operations, from atomics.def.
#pragma once

#include "interp/code/arithmetic.h"
#include "interp/exec/access.h"

// Single-precision addition flushes subnormals in global memory, and nowhere else.
static inline AtomicKind atomic_kind_for(const Op *op, const Object *object) {
  bool flushes = op->access.atomic == ATOMIC_add_f32 && object->kind < OBJECT_SHARED;
  return flushes ? ATOMIC_add_f32_flushed : op->access.atomic;
}

[[gnu::always_inline]] static inline u64 atomic_result(AtomicKind kind, unsigned size, u64 old,
                                                       u64 a, u64 b) {
  switch (kind) {
#define ATOMIC(name, ...)                                                                          \
  case ATOMIC_##name: return (__VA_ARGS__) & low_bits(size * 8);
#include "interp/code/atomics.def"
  default: return old;
  }
}

[[gnu::always_inline]] static inline bool compare_and_swap(void *place, unsigned size, u64 old,
                                                           u64 value) {
  if (size == 4) return __sync_bool_compare_and_swap((u32 *)place, (u32)old, (u32)value);
  if (size == 8) return __sync_bool_compare_and_swap((u64 *)place, old, value);
  if (size == 2)
    return __sync_bool_compare_and_swap((uint16_t *)place, (uint16_t)old, (uint16_t)value);
  return __sync_bool_compare_and_swap((uint8_t *)place, (uint8_t)old, (uint8_t)value);
}

// wide_access.c: OP_atomic on 16 bytes.
const Op *execute_wide_atomic(Gang *gang, const Op *op);
