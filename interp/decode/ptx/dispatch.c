// Finds an instruction's row in instructions.def, and runs its lowering under the guard predicate.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/code/asynchronous.h"
#include "interp/code/mbarrier.h"
#include "interp/decode/ptx/lowerings.h"

#include <string.h>

enum {
  ON_FLOATS = 1,   // the row fits only an instruction that has a floating-point type
  HAS_EFFECT = 2,  // threads whose guard is false must branch round it
  READS_GUARD = 4, // the lowering deals with the guard itself
};

typedef struct InstructionRow {
  const char *mnemonic;
  Lowering *lower;
  unsigned variant, flags;
} InstructionRow;

static const InstructionRow ROWS[] = {
#define FAMILY(name)
#define INSTRUCTION(...) {__VA_ARGS__},
#include "interp/decode/ptx/instructions.def"
};

// How many of the instruction's words spell the mnemonic; 0 if they do not.
static unsigned match_mnemonic(const Instruction *in, const char *mnemonic) {
  for (unsigned i = 0; i < in->word_count && in->words[i][0] == mnemonic[0]; i++) {
    size_t length = strlen(in->words[i]);
    if (strncmp(mnemonic, in->words[i], length) != 0) break;
    if (!mnemonic[length]) return i + 1;
    if (mnemonic[length] != '.') break;
    mnemonic += length + 1;
  }
  return 0;
}

static bool has_float_type(const Instruction *in) {
  PtxType type;
  for (unsigned i = 1; i < in->word_count; i++)
    if (find_type(in->words[i], &type)) return type.kind == KIND_FLOAT;
  return false;
}

static const InstructionRow *find_row(const Instruction *in) {
  for (const InstructionRow *row = ROWS; row < ROWS + COUNT_OF(ROWS); row++)
    if (match_mnemonic(in, row->mnemonic) && (!(row->flags & ON_FLOATS) || has_float_type(in)))
      return row;
  return nullptr;
}

bool is_known_opcode(const char *word) {
  for (const InstructionRow *row = ROWS; row < ROWS + COUNT_OF(ROWS); row++)
    if (strcspn(row->mnemonic, ".") == strlen(word) && starts_with(row->mnemonic, word))
      return true;
  return false;
}

bool is_known_instruction(const Instruction *in) { return find_row(in); }

static void commit_assignments(Instruction *in, Value guard) {
  for (unsigned i = 0; i < in->assignment_count && !in->failed; i++) {
    PtxRegister *target = in->assignments[i].target;
    Value value = in->assignments[i].value;
    if (guard) value = choose(in, guard, value, target->value);
    if (target->pinned)
      draft_move(in->draft, target->value, value);
    else
      target->value = value;
  }
}

// The destinations are pinned, since they have a value on either path.
static void lower_behind_branch(Instruction *in, const InstructionRow *row, Value guard) {
  const PtxOperand *first = &in->operands[0];
  for (unsigned i = 0; i < first->count && !first->is_address; i++) {
    if (first->terms[i].kind != TERM_REGISTER) continue;
    PtxRegister *target = first->terms[i].in_register;
    for (unsigned part = 0; part < target->parts; part++) pin_register(in->draft, target + part);
  }
  if (in->second_result.kind == TERM_REGISTER)
    pin_register(in->draft, in->second_result.in_register);
  Label after = draft_label(in->draft);
  draft_branch(in->draft, guard, false, after);
  row->lower(in, row->variant);
  commit_assignments(in, 0);
  draft_place(in->draft, after);
}

bool lower_instruction(Instruction *in) {
  const InstructionRow *row = find_row(in);
  if (!row) return false;
  for (unsigned i = match_mnemonic(in, row->mnemonic); i-- > 0;) in->words[i] = nullptr;
  bool guarded = in->guard.kind != TERM_SINK && !(row->flags & READS_GUARD);
  Value guard = guarded ? read_term(in, &in->guard, TYPE_PREDICATE) : 0;
  if (guard && (row->flags & HAS_EFFECT)) {
    lower_behind_branch(in, row, guard);
  } else {
    row->lower(in, row->variant);
    commit_assignments(in, guard);
  }
  for (unsigned i = 0; i < in->word_count; i++) require(in, !in->words[i]);
  require(in, in->operands_taken == (1U << in->operand_count) - 1 && !has_second_result(in));
  return !in->failed;
}
