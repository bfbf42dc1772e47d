// Numba's `for` asks twice whether the iterator has a next value:
//
//     if (has_next) { step the iterator }        if (has_next) {
//     if (has_next) { the body }           =>      step the iterator; the body
//                                                }
//
// LLVM unrolls such a loop only in the second form. Its own pass for this would also copy the
// user's accesses and merge the user's branches.
#include "frontend/prepare/steps.h"

#include "frontend/prepare/dominators.h"
#include "frontend/prepare/notes.h"
#include "interp/base/containers.h"

// The branch that ends the block, if it has a condition.
static LLVMValueRef test_of(LLVMBasicBlockRef block) {
  LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
  return LLVMIsABranchInst(last) && LLVMIsConditional(last) ? last : nullptr;
}

static size_t predecessor_count(DominatorTree *tree, LLVMBasicBlockRef block) {
  return arrlenu(tree->nodes[number_of_block(tree, block)].predecessors);
}

static bool is_used_only_under(DominatorTree *tree, LLVMValueRef value, LLVMBasicBlockRef top) {
  FOR_EACH_USE (use, value) {
    LLVMValueRef user = LLVMGetUser(use);
    LLVMBasicBlockRef block = LLVMGetInstructionParent(user);
    for (unsigned i = 0; LLVMIsAPHINode(user) && i < LLVMCountIncoming(user); i++)
      if (LLVMGetOperandUse(user, i) == use) block = LLVMGetIncomingBlock(user, i);
    if (!dominates(tree, number_of_block(tree, top), number_of_block(tree, block))) return false;
  }
  return true;
}

// Only the step past the end of a range can overflow, and nothing uses that. LLVM can then tell
// that a counter is never negative, and drops the code by which such an index would count from the
// end.
static void promise_no_overflow(const Unit *unit, LLVMBasicBlockRef step) {
  for (LLVMValueRef sum = LLVMGetFirstInstruction(step); sum; sum = LLVMGetNextInstruction(sum))
    if (LLVMGetInstructionOpcode(sum) == LLVMAdd &&
        LLVMTypeOf(sum) == LLVMInt64TypeInContext(unit->context))
      LLVMSetNSW(sum, true);
}

// The block that steps the iterator is left empty, and the branches stay as they are.
static bool step_in_body(const Unit *unit, DominatorTree *tree, LLVMValueRef first) {
  LLVMBasicBlockRef step = LLVMGetSuccessor(first, 0), join = LLVMGetSuccessor(first, 1);
  LLVMValueRef second = test_of(join), jump = LLVMGetBasicBlockTerminator(step), next;
  if (!is_inside_numba_operator(step) || !second ||
      LLVMGetCondition(second) != LLVMGetCondition(first) || LLVMGetNumSuccessors(jump) != 1 ||
      LLVMGetSuccessor(jump, 0) != join || !LLVMIsAPHINode(LLVMGetFirstInstruction(join)))
    return false;
  LLVMBasicBlockRef body = LLVMGetSuccessor(second, 0);
  if (predecessor_count(tree, step) != 1 || predecessor_count(tree, join) != 2 ||
      predecessor_count(tree, body) != 1 || LLVMIsAPHINode(LLVMGetFirstInstruction(body)) ||
      LLVMIsAPHINode(LLVMGetFirstInstruction(step)))
    return false;
  for (next = LLVMGetFirstInstruction(join); next != second; next = LLVMGetNextInstruction(next))
    if (LLVMIsAPHINode(next) ? !is_used_only_under(tree, next, body) : !is_note(next, NOTE_COUNT))
      return false;

  while ((next = LLVMIsAPHINode(LLVMGetFirstInstruction(join))))
    replace_instruction(next, incoming_value(next, step));
  promise_no_overflow(unit, step);
  move_instructions(unit, step, LLVMGetFirstInstruction(body));
  return true;
}

bool join_iterator_tests(const Unit *unit, LLVMValueRef function) {
  DominatorTree tree = find_dominators(function);
  bool changed = false;
  for (size_t i = 0; i < arrlenu(tree.nodes); i++) {
    LLVMValueRef test = test_of(tree.nodes[i].block);
    changed |= test && step_in_body(unit, &tree, test);
  }
  free_dominators(&tree);
  return changed;
}
