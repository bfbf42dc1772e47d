// LLVM's target-independent intrinsics.
#include "interp/base/text.h"
#include "interp/decode/decoder.h"

#include <string.h>

// One element of a call.
typedef struct CallElement {
  Decoder *decoder;
  Draft *draft;
  LLVMValueRef call;
  unsigned index;
  Number a, b, c;
  ValueType type; // of the first operand
  Value overflow; // the second result, where there is one
} CallElement;

typedef struct Intrinsic Intrinsic;
struct Intrinsic {
  const char *name;
  Number (*decode)(CallElement *element, const Intrinsic *row);
  unsigned first, second; // what the row's function makes of them
};

static Number constant_like(const CallElement *element, u128 value) {
  return integer_constant(element->draft, element->a.width, value);
}

static Number binary(const CallElement *element, LLVMOpcode opcode, Number a, Number b) {
  return integer_binary(element->draft, opcode, a, b);
}

static Number sign_bit(const CallElement *element) {
  return constant_like(element, (u128)1 << (element->a.width - 1));
}

// The row's 32- or 64-bit operation, on operands of exactly that width.
static Number native(CallElement *element, const Intrinsic *row) {
  Opcode opcode = (Opcode)(element->a.width == 32 ? row->first : row->second);
  element->a.low =
      draft_pure(element->draft, opcode, element->a.low, element->b.low, element->c.low);
  return element->a;
}

static bool is_native(const CallElement *element) {
  return element->a.width == 32 || element->a.width == 64;
}

static Number extreme(CallElement *element, const Intrinsic *row) {
  if (is_native(element)) return native(element, row);
  LLVMIntPredicate less = row->name[0] == 's' ? LLVMIntSLT : LLVMIntULT;
  Value a_is_less = integer_compare(element->draft, less, element->a, element->b);
  bool minimum = row->name[2] == 'i';
  return number_select(element->draft, a_is_less, minimum ? element->a : element->b,
                       minimum ? element->b : element->a);
}

static Number absolute(CallElement *element, const Intrinsic *row) {
  if (is_native(element)) return native(element, row);
  return number_select(element->draft, integer_is_negative(element->draft, element->a),
                       binary(element, LLVMSub, constant_like(element, 0), element->a), element->a);
}

static Number three_way(CallElement *element, const Intrinsic *row) {
  Draft *draft = element->draft;
  unsigned width = element_width(element->decoder, LLVMTypeOf(element->call));
  Number less = {.low = integer_compare(draft, row->first, element->a, element->b), .width = 1};
  Number greater = {.low = integer_compare(draft, row->first, element->b, element->a), .width = 1};
  return binary(element, LLVMOr, integer_resize(draft, less, width, true),
                integer_resize(draft, greater, width, false));
}

// Operations on the bits of any width work on the value in the low or high end of a container.
static Number in_container(const CallElement *element, bool at_top) {
  unsigned width = element->a.width, container = container_width(width);
  Number x = integer_resize(element->draft, element->a, container, false);
  if (!at_top || width == container) return x;
  return binary(element, LLVMShl, x,
                integer_constant(element->draft, container, container - width));
}

static Number on_each_word(const CallElement *element, const Intrinsic *row, Number x) {
  Opcode opcode = (Opcode)(x.width == 32 ? row->first : row->second);
  return (Number){draft_pure(element->draft, opcode, x.low),
                  x.high ? draft_pure(element->draft, opcode, x.high) : 0, x.width};
}

static Number reverse(CallElement *element, const Intrinsic *row) {
  Number x = on_each_word(element, row, in_container(element, true));
  if (x.high) x = (Number){x.high, x.low, x.width};
  return integer_resize(element->draft, x, element->a.width, false);
}

static Number count_bits(CallElement *element, const Intrinsic *row) {
  Draft *draft = element->draft;
  bool leading = row->first == OP_clz_32, ones = row->first == OP_popcount_32;
  Number counts = on_each_word(element, row, in_container(element, leading));
  if (counts.high) {
    Value first = leading ? counts.high : counts.low;
    Value both = draft_pure(draft, OP_add_64, counts.low, counts.high);
    Value full = draft_pure(draft, OP_eq_64, first, draft_u64(draft, 64));
    counts = (Number){.low = ones ? both : draft_select(draft, full, both, first), .width = 64};
  }
  if (!ones && !is_native(element))
    counts.low = draft_pure(draft, counts.width == 32 ? OP_umin_32 : OP_umin_64, counts.low,
                            integer_constant(draft, counts.width, element->a.width).low);
  return integer_resize(draft, counts, element->a.width, false);
}

