// One PTX instruction on its way to bytecode: its modifiers, its operands, and how a lowering reads
// and writes them.
//
// A lowering takes each modifier and operand that it understands. Whatever is left makes the
// instruction unsupported, so nothing is ignored in silence. After a failure the functions here
// still return usable values, and the caller throws the operations away.
#pragma once

#include "interp/code/arithmetic/rounding.h"
#include "interp/code/draft.h"

typedef enum TypeKind : uint8_t { KIND_BITS, KIND_UNSIGNED, KIND_SIGNED, KIND_FLOAT } TypeKind;

typedef struct PtxType {
  TypeKind kind;
  uint8_t bits; // 1 for a predicate; of both elements when it is a pair
  bool pair;
  FloatFormat format;
} PtxType;

static const PtxType TYPE_PREDICATE = {.bits = 1}, TYPE_B32 = {.bits = 32}, TYPE_B64 = {.bits = 64};
static const PtxType TYPE_F32 = {.kind = KIND_FLOAT, .bits = 32, .format = FORMAT_F32};

bool find_type(const char *name, PtxType *type);

static inline PtxType element_type(PtxType type) {
  return (PtxType){type.kind, type.pair ? type.bits / 2 : type.bits, false, type.format};
}

// In straight-line code each assignment just renames `value`. A register that a branch or another
// asm statement can reach is pinned: `value` is then a bytecode register that is assigned in place.
typedef struct PtxRegister {
  char *name;
  Value value;
  uint8_t bits; // at most 64: a vector or a .b128 is several registers in a row
  uint8_t parts;
  bool is_vector, pinned;
  uint8_t element_size; // of a variable that the text declares; `value` is then its address
  AddressSpace space;   // of that, or of a pointer that an intrinsic was given
} PtxRegister;

typedef enum TermKind : uint8_t {
  TERM_SINK,
  TERM_REGISTER,
  TERM_VALUE, // a special register, or a variable's address
  TERM_INTEGER,
  TERM_SINGLE,
  TERM_DOUBLE,
  TERM_LABEL
} TermKind;

typedef struct Term {
  TermKind kind;
  bool inverted, negated; // written after ! or -
  bool is_unsigned;       // of an integer in a constant expression
  AddressSpace space;
  char selector[8]; // such as "b0", in video instructions
  union {
    PtxRegister *in_register;
    Value value;
    uint64_t bits;
    Label label;
  };
} Term;

// A scalar, a {vector}, or an [address, with any coordinates].
typedef struct PtxOperand {
  Term *terms;
  unsigned count;
  bool is_address, braced;
  int64_t offset;
} PtxOperand;

// wgmma has the most of both: 128 accumulators, and ten operands when it is sparse.
enum { MAX_WORDS = 16, MAX_OPERANDS = 10, MAX_TERMS = 144 };

typedef struct Assignment {
  PtxRegister *target;
  Value value;
} Assignment;

typedef struct Instruction {
  Draft *draft;
  bool from_intrinsic;
  PtxRegister *carry;
  Value overwritten_zero;       // see PtxState
  const char *words[MAX_WORDS]; // the mnemonic, then the modifiers; null once taken
  unsigned word_count;
  Term guard;         // @p; a sink when there is none
  Term second_result; // the p of d|p; likewise
  PtxOperand operands[MAX_OPERANDS];
  unsigned operand_count, operands_taken;
  Term terms[MAX_TERMS];
  unsigned term_count;
  // They take effect after the last read, since a source may also be a destination.
  Assignment assignments[MAX_TERMS];
  unsigned assignment_count;
  bool failed;
} Instruction;

bool is_known_opcode(const char *word); // the first word of some instruction that cusim has
bool is_known_instruction(const Instruction *in);
// Looks the mnemonic up, and lowers the instruction under its guard. False if it is unsupported.
bool lower_instruction(Instruction *in);

// A special register such as %tid.x, without its percent sign. 0 if there is none of that name.
Value read_special_register(Instruction *in, const char *name);

static inline bool require(Instruction *in, bool condition) {
  in->failed |= !condition;
  return condition;
}

// Modifiers. A choice is among words that spaces separate; it gives the position, or -1.
bool take(Instruction *in, const char *word);
int take_choice(Instruction *in, const char *choices);
unsigned need_choice(Instruction *in, const char *choices);
void ignore(Instruction *in, const char *choices);
PtxType take_type(Instruction *in);         // the first that is left
PtxType take_integer_type(Instruction *in); // no predicate, pair or .b128
Rounding take_rounding(Instruction *in);
unsigned take_vector_length(Instruction *in);

// Operands. A value narrower than its register class is zero-extended.
PtxOperand *take_operand(Instruction *in, unsigned index);
Term *take_terms(Instruction *in, unsigned index, unsigned count);
Value read_register(Draft *draft, const PtxRegister *source);
Value read_term(Instruction *in, const Term *term, PtxType type);
Value source(Instruction *in, unsigned index, PtxType type);
Value source_extended(Instruction *in, unsigned index, PtxType type); // by the type's sign
uint64_t source_constant(Instruction *in, unsigned index);
void read_b128(Instruction *in, const Term *term, Value halves[2]);

// Above a signed or unsigned type's width the value may hold anything; above the others', zeros.
void write_term(Instruction *in, const Term *term, PtxType type, Value value);
void result(Instruction *in, PtxType type, Value value);
void write_b128(Instruction *in, const Term *term, const Value halves[2]);
void assign(Instruction *in, PtxRegister *target, Value value);
bool has_second_result(const Instruction *in);
void second_result(Instruction *in, Value predicate);
void pin_register(Draft *draft, PtxRegister *target);
