// Reads an instruction's modifiers and operands, and records what it assigns.
#include "interp/decode/ptx/instruction.h"

#include "interp/base/containers.h"
#include "interp/decode/ptx/compute.h"

#include <string.h>

static const struct {
  const char *name;
  PtxType type;
} TYPES[] = {
    {"b32", {.bits = 32}},
    {"b64", {.bits = 64}},
    {"b16", {.bits = 16}},
    {"b8", {.bits = 8}},
    {"b128", {.bits = 128}},
    {"pred", {.bits = 1}},
    {"u32", {.kind = KIND_UNSIGNED, .bits = 32}},
    {"u64", {.kind = KIND_UNSIGNED, .bits = 64}},
    {"u16", {.kind = KIND_UNSIGNED, .bits = 16}},
    {"u8", {.kind = KIND_UNSIGNED, .bits = 8}},
    {"u16x2", {.kind = KIND_UNSIGNED, .bits = 32, .pair = true}},
    {"s32", {.kind = KIND_SIGNED, .bits = 32}},
    {"s64", {.kind = KIND_SIGNED, .bits = 64}},
    {"s16", {.kind = KIND_SIGNED, .bits = 16}},
    {"s8", {.kind = KIND_SIGNED, .bits = 8}},
    {"s16x2", {.kind = KIND_SIGNED, .bits = 32, .pair = true}},
    {"f32", {KIND_FLOAT, 32, false, FORMAT_F32}},
    {"f64", {KIND_FLOAT, 64, false, FORMAT_F64}},
    {"f16", {KIND_FLOAT, 16, false, FORMAT_F16}},
    {"f16x2", {KIND_FLOAT, 32, true, FORMAT_F16}},
    {"bf16", {KIND_FLOAT, 16, false, FORMAT_BF16}},
    {"bf16x2", {KIND_FLOAT, 32, true, FORMAT_BF16}},
    {"tf32", {KIND_FLOAT, 32, false, FORMAT_TF32}},
    {"e4m3x2", {KIND_FLOAT, 16, true, FORMAT_E4M3}},
    {"e5m2x2", {KIND_FLOAT, 16, true, FORMAT_E5M2}},
};

bool find_type(const char *name, PtxType *type) {
  for (size_t i = 0; name && i < COUNT_OF(TYPES); i++) {
    if (strcmp(TYPES[i].name, name) != 0) continue;
    *type = TYPES[i].type;
    return true;
  }
  return false;
}

static int position_among(const char *word, const char *choices) {
  size_t word_length = strlen(word);
  for (int position = 0; *choices; position++) {
    size_t length = strcspn(choices, " ");
    if (length == word_length && memcmp(choices, word, length) == 0) return position;
    choices += length + (choices[length] == ' ');
  }
  return -1;
}

int take_choice(Instruction *in, const char *choices) {
  for (unsigned i = 1; i < in->word_count; i++) {
    int position = in->words[i] ? position_among(in->words[i], choices) : -1;
    if (position < 0) continue;
    in->words[i] = nullptr;
    return position;
  }
  return -1;
}

bool take(Instruction *in, const char *word) { return take_choice(in, word) >= 0; }

unsigned need_choice(Instruction *in, const char *choices) {
  int position = take_choice(in, choices);
  return require(in, position >= 0) ? (unsigned)position : 0;
}

void ignore(Instruction *in, const char *choices) {
  while (take(in, choices)) {
  }
}

PtxType take_type(Instruction *in) {
  PtxType type = TYPE_B32;
  for (unsigned i = 1; i < in->word_count; i++) {
    if (!find_type(in->words[i], &type)) continue;
    in->words[i] = nullptr;
    return type;
  }
  in->failed = true;
  return type;
}

PtxType take_integer_type(Instruction *in) {
  PtxType type = take_type(in);
  bool fits = type.kind != KIND_FLOAT && !type.pair && type.bits > 1 && type.bits <= 64;
  return require(in, fits) ? type : TYPE_B32;
}

Rounding take_rounding(Instruction *in) {
  int position = take_choice(in, "rn rz rm rp");
  return position < 0 ? ROUND_NEAREST : (Rounding)position;
}

unsigned take_vector_length(Instruction *in) { return 1U << (take_choice(in, "v2 v4 v8") + 1); }

PtxOperand *take_operand(Instruction *in, unsigned index) {
  if (!require(in, index < in->operand_count)) {
    in->operands[0] = (PtxOperand){.terms = in->terms, .count = 1};
    return &in->operands[0];
  }
  in->operands_taken |= 1U << index;
  return &in->operands[index];
}

Term *take_terms(Instruction *in, unsigned index, unsigned count) {
  PtxOperand *operand = take_operand(in, index);
  return require(in, operand->count == count && !operand->is_address) ? operand->terms : in->terms;
}

