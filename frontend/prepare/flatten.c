// Removes the branches inside ?:, && and || where what they skip is a little arithmetic, as a GPU's
// compiler does: lanes that part ways cost the interpreter far more. The branch of an `if` or a
// loop stays, so that traces, profiles and findings show it. clang's block names tell which is
// which.
#include "frontend/prepare/steps.h"

#include "frontend/prepare/checked.h"
#include "frontend/prepare/notes.h"
#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <string.h>

enum { MOST_INSTRUCTIONS = 8 };

static bool is_harmless(LLVMValueRef instruction) {
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMSDiv:
  case LLVMUDiv:
  case LLVMSRem:
  case LLVMURem: {
    LLVMValueRef divisor = LLVMGetOperand(instruction, 1);
    return LLVMIsAConstantInt(divisor) && LLVMConstIntGetSExtValue(divisor) > 0;
  }
  case LLVMCall:
    return starts_with(callee_name(instruction), "llvm.nvvm.read.ptx.sreg.") &&
           strstr(callee_name(instruction), "id.");
  default:
    return LLVMIsABinaryOperator(instruction) || LLVMIsAUnaryOperator(instruction) ||
           LLVMIsACmpInst(instruction) || LLVMIsACastInst(instruction) ||
           LLVMIsASelectInst(instruction) || LLVMIsAGetElementPtrInst(instruction);
  }
}

// Whether it is an operand of one of those operators, which one branch leads to and which may as
// well always be computed.
static bool is_cheap_operand(LLVMBasicBlockRef block) {
  static const char *const stems[] = {"cond.true", "cond.false",    "land.rhs",
                                      "lor.rhs",   "land.lhs.true", "lor.lhs.false"};
  const char *name = name_of(LLVMBasicBlockAsValue(block));
  bool named = is_inside_numba_operator(block);
  for (size_t i = 0; i < COUNT_OF(stems); i++) named = named || starts_with(name, stems[i]);
  LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
  if (!named || !LLVMIsABranchInst(last) ||
      LLVMGetNextUse(LLVMGetFirstUse(LLVMBasicBlockAsValue(block))))
    return false;
  int count = 0;
  for (LLVMValueRef next = LLVMGetFirstInstruction(block); next != last;
       next = LLVMGetNextInstruction(next))
    if (!is_note(next, NOTE_COUNT) && (!is_harmless(next) || ++count > MOST_INSTRUCTIONS))
      return false;
  return true;
}

static bool leads_to(LLVMBasicBlockRef block, LLVMBasicBlockRef target) {
  LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
  for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++)
    if (LLVMGetSuccessor(last, i) == target) return true;
  return false;
}

static void hoist(const Unit *unit, LLVMBasicBlockRef block, LLVMValueRef branch) {
  for (LLVMValueRef next = LLVMGetFirstInstruction(block);
       next != LLVMGetBasicBlockTerminator(block); next = LLVMGetNextInstruction(next)) {
    tag_instruction(unit, next, SPECULATED_TAG);
    if (is_note(next, NOTE_COUNT))
      count_only_if(unit, next, LLVMGetCondition(branch), LLVMGetSuccessor(branch, 0) == block);
  }
  move_instructions(unit, block, branch);
}

// The way that the branch took to `join` is told by `from`. From now on it always takes the way of
// `kept`, and each phi gets there what it would have got.
static void take_one_way(const Unit *unit, LLVMValueRef branch, LLVMBasicBlockRef join,
                         const LLVMBasicBlockRef from[2], int kept) {
  for (LLVMValueRef phi = LLVMGetFirstInstruction(join); LLVMIsAPHINode(phi);
       phi = LLVMGetNextInstruction(phi)) {
    LLVMValueRef chosen =
        LLVMBuildSelect(unit->builder, LLVMGetCondition(branch), incoming_value(phi, from[0]),
                        incoming_value(phi, from[1]), "");
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
      if (LLVMGetIncomingBlock(phi, i) == from[kept]) LLVMSetOperand(phi, i, chosen);
  }
  LLVMSetCondition(branch, LLVMConstInt(LLVMInt1TypeInContext(unit->context), kept == 0, false));
}

static bool flatten_branch(const Unit *unit, LLVMValueRef branch, int side) {
  LLVMBasicBlockRef operand = LLVMGetSuccessor(branch, side),
                    other = LLVMGetSuccessor(branch, !side);
  if (!is_cheap_operand(operand)) return false;
  LLVMValueRef last = LLVMGetBasicBlockTerminator(operand);
  LLVMBasicBlockRef join = other, from[2];
  from[side] = operand;
  from[!side] = LLVMGetInstructionParent(branch);
  if (!leads_to(operand, other)) {
    // Both sides of a ?: compute something.
    join = LLVMGetSuccessor(last, 0);
    if (LLVMIsConditional(last) || !is_cheap_operand(other) ||
        LLVMIsConditional(LLVMGetBasicBlockTerminator(other)) || !leads_to(other, join))
      return false;
    hoist(unit, from[!side] = other, branch);
  }
  hoist(unit, operand, branch);
  build_before(unit, branch);
  if (LLVMIsConditional(last)) {
    // Those that would have skipped the second test must still go where the first sent them.
    LLVMValueRef tests[2];
    tests[side] = LLVMGetCondition(last);
    tests[!side] = LLVMConstInt(LLVMTypeOf(tests[side]), LLVMGetSuccessor(last, 0) == join, false);
    LLVMSetCondition(
        last, LLVMBuildSelect(unit->builder, LLVMGetCondition(branch), tests[0], tests[1], ""));
  }
  take_one_way(unit, branch, join, from, side);
  return true;
}

bool flatten_expressions(const Unit *unit, LLVMValueRef function) {
  bool changed = false;
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
       block = LLVMGetNextBasicBlock(block)) {
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    if (LLVMIsABranchInst(branch) && LLVMIsConditional(branch) &&
        !LLVMIsAConstant(LLVMGetCondition(branch)) &&
        (flatten_branch(unit, branch, 0) || flatten_branch(unit, branch, 1)))
      changed = true;
  }
  return changed;
}
