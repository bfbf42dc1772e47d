// Parses PTX statements and lowers each as it goes. Both inline asm and intrinsics come this way.
#include "interp/decode/ptx/parser.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/decode/ptx/compute.h"
#include "interp/decode/ptx/names.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_REGISTERS = 1 << 14, MAX_SPELLING = 200 };

typedef struct Parser {
  Draft *draft;
  const TargetCall *call;
  bool from_intrinsic;
  PtxState *state;
  PtxRegister *operands; // stb_ds array: the call's, named $N
  NamedLabel *labels;
  size_t labels_placed;
  const Token *next;
  char *error;
} Parser;

unsigned scalar_bits(const Scalar *scalar) {
  switch (scalar->type) {
  case VALUE_BOOL: return 1;
  case VALUE_INT8: return 8;
  case VALUE_INT16:
  case VALUE_HALF:
  case VALUE_BFLOAT: return 16;
  case VALUE_INT32:
  case VALUE_FLOAT: return 32;
  default: return 64;
  }
}

void append_text(char **text, const char *more, size_t length) {
  if (length) memcpy(arraddnptr(*text, length), more, length);
}

void append_number(char **text, const char *prefix, int64_t number) {
  char spelled[32];
  int length = snprintf(spelled, sizeof spelled, "%s%lld", prefix, (long long)number);
  append_text(text, spelled, (size_t)length);
}

static bool accept(Parser *parser, const char *text) { return accept_token(&parser->next, text); }

// Records the first failure, with the token that it concerns. Returns false.
static bool lack(Parser *parser, const char *what, const Token *token) {
  int length = token->length < MAX_SPELLING ? (int)token->length : MAX_SPELLING;
  if (!parser->error)
    parser->error = token->kind == TOKEN_END
                        ? format_string("inline PTX that ends within a statement")
                        : format_string("%s %.*s", what, length, token->text);
  return false;
}

static bool misplaced(Parser *parser) {
  return lack(parser, "inline PTX with an unexpected", parser->next);
}

static bool expect(Parser *parser, const char *text) {
  return accept(parser, text) || misplaced(parser);
}

static bool resolve_register(PtxRegister *found, const char *suffix, size_t length, Term *term) {
  if (length == 2 && found->parts > 1) {
    static const char COMPONENTS[] = "xyzwrgba";
    const char *component = strchr(COMPONENTS, suffix[1]);
    if (!component || (component - COMPONENTS) % 4 >= found->parts) return false;
    found += (component - COMPONENTS) % 4;
  } else if (length) {
    if (length > sizeof term->selector) return false;
    memcpy(term->selector, suffix + 1, length - 1);
  }
  term->kind = TERM_REGISTER;
  term->in_register = found;
  term->space = found->space;
  return true;
}

static bool parse_integer(Parser *parser, uint64_t *number) {
  Term term;
  if (!parse_constant(&parser->next, &term) || term.kind != TERM_INTEGER) return misplaced(parser);
  *number = term.bits;
  return true;
}

// name, or name[index]
static bool resolve_variable(Parser *parser, const PtxRegister *variable, Term *term) {
  uint64_t index = 0;
  if (accept(parser, "[") && !(parse_integer(parser, &index) && expect(parser, "]"))) return false;
  term->kind = TERM_VALUE;
  term->space = variable->space;
  term->value = draft_pure(parser->draft, OP_add_64, variable->value,
                           draft_u64(parser->draft, index * variable->element_size));
  return true;
}

static bool resolve_name(Parser *parser, Instruction *in, const Token *token, Term *term) {
  if (token_is(token, "_")) return true;
  const char *dot = memchr(token->text, '.', token->length);
  size_t stem = dot ? (size_t)(dot - token->text) : token->length;
  PtxRegister *found = find_register(parser->operands, token->text, stem);
  if (!found) found = find_register(parser->state->registers, token->text, stem);
  if (found && found->element_size) return !dot && resolve_variable(parser, found, term);
  if (found) return resolve_register(found, dot, token->length - stem, term);
  const NamedLabel *label = find_label(parser->labels, token);
  if (label) {
    term->kind = TERM_LABEL;
    term->label = label->label;
    return true;
  }
  char *name = copy_string(token->text, token->length);
  term->kind = TERM_VALUE;
  if (name[0] == '%') {
    term->value = read_special_register(in, name + 1);
  } else if (parser->call->find_variable) {
    term->value = parser->call->find_variable(parser->call->context, name, &term->space);
    if (term->value) term->value = draft_from_generic(parser->draft, term->value, term->space);
  }
  free(name);
  return term->value;
}

static bool is_name(const Token *token) {
  return token->kind == TOKEN_WORD && !token_is(token, "WARP_SZ");
}