static Number funnel_shift(CallElement *element, const Intrinsic *row) {
  if (is_native(element)) return native(element, row);
  bool left = row->first == OP_fshl_32;
  Number width = constant_like(element, element->a.width);
  Number amount = binary(element, LLVMURem, element->c, width);
  Number rest = binary(element, LLVMSub, width, amount);
  return binary(element, LLVMOr, binary(element, LLVMShl, element->a, left ? amount : rest),
                binary(element, LLVMLShr, element->b, left ? rest : amount));
}

static Number with_overflow(CallElement *element, const Intrinsic *row) {
  Number result = binary(element, row->first, element->a, element->b);
  element->overflow = integer_overflows(element->draft, row->first, element->a, element->b, result,
                                        row->name[0] == 's');
  return result;
}

static Number saturating(CallElement *element, const Intrinsic *row) {
  Number result = with_overflow(element, row);
  Number limit = constant_like(element, row->first == LLVMAdd ? ~(u128)0 : 0);
  if (row->name[0] == 's')
    limit = number_select(element->draft, integer_is_negative(element->draft, element->a),
                          sign_bit(element),
                          binary(element, LLVMSub, sign_bit(element), constant_like(element, 1)));
  Value overflow = element->overflow;
  element->overflow = 0;
  return number_select(element->draft, overflow, limit, result);
}

static Number float_function(CallElement *element, const Intrinsic *row) {
  return float_operation(element->draft, element->type, (Opcode)row->first, (Opcode)row->second,
                         element->a, element->b);
}

static Number propagating_nan(CallElement *element, const Intrinsic *row) {
  Draft *draft = element->draft;
  Value unordered = float_compare(draft, element->type, LLVMRealUNO, element->a, element->b);
  Number nan =
      float_operation(draft, element->type, OP_add_f32, OP_add_f64, element->a, element->b);
  return number_select(draft, unordered, nan, float_function(element, row));
}

static Number change_sign(CallElement *element, const Intrinsic *row) {
  if (is_native(element)) return native(element, row);
  Number magnitude = binary(element, LLVMAnd, element->a, constant_like(element, 0x7fff));
  if (!element->b.low) return magnitude;
  return binary(element, LLVMOr, magnitude,
                binary(element, LLVMAnd, element->b, sign_bit(element)));
}

static Number fused(CallElement *element, const Intrinsic *) {
  return float_fma(element->draft, element->type, element->a, element->b, element->c);
}

static Number round_to_integer(CallElement *element, const Intrinsic *row) {
  return float_to_integer(element->draft, float_function(element, row), element->type,
                          element_width(element->decoder, LLVMTypeOf(element->call)), true);
}

static Number convert_saturating(CallElement *element, const Intrinsic *row) {
  Draft *draft = element->draft;
  bool is_signed = row->first;
  unsigned width = element_width(element->decoder, LLVMTypeOf(element->call));
  unsigned container = container_width(width);
  Number x = float_to_integer(draft, element->a, element->type, container, is_signed);
  u128 highest = ~(u128)0 >> (128 - width) >> is_signed;
  Number high = integer_constant(draft, container, highest),
         low = integer_constant(draft, container, ~highest);
  x = number_select(draft, integer_compare(draft, is_signed ? LLVMIntSGT : LLVMIntUGT, x, high),
                    high, x);
  if (is_signed) x = number_select(draft, integer_compare(draft, LLVMIntSLT, x, low), low, x);
  return number_select(draft,
                       float_compare(draft, element->type, LLVMRealUNO, element->a, element->a),
                       integer_constant(draft, width, 0), integer_resize(draft, x, width, false));
}

// The classes are ranges of the magnitude's bits. The mask's bits run: signalling NaN, quiet NaN,
// then from -infinity to +infinity.
static Number is_of_class(CallElement *element, const Intrinsic *) {
  Draft *draft = element->draft;
  unsigned fraction = element->type == VALUE_HALF     ? 10
                      : element->type == VALUE_BFLOAT ? 7
                      : element->type == VALUE_FLOAT  ? 23
                                                      : 52;
  u64 sign = 1ULL << (element->a.width - 1), normal = 1ULL << fraction, infinity = sign - normal;
  const u64 starts[] = {0, 1, normal, infinity, infinity + 1, infinity + normal / 2, sign};
  static const int BITS[2][6] = {{6, 7, 8, 9, 0, 1}, {5, 4, 3, 2, 0, 1}};
  Value result = draft_constant(draft, CLASS_PREDICATE, 0);
  for (int negative = 0; negative < 2; negative++)
    for (int i = 0; i < 6; i++) {
      if (!(draft->values[element->b.low].value >> BITS[negative][i] & 1)) continue;
      Number above = binary(element, LLVMSub, element->a,
                            constant_like(element, starts[i] + (negative ? sign : 0)));
      Value within = integer_compare(draft, LLVMIntULT, above,
                                     constant_like(element, starts[i + 1] - starts[i]));
      result = draft_pure(draft, OP_or_p, result, within);
    }
  return (Number){.low = result};
}

