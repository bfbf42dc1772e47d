// Floating-point arithmetic and conversions. A half or bfloat is computed in single precision,
// which is wide enough that rounding twice changes nothing; where it is not, the first rounding is
// to odd.
#include "interp/decode/decoder.h"

static Value widen(Draft *draft, Number x, ValueType type) {
  if (x.width != 16) return x.low;
  return draft_pure(draft, type == VALUE_HALF ? OP_f32_from_f16 : OP_f32_from_bf16, x.low);
}

static Number narrow(Draft *draft, Value x, ValueType type) {
  if (type == VALUE_DOUBLE || type == VALUE_FLOAT)
    return (Number){.low = x, .width = type == VALUE_DOUBLE ? 64 : 32};
  Opcode opcode = type == VALUE_HALF ? OP_f16_from_f32 : OP_bf16_from_f32;
  return (Number){.low = draft_pure(draft, opcode, x), .width = 16};
}

// Its register is 0 unless one operation does it all.
static Number in_one_step(Draft *draft, ValueType type, Opcode single, Number a, Number b,
                          Number c) {
  if (a.width != 16) return (Number){};
  Value inputs[] = {a.low, b.low, c.low};
  return (Number){.low = draft_on_halves(draft, single, type == VALUE_BFLOAT, inputs), .width = 16};
}

Number float_operation(Draft *draft, ValueType type, Opcode single, Opcode twice, Number a,
                       Number b) {
  Number result = in_one_step(draft, type, single, a, b, (Number){});
  if (result.low) return result;
  Value first = widen(draft, a, type), second = b.low ? widen(draft, b, type) : 0;
  return narrow(draft, draft_pure(draft, type == VALUE_DOUBLE ? twice : single, first, second),
                type);
}

Number float_convert(Draft *draft, Number x, ValueType from, ValueType to) {
  Value value = widen(draft, x, from);
  if (from != VALUE_DOUBLE && to == VALUE_DOUBLE) value = draft_pure(draft, OP_f64_from_f32, value);
  if (from == VALUE_DOUBLE && to != VALUE_DOUBLE)
    value = draft_pure(draft, to == VALUE_FLOAT ? OP_f32_from_f64 : OP_f32_from_f64_odd, value);
  return narrow(draft, value, to);
}

Number float_fma(Draft *draft, ValueType type, Number a, Number b, Number c) {
  if (a.width > 16) {
    a.low = draft_pure(draft, type == VALUE_DOUBLE ? OP_fma_f64 : OP_fma_f32, a.low, b.low, c.low);
    return a;
  }
  Number result = in_one_step(draft, type, OP_fma_f32, a, b, c);
  if (result.low) return result;
  a = float_convert(draft, a, type, VALUE_DOUBLE);
  b = float_convert(draft, b, type, VALUE_DOUBLE);
  c = float_convert(draft, c, type, VALUE_DOUBLE);
  a.low = draft_pure(draft, OP_fma_f64_odd, a.low, b.low, c.low);
  return float_convert(draft, a, VALUE_DOUBLE, type);
}

Value float_compare(Draft *draft, ValueType type, LLVMRealPredicate predicate, Number a, Number b) {
  static const struct {
    Opcode single, twice;
    bool swapped;
  } COMPARISONS[] = {[LLVMRealOEQ] = {OP_oeq_f32, OP_oeq_f64, false},
                     [LLVMRealOGT] = {OP_olt_f32, OP_olt_f64, true},
                     [LLVMRealOGE] = {OP_ole_f32, OP_ole_f64, true},
                     [LLVMRealOLT] = {OP_olt_f32, OP_olt_f64, false},
                     [LLVMRealOLE] = {OP_ole_f32, OP_ole_f64, false},
                     [LLVMRealONE] = {OP_one_f32, OP_one_f64, false},
                     [LLVMRealORD] = {OP_ord_f32, OP_ord_f64, false},
                     [LLVMRealUNO] = {OP_uno_f32, OP_uno_f64, false},
                     [LLVMRealUEQ] = {OP_ueq_f32, OP_ueq_f64, false},
                     [LLVMRealUGT] = {OP_ult_f32, OP_ult_f64, true},
                     [LLVMRealUGE] = {OP_ule_f32, OP_ule_f64, true},
                     [LLVMRealULT] = {OP_ult_f32, OP_ult_f64, false},
                     [LLVMRealULE] = {OP_ule_f32, OP_ule_f64, false},
                     [LLVMRealUNE] = {OP_une_f32, OP_une_f64, false}};
  if (predicate == LLVMRealPredicateFalse || predicate == LLVMRealPredicateTrue)
    return draft_constant(draft, CLASS_PREDICATE, predicate == LLVMRealPredicateTrue);
  Value inputs[] = {widen(draft, a, type), widen(draft, b, type)};
  bool swapped = COMPARISONS[predicate].swapped;
  Opcode opcode =
      type == VALUE_DOUBLE ? COMPARISONS[predicate].twice : COMPARISONS[predicate].single;
  return draft_pure(draft, opcode, inputs[swapped], inputs[!swapped]);
}

