// Lowers PTX's control flow, and the hints that change nothing in a simulator.
#include "interp/decode/ptx/lowerings.h"

void lower_branch(Instruction *in, unsigned) {
  ignore(in, "uni");
  const Term *target = take_terms(in, 0, 1);
  if (!require(in, target->kind == TERM_LABEL)) return;
  if (in->guard.kind == TERM_SINK)
    draft_jump(in->draft, target->label);
  else
    draft_branch(in->draft, read_term(in, &in->guard, TYPE_PREDICATE), true, target->label);
}

// An instruction with no operands.
void lower_bare(Instruction *in, unsigned opcode) {
  draft_emit(in->draft, (Opcode)opcode, nullptr, 0, nullptr, 0);
}

void lower_trap(Instruction *in, unsigned is_breakpoint) {
  draft_emit(in->draft, OP_trap, nullptr, 0, nullptr, 0)->detail =
      is_breakpoint ? "reaches a breakpoint" : "traps";
}

void lower_sleep(Instruction *in, unsigned) {
  require(in, take(in, "u32"));
  Value nanoseconds = source(in, 0, TYPE_B32);
  draft_emit(in->draft, OP_sleep, nullptr, 0, &nanoseconds, 1);
}

// Registers are not scarce here, so only the instruction's form matters.
void lower_register_limit(Instruction *in, unsigned) {
  uint64_t count = source_constant(in, 0);
  require(in, take(in, "inc dec") && take(in, "sync") && take(in, "aligned") && take(in, "u32"));
  require(in, count >= 24 && count <= 256 && count % 8 == 0);
}

void lower_hint(Instruction *in, unsigned has_result) {
  in->word_count = 0;
  for (unsigned i = 0; i < in->operand_count; i++) take_operand(in, i);
  if (has_result) result(in, TYPE_B64, draft_u64(in->draft, 0));
}
