// Lowers cvt, between every pair of integer and floating-point types.
#include "interp/decode/ptx/lowerings.h"

typedef struct Conversion {
  PtxType to, from;
  Rounding rounding;
  int integer_rounding; // a Rounding, or -1
  bool flushed, saturated, rectified, finite;
} Conversion;

static Value round_to_integer(Instruction *in, const Conversion *conversion, Value value) {
  static const Opcode BY_ROUNDING[] = {OP_rint_f32, OP_trunc_f32, OP_floor_f32, OP_ceil_f32};
  if (conversion->integer_rounding < 0) return value;
  return compute(in, BY_ROUNDING[conversion->integer_rounding], value);
}

// .ftz applies to single floats only.
static Value float_element(Instruction *in, const Conversion *conversion, unsigned operand,
                           unsigned element) {
  bool flushed = conversion->flushed && conversion->from.format == FORMAT_F32;
  return float_source(in, operand, conversion->from, element, flushed);
}

static Value integer_from_integer(Instruction *in, const Conversion *conversion) {
  PtxType to = conversion->to, from = conversion->from;
  bool from_signed = from.kind == KIND_SIGNED, to_signed = to.kind == KIND_SIGNED;
  Value value = source_extended(in, 1, from);
  if (conversion->saturated) {
    uint64_t largest = low_bits(to.bits) >> to_signed;
    if (from_signed && (!to_signed || to.bits < from.bits))
      value = compute_with(in, OP_smax_32, value, to_signed ? ~largest : 0);
    if (largest < low_bits(from.bits) >> from_signed)
      value = compute_with(in, from_signed ? OP_smin_32 : OP_umin_32, value, largest);
  }
  return change_class(in->draft, value, class_of_width(to.bits), from_signed);
}

static Value integer_from_float(Instruction *in, const Conversion *conversion) {
  PtxType to = conversion->to;
  bool is_signed = to.kind == KIND_SIGNED;
  require(in, conversion->integer_rounding >= 0 && !conversion->from.pair);
  Value number = float_element(in, conversion, 1, 0);
  if (conversion->integer_rounding != ROUND_TOWARD_ZERO)
    number = round_to_integer(in, conversion, number);
  if (to.bits == 64) return compute(in, is_signed ? OP_i64_from_f32 : OP_u64_from_f32, number);
  if (to.bits == 32) return compute(in, is_signed ? OP_i32_from_f32 : OP_u32_from_f32, number);
  Value value = clamp_to_width(in, compute(in, OP_i32_from_f32, number), to.bits, is_signed);
  if (conversion->from.format != FORMAT_F64) return value;
  return choose(in, compute(in, OP_uno_f32, number, number), constant_32(in, 1U << (to.bits - 1)),
                value);
}

// Rounds a single or a double to one element of the destination.
static Value round_to_format(Instruction *in, const Conversion *conversion, Value value) {
  FloatFormat format = conversion->to.format;
  bool is_double = draft_class(in->draft, value) == CLASS_64;
  bool plain = conversion->rounding == ROUND_NEAREST && !conversion->finite;
  if (conversion->saturated) value = saturate_float(in, value);
  if (conversion->rectified) value = rectify_float(in, value);
  if (format == FORMAT_F64) return is_double ? value : compute(in, OP_f64_from_f32, value);
  if (format == FORMAT_F32 && (plain || !is_double)) {
    if (is_double) value = compute(in, OP_f32_from_f64, value);
  } else if (plain && !is_double && (format == FORMAT_F16 || format == FORMAT_BF16)) {
    value = narrow_float(in, value, format);
  } else {
    value = compute(in, OP_narrow_rounded, is_double ? value : compute(in, OP_f64_from_f32, value),
                    constant_32(in, format + (conversion->finite ? FORMAT_SATURATED : 0)),
                    constant_32(in, conversion->rounding));
  }
  return conversion->flushed && format == FORMAT_F32 ? flush_float(in, value, format) : value;
}