static bool parse_term(Parser *parser, Instruction *in, Term *term) {
  const Token *token = parser->next;
  *term = (Term){.inverted = token_is(token, "!"), .negated = token_is(token, "-")};
  token += term->inverted || term->negated;
  if (!is_name(token)) {
    token = parser->next;
    return parse_constant(&parser->next, term) || lack(parser, "the PTX operand", token);
  }
  parser->next = token + 1;
  bool branches = in->word_count && strcmp(in->words[0], "bra") == 0;
  return resolve_name(parser, in, token, term) ||
         lack(parser, branches ? "a branch out of its asm statement, to" : "the PTX name", token);
}

static bool add_term(Parser *parser, Instruction *in, PtxOperand *operand) {
  if (in->term_count == MAX_TERMS) return misplaced(parser);
  operand->count++;
  return parse_term(parser, in, &in->terms[in->term_count++]);
}

// A vector register stands for its components, but a .b128 stays whole.
static bool add_terms(Parser *parser, Instruction *in, PtxOperand *operand) {
  if (accept(parser, "{")) {
    do
      if (!add_term(parser, in, operand)) return false;
    while (accept(parser, ","));
    return expect(parser, "}");
  }
  const Token *token = parser->next;
  if (!add_term(parser, in, operand)) return false;
  Term term = in->terms[in->term_count - 1];
  if (term.kind != TERM_REGISTER || memchr(token->text, '.', token->length)) return true;
  for (unsigned i = 1, parts = term.in_register->is_vector ? term.in_register->parts : 1; i < parts;
       i++) {
    if (in->term_count == MAX_TERMS) return misplaced(parser);
    term.in_register++;
    in->terms[in->term_count++] = term;
    operand->count++;
  }
  return true;
}

static bool parse_offset(Parser *parser, int64_t *offset) {
  if (!token_is(parser->next, "+") && !token_is(parser->next, "-")) return true;
  return parse_integer(parser, (uint64_t *)offset);
}

static bool parse_operand(Parser *parser, Instruction *in) {
  if (in->operand_count == MAX_OPERANDS) return misplaced(parser);
  PtxOperand *operand = &in->operands[in->operand_count++];
  *operand = (PtxOperand){.terms = in->terms + in->term_count, .is_address = accept(parser, "[")};
  if (operand->is_address) {
    if (!add_term(parser, in, operand) || !parse_offset(parser, &operand->offset)) return false;
    while (accept(parser, ","))
      if (!add_terms(parser, in, operand)) return false;
    return expect(parser, "]");
  }
  operand->braced = token_is(parser->next, "{");
  if (!add_terms(parser, in, operand)) return false;
  if (operand->terms->kind == TERM_VALUE) {
    // An element of an array needs no brackets round it to be an address.
    operand->is_address = token_is(parser->next - 1, "]") && strcmp(in->words[0], "mov") != 0 &&
                          strcmp(in->words[0], "cvta") != 0;
    int64_t offset = 0;
    if (!parse_offset(parser, &offset)) return false;
    if (offset)
      operand->terms->value = compute_with(in, OP_add_32, operand->terms->value, (uint64_t)offset);
  }
  return in->operand_count > 1 || !accept(parser, "|") ||
         parse_term(parser, in, &in->second_result);
}

// Spaces may stand between the modifiers, so a mnemonic can be several tokens. Gives it as one.
static Token parse_spelling(Parser *parser, char spelling[MAX_SPELLING]) {
  Token whole = {.kind = TOKEN_WORD, .text = spelling};
  do {
    if (whole.length + parser->next->length >= MAX_SPELLING) break;
    memcpy(spelling + whole.length, parser->next->text, parser->next->length);
    whole.length += parser->next++->length;
  } while (parser->next->text[0] == '.' && parser->next->kind == TOKEN_WORD);
  spelling[whole.length] = 0;
  return whole;
}

static unsigned split_words(char *spelling, const char *words[MAX_WORDS - 1]) {
  unsigned count = 0;
  for (char *rest, *word = strtok_r(spelling, ".", &rest); word;
       word = strtok_r(nullptr, ".", &rest)) {
    if (count == MAX_WORDS - 1) return 0;
    words[count++] = word;
  }
  return count;
}

