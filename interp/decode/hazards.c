// Under DECODE_INTEGERS and DECODE_FLOATS, adds a probe (code/hazard.h) to each operation that the
// frontend has marked. frontend/prepare/checked.h describes the marks.
#include "interp/base/notes.h"
#include "interp/base/text.h"
#include "interp/code/hazard.h"
#include "interp/code/matrix.h"
#include "interp/decode/decoder.h"
#include "interp/report/notice.h"

#include <ctype.h>
#include <string.h>

enum { MOST_FLOAT_VALUES = 4 };

static const char *const PATTERNS[] = {
    [LLVMAdd] = "# + #",   [LLVMSub] = "# - #",   [LLVMMul] = "# * #",  [LLVMUDiv] = "# / #",
    [LLVMSDiv] = "# / #",  [LLVMURem] = "# % #",  [LLVMSRem] = "# % #", [LLVMShl] = "# << #",
    [LLVMLShr] = "# >> #", [LLVMAShr] = "# >> #", [LLVMFAdd] = "# + #", [LLVMFSub] = "# - #",
    [LLVMFMul] = "# * #",  [LLVMFDiv] = "# / #",  [LLVMFPTrunc] = "#"};

static Value everyone(Draft *draft) { return draft_constant(draft, CLASS_PREDICATE, 1); }

static void probe_integers(Draft *draft, Hazard hazard, Value suspects, LLVMOpcode opcode, Number a,
                           Number b) {
  bool is_unsigned =
      opcode == LLVMUDiv || opcode == LLVMURem || opcode == LLVMShl || opcode == LLVMLShr;
  ProbedOperation operation = {
      .hazard = hazard, .width = (uint8_t)a.width, .is_signed = !is_unsigned};
  draft_probe_hazard(draft, suspects, operation, PATTERNS[opcode],
                     (Value[]){a.low, b.low, a.high, b.high}, a.high ? 4 : 2);
}

static Value equals(Draft *draft, Number x, u128 constant) {
  return integer_compare(draft, LLVMIntEQ, x, integer_constant(draft, x.width, constant));
}

static void check_integers(Draft *draft, LLVMOpcode opcode, Number a, Number b) {
  if (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul) {
    Value overflows =
        integer_overflows(draft, opcode, a, b, integer_binary(draft, opcode, a, b), true);
    probe_integers(draft, HAZARD_OVERFLOW, overflows, opcode, a, b);
  } else if (opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr) {
    Value too_far =
        integer_compare(draft, LLVMIntUGE, b, integer_constant(draft, b.width, a.width));
    probe_integers(draft, HAZARD_SHIFT, too_far, opcode, a, b);
  } else {
    probe_integers(draft, HAZARD_ZERO_DIVISOR, equals(draft, b, 0), opcode, a, b);
    if (opcode == LLVMUDiv || opcode == LLVMURem) return;
    Value overflows = draft_pure(draft, OP_and_p, equals(draft, a, (u128)1 << (a.width - 1)),
                                 equals(draft, b, ~(u128)0));
    probe_integers(draft, HAZARD_OVERFLOW, overflows, opcode, a, b);
  }
}

// As a float or a double. An integer is the exponent of ldexp or the like.
static Value real_of(Decoder *decoder, LLVMValueRef value) {
  Number x = element_of(decoder, value, 0);
  if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMIntegerTypeKind)
    return float_from_integer(decoder->draft, x, true, VALUE_DOUBLE).low;
  if (x.width > 16) return x.low;
  return float_convert(decoder->draft, x, value_type_of(LLVMTypeOf(value)), VALUE_FLOAT).low;
}

// The operands are those of `user`, from `first` up to `end`.
static void check_floats(Decoder *decoder, const char *pattern, LLVMValueRef result,
                         LLVMValueRef user, unsigned first, unsigned end) {
  ValueType type = value_type_of(LLVMTypeOf(result));
  if (type == VALUE_BYTES) return;
  Value values[MOST_FLOAT_VALUES] = {real_of(decoder, result)};
  size_t count = 1;
  for (unsigned k = first; k < end && count < MOST_FLOAT_VALUES; k++)
    values[count++] = real_of(decoder, LLVMGetOperand(user, k));
  draft_probe_float(decoder->draft, type, pattern, values, count);
}

// The witness holds bits: of one half each, or of two.
static void check_halves(Decoder *decoder, const char *pattern, LLVMValueRef witness,
                         unsigned count, ValueType type) {
  Draft *draft = decoder->draft;
  unsigned width = operand_element(decoder, witness, 0, 0).width;
  for (unsigned shift = 0; shift < width; shift += 16) {
    Value values[MOST_FLOAT_VALUES];
    for (unsigned k = 0; k < count; k++) {
      Number bits = integer_binary(draft, LLVMLShr, operand_element(decoder, witness, k, 0),
                                   integer_constant(draft, width, shift));
      values[k] =
          float_convert(draft, integer_resize(draft, bits, 16, false), type, VALUE_FLOAT).low;
    }
    draft_probe_float(draft, type, pattern, values, count);
  }
}

