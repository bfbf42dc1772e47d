// Small pieces of arithmetic that the lowerings of many PTX instructions are built from.
#include "interp/decode/ptx/compute.h"

#include "interp/code/hazard.h"

static const Opcode WIDE_FORM[OPCODE_COUNT] = {
    [OP_add_32] = OP_add_64,
    [OP_sub_32] = OP_sub_64,
    [OP_mul_32] = OP_mul_64,
    [OP_and_32] = OP_and_64,
    [OP_or_32] = OP_or_64,
    [OP_xor_32] = OP_xor_64,
    [OP_shl_32] = OP_shl_64,
    [OP_lshr_32] = OP_lshr_64,
    [OP_ashr_32] = OP_ashr_64,
    [OP_umin_32] = OP_umin_64,
    [OP_umax_32] = OP_umax_64,
    [OP_smin_32] = OP_smin_64,
    [OP_smax_32] = OP_smax_64,
    [OP_abs_32] = OP_abs_64,
    [OP_udiv_32] = OP_udiv_64,
    [OP_urem_32] = OP_urem_64,
    [OP_sdiv_32] = OP_sdiv_64,
    [OP_srem_32] = OP_srem_64,
    [OP_umulhi_32] = OP_umulhi_64,
    [OP_smulhi_32] = OP_smulhi_64,
    [OP_popcount_32] = OP_popcount_64,
    [OP_clz_32] = OP_clz_64,
    [OP_bitreverse_32] = OP_bitreverse_64,
    [OP_eq_32] = OP_eq_64,
    [OP_ne_32] = OP_ne_64,
    [OP_ult_32] = OP_ult_64,
    [OP_ule_32] = OP_ule_64,
    [OP_slt_32] = OP_slt_64,
    [OP_sle_32] = OP_sle_64,
    [OP_add_f32] = OP_add_f64,
    [OP_sub_f32] = OP_sub_f64,
    [OP_mul_f32] = OP_mul_f64,
    [OP_div_f32] = OP_div_f64,
    [OP_fma_f32] = OP_fma_f64,
    [OP_fma_up_f32] = OP_fma_up_f64,
    [OP_fma_down_f32] = OP_fma_down_f64,
    [OP_fma_toward_zero_f32] = OP_fma_toward_zero_f64,
    [OP_min_f32] = OP_min_f64,
    [OP_max_f32] = OP_max_f64,
    [OP_sqrt_f32] = OP_sqrt_f64,
    [OP_floor_f32] = OP_floor_f64,
    [OP_ceil_f32] = OP_ceil_f64,
    [OP_trunc_f32] = OP_trunc_f64,
    [OP_rint_f32] = OP_rint_f64,
    [OP_neg_f32] = OP_neg_f64,
    [OP_abs_f32] = OP_abs_f64,
    [OP_copysign_f32] = OP_copysign_f64,
    [OP_oeq_f32] = OP_oeq_f64,
    [OP_olt_f32] = OP_olt_f64,
    [OP_ole_f32] = OP_ole_f64,
    [OP_one_f32] = OP_one_f64,
    [OP_ord_f32] = OP_ord_f64,
    [OP_une_f32] = OP_une_f64,
    [OP_ult_f32] = OP_ult_f64,
    [OP_ule_f32] = OP_ule_f64,
    [OP_ueq_f32] = OP_ueq_f64,
    [OP_uno_f32] = OP_uno_f64,
    [OP_i32_from_f32] = OP_i32_from_f64,
    [OP_u32_from_f32] = OP_u32_from_f64,
    [OP_i64_from_f32] = OP_i64_from_f64,
    [OP_u64_from_f32] = OP_u64_from_f64,
    [OP_f32_from_i32] = OP_f32_from_i64,
    [OP_f32_from_u32] = OP_f32_from_u64,
    [OP_f64_from_i32] = OP_f64_from_i64,
    [OP_f64_from_u32] = OP_f64_from_u64,
};

static Opcode form_for(Opcode opcode, RegisterClass first_input) {
  if (first_input == CLASS_64 && WIDE_FORM[opcode]) return WIDE_FORM[opcode];
  if (first_input != CLASS_PREDICATE) return opcode;
  switch (opcode) {
  case OP_and_32: return OP_and_p;
  case OP_or_32: return OP_or_p;
  case OP_xor_32: return OP_xor_p;
  default: return opcode;
  }
}