static bool parse_instruction(Parser *parser) {
  Instruction in = {.draft = parser->draft,
                    .from_intrinsic = parser->from_intrinsic,
                    .carry = &parser->state->carry,
                    .overwritten_zero = parser->state->overwritten_zero};
  if (accept(parser, "@") && !parse_term(parser, &in, &in.guard)) return false;
  if (parser->next->kind != TOKEN_WORD) return misplaced(parser);
  char spelling[MAX_SPELLING], words[MAX_SPELLING];
  Token mnemonic = parse_spelling(parser, spelling);
  in.word_count = split_words(memcpy(words, spelling, mnemonic.length + 1), in.words);
  if (!is_known_instruction(&in)) return lack(parser, "the PTX instruction", &mnemonic);
  if (!token_is(parser->next, ";")) {
    do
      if (!parse_operand(parser, &in)) return false;
    while (accept(parser, ","));
  }
  return expect(parser, ";") &&
         (lower_instruction(&in) || lack(parser, "this form of the PTX instruction", &mnemonic));
}

static bool declare(Parser *parser, char *name, PtxType type, unsigned length) {
  if (arrlen(parser->state->registers) >= MAX_REGISTERS) {
    free(name);
    return lack(parser, "inline PTX with so many registers before", parser->next);
  }
  PtxRegister *first =
      declare_register(parser->draft, &parser->state->registers, name, type.bits, length);
  first->is_vector = length > 1;
  for (unsigned i = 0; i < first->parts && parser->labels; i++)
    pin_register(parser->draft, first + i);
  return true;
}

// a, or r<4>
static bool parse_registers(Parser *parser, const Token *name, PtxType type, unsigned length) {
  if (!accept(parser, "<"))
    return declare(parser, copy_string(name->text, name->length), type, length);
  if (parser->next->kind != TOKEN_NUMBER) return misplaced(parser);
  unsigned long count = strtoul(parser->next++->text, nullptr, 0);
  for (unsigned long i = 0; i < count; i++)
    if (!declare(parser, format_string("%.*s%lu", (int)name->length, name->text, i), type, length))
      return false;
  return expect(parser, ">");
}

// x, or tile[4][8]
static bool parse_variable(Parser *parser, const Token *name, Variable variable) {
  variable.size = variable.element_size;
  for (uint64_t count; accept(parser, "["); variable.size *= count) {
    if (!parse_integer(parser, &count) || !expect(parser, "]")) return false;
    if (!count || count > MAX_LOCAL_BYTES / variable.size)
      return lack(parser, "the size of the PTX variable", name);
  }
  PtxRegister *named = declare_register(parser->draft, &parser->state->registers,
                                        copy_string(name->text, name->length), 64, 1);
  variable.name = intern_string(named->name);
  Value address = parser->call->declare_variable(parser->call->context, variable,
                                                 parser->state->variable_count++);
  named->value = draft_from_generic(parser->draft, address, variable.space);
  named->space = variable.space;
  named->element_size = (uint8_t)variable.element_size;
  return true;
}

// The words before the names, as in .shared .align 16 .v2 .b32. The alignment is set apart.
static bool parse_directive(Parser *parser, char spelling[MAX_SPELLING], uint64_t *alignment) {
  size_t length = parse_spelling(parser, spelling).length;
  char *last = strrchr(spelling, '.');
  if (!last || strcmp(last, ".align") != 0) return true;
  if (!parse_integer(parser, alignment)) return false;
  if (__builtin_popcountg(*alignment) != 1 || *alignment > SHARED_SLOT_START ||
      parser->next->kind != TOKEN_WORD)
    return misplaced(parser);
  char rest[MAX_SPELLING];
  parse_spelling(parser, rest);
  snprintf(last, MAX_SPELLING - length, "%s", rest);
  return true;
}

static bool parse_declaration(Parser *parser) {
  char spelling[MAX_SPELLING], words[MAX_SPELLING];
  uint64_t alignment = 1;
  if (!parse_directive(parser, spelling, &alignment)) return false;
  Token directive = {.kind = TOKEN_WORD, .text = spelling, .length = strlen(spelling)};
  Instruction in = {};
  in.word_count = 1 + split_words(memcpy(words, spelling, directive.length + 1), in.words + 1);
  int kind = take_choice(&in, "reg shared local");
  unsigned length = take_vector_length(&in);
  PtxType type = take_type(&in);
  bool in_memory = kind > 0;
  if (in.failed || kind < 0 || in.word_count != 3U + (length > 1) ||
      (length > 1 && type.bits > 64) ||
      (in_memory && (type.bits < 8 || !parser->call->declare_variable)))
    return lack(parser, "the PTX directive", &directive);
  unsigned size = type.bits / 8 * length;
  Variable variable = {.alignment = (uint32_t)MAX(alignment, size),
                       .element_size = size,
                       .space = kind == 1 ? SPACE_SHARED : SPACE_LOCAL};
  do {
    const Token *name = parser->next;
    if (name->kind != TOKEN_WORD || name->length > MAX_SPELLING) return misplaced(parser);
    parser->next++;
    if (in_memory ? !parse_variable(parser, name, variable)
                  : !parse_registers(parser, name, type, length))
      return false;
  } while (accept(parser, ","));
  return expect(parser, ";");
}