// The name is an operator's, or a function's with any format after a dot. The caller frees it.
static char *pattern_for(const char *name, unsigned operands) {
  if (starts_with(name, "__hdiv.") || starts_with(name, "__h2div.")) name = "/";
  if (!isalpha(*name) && *name != '_') return format_string("# %s #", name);
  return format_string("%.*s(%.*s)", (int)strcspn(name, "."), name, 3 * (int)operands - 2,
                       "#, #, #");
}

static void check_witness(Decoder *decoder, LLVMValueRef witness) {
  const char *tag = note_tag(witness), *name = tag + strlen(NOTE_WITNESS);
  unsigned count = (unsigned)LLVMGetNumOperands(witness) - 1; // the last is the function
  if (count < 2 || count > MOST_FLOAT_VALUES) return;
  LLVMValueRef first = LLVMGetOperand(witness, 0);
  if (!strcmp(tag, NOTE_INTEGERS)) {
    if (decoder->mode & DECODE_INTEGERS)
      check_integers(decoder->draft, (LLVMOpcode)LLVMConstIntGetZExtValue(first),
                     operand_element(decoder, witness, 1, 0),
                     operand_element(decoder, witness, 2, 0));
    return;
  }
  if (!(decoder->mode & DECODE_FLOATS)) return;
  char *pattern = pattern_for(name, count - 1);
  if (ends_with(name, "f16"))
    check_halves(decoder, pattern, witness, count,
                 ends_with(name, ".bf16") ? VALUE_BFLOAT : VALUE_HALF);
  else
    check_floats(decoder, pattern, first, witness, 1, count);
  free(pattern);
}

// The observer does the sum again. Bytecode that used the old value would make the race check take
// the atomic for one whose result matters.
static void check_atomic(Draft *draft, DraftOp op) {
  ProbedOperation operation = {.hazard = HAZARD_ATOMIC_SUM};
  switch (op.access.atomic) {
  case ATOMIC_add_f16: operation.type = VALUE_HALF; break;
  case ATOMIC_add_bf16: operation.type = VALUE_BFLOAT; break;
  case ATOMIC_add_f32:
  case ATOMIC_add_f32_flushed: operation.type = VALUE_FLOAT; break;
  case ATOMIC_add_f64: operation.type = VALUE_DOUBLE; break;
  default: return;
  }
  Value values[] = {draft_outputs(draft, &op)[0], draft_inputs(draft, &op)[OPERAND_INPUT]};
  draft_probe_hazard(draft, everyone(draft), operation, "the atomic sum # + #", values, 2);
}

static void check_matrix_product(Draft *draft, DraftOp op) {
  MatrixProduct product = __builtin_bit_cast(MatrixProduct, op.immediate);
  MatrixElement sums = product.elements[MATRIX_D];
  if (sums == ELEMENT_S32) return;
  Value values[1 + 4 * MATRIX_MAX_REGISTERS] = {draft_u64(draft, op.immediate)};
  size_t count = 1;
  for (unsigned k = 0; k < op.input_count - (unsigned)product.sparse; k++)
    values[count++] = draft_inputs(draft, &op)[k];
  for (unsigned k = 0; k < op.output_count; k++) values[count++] = draft_outputs(draft, &op)[k];
  ProbedOperation operation = {.hazard = HAZARD_MATRIX_PRODUCT,
                               .type = sums == ELEMENT_F16   ? VALUE_HALF
                                       : sums == ELEMENT_F32 ? VALUE_FLOAT
                                                             : VALUE_DOUBLE};
  draft_probe_hazard(draft, everyone(draft), operation,
                     "a matrix product (factors up to # and #, addends up to #)", values, count);
}

// Of the operations from `start` on. Where PTX branches, not every thread has run them.
static void check_effects(Draft *draft, size_t start) {
  size_t end = arrlenu(draft->ops);
  for (size_t i = start; i < end; i++)
    if (draft->ops[i].opcode == OP_label) return;
  for (size_t i = start; i < end; i++) {
    if (draft->ops[i].opcode == OP_atomic) check_atomic(draft, draft->ops[i]);
    if (draft->ops[i].opcode == OP_matrix_multiply) check_matrix_product(draft, draft->ops[i]);
  }
}

static const char *name_called(LLVMValueRef instruction) {
  return LLVMIsACallInst(instruction) ? value_name(LLVMGetCalledValue(instruction)) : "";
}