Value compute_of(Instruction *in, Opcode opcode, const Value inputs[3]) {
  opcode = form_for(opcode, draft_class(in->draft, inputs[0]));
  // A mismatch means that the instruction does not exist for the type that it names.
  const OpcodeInfo *info = &OPCODE_INFO[opcode];
  for (unsigned i = 0; i < info->input_count; i++)
    if (!require(in, inputs[i] && draft_class(in->draft, inputs[i]) == info->inputs[i]))
      return draft_constant(in->draft, info->output, 0);
  return draft_pure_of(in->draft, opcode, inputs);
}

Value compute_with(Instruction *in, Opcode opcode, Value a, uint64_t constant) {
  return compute(in, opcode, a, constant_like(in, a, constant));
}

Value compute_effect(Instruction *in, Opcode opcode, uint64_t immediate, RegisterClass output,
                     const Value *inputs, size_t input_count) {
  Value value = draft_register(in->draft, output);
  draft_emit(in->draft, opcode, &value, 1, inputs, input_count)->immediate = immediate;
  return value;
}

void meet_in_warp(Instruction *in, Value mask) {
  draft_emit(in->draft, OP_warp_sync, nullptr, 0, &mask, 1)->immediate = 1;
}

static unsigned class_width(RegisterClass register_class) {
  return register_class == CLASS_64 ? 64 : register_class == CLASS_32 ? 32 : 1;
}

Value constant_like(Instruction *in, Value model, uint64_t bits) {
  RegisterClass register_class = draft_class(in->draft, model);
  return draft_constant(in->draft, register_class, bits & low_bits(class_width(register_class)));
}

Value constant_32(Instruction *in, uint32_t bits) { return draft_u32(in->draft, bits); }

Value float_like(Instruction *in, Value model, double number) {
  bool wide = draft_class(in->draft, model) == CLASS_64;
  return constant_like(in, model, wide ? f64_bits(number) : f32_bits((f32)number));
}

Value choose(Instruction *in, Value predicate, Value if_true, Value if_false) {
  bool alike = draft_class(in->draft, if_true) == draft_class(in->draft, if_false);
  return require(in, alike) ? draft_select(in->draft, predicate, if_true, if_false) : if_true;
}

Value invert(Instruction *in, Value value) {
  return compute_with(in, OP_xor_32, value, UINT64_MAX);
}

Value change_class(Draft *draft, Value value, RegisterClass to, bool is_signed) {
  RegisterClass from = draft_class(draft, value);
  if (from == to) return value;
  if (from == CLASS_PREDICATE)
    return draft_select(draft, value, draft_constant(draft, to, 1), draft_constant(draft, to, 0));
  if (to == CLASS_PREDICATE)
    return draft_pure(draft, form_for(OP_ne_32, from), value, draft_constant(draft, from, 0));
  return draft_pure(draft, to == CLASS_32 ? OP_trunc : is_signed ? OP_sext : OP_zext, value);
}

// A shift by zero is left out.
static Value apply(Draft *draft, Opcode opcode, Value value, uint64_t constant) {
  RegisterClass register_class = draft_class(draft, value);
  if (!constant || register_class == CLASS_PREDICATE) return value;
  return draft_pure(draft, form_for(opcode, register_class), value,
                    draft_constant(draft, register_class, constant));
}

Value extract_field(Draft *draft, Value value, unsigned position, unsigned width, bool is_signed) {
  unsigned whole = class_width(draft_class(draft, value));
  if (position + width >= whole)
    return apply(draft, is_signed ? OP_ashr_32 : OP_lshr_32, value, position);
  if (!is_signed)
    return apply(draft, OP_and_32, apply(draft, OP_lshr_32, value, position), low_bits(width));
  value = apply(draft, OP_shl_32, value, whole - position - width);
  return apply(draft, OP_ashr_32, value, whole - width);
}

Value append_field(Draft *draft, Value packed, Value field, unsigned position) {
  if (!packed) return apply(draft, OP_shl_32, field, position);
  RegisterClass register_class = position >= 32 ? CLASS_64 : draft_class(draft, packed);
  if (position == 32 && draft_class(draft, packed) == CLASS_32 &&
      draft_class(draft, field) == CLASS_32)
    return draft_pure(draft, OP_join_halves, packed, field);
  field = apply(draft, OP_shl_32, change_class(draft, field, register_class, false), position);
  packed = change_class(draft, packed, register_class, false);
  if (packed == draft_constant(draft, register_class, 0)) return field;
  return draft_pure(draft, form_for(OP_or_32, register_class), packed, field);
}

Value clamp_to_width(Instruction *in, Value value, unsigned width, bool is_signed) {
  uint64_t largest = low_bits(width) >> is_signed;
  value = compute_with(in, OP_smax_32, value, is_signed ? ~largest : 0);
  return compute_with(in, OP_smin_32, value, largest);
}

