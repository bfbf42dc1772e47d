// Small pieces of arithmetic that the lowerings of many PTX instructions are built from.
#pragma once

#include "interp/decode/ptx/instruction.h"

// A pure operation, named by its 32-bit form; the class of the first input picks the form used.
#define compute(in, opcode, ...) compute_of(in, opcode, (Value[3]){__VA_ARGS__})
Value compute_of(Instruction *in, Opcode opcode, const Value inputs[3]);
Value compute_with(Instruction *in, Opcode opcode, Value a, uint64_t constant);

// Any other operation that has one result.
Value compute_effect(Instruction *in, Opcode opcode, uint64_t immediate, RegisterClass output,
                     const Value *inputs, size_t input_count);

// Waits for those lanes, without ordering their memory accesses.
void meet_in_warp(Instruction *in, Value mask);
// Marks the operation just emitted as where the warp meets for a matrix instruction: see
// code/meeting.h.
void needs_whole_warp(Instruction *in, const char *instruction);

Value constant_like(Instruction *in, Value model, uint64_t bits);
Value constant_32(Instruction *in, uint32_t bits);
Value float_like(Instruction *in, Value model, double number);
Value choose(Instruction *in, Value predicate, Value if_true, Value if_false);
Value invert(Instruction *in, Value value);

Value change_class(Draft *draft, Value value, RegisterClass to, bool is_signed);
Value extract_field(Draft *draft, Value value, unsigned position, unsigned width, bool is_signed);
// Adds a field that is already zero-extended. The first may be added to 0, which is no value.
Value append_field(Draft *draft, Value packed, Value field, unsigned position);
// Limits a signed value to the range of a narrower integer.
Value clamp_to_width(Instruction *in, Value value, unsigned width, bool is_signed);

// Floats of 16 bits or fewer are computed on as single floats.
Value widen_float(Instruction *in, Value bits, FloatFormat format);
Value narrow_float(Instruction *in, Value single, FloatFormat format);
Value flush_float(Instruction *in, Value bits, FloatFormat format);
// One element of a float operand, flushed if asked and widened.
Value float_source(Instruction *in, unsigned index, PtxType type, unsigned element, bool flushed);
// Under --check=float, probes one element of a result. The operands are floats or doubles, and
// those that the pattern (code/hazard.h) has no use for are 0.
void check_float(Instruction *in, const char *pattern, Value bits, FloatFormat format,
                 const Value operands[3]);
Value saturate_float(Instruction *in, Value value);
Value rectify_float(Instruction *in, Value single);

// Takes a comparison's modifier, and applies it.
typedef struct Comparison {
  Opcode opcode;
  bool swapped;
} Comparison;
Comparison take_comparison(Instruction *in, TypeKind kind);
Value compare(Instruction *in, Comparison comparison, Value a, Value b);
