// Binds an asm statement's operands by their constraints, and expands LLVM's escapes in its text.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/decode/ptx/parser.h"

#include <string.h>

// How $N is spelled out: as a register, as its constant value, or as the memory that it points to.
typedef struct AsmOperand {
  size_t binding;
  bool immediate, in_memory;
} AsmOperand;

typedef struct Constraints {
  Binding *bindings;    // stb_ds array
  AsmOperand *operands; // likewise, by N
} Constraints;

// The results or the arguments that are not bound yet.
typedef struct ScalarQueue {
  const Scalar *next;
  size_t count;
  size_t operands; // that are still to take from it
} ScalarQueue;

static unsigned constraint_bits(char letter) {
  switch (letter) {
  case 'b': return 1;
  case 'c':
  case 'h': return 16;
  case 'r':
  case 'f': return 32;
  case 'l':
  case 'd':
  case 'N': return 64;
  case 'q': return 128;
  default: return 0;
  }
}

// A vector or an i128 arrives as several scalars, so an operand takes as many as fill its register,
// while leaving one for each later operand.
static unsigned take_scalars(ScalarQueue *queue, unsigned bits) {
  if (queue->count < queue->operands) return 0;
  unsigned taken = 1, width = scalar_bits(queue->next);
  while (queue->count - taken >= queue->operands && width > 1 && (taken + 1) * width <= bits &&
         scalar_bits(queue->next + taken) == width)
    taken++;
  queue->next += taken;
  queue->count -= taken;
  queue->operands--;
  return taken;
}

static bool is_result(const char *constraint) {
  return constraint[0] == '=' && constraint[1] != '*';
}

static const char *next_constraint(const char *constraint) {
  constraint += strcspn(constraint, ",");
  return constraint + (*constraint == ',');
}

static bool bind_tied(Constraints *bound, size_t output, ScalarQueue *arguments) {
  if (output >= arrlenu(bound->operands)) return false;
  AsmOperand operand = bound->operands[output];
  Binding *binding = &bound->bindings[operand.binding];
  arrput(bound->operands, operand);
  binding->input = arguments->next;
  return take_scalars(arguments, binding->scalar_count > 1 ? binding->bits : 0) ==
         binding->scalar_count;
}

static bool bind_operand(const Draft *draft, Constraints *bound, const char *constraint,
                         ScalarQueue *queue) {
  const char *letters = constraint + strspn(constraint, "=&*%");
  if (*letters >= '0' && *letters <= '9')
    return constraint[0] != '=' && bind_tied(bound, strtoul(letters, nullptr, 10), queue);
  Binding binding = {.bits = constraint_bits(*letters)};
  const Scalar *first = queue->next;
  binding.scalar_count = take_scalars(queue, binding.bits);
  if (!binding.scalar_count) return false;
  *(is_result(constraint) ? &binding.output : &binding.input) = first;
  AsmOperand operand = {.binding = arrlenu(bound->bindings), .in_memory = *letters == 'm'};
  if (!binding.bits) {
    binding.bits = scalar_bits(first);
    operand.immediate =
        binding.input && draft->values[first->value].constant && first->type <= VALUE_INT64;
  }
  arrput(bound->bindings, binding);
  arrput(bound->operands, operand);
  return true;
}

static bool bind_operands(const Draft *draft, Constraints *bound, const char *constraints,
                          const TargetCall *call) {
  ScalarQueue results = {call->results, call->result_count, 0};
  ScalarQueue arguments = {call->arguments, call->argument_count, 0};
  for (const char *each = constraints; *each; each = next_constraint(each))
    if (*each != '~') (is_result(each) ? &results : &arguments)->operands++;
  for (const char *each = constraints; *each; each = next_constraint(each))
    if (*each != '~' && !bind_operand(draft, bound, each, is_result(each) ? &results : &arguments))
      return false;
  return !results.count && !arguments.count;
}

static void spell_operand(const Draft *draft, const Constraints *bound, AsmOperand operand,
                          char modifier, char **text) {
  if (operand.immediate) {
    const Scalar *scalar = bound->bindings[operand.binding].input;
    unsigned width = scalar_bits(scalar);
    uint64_t bits = draft->values[scalar->value].value;
    if (width > 1) bits = (uint64_t)sign_extend(bits, width);
    append_number(text, "", (int64_t)(modifier == 'n' ? -bits : bits));
    return;
  }
  // A GPU's register names start with a percent sign, which parts them from a word before.
  append_number(text, operand.in_memory ? "[$" : " $", (int64_t)operand.binding);
  if (operand.in_memory) arrput(*text, ']');
}

// Expands one escape, after its dollar sign. Returns what follows it, or null if it is malformed.
static const char *expand_escape(const Draft *draft, const Constraints *bound, const char *escape,
                                 char **text) {
  static const char LITERALS[] = "$(|)", SPELLINGS[] = "${|}";
  const char *literal = *escape ? strchr(LITERALS, *escape) : nullptr;
  if (literal) {
    arrput(*text, SPELLINGS[literal - LITERALS]);
    return escape + 1;
  }
  // Labels belong to one asm statement here, so any number makes them unique.
  if (strncmp(escape, "{:uid}", 6) == 0) {
    arrput(*text, '0');
    return escape + 6;
  }
  bool braced = *escape == '{';
  char *end;
  size_t index = strtoul(escape + braced, &end, 10);
  if (end == escape + braced || index >= arrlenu(bound->operands)) return nullptr;
  spell_operand(draft, bound, bound->operands[index], braced && *end == ':' ? end[1] : 0, text);
  if (!braced) return end;
  end = strchr(end, '}');
  return end ? end + 1 : nullptr;
}

static bool expand(const Draft *draft, const Constraints *bound, const char *source, char **text) {
  while (source && *source) {
    size_t length = strcspn(source, "$");
    append_text(text, source, length);
    source += length;
    if (*source) source = expand_escape(draft, bound, source + 1, text);
  }
  arrput(*text, 0);
  return source;
}

char *lower_inline_ptx(Draft *draft, const char *text, const char *constraints,
                       const TargetCall *call) {
  Constraints bound = {};
  char *expanded = nullptr, *missing;
  if (!bind_operands(draft, &bound, constraints, call))
    missing = format_string("inline PTX with the constraints \"%s\"", constraints);
  else if (!expand(draft, &bound, text, &expanded))
    missing = format_string("inline PTX that refers to an operand it was not given");
  else
    missing = lower_ptx_text(draft, expanded, bound.bindings, arrlenu(bound.bindings), call, false);
  arrfree(expanded);
  arrfree(bound.bindings);
  arrfree(bound.operands);
  return missing;
}