// NVPTX has only the approximate forms of these.
static Number approximate(CallElement *element, const Intrinsic *row) {
  static const char *const MNEMONICS[] = {"ex2", "lg2", "sin", "cos", "tanh"};
  char *text = format_string("%s.approx.f32 $0, $1;", MNEMONICS[row->first]);
  Draft *draft = element->draft;
  Scalar input = {.value = float_convert(draft, element->a, element->type, VALUE_FLOAT).low,
                  .type = VALUE_FLOAT};
  Scalar output = {.value = draft_register(draft, CLASS_32), .type = VALUE_FLOAT};
  TargetCall call = {.arguments = &input,
                     .argument_count = 1,
                     .results = &output,
                     .result_count = 1,
                     .state = &element->decoder->ptx};
  char *lacking = lower_inline_ptx(draft, text, "=f,f", &call);
  free(text);
  if (lacking || element->type == VALUE_DOUBLE)
    draft_unsupported(draft, "the intrinsic llvm.%s of this type", row->name);
  free(lacking);
  return float_convert(draft, (Number){.low = output.value, .width = 32}, VALUE_FLOAT,
                       element->type);
}

static Number integer_operation(CallElement *element, const Intrinsic *row) {
  Number b = integer_resize(element->draft, element->b, element->a.width, false);
  return binary(element, row->first, element->a, b);
}

// libdevice's __nv_half2float still calls this, though LLVM has dropped it.
static Number widen_half(CallElement *element, const Intrinsic *) {
  return float_convert(element->draft, element->a, VALUE_HALF,
                       value_type_of(LLVMTypeOf(element->call)));
}

static Number first_operand(CallElement *element, const Intrinsic *) { return element->a; }

// A name matches up to a dot, and the first match counts.
static const Intrinsic INTRINSICS[] = {
    {"smin", extreme, OP_smin_32, OP_smin_64},
    {"smax", extreme, OP_smax_32, OP_smax_64},
    {"umin", extreme, OP_umin_32, OP_umin_64},
    {"umax", extreme, OP_umax_32, OP_umax_64},
    {"abs", absolute, OP_abs_32, OP_abs_64},
    {"scmp", three_way, LLVMIntSLT, 0},
    {"ucmp", three_way, LLVMIntULT, 0},
    {"ctpop", count_bits, OP_popcount_32, OP_popcount_64},
    {"ctlz", count_bits, OP_clz_32, OP_clz_64},
    {"cttz", count_bits, OP_ctz_32, OP_ctz_64},
    {"bitreverse", reverse, OP_bitreverse_32, OP_bitreverse_64},
    {"bswap", reverse, OP_bswap_32, OP_bswap_64},
    {"fshl", funnel_shift, OP_fshl_32, OP_fshl_64},
    {"fshr", funnel_shift, OP_fshr_32, OP_fshr_64},
    {"sadd.with.overflow", with_overflow, LLVMAdd, 0},
    {"uadd.with.overflow", with_overflow, LLVMAdd, 0},
    {"ssub.with.overflow", with_overflow, LLVMSub, 0},
    {"usub.with.overflow", with_overflow, LLVMSub, 0},
    {"smul.with.overflow", with_overflow, LLVMMul, 0},
    {"umul.with.overflow", with_overflow, LLVMMul, 0},
    {"sadd.sat", saturating, LLVMAdd, 0},
    {"uadd.sat", saturating, LLVMAdd, 0},
    {"ssub.sat", saturating, LLVMSub, 0},
    {"usub.sat", saturating, LLVMSub, 0},
    {"fma", fused, 0, 0},
    {"fmuladd", fused, 0, 0},
    {"fabs", change_sign, OP_abs_f32, OP_abs_f64},
    {"copysign", change_sign, OP_copysign_f32, OP_copysign_f64},
    {"sqrt", float_function, OP_sqrt_f32, OP_sqrt_f64},
    {"floor", float_function, OP_floor_f32, OP_floor_f64},
    {"ceil", float_function, OP_ceil_f32, OP_ceil_f64},
    {"trunc", float_function, OP_trunc_f32, OP_trunc_f64},
    {"rint", float_function, OP_rint_f32, OP_rint_f64},
    {"nearbyint", float_function, OP_rint_f32, OP_rint_f64},
    {"roundeven", float_function, OP_rint_f32, OP_rint_f64},
    {"round", float_function, OP_round_f32, OP_round_f64},
    {"minnum", float_function, OP_min_f32, OP_min_f64},
    {"maxnum", float_function, OP_max_f32, OP_max_f64},
    {"minimumnum", float_function, OP_min_f32, OP_min_f64},
    {"maximumnum", float_function, OP_max_f32, OP_max_f64},
    {"minimum", propagating_nan, OP_min_f32, OP_min_f64},
    {"maximum", propagating_nan, OP_max_f32, OP_max_f64},
    {"lrint", round_to_integer, OP_rint_f32, OP_rint_f64},
    {"llrint", round_to_integer, OP_rint_f32, OP_rint_f64},
    {"lround", round_to_integer, OP_round_f32, OP_round_f64},
    {"llround", round_to_integer, OP_round_f32, OP_round_f64},
    {"fptosi.sat", convert_saturating, true, 0},
    {"fptoui.sat", convert_saturating, false, 0},
    {"is.fpclass", is_of_class, 0, 0},
    {"exp2", approximate, 0, 0},
    {"log2", approximate, 1, 0},
    {"sin", approximate, 2, 0},
    {"cos", approximate, 3, 0},
    {"tanh", approximate, 4, 0},
    {"ptrmask", integer_operation, LLVMAnd, 0},
    {"convert.from.fp16", widen_half, 0, 0},
    {"canonicalize", first_operand, 0, 0},
    {"expect", first_operand, 0, 0},
    {"arithmetic.fence", first_operand, 0, 0},
    {"launder.invariant.group", first_operand, 0, 0},
    {"strip.invariant.group", first_operand, 0, 0},
    {"ptr.annotation", first_operand, 0, 0},
    {"annotation", first_operand, 0, 0},
};

