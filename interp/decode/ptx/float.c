// Lowers PTX's floating-point arithmetic. Halves and bfloats are computed as single floats, which
// have enough bits that rounding twice changes no sum or product; their fma rounds to odd first.
#include "interp/decode/ptx/lowerings.h"

#include <float.h>
#include <math.h>

// An instruction's type and the modifiers that apply to each element, with the result so far.
typedef struct FloatForm {
  PtxType type;
  bool flushed, saturated, rectified;
  Value packed;
  // For --check=float, of an operation that can make a NaN or an infinity: see check_float.
  const char *pattern;
  Value operands[3];
} FloatForm;

static FloatForm take_form(Instruction *in) {
  PtxType type = take_type(in);
  return (FloatForm){.type = type,
                     .flushed = take(in, "ftz"),
                     .saturated = take(in, "sat"),
                     .rectified = take(in, "relu")};
}

static bool is_half(const FloatForm *form) { return element_type(form->type).bits == 16; }
static bool is_double(const FloatForm *form) { return form->type.format == FORMAT_F64; }

static Value element(Instruction *in, FloatForm *form, unsigned operand, unsigned index) {
  return form->operands[operand - 1] = float_source(in, operand, form->type, index, form->flushed);
}

// Rounds one element of the result. The last one completes the instruction.
static void finish_element(Instruction *in, FloatForm *form, unsigned index, Value value) {
  if (form->saturated) value = saturate_float(in, value);
  if (form->rectified) value = rectify_float(in, value);
  value = narrow_float(in, value, form->type.format);
  if (form->flushed) value = flush_float(in, value, form->type.format);
  if (form->pattern) check_float(in, form->pattern, value, form->type.format, form->operands);
  form->packed = append_field(in->draft, form->packed, value, 16 * index);
  if (index == form->type.pair) result(in, form->type, form->packed);
}

// Every directed sum and product is an fma, whose third input does not disturb the sign of a zero.
static Value compute_directed(Instruction *in, Opcode opcode, Rounding rounding, Value a, Value b,
                              Value c) {
  Opcode fma = rounding == ROUND_UP     ? OP_fma_up_f32
               : rounding == ROUND_DOWN ? OP_fma_down_f32
                                        : OP_fma_toward_zero_f32;
  if (opcode == OP_fma_f32) return compute(in, fma, a, b, c);
  if (opcode == OP_mul_f32)
    return compute(in, fma, a, b, float_like(in, a, rounding == ROUND_DOWN ? 0.0 : -0.0));
  return compute(in, fma, b, float_like(in, a, opcode == OP_sub_f32 ? -1 : 1), a);
}

// Before sm_90, the headers add bfloats as a * 1 + b and multiply them as a * b - 0.
static void describe_arithmetic(Instruction *in, FloatForm *form, Opcode opcode) {
  Value *operands = form->operands;
  if (opcode == OP_fma_f32 && operands[1] == float_like(in, operands[1], 1)) {
    opcode = OP_add_f32;
    operands[1] = operands[2];
  } else if (opcode == OP_fma_f32 && operands[2] == float_like(in, operands[2], -0.0)) {
    opcode = OP_mul_f32;
  }
  if (opcode != OP_fma_f32) operands[2] = 0;
  form->pattern = opcode == OP_add_f32   ? "# + #"
                  : opcode == OP_sub_f32 ? "# - #"
                  : opcode == OP_mul_f32 ? "# * #"
                                         : "# * # + #";
}

// False unless one operation does the whole instruction.
static bool lower_in_one_step(Instruction *in, const FloatForm *form, Opcode opcode) {
  if (!is_half(form) || form->flushed || form->saturated || form->rectified) return false;
  Value inputs[3] = {};
  for (unsigned k = 0; k < OPCODE_INFO[opcode].input_count; k++)
    inputs[k] = source(in, 1 + k, form->type);
  Value value = draft_on_halves(in->draft, opcode, form->type.format == FORMAT_BF16, inputs);
  if (value) result(in, form->type, value);
  return value;
}

void lower_float_arithmetic(Instruction *in, unsigned opcode) {
  FloatForm form = take_form(in);
  Rounding rounding = take_rounding(in);
  require(in, rounding == ROUND_NEAREST || !is_half(&form));
  if (lower_in_one_step(in, &form, opcode)) return;
  for (unsigned i = 0; i <= form.type.pair; i++) {
    Value a = element(in, &form, 1, i), b = element(in, &form, 2, i);
    Value c = opcode == OP_fma_f32 ? element(in, &form, 3, i) : 0;
    if (in->draft->probes_floats) describe_arithmetic(in, &form, opcode);
    finish_element(in, &form, i,
                   rounding == ROUND_NEAREST
                       ? compute(in, c && is_half(&form) ? OP_fma_odd_f32 : opcode, a, b, c)
                       : compute_directed(in, opcode, rounding, a, b, c));
  }
}

// A quotient or square root; b is 0 for the latter. One of floats is never so close to a float
// that rounding it to a double first could change a directed result.
static Value compute_rounded(Instruction *in, const FloatForm *form, Value a, Value b) {
  Rounding rounding = take_rounding(in);
  Opcode nearest = b ? OP_div_f32 : OP_sqrt_f32;
  require(in, !is_half(form));
  if (rounding == ROUND_NEAREST) return compute(in, nearest, a, b);
  Value mode = constant_32(in, rounding);
  if (is_double(form))
    return b ? compute(in, OP_div_rounded_f64, a, b, mode)
             : compute(in, OP_sqrt_rounded_f64, a, mode);
  Value wide = compute(in, nearest, compute(in, OP_f64_from_f32, a),
                       b ? compute(in, OP_f64_from_f32, b) : 0);
  return compute(in, OP_narrow_rounded, wide, constant_32(in, FORMAT_F32), mode);
}

