// Turns each PURE row of ops.def into evaluate_<name>, a function from register bits to register
// bits. Constant folding and every handler of a pure operation are built on these.
#pragma once

#include "interp/code/arithmetic.h"
#include "interp/code/op.h"

typedef u64 Evaluate(u64 a, u64 b, u64 c);

// The type of an input that a row does not have.
typedef u32 none;
static inline none none_of(u64) { return 0; }

// A row's parenthesised input types, as exactly three arguments of `macro`.
#define WITH_INPUT_TYPES(macro, types) WITH_INPUT_TYPES_(macro, UNPARENTHESISE types, none, none, )
#define WITH_INPUT_TYPES_(...) WITH_FIRST_THREE(__VA_ARGS__)
#define WITH_FIRST_THREE(macro, a, b, c, ...) macro(a, b, c)
#define UNPARENTHESISE(...) __VA_ARGS__

// The bytes that one lane of a type takes in a register: 0 for a bit, -1 for no input.
enum { BYTES_bit = 0, BYTES_none = -1, BYTES_u32 = 4, BYTES_i32 = 4, BYTES_f32 = 4 };
enum { BYTES_u64 = 8, BYTES_i64 = 8, BYTES_f64 = 8, BYTES_paired = 2 };
#define INPUT_BYTES(a, b, c) BYTES_##a, BYTES_##b, BYTES_##c

#define DECLARE_INPUTS(type_a, type_b, type_c)                                                     \
  [[maybe_unused]] const type_a a = type_a##_of(a_bits);                                           \
  [[maybe_unused]] const type_b b = type_b##_of(b_bits);                                           \
  [[maybe_unused]] const type_c c = type_c##_of(c_bits)

// The trees of ops/fused.def.
#define OF(name, ...) evaluate_##name(WITH_FIRST_THREE(UNPARENTHESISE, __VA_ARGS__, 0, 0, ))
#define CONSTANT(bits) (bits)
#define A a_bits
#define B b_bits
#define C c_bits

#define PURE(name, cost, result, inputs, ...)                                                      \
  [[gnu::always_inline]] static inline u64 evaluate_element_##name(u64 a_bits, u64 b_bits,         \
                                                                   u64 c_bits) {                   \
    WITH_INPUT_TYPES(DECLARE_INPUTS, inputs);                                                      \
    return result##_bits(__VA_ARGS__);                                                             \
  }                                                                                                \
  [[gnu::always_inline]] static inline u64 evaluate_##name(u64 a, u64 b, u64 c) {                  \
    u64 upper = BYTES_##result == 2 ? evaluate_element_##name(a >> 16, b >> 16, c >> 16) : 0;      \
    return evaluate_element_##name(a, b, c) | upper << 16;                                         \
  }
#define EFFECT(...)
#include "interp/code/ops.def"
#undef OF
#undef CONSTANT
#undef A
#undef B
#undef C

// By opcode; null for an operation that is not pure.
extern Evaluate *const EVALUATORS[OPCODE_COUNT];