static bool parse_statement(Parser *parser) {
  PtxState *state = parser->state;
  const Token *token = parser->next;
  if (accept(parser, ";")) return true;
  if (accept(parser, "{")) {
    arrput(state->scopes, arrlenu(state->registers));
  } else if (token_is(token, "}")) {
    if (!arrlen(state->scopes)) return misplaced(parser);
    parser->next++;
    forget_registers(&state->registers, arrpop(state->scopes));
  } else if (parser->labels_placed < arrlenu(parser->labels) &&
             token == parser->labels[parser->labels_placed].definition) {
    draft_place(parser->draft, parser->labels[parser->labels_placed++].label);
    parser->next += 2;
  } else if (accept(parser, ".pragma")) {
    while (parser->next->kind == TOKEN_STRING || token_is(parser->next, ",")) parser->next++;
  } else if (accept(parser, ".loc") || accept(parser, ".file")) {
    while (!parser->next->starts_line) parser->next++;
  } else {
    return token->text[0] == '.' ? parse_declaration(parser) : parse_instruction(parser);
  }
  return true;
}

// Packs each binding's scalars into its register. Those of 128 bits have two parts.
static void bind_inputs(Parser *parser, const Binding *bindings, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const Binding *binding = &bindings[i];
    char name[24];
    int length = snprintf(name, sizeof name, "$%zu", i);
    PtxRegister *target = declare_register(parser->draft, &parser->operands,
                                           copy_string(name, (size_t)length), binding->bits, 1);
    Value words[2] = {};
    for (unsigned j = 0, bit = 0; binding->input && j < binding->scalar_count; j++) {
      const Scalar *scalar = &binding->input[j];
      words[bit / 64] = append_field(parser->draft, words[bit / 64], scalar->value, bit % 64);
      bit += scalar_bits(scalar);
      if (scalar->type == VALUE_POINTER) target->space = scalar->space;
    }
    for (unsigned part = 0; part < target->parts; part++) {
      if (words[part])
        target[part].value =
            change_class(parser->draft, words[part], class_of_width(target->bits), false);
      if (parser->labels) pin_register(parser->draft, target + part);
    }
  }
}

static void assign_outputs(Parser *parser, const Binding *bindings, size_t count) {
  const PtxRegister *source = parser->operands;
  for (const Binding *binding = bindings; binding < bindings + count; binding++) {
    if (!binding->output && binding->bits == 64 && !source->pinned &&
        source->value != binding->input->value &&
        binding->input->value == draft_u64(parser->draft, 0))
      parser->state->overwritten_zero = source->value;
    for (unsigned j = 0, bit = 0; binding->output && j < binding->scalar_count; j++) {
      const Scalar *scalar = &binding->output[j];
      unsigned width = scalar_bits(scalar);
      Value value = source[bit / 64].value;
      if (width < source->bits) value = extract_field(parser->draft, value, bit % 64, width, false);
      draft_move(
          parser->draft, scalar->value,
          change_class(parser->draft, value, draft_class(parser->draft, scalar->value), false));
      bit += width;
    }
    source += source->parts;
  }
}

char *lower_ptx_text(Draft *draft, const char *text, const Binding *bindings, size_t binding_count,
                     const TargetCall *call, bool from_intrinsic) {
  PtxState *own_state = nullptr, **state = call->state ? call->state : &own_state;
  if (!*state) {
    *state = allocate_zeroed(1, sizeof **state);
    (*state)->carry = (PtxRegister){
        .value = draft_register(draft, CLASS_PREDICATE), .bits = 1, .parts = 1, .pinned = true};
  }
  size_t first_op = arrlenu(draft->ops);
  Token *tokens = tokenize(text);
  Parser parser = {.draft = draft,
                   .call = call,
                   .from_intrinsic = from_intrinsic,
                   .state = *state,
                   .labels = collect_labels(draft, tokens),
                   .next = tokens};
  bind_inputs(&parser, bindings, binding_count);
  while (parser.next->kind != TOKEN_END && parse_statement(&parser)) {
  }
  if (parser.labels_placed < arrlenu(parser.labels))
    lack(&parser, "the PTX label", parser.labels[parser.labels_placed].definition);
  assign_outputs(&parser, bindings, binding_count);
  // What is still in scope may be used by a later asm statement, on any path.
  for (size_t i = 0; i < arrlenu(parser.state->registers); i++)
    pin_register(draft, &parser.state->registers[i]);
  if (parser.error) arrsetlen(draft->ops, first_op);

  forget_registers(&parser.operands, 0);
  arrfree(parser.operands);
  arrfree(parser.labels);
  arrfree(tokens);
  ptx_state_free(own_state);
  return parser.error;
}