void lower_float_divide(Instruction *in, unsigned reciprocal) {
  FloatForm form = take_form(in);
  bool approximate = take(in, "approx");
  ignore(in, "full");
  if (reciprocal && approximate && form.flushed) {
    Opcode opcode = is_double(&form) ? OP_rcp_approx_f64 : OP_rcp_approx_flushed;
    require(in, !is_half(&form));
    Value divisor = source(in, 1, form.type), quotient = compute(in, opcode, divisor);
    check_float(in, "1 / #", quotient, form.type.format, (Value[3]){divisor});
    result(in, form.type, quotient);
    return;
  }
  form.pattern = reciprocal ? "1 / #" : "# / #";
  Value b = element(in, &form, reciprocal ? 1 : 2, 0);
  Value a = reciprocal ? float_like(in, b, 1) : element(in, &form, 1, 0);
  finish_element(in, &form, 0,
                 approximate && !reciprocal ? compute(in, OP_div_approx, a, b)
                                            : compute_rounded(in, &form, a, b));
}

void lower_square_root(Instruction *in, unsigned) {
  FloatForm form = take_form(in);
  ignore(in, "approx");
  form.pattern = "sqrt(#)";
  finish_element(in, &form, 0, compute_rounded(in, &form, element(in, &form, 1, 0), 0));
}

void lower_reciprocal_root(Instruction *in, unsigned) {
  FloatForm form = take_form(in);
  require(in, take(in, "approx") && !is_half(&form));
  Value a = element(in, &form, 1, 0);
  if (is_double(&form) && !form.flushed)
    a = compute(in, OP_div_f32, float_like(in, a, 1), compute(in, OP_sqrt_f32, a));
  else
    a = compute(in, is_double(&form) ? OP_rsqrt_approx_f64 : OP_rsqrt_approx, a);
  check_float(in, "rsqrt(#)", a, form.type.format, form.operands);
  result(in, form.type, a);
}

void lower_approximation(Instruction *in, unsigned opcode) {
  FloatForm form = take_form(in);
  require(in, take(in, "approx"));
  form.pattern = opcode == OP_exp2_approx   ? "exp2(#)"
                 : opcode == OP_log2_approx ? "log2(#)"
                 : opcode == OP_sin_approx  ? "sin(#)"
                 : opcode == OP_cos_approx  ? "cos(#)"
                                            : nullptr;
  if (opcode == OP_exp2_approx && form.flushed && !is_half(&form)) {
    opcode = OP_exp2_approx_flushed;
    form.flushed = false;
  }
  for (unsigned i = 0; i <= form.type.pair; i++)
    finish_element(in, &form, i, compute(in, opcode, element(in, &form, 1, i)));
}

void lower_float_sign(Instruction *in, unsigned opcode) {
  FloatForm form = take_form(in);
  for (unsigned i = 0; i <= form.type.pair; i++)
    finish_element(in, &form, i, compute(in, opcode, element(in, &form, 1, i)));
}

void lower_copy_sign(Instruction *in, unsigned) {
  PtxType type = take_type(in);
  require(in, element_type(type).bits >= 32);
  result(in, type, compute(in, OP_copysign_f32, source(in, 2, type), source(in, 1, type)));
}

void lower_float_extreme(Instruction *in, unsigned opcode) {
  FloatForm form = take_form(in);
  bool keeps_nan = take(in, "NaN nan"), by_magnitude = take(in, "xorsign");
  require(in, take(in, "abs") == by_magnitude);
  for (unsigned i = 0; i <= form.type.pair; i++) {
    Value a = element(in, &form, 1, i), b = element(in, &form, 2, i);
    Value value = by_magnitude
                      ? compute(in, opcode, compute(in, OP_abs_f32, a), compute(in, OP_abs_f32, b))
                      : compute(in, opcode, a, b);
    if (keeps_nan)
      value = choose(in, compute(in, OP_uno_f32, a, b), constant_32(in, INT32_MAX), value);
    if (by_magnitude)
      value = choose(in, compute(in, OP_uno_f32, value, value), value,
                     compute(in, OP_copysign_f32, value, compute(in, OP_xor_32, a, b)));
    finish_element(in, &form, i, value);
  }
}

void lower_test_property(Instruction *in, unsigned) {
  enum { FINITE, INFINITE, NUMBER, NOT_A_NUMBER, NORMAL };
  PtxType type = take_type(in);
  require(in, element_type(type).bits >= 32);
  unsigned property = need_choice(in, "finite infinite number notanumber normal subnormal");
  Value size = compute(in, OP_abs_f32, source(in, 1, type));
  Value infinity = float_like(in, size, INFINITY), holds;
  if (property < NORMAL) {
    static const Opcode TESTS[] = {[FINITE] = OP_olt_f32,
                                   [INFINITE] = OP_oeq_f32,
                                   [NUMBER] = OP_ord_f32,
                                   [NOT_A_NUMBER] = OP_uno_f32};
    holds = compute(in, TESTS[property], size, infinity);
  } else {
    // Zero counts as normal.
    Value least = float_like(in, size, type.bits == 64 ? DBL_MIN : FLT_MIN);
    holds = compute(in, OP_and_32, compute(in, OP_olt_f32, size, least),
                    compute_with(in, OP_ne_32, size, 0));
    if (property == NORMAL)
      holds = compute(in, OP_xor_32, holds, compute(in, OP_olt_f32, size, infinity));
  }
  result(in, TYPE_PREDICATE, holds);
}