Value widen_float(Instruction *in, Value bits, FloatFormat format) {
  switch (format) {
  case FORMAT_F16: return compute(in, OP_f32_from_f16, bits);
  case FORMAT_BF16: return compute(in, OP_f32_from_bf16, bits);
  case FORMAT_E4M3: return compute(in, OP_f32_from_e4m3, bits);
  case FORMAT_E5M2: return compute(in, OP_f32_from_f16, compute_with(in, OP_shl_32, bits, 8));
  default: return bits;
  }
}

Value narrow_float(Instruction *in, Value single, FloatFormat format) {
  if (format == FORMAT_F16) return compute(in, OP_f16_from_f32, single);
  if (format == FORMAT_BF16) return compute(in, OP_bf16_from_f32, single);
  require(in, format == FORMAT_F32 || format == FORMAT_F64);
  return single;
}

Value flush_float(Instruction *in, Value bits, FloatFormat format) {
  if (format == FORMAT_F32) return compute(in, OP_flush_f32, bits);
  if (format != FORMAT_F16 && format != FORMAT_BF16) return bits;
  Value exponent = compute_with(in, OP_and_32, bits, format == FORMAT_F16 ? 0x7c00 : 0x7f80);
  return choose(in, compute_with(in, OP_eq_32, exponent, 0),
                compute_with(in, OP_and_32, bits, 0x8000), bits);
}

Value float_source(Instruction *in, unsigned index, PtxType type, unsigned element, bool flushed) {
  Value bits = source(in, index, type);
  if (type.pair)
    bits = extract_field(in->draft, bits, element * type.bits / 2, type.bits / 2, false);
  return widen_float(in, flushed ? flush_float(in, bits, type.format) : bits, type.format);
}

void check_float(Instruction *in, const char *pattern, Value bits, FloatFormat format,
                 const Value operands[3]) {
  // Under a guard every thread computes it, though only some keep it.
  if (!in->draft->probes_floats || in->failed || in->guard.kind != TERM_SINK) return;
  ValueType type = format == FORMAT_F16    ? VALUE_HALF
                   : format == FORMAT_BF16 ? VALUE_BFLOAT
                   : format == FORMAT_F64  ? VALUE_DOUBLE
                                           : VALUE_FLOAT;
  Value values[4] = {widen_float(in, bits, format)};
  size_t count = 1;
  for (; count < 4 && operands[count - 1]; count++) values[count] = operands[count - 1];
  draft_probe_float(in->draft, type, pattern, values, count);
}

Value saturate_float(Instruction *in, Value value) {
  if (draft_class(in->draft, value) == CLASS_32) return compute(in, OP_saturate_f32, value);
  value = compute(in, OP_max_f32, value, float_like(in, value, 0));
  return compute(in, OP_min_f32, value, float_like(in, value, 1));
}

Value rectify_float(Instruction *in, Value single) {
  Value zero = float_like(in, single, 0);
  return choose(in, compute(in, OP_ole_f32, single, zero), zero, single);
}

Comparison take_comparison(Instruction *in, TypeKind kind) {
  static const Comparison FLOATS[] = {{OP_oeq_f32, false}, {OP_one_f32, false}, {OP_olt_f32, false},
                                      {OP_ole_f32, false}, {OP_olt_f32, true},  {OP_ole_f32, true},
                                      {OP_ueq_f32, false}, {OP_une_f32, false}, {OP_ult_f32, false},
                                      {OP_ule_f32, false}, {OP_ult_f32, true},  {OP_ule_f32, true},
                                      {OP_ord_f32, false}, {OP_uno_f32, false}};
  static const Comparison INTEGERS[] = {{OP_eq_32, false},  {OP_ne_32, false},  {OP_slt_32, false},
                                        {OP_sle_32, false}, {OP_slt_32, true},  {OP_sle_32, true},
                                        {OP_ult_32, false}, {OP_ule_32, false}, {OP_ult_32, true},
                                        {OP_ule_32, true}};
  if (kind == KIND_FLOAT)
    return FLOATS[need_choice(in, "eq ne lt le gt ge equ neu ltu leu gtu geu num nan")];
  unsigned position = need_choice(in, "eq ne lt le gt ge lo ls hi hs");
  bool is_signed_order = position >= 2 && position < 6;
  return INTEGERS[is_signed_order && kind != KIND_SIGNED ? position + 4 : position];
}

Value compare(Instruction *in, Comparison comparison, Value a, Value b) {
  return comparison.swapped ? compute(in, comparison.opcode, b, a)
                            : compute(in, comparison.opcode, a, b);
}