// What llvm.vector.reduce combines elements with, where that is no row above.
static const Intrinsic REDUCTIONS[] = {
    {"add", integer_operation, LLVMAdd, 0},
    {"mul", integer_operation, LLVMMul, 0},
    {"and", integer_operation, LLVMAnd, 0},
    {"or", integer_operation, LLVMOr, 0},
    {"xor", integer_operation, LLVMXor, 0},
    {"fadd", float_function, OP_add_f32, OP_add_f64},
    {"fmul", float_function, OP_mul_f32, OP_mul_f64},
    {"fmin", float_function, OP_min_f32, OP_min_f64},
    {"fmax", float_function, OP_max_f32, OP_max_f64},
};

bool name_has_stem(const char *name, const char *stem) {
  size_t length = strlen(stem);
  return strncmp(name, stem, length) == 0 && (name[length] == '.' || !name[length]);
}

static const Intrinsic *find_row(const Intrinsic *rows, size_t count, const char *name) {
  for (size_t i = 0; i < count; i++)
    if (name_has_stem(name, rows[i].name)) return &rows[i];
  return nullptr;
}

static CallElement element_at(Decoder *decoder, LLVMValueRef call, unsigned index) {
  CallElement element = {.decoder = decoder,
                         .draft = decoder->draft,
                         .call = call,
                         .index = index,
                         .type = value_type_of(element_type(LLVMTypeOf(LLVMGetOperand(call, 0))))};
  Number *operands[] = {&element.a, &element.b, &element.c};
  for (unsigned k = 0; k < 3 && k < LLVMGetNumArgOperands(call); k++)
    *operands[k] = operand_element(decoder, call, k, index);
  return element;
}

static Number reduce_vector(Decoder *decoder, LLVMValueRef call, const Intrinsic *row) {
  // A sum or product of floats has a starting value first.
  unsigned last = LLVMGetNumArgOperands(call) - 1;
  CallElement element = element_at(decoder, call, 0);
  for (unsigned i = !last; i < element_count(LLVMTypeOf(LLVMGetOperand(call, last))); i++) {
    element.b = operand_element(decoder, call, last, i);
    element.a = row->decode(&element, row);
  }
  return element.a;
}

Parts decode_intrinsic(Decoder *decoder, LLVMValueRef call, const char *name) {
  Parts result = zero_parts(decoder, LLVMTypeOf(call));
  bool reduces = name_has_stem(name, "vector.reduce");
  const char *stem = reduces ? name + strlen("vector.reduce.") : name;
  const Intrinsic *row = find_row(INTRINSICS, COUNT_OF(INTRINSICS), stem);
  if (!row && reduces) row = find_row(REDUCTIONS, COUNT_OF(REDUCTIONS), stem);
  if (!row || !is_computable(decoder, LLVMGetOperand(call, 0))) {
    draft_unsupported(decoder->draft, "the intrinsic llvm.%s", name);
  } else if (reduces) {
    set_element(result, 0, reduce_vector(decoder, call, row));
  } else {
    unsigned count = element_count(LLVMTypeOf(LLVMGetOperand(call, 0)));
    for (unsigned i = 0; i < count; i++) {
      CallElement element = element_at(decoder, call, i);
      set_element(result, i, row->decode(&element, row));
      if (element.overflow) result.values[result.count - count + i] = element.overflow;
    }
  }
  return result;
}
