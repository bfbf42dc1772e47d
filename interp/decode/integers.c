// Integer arithmetic of any width up to 128 bits, in terms of the 32- and 64-bit operations.
#include "interp/decode/decoder.h"

Number integer_constant(Draft *draft, unsigned width, u128 value) {
  if (width <= 64)
    return (Number){.low =
                        draft_constant(draft, class_of_width(width), (u64)value & low_bits(width)),
                    .width = width};
  return (Number){draft_u64(draft, (u64)value),
                  draft_u64(draft, (u64)(value >> 64) & low_bits(width - 64)), width};
}

unsigned container_width(unsigned width) { return width <= 32 ? 32 : width <= 64 ? 64 : 128; }

static Value keep_low_bits(Draft *draft, Value x, unsigned width) {
  if (draft_class(draft, x) == CLASS_32)
    return width == 32 ? x
                       : draft_pure(draft, OP_and_32, x, draft_u32(draft, (u32)low_bits(width)));
  return width == 64 ? x : draft_pure(draft, OP_and_64, x, draft_u64(draft, low_bits(width)));
}

static Value spread_sign(Draft *draft, Value x, unsigned width) {
  bool narrow = draft_class(draft, x) == CLASS_32;
  unsigned spare = (narrow ? 32 : 64) - width;
  if (!spare) return x;
  Value shift = draft_constant(draft, draft_class(draft, x), spare);
  return draft_pure(draft, narrow ? OP_ashr_32 : OP_ashr_64,
                    draft_pure(draft, narrow ? OP_shl_32 : OP_shl_64, x, shift), shift);
}

// To the width of a container, which is no less than its own.
static Number widen(Draft *draft, Number x, unsigned width, bool is_signed) {
  if (x.width == 1) {
    return number_select(draft, x.low, integer_constant(draft, width, is_signed ? ~(u128)0 : 1),
                         integer_constant(draft, width, 0));
  }
  if (is_signed && x.high)
    x.high = spread_sign(draft, x.high, x.width - 64);
  else if (is_signed)
    x.low = spread_sign(draft, x.low, x.width);
  if (x.width <= 32 && width > 32) x.low = draft_pure(draft, is_signed ? OP_sext : OP_zext, x.low);
  if (x.width <= 64 && width > 64)
    x.high = is_signed ? draft_pure(draft, OP_ashr_64, x.low, draft_u64(draft, 63))
                       : draft_u64(draft, 0);
  x.width = width;
  return x;
}

static Number narrow(Draft *draft, Number x, unsigned width) {
  if (width > 64) return (Number){x.low, keep_low_bits(draft, x.high, width - 64), width};
  if (x.width > 32 && width <= 32) x.low = draft_pure(draft, OP_trunc, x.low);
  x.low = keep_low_bits(draft, x.low, width);
  if (width == 1) x.low = draft_pure(draft, OP_ne_32, x.low, draft_u32(draft, 0));
  return (Number){.low = x.low, .width = width};
}

Number integer_resize(Draft *draft, Number x, unsigned width, bool is_signed) {
  if (width == x.width) return x;
  if (width < x.width) return narrow(draft, x, width);
  x = widen(draft, x, container_width(width), is_signed);
  return is_signed ? narrow(draft, x, width) : (Number){x.low, x.high, width};
}

Number number_select(Draft *draft, Value predicate, Number a, Number b) {
  return (Number){draft_select(draft, predicate, a.low, b.low),
                  a.high ? draft_select(draft, predicate, a.high, b.high) : 0, a.width};
}

Number wide_operation(Draft *draft, WideOperation operation, Number a, Number b) {
  Value halves[] = {draft_register(draft, CLASS_64), draft_register(draft, CLASS_64)};
  draft_emit(draft, OP_wide, halves, 2, (Value[]){a.low, a.high, b.low, b.high}, 4)->immediate =
      operation;
  return (Number){halves[0], halves[1], 128};
}

static Number bitwise(Draft *draft, LLVMOpcode opcode, Number a, Number b) {
  static const Opcode OPERATIONS[][3] = {{OP_and_p, OP_and_32, OP_and_64},
                                         {OP_or_p, OP_or_32, OP_or_64},
                                         {OP_xor_p, OP_xor_32, OP_xor_64}};
  Opcode operation = OPERATIONS[opcode - LLVMAnd][draft_class(draft, a.low)];
  return (Number){draft_pure(draft, operation, a.low, b.low),
                  a.high ? draft_pure(draft, operation, a.high, b.high) : 0, a.width};
}

typedef struct Arithmetic {
  Opcode of_32, of_64;
  WideOperation of_128;
  bool is_signed, stays_in_range;
} Arithmetic;

static const Arithmetic ARITHMETIC[] = {
    [LLVMAdd] = {OP_add_32, OP_add_64, WIDE_add, false, false},
    [LLVMSub] = {OP_sub_32, OP_sub_64, WIDE_sub, false, false},
    [LLVMMul] = {OP_mul_32, OP_mul_64, WIDE_mul, false, false},
    [LLVMUDiv] = {OP_udiv_32, OP_udiv_64, WIDE_udiv, false, false},
    [LLVMSDiv] = {OP_sdiv_32, OP_sdiv_64, WIDE_sdiv, true, false},
    [LLVMURem] = {OP_urem_32, OP_urem_64, WIDE_urem, false, false},
    [LLVMSRem] = {OP_srem_32, OP_srem_64, WIDE_srem, true, false},
    [LLVMShl] = {OP_shl_32, OP_shl_64, WIDE_shl, false, false},
    [LLVMLShr] = {OP_lshr_32, OP_lshr_64, WIDE_lshr, false, true},
    [LLVMAShr] = {OP_ashr_32, OP_ashr_64, WIDE_ashr, true, false},
};

