// What the vector handlers share: vector types, and registers as arrays of lanes.
#pragma once

#include "interp/code/evaluate.h"
#include "interp/exec/registers.h"
#include "interp/exec/vector/handlers.h"

#include <string.h>

// Each instruction set has its own copy of these functions: merge_result is merge_result_avx2.
#define FOR_SET(name) FOR_SET_(name, INSTRUCTION_SET)
#define FOR_SET_(name, set) FOR_SET__(name, set)
#define FOR_SET__(name, set) name##_##set
#define vector_handler FOR_SET(vector_handler)
#define spell_out FOR_SET(spell_out)
#define merge_result FOR_SET(merge_result)
#define write_guarded_affine FOR_SET(write_guarded_affine)
#define arithmetic_handlers FOR_SET(arithmetic_handlers)
#define shortcut_handler FOR_SET(shortcut_handler)
#define memory_handler FOR_SET(memory_handler)
#define matrix_handler FOR_SET(matrix_handler)
#define vector_tensor_sum FOR_SET(vector_tensor_sum)
#define texture_handler FOR_SET(texture_handler)
#define shared_handler FOR_SET(shared_handler)
#define load_words FOR_SET(load_words)
#define load_tiles FOR_SET(load_tiles)
#define store_words FOR_SET(store_words)
#define atomic_handler FOR_SET(atomic_handler)
#define warp_handler FOR_SET(warp_handler)
#define plan_scattered FOR_SET(plan_scattered)
#define find_rows FOR_SET(find_rows)

#define INLINE [[gnu::always_inline]] static inline
// Its iterations touch only their own lane, although an output may be one of the inputs.
#define FOR_WARP_LANES(i)                                                                          \
  _Pragma("clang loop vectorize(assume_safety) interleave_count(4)") for (unsigned i = 0;          \
                                                                          i < WARP_SIZE; i++)

// A number below this, plus a lane's, neither wraps nor has a sign, whatever its width.
enum { SMALL_INDEX = 1 << 30 };

enum { CHUNK = 8 }; // lanes in a vector
typedef u32 U32x8 __attribute__((ext_vector_type(CHUNK), aligned(1)));
typedef i32 I32x8 __attribute__((ext_vector_type(CHUNK), aligned(1)));
typedef u64 U64x8 __attribute__((ext_vector_type(CHUNK), aligned(1)));
typedef i32 I32x32 __attribute__((ext_vector_type(WARP_SIZE), aligned(1)));
typedef bool Bits32 __attribute__((ext_vector_type(WARP_SIZE)));

static const I32x8 CHUNK_LANES = {0, 1, 2, 3, 4, 5, 6, 7};
alignas(32) static const u32 LANE_BITS[WARP_SIZE] = {
    1U << 0,  1U << 1,  1U << 2,  1U << 3,  1U << 4,  1U << 5,  1U << 6,  1U << 7,
    1U << 8,  1U << 9,  1U << 10, 1U << 11, 1U << 12, 1U << 13, 1U << 14, 1U << 15,
    1U << 16, 1U << 17, 1U << 18, 1U << 19, 1U << 20, 1U << 21, 1U << 22, 1U << 23,
    1U << 24, 1U << 25, 1U << 26, 1U << 27, 1U << 28, 1U << 29, 1U << 30, 1U << 31};

// A bit for each of a warp's words that is negative.
INLINE u32 sign_bits(const i32 *words) {
  return __builtin_bit_cast(u32, __builtin_convertvector(*(const I32x32 *)words < 0, Bits32));
}

typedef struct Lanes {
  const char *data;
  size_t step; // bytes from one warp to the next: 0 if all are alike
} Lanes;

// Gives a uniform or affine register a view.
[[clang::preserve_most]] void spell_out(Register *source, unsigned width);

INLINE Lanes lanes_of(const Gang *gang, Register *source) {
  if (!source->view) spell_out(source, gang->width);
  return (Lanes){source->view, (size_t)source->step * WARP_SIZE};
}

INLINE const void *warp_of(Lanes lanes, unsigned warp) { return lanes.data + warp * lanes.step; }

// A result is written for whole warps: straight to its register, or else aside and then merged.
INLINE void *begin_result(const Gang *gang, const Register *target) {
  return is_guarded(gang, target) ? gang->scratch : target->lanes;
}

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

// For a plain access of 4 bytes at any address.
Handler load_words, store_words;
Handler load_tiles;

// Each gives null for an operation that it does not serve.
Handler *shortcut_handler(const Op *op);
Handler *memory_handler(const Op *op, DecodeMode mode);
Handler *matrix_handler(const Op *op);
Handler *texture_handler(const Op *op);
Handler *shared_handler(const Function *function, const Op *op, DecodeMode mode);
Handler *atomic_handler(const Op *op, DecodeMode mode);
Handler *warp_handler(const Op *op, DecodeMode mode);