// Folds the bits that a double would lose into one, so that the conversion rounds to odd.
static Number keep_53_bits(Draft *draft, Number x, bool is_signed) {
  Number bound = integer_constant(draft, 64, 1ULL << 53), lost = integer_constant(draft, 64, 0x7ff);
  Number magnitude =
      is_signed ? (Number){.low = draft_pure(draft, OP_abs_64, x.low), .width = 64} : x;
  Number sticky = integer_binary(draft, LLVMAdd, integer_binary(draft, LLVMAnd, x, lost), lost);
  Number folded = integer_binary(draft, LLVMAnd, integer_binary(draft, LLVMOr, x, sticky),
                                 integer_constant(draft, 64, ~(u128)0x7ff));
  return number_select(draft, integer_compare(draft, LLVMIntULT, magnitude, bound), x, folded);
}

Number float_from_integer(Draft *draft, Number x, bool is_signed, ValueType to) {
  static const Opcode OPERATIONS[2][2][2] = {
      {{OP_f32_from_u32, OP_f32_from_i32}, {OP_f32_from_u64, OP_f32_from_i64}},
      {{OP_f64_from_u32, OP_f64_from_i32}, {OP_f64_from_u64, OP_f64_from_i64}}};
  static const WideOperation WIDE_OPERATIONS[2][2] = {
      {WIDE_f32_from_unsigned, WIDE_f32_from_signed},
      {WIDE_f64_from_unsigned, WIDE_f64_from_signed}};
  bool twice = to != VALUE_FLOAT;
  Number result = {.width = twice ? 64 : 32};
  x = integer_resize(draft, x, container_width(x.width), is_signed);
  if (x.width == 64 && to == VALUE_BFLOAT) x = keep_53_bits(draft, x, is_signed);
  if (x.high)
    result = integer_resize(draft, wide_operation(draft, WIDE_OPERATIONS[twice][is_signed], x, x),
                            result.width, false);
  else
    result.low = draft_pure(draft, OPERATIONS[twice][x.width == 64][is_signed], x.low);
  return float_convert(draft, result, twice ? VALUE_DOUBLE : VALUE_FLOAT, to);
}

Number float_to_integer(Draft *draft, Number x, ValueType from, unsigned width, bool is_signed) {
  static const Opcode OPERATIONS[2][2][2] = {
      {{OP_u32_from_f32, OP_i32_from_f32}, {OP_u64_from_f32, OP_i64_from_f32}},
      {{OP_u32_from_f64, OP_i32_from_f64}, {OP_u64_from_f64, OP_i64_from_f64}}};
  Number result = {.width = container_width(width)};
  if (width > 64) {
    x = integer_resize(draft, float_convert(draft, x, from, VALUE_DOUBLE), 128, false);
    result = wide_operation(draft, is_signed ? WIDE_signed_from_f64 : WIDE_unsigned_from_f64, x, x);
  } else {
    result.low = draft_pure(draft, OPERATIONS[from == VALUE_DOUBLE][width > 32][is_signed],
                            widen(draft, x, from));
  }
  return integer_resize(draft, result, width, false);
}