Value read_register(Draft *draft, const PtxRegister *source) {
  if (!source->pinned) return source->value;
  Value copy = draft_register(draft, class_of_width(source->bits));
  draft_move(draft, copy, source->value);
  return copy;
}

void pin_register(Draft *draft, PtxRegister *target) {
  if (target->pinned || target->element_size) return;
  target->pinned = true;
  target->value = read_register(draft, target);
}

static uint64_t literal_bits(Instruction *in, const Term *term, PtxType type) {
  if (term->kind == TERM_INTEGER && type.bits == 1) return term->bits != 0;
  bool is_arithmetic = type.kind == KIND_FLOAT && !type.pair && type.bits >= 32;
  if (term->kind == TERM_INTEGER && !is_arithmetic) return term->bits & low_bits(type.bits);
  if (term->kind == TERM_SINGLE && type.bits == 32) return term->bits;
  f64 number = term->kind == TERM_INTEGER  ? (f64)(i64)term->bits
               : term->kind == TERM_SINGLE ? f32_of(term->bits)
                                           : f64_of(term->bits);
  if (type.bits == 64) return f64_bits(number);
  return require(in, type.bits == 32 && !type.pair) ? f32_bits((f32)number) : 0;
}

// Keeps the low `to` bits of a value that is zero above its low `from` bits.
static Value resize(Draft *draft, Value value, unsigned from, unsigned to) {
  value = change_class(draft, value, class_of_width(to), false);
  return to < from && to > 1 && to < 32 ? extract_field(draft, value, 0, to, false) : value;
}

Value read_term(Instruction *in, const Term *term, PtxType type) {
  RegisterClass wanted = class_of_width(type.bits);
  bool readable = term->kind != TERM_SINK && term->kind != TERM_LABEL && type.bits <= 64 &&
                  !term->negated && !term->selector[0] && (!term->inverted || type.bits == 1);
  if (!require(in, readable)) return draft_constant(in->draft, wanted, 0);
  Value value;
  if (term->kind == TERM_REGISTER) {
    const PtxRegister *from = term->in_register;
    value = resize(in->draft, read_register(in->draft, from), from->bits, type.bits);
  } else if (term->kind == TERM_VALUE) {
    value = resize(in->draft, term->value, 64, type.bits);
  } else {
    value = draft_constant(in->draft, wanted, literal_bits(in, term, type));
  }
  return term->inverted ? invert(in, value) : value;
}

Value source(Instruction *in, unsigned index, PtxType type) {
  return read_term(in, take_terms(in, index, 1), type);
}

Value source_extended(Instruction *in, unsigned index, PtxType type) {
  Value value = source(in, index, type);
  return type.kind == KIND_SIGNED ? extract_field(in->draft, value, 0, type.bits, true) : value;
}

uint64_t source_constant(Instruction *in, unsigned index) {
  Value value = source(in, index, TYPE_B32);
  return require(in, in->draft->values[value].constant) ? in->draft->values[value].value : 0;
}

static bool is_b128(const Term *term) {
  return term->kind == TERM_REGISTER && term->in_register->parts == 2 &&
         term->in_register->bits == 64;
}

void read_b128(Instruction *in, const Term *term, Value halves[2]) {
  for (int i = 0; i < 2; i++)
    halves[i] = require(in, is_b128(term)) ? read_register(in->draft, term->in_register + i)
                                           : draft_u64(in->draft, 0);
}

void assign(Instruction *in, PtxRegister *target, Value value) {
  if (require(in, in->assignment_count < MAX_TERMS))
    in->assignments[in->assignment_count++] = (Assignment){target, value};
}

void write_b128(Instruction *in, const Term *term, const Value halves[2]) {
  for (int i = 0; i < 2 && require(in, is_b128(term)); i++)
    assign(in, term->in_register + i, halves[i]);
}

void write_term(Instruction *in, const Term *term, PtxType type, Value value) {
  if (term->kind == TERM_SINK) return;
  bool plain = !term->inverted && !term->negated && !term->selector[0];
  if (!require(in, term->kind == TERM_REGISTER && plain && type.bits <= 64)) return;
  unsigned width = term->in_register->bits, used = type.bits;
  if (type.kind == KIND_SIGNED && width > type.bits) {
    value = extract_field(in->draft, value, 0, type.bits, true);
    value = change_class(in->draft, value, class_of_width(width), true);
    used = 64;
  } else if (type.kind == KIND_SIGNED || type.kind == KIND_UNSIGNED) {
    value = extract_field(in->draft, value, 0, type.bits, false);
  }
  assign(in, term->in_register, resize(in->draft, value, used, width));
}

void result(Instruction *in, PtxType type, Value value) {
  write_term(in, take_terms(in, 0, 1), type, value);
}

bool has_second_result(const Instruction *in) { return in->second_result.kind != TERM_SINK; }

void second_result(Instruction *in, Value predicate) {
  write_term(in, &in->second_result, TYPE_PREDICATE, predicate);
  in->second_result.kind = TERM_SINK;
}