// PTX's own arithmetic has been probed as it was lowered.
static void check_operation(Decoder *decoder, LLVMValueRef instruction, size_t start) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  bool is_plain = opcode < COUNT_OF(PATTERNS) && PATTERNS[opcode];
  if (is_plain && !is_computable(decoder, instruction)) return;
  if (is_plain && LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMIntegerTypeKind) {
    if (decoder->mode & DECODE_INTEGERS)
      check_integers(decoder->draft, opcode, operand_element(decoder, instruction, 0, 0),
                     operand_element(decoder, instruction, 1, 0));
  } else if (!(decoder->mode & DECODE_FLOATS)) {
    return;
  } else if (is_plain) {
    check_floats(decoder, PATTERNS[opcode], instruction, instruction, 0,
                 (unsigned)LLVMGetNumOperands(instruction));
  } else if (name_has_stem(name_called(instruction), "llvm.fma")) {
    check_floats(decoder, "# * # + #", instruction, instruction, 0, 3);
  } else if (name_has_stem(name_called(instruction), "llvm.sqrt")) {
    check_floats(decoder, "sqrt(#)", instruction, instruction, 0, 1);
  } else {
    check_effects(decoder->draft, start);
  }
}

static bool is_speculated(Decoder *decoder, LLVMValueRef value) {
  return LLVMIsAInstruction(value) && attached_node(decoder->module, value, SPECULATED_TAG);
}

// In `d != 0 ? x / d : 0` every thread divides, and then selects. So the probe of the division is
// held back until the select, and there shows only the threads that take the quotient.
static void hold_probe(Decoder *decoder, LLVMValueRef instruction, size_t index) {
  hmput(decoder->held_probes, instruction, decoder->draft->ops[index]);
  arrdel(decoder->draft->ops, index);
}

static void release_probe(Draft *draft, DraftOp held, Value takers) {
  Value inputs[PROBE_VALUES + MOST_FLOAT_VALUES];
  memcpy(inputs, draft_inputs(draft, &held), held.input_count * sizeof *inputs);
  inputs[PROBE_SUSPECTS] = draft_pure(draft, OP_and_p, inputs[PROBE_SUSPECTS], takers);
  draft_probe(draft, OBSERVER_ARITHMETIC, held.detail, inputs, held.input_count)->site = held.site;
}

// Releases the probes of what `user` is computed from, for the threads that take its value.
static void release_operands(Decoder *decoder, LLVMValueRef user, Value takers, int levels) {
  Draft *draft = decoder->draft;
  bool selects = LLVMIsASelectInst(user) && element_count(LLVMTypeOf(user)) == 1;
  for (unsigned k = 0; levels && k < (unsigned)LLVMGetNumOperands(user); k++) {
    LLVMValueRef operand = LLVMGetOperand(user, k);
    if (!is_speculated(decoder, operand)) continue;
    Value these = takers;
    if (selects && k) {
      Value chosen = register_of(decoder, LLVMGetOperand(user, 0));
      if (k == 2) chosen = draft_pure(draft, OP_xor_p, chosen, everyone(draft));
      these = draft_pure(draft, OP_and_p, takers, chosen);
    }
    release_operands(decoder, operand, these, levels - 1);
    if (hmgeti(decoder->held_probes, operand) >= 0)
      release_probe(draft, hmget(decoder->held_probes, operand), these);
  }
}

static void set_place(Decoder *decoder, LLVMValueRef instruction, DraftOp *probe, Site *site) {
  // Where the instruction has kept its own place, that one knows more.
  if (!same_place(probe->site->location, site->location)) probe->site = site;
  const Site *product = site_in_metadata(decoder->module, instruction, PRODUCT_TAG);
  if (!product || product->location.file != site->location.file ||
      product->location.line == site->location.line)
    return;
  Value *bits = &draft_inputs(decoder->draft, probe)[PROBE_OPERATION];
  ProbedOperation operation = probed_operation(decoder->draft->values[*bits].value);
  operation.product_line = product->location.line;
  *bits = draft_probed_operation(decoder->draft, operation);
}

void begin_hazards(Decoder *decoder, LLVMValueRef instruction) {
  decoder->draft->probes_floats =
      decoder->mode & DECODE_FLOATS && attached_node(decoder->module, instruction, CHECKED_TAG);
}

void probe_hazards(Decoder *decoder, LLVMValueRef instruction, size_t start) {
  enum { MOST_SPECULATED_LEVELS = 8 };
  if (!(decoder->mode & (DECODE_INTEGERS | DECODE_FLOATS))) return;
  if (!LLVMGetStringAttributeAtIndex(decoder->definition->function, LLVMAttributeFunctionIndex,
                                     CHECKED_TAG, strlen(CHECKED_TAG)))
    notice_once("arithmetic is not checked in code that an earlier cusim, or another compiler, "
                "has compiled");
  Draft *draft = decoder->draft;
  bool speculated = is_speculated(decoder, instruction);
  if (LLVMIsASelectInst(instruction) && !speculated)
    release_operands(decoder, instruction, everyone(draft), MOST_SPECULATED_LEVELS);
  if (starts_with(note_tag(instruction), NOTE_WITNESS)) check_witness(decoder, instruction);
  Site *site = site_in_metadata(decoder->module, instruction, CHECKED_TAG);
  if (!site) return;
  check_operation(decoder, instruction, start);
  for (size_t i = arrlenu(draft->ops); i-- > start;) {
    if (!is_hazard_probe(&draft->ops[i])) continue;
    set_place(decoder, instruction, &draft->ops[i], site);
    if (speculated) hold_probe(decoder, instruction, i);
  }
}