static Value round_and_check(Instruction *in, const Conversion *conversion, Value value) {
  PtxType to = element_type(conversion->to), from = element_type(conversion->from);
  Value rounded = round_to_format(in, conversion, value);
  // A half is narrower than even a 16-bit unsigned integer.
  if (to.bits >= 16 &&
      (to.format == FORMAT_F16 || (from.kind == KIND_FLOAT && to.bits < from.bits)))
    check_float(in, "#", rounded, to.format, (Value[3]){value});
  return rounded;
}

static Value float_from_integer(Instruction *in, const Conversion *conversion) {
  bool is_signed = conversion->from.kind == KIND_SIGNED;
  FloatFormat format = conversion->to.format;
  Rounding rounding = conversion->rounding;
  require(in, !conversion->to.pair);
  Value value = source_extended(in, 1, conversion->from);
  if (rounding == ROUND_NEAREST && (format == FORMAT_F32 || format == FORMAT_F16)) {
    // Whatever a single float must round is beyond the range of a half.
    value = compute(in, is_signed ? OP_f32_from_i32 : OP_f32_from_u32, value);
  } else if (conversion->from.bits < 64 || (rounding == ROUND_NEAREST && format == FORMAT_F64)) {
    value = compute(in, is_signed ? OP_f64_from_i32 : OP_f64_from_u32, value);
  } else {
    value = compute(in, is_signed ? OP_f64_from_i64_rounded : OP_f64_from_u64_rounded, value,
                    constant_32(in, format == FORMAT_F64 ? rounding : ROUND_TO_ODD));
  }
  return round_and_check(in, conversion, value);
}

// A pair comes from a pair, or from two operands of which the first is the upper.
static Value float_from_float(Instruction *in, const Conversion *conversion) {
  PtxType to = conversion->to, from = conversion->from;
  require(in, to.pair || !from.pair);
  Value packed = 0;
  for (unsigned i = 0; i <= to.pair; i++) {
    Value value = float_element(in, conversion, to.pair && !from.pair ? 2 - i : 1, i);
    value = round_and_check(in, conversion, round_to_integer(in, conversion, value));
    packed = append_field(in->draft, packed, value, i * to.bits / 2);
  }
  return packed;
}

static bool is_convertible(PtxType type) {
  return type.kind == KIND_FLOAT || (type.kind != KIND_BITS && !type.pair);
}

void lower_convert(Instruction *in, unsigned) {
  Conversion conversion = {.to = take_type(in)};
  conversion.from = take_type(in);
  if (!require(in, is_convertible(conversion.to) && is_convertible(conversion.from))) return;
  conversion.rounding = take(in, "rna") ? ROUND_NEAREST_AWAY : take_rounding(in);
  conversion.integer_rounding = take_choice(in, "rni rzi rmi rpi");
  conversion.flushed = take(in, "ftz");
  conversion.saturated = take(in, "sat");
  conversion.rectified = take(in, "relu");
  conversion.finite = take(in, "satfinite");
  bool from_float = conversion.from.kind == KIND_FLOAT;
  if (conversion.to.kind == KIND_FLOAT)
    result(in, conversion.to,
           from_float ? float_from_float(in, &conversion) : float_from_integer(in, &conversion));
  else
    result(in, conversion.to,
           from_float ? integer_from_float(in, &conversion)
                      : integer_from_integer(in, &conversion));
}

void lower_pack(Instruction *in, unsigned) {
  unsigned position = need_choice(in, "u2 s2 u4 s4 u8 s8 u16 s16"), width = 2U << position / 2;
  require(in, take(in, "sat") && take(in, "s32") && take(in, "b32") == (width < 16));
  Value packed = 0;
  for (unsigned i = 0; i < 2; i++) {
    Value field = clamp_to_width(in, source(in, 2 - i, TYPE_B32), width, position % 2);
    packed = append_field(in->draft, packed, extract_field(in->draft, field, 0, width, false),
                          i * width);
  }
  if (width < 16) packed = append_field(in->draft, packed, source(in, 3, TYPE_B32), 2 * width);
  result(in, TYPE_B32, packed);
}
