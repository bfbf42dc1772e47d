// What the vector handlers share: registers as arrays of lanes.
#pragma once

#include "interp/code/evaluate.h"
#include "interp/exec/registers.h"
#include "interp/exec/vector/chunk.h"
#include "interp/exec/vector/handlers.h"

// Each instruction set has its own copy of these functions: merge_result is merge_result_avx2.
#define FOR_SET(name) FOR_SET_(name, INSTRUCTION_SET)
#define FOR_SET_(name, set) FOR_SET__(name, set)
#define FOR_SET__(name, set) name##_##set
#define spell_out FOR_SET(spell_out)
#define own_lanes FOR_SET(own_lanes)
#define merge_result FOR_SET(merge_result)
#define write_guarded_affine FOR_SET(write_guarded_affine)
#define arithmetic_handlers FOR_SET(arithmetic_handlers)
#define weighted_handlers FOR_SET(weighted_handlers)
#define shortcut_handler FOR_SET(shortcut_handler)
#define shadow_handler FOR_SET(shadow_handler)
#define memory_handler FOR_SET(memory_handler)
#define matrix_handler FOR_SET(matrix_handler)
#define vector_tensor_sum FOR_SET(vector_tensor_sum)
#define texture_handler FOR_SET(texture_handler)
#define shared_handler FOR_SET(shared_handler)
#define planned_handlers FOR_SET(planned_handlers)
#define quick_handlers FOR_SET(quick_handlers)
#define load_tiles FOR_SET(load_tiles)
#define flushed_product FOR_SET(flushed_product)
#define load_fragment FOR_SET(load_fragment)
#define atomic_handler FOR_SET(atomic_handler)
#define warp_handler FOR_SET(warp_handler)
#define fields_handler FOR_SET(fields_handler)
#define plan_scattered FOR_SET(plan_scattered)
#define announce_plan FOR_SET(announce_plan)
#define announce_spread_write FOR_SET(announce_spread_write)

// A number below this, plus a lane's, neither wraps nor has a sign, whatever its width.
enum { SMALL_INDEX = 1 << 30 };

typedef struct Lanes {
  const char *data;
  ptrdiff_t step; // bytes from one warp to the next: 0 if all are alike
} Lanes;

// Gives a register that is not varying a view.
[[clang::preserve_most]] void spell_out(Register *source, unsigned width);

INLINE Lanes lanes_of(const Gang *gang, Register *source) {
  if (!source->view) spell_out(source, gang->width);
  return (Lanes){source->view, source->step};
}

INLINE const void *warp_of(Lanes lanes, unsigned warp) {
  return lanes.data + (ptrdiff_t)warp * lanes.step;
}

// A result is written for whole warps: straight to its register, or else aside and then merged.
INLINE void *begin_result(const Gang *gang, const Register *target) {
  return is_guarded(gang, target) ? gang->scratch : target->lanes;
}

// Copies the lanes in the mask, of 4 or 8 bytes each, and rewrites the others. Were the old values
// not volatile, the compiler would make masked stores, which AMD's processors take ten times as
// long over.
INLINE void blend_warp(void *to, const void *from, u32 mask, unsigned bytes) {
  for (unsigned i = 0; i < WARP_CHUNKS; i++) {
    I32xN active = chunk_mask(mask, i * CHUNK);
    if (bytes == 4) {
      U32xN old = ((volatile U32xN *)to)[i];
      ((U32xN *)to)[i] = active ? ((const U32xN *)from)[i] : old;
    } else {
      U64xN old = ((volatile U64xN *)to)[i];
      ((U64xN *)to)[i] = __builtin_convertvector(active, I64xN) ? ((const U64xN *)from)[i] : old;
    }
  }
}

// Puts every lane's value in the register's own storage, before some of them change.
[[clang::preserve_most]] void own_lanes(Register *target, unsigned width);

// Takes the active lanes from `from`.
void merge_result(const Gang *gang, Register *target, Lanes from);

INLINE void end_result(const Gang *gang, Register *target, const void *result) {
  if (result == target->lanes)
    register_set_view(target, result);
  else
    merge_result(gang, target, (Lanes){result, WARP_SIZE * class_bytes(target->register_class)});
}

const Op *write_guarded_affine(Gang *gang, const Op *op, u64 base, i32 stride);

// Finishes an operation whose one result is uniform or affine.
INLINE const Op *write_affine(Gang *gang, const Op *op, u64 base, i32 stride) {
  Register *target = gang_register(gang, op->out[0]);
  if (is_guarded(gang, target)) return write_guarded_affine(gang, op, base, stride);
  register_set_affine(target, base, stride);
  return op + 1;
}

// By opcode, for every pure operation.
[[gnu::visibility("hidden")]] extern Handler *const arithmetic_handlers[OPCODE_COUNT];

// By opcode, for the operations whose result may be weighted; null for the others.
[[gnu::visibility("hidden")]] extern Handler *const weighted_handlers[OPCODE_COUNT];

// For plain loads and stores: by whether it stores, and by the logarithm of its size. The quick
// ones tell observers nothing.
typedef Handler *TransferHandlers[2][4];
[[gnu::visibility("hidden")]] extern const TransferHandlers planned_handlers, quick_handlers;

Handler load_tiles, load_fragment, flushed_product;
VectorTensorSum vector_tensor_sum;

// Each gives null for an operation that it does not serve.
Handler *shortcut_handler(const Op *op);
Handler *shadow_handler(const Op *op);
Handler *memory_handler(const Op *op, DecodeMode mode);
Handler *matrix_handler(const Op *op);
Handler *texture_handler(const Op *op);
Handler *shared_handler(const Function *function, const Op *op, DecodeMode mode);
Handler *fields_handler(const Op *op, DecodeMode mode);
Handler *atomic_handler(const Op *op);
Handler *warp_handler(const Op *op);