// Unsigned division by a power of two. The dividend fills its register.
static Number divide_by_shifting(Draft *draft, LLVMOpcode opcode, Number a, uint64_t divisor) {
  if (opcode == LLVMURem)
    return bitwise(draft, LLVMAnd, a, integer_constant(draft, a.width, divisor - 1));
  return integer_binary(draft, LLVMLShr, a,
                        integer_constant(draft, a.width, (u128)__builtin_ctzll(divisor)));
}

Number integer_binary(Draft *draft, LLVMOpcode opcode, Number a, Number b) {
  if (opcode >= LLVMAnd && opcode <= LLVMXor) return bitwise(draft, opcode, a, b);
  const Arithmetic *arithmetic = &ARITHMETIC[opcode];
  unsigned width = a.width, container = container_width(width);
  a = widen(draft, a, container, arithmetic->is_signed);
  b = widen(draft, b, container, arithmetic->is_signed && opcode != LLVMAShr);
  RegisterInfo right = draft->values[b.low];
  bool divides = opcode == LLVMUDiv || opcode == LLVMURem;
  Number result = {.width = container};
  if (container == 128)
    result = wide_operation(draft, arithmetic->of_128, a, b);
  else if (divides && right.constant && __builtin_popcountll(right.value) == 1)
    result = divide_by_shifting(draft, opcode, a, right.value);
  else
    result.low =
        draft_pure(draft, container == 32 ? arithmetic->of_32 : arithmetic->of_64, a.low, b.low);
  if (arithmetic->stays_in_range && width > 1) return (Number){result.low, result.high, width};
  return narrow(draft, result, width);
}

Value integer_compare(Draft *draft, LLVMIntPredicate predicate, Number a, Number b) {
  static const Opcode OPERATIONS[][2] = {
      [LLVMIntEQ] = {OP_eq_32, OP_eq_64},    [LLVMIntNE] = {OP_ne_32, OP_ne_64},
      [LLVMIntULT] = {OP_ult_32, OP_ult_64}, [LLVMIntULE] = {OP_ule_32, OP_ule_64},
      [LLVMIntSLT] = {OP_slt_32, OP_slt_64}, [LLVMIntSLE] = {OP_sle_32, OP_sle_64}};
  switch (predicate) {
  case LLVMIntUGT: return integer_compare(draft, LLVMIntULT, b, a);
  case LLVMIntUGE: return integer_compare(draft, LLVMIntULE, b, a);
  case LLVMIntSGT: return integer_compare(draft, LLVMIntSLT, b, a);
  case LLVMIntSGE: return integer_compare(draft, LLVMIntSLE, b, a);
  default: break;
  }
  bool is_signed = predicate >= LLVMIntSGT;
  a = widen(draft, a, container_width(a.width), is_signed);
  b = widen(draft, b, a.width, is_signed);
  Opcode operation = OPERATIONS[predicate][a.width > 32];
  if (!a.high) return draft_pure(draft, operation, a.low, b.low);
  Opcode low_operation = is_signed ? OPERATIONS[predicate - LLVMIntSLT + LLVMIntULT][1] : operation;
  Value by_low = draft_pure(draft, low_operation, a.low, b.low);
  Value by_high = draft_pure(draft, operation, a.high, b.high);
  return draft_select(draft, draft_pure(draft, OP_eq_64, a.high, b.high), by_low, by_high);
}

Value integer_is_negative(Draft *draft, Number x) {
  return integer_compare(draft, LLVMIntSLT, x, integer_constant(draft, x.width, 0));
}

static Value product_overflows(Draft *draft, Number a, Number b, Number product, bool is_signed) {
  if (a.width <= 64) {
    unsigned twice = container_width(2 * a.width);
    Number exact = integer_binary(draft, LLVMMul, integer_resize(draft, a, twice, is_signed),
                                  integer_resize(draft, b, twice, is_signed));
    return integer_compare(draft, LLVMIntNE, exact,
                           integer_resize(draft, product, twice, is_signed));
  }
  Value differs = integer_compare(
      draft, LLVMIntNE, integer_binary(draft, is_signed ? LLVMSDiv : LLVMUDiv, product, a), b);
  if (is_signed) {
    Number all_negative = bitwise(draft, LLVMAnd, bitwise(draft, LLVMAnd, a, b), product);
    differs = draft_pure(draft, OP_or_p, differs, integer_is_negative(draft, all_negative));
  }
  return draft_pure(draft, OP_and_p, differs,
                    integer_compare(draft, LLVMIntNE, a, integer_constant(draft, a.width, 0)));
}

Value integer_overflows(Draft *draft, LLVMOpcode opcode, Number a, Number b, Number result,
                        bool is_signed) {
  if (opcode == LLVMMul) return product_overflows(draft, a, b, result, is_signed);
  if (!is_signed)
    return opcode == LLVMAdd ? integer_compare(draft, LLVMIntULT, result, a)
                             : integer_compare(draft, LLVMIntULT, a, b);
  Number other =
      opcode == LLVMAdd ? bitwise(draft, LLVMXor, b, result) : bitwise(draft, LLVMXor, a, b);
  return integer_is_negative(draft,
                             bitwise(draft, LLVMAnd, bitwise(draft, LLVMXor, a, result), other));
}
