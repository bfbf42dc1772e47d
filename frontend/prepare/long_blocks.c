// Cuts up a block that has very many calls, before they are inlined. For each callee with a branch,
// LLVM moves all that follows the call to a new block, which takes the square of the block's
// length. The pieces are joined again when the branches are tidied.
#include "frontend/prepare/steps.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

enum { CALLS_IN_A_PIECE = 64, MANY_CALLS = 512 };

// Lists, as an stb_ds array, the calls at which the function's long blocks should be cut.
static LLVMValueRef *find_cuts(LLVMValueRef function) {
  LLVMValueRef *cuts = nullptr;
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
       block = LLVMGetNextBasicBlock(block)) {
    size_t calls = 0, earlier_cuts = arrlenu(cuts);
    for (LLVMValueRef next = LLVMGetFirstInstruction(block); next;
         next = LLVMGetNextInstruction(next)) {
      // A variable outside of the first block would count as one of varying size.
      if (LLVMIsAAllocaInst(next)) arrsetlen(cuts, earlier_cuts);
      if (*callee_name(next) && !LLVMIsDeclaration(LLVMGetCalledValue(next)) &&
          ++calls % CALLS_IN_A_PIECE == 0)
        arrput(cuts, next);
    }
    if (calls < MANY_CALLS) arrsetlen(cuts, earlier_cuts);
  }
  return cuts;
}

// Moves what comes before the instruction to a new block, which takes the old one's place.
static void cut_before(const Unit *unit, LLVMValueRef instruction) {
  LLVMBasicBlockRef tail = LLVMGetInstructionParent(instruction);
  LLVMBasicBlockRef head = LLVMInsertBasicBlockInContext(unit->context, tail, "");
  // While the tail has no terminator, the phis after it are not told of the replacement.
  LLVMValueRef terminator = LLVMGetBasicBlockTerminator(tail);
  LLVMInstructionRemoveFromParent(terminator);
  LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(tail), LLVMBasicBlockAsValue(head));
  LLVMSetCurrentDebugLocation2(unit->builder, nullptr);
  LLVMPositionBuilderAtEnd(unit->builder, tail);
  LLVMInsertIntoBuilder(unit->builder, terminator);
  LLVMPositionBuilderAtEnd(unit->builder, head);
  for (LLVMValueRef next; (next = LLVMGetFirstInstruction(tail)) != instruction;) {
    const char *name = text("%s", name_of(next));
    LLVMInstructionRemoveFromParent(next);
    LLVMInsertIntoBuilderWithName(unit->builder, next, name);
  }
  LLVMBuildBr(unit->builder, tail);
}

void cut_long_blocks(const Unit *unit, LLVMValueRef function) {
  LLVMValueRef *cuts = find_cuts(function);
  bool is_long = arrlen(cuts);
  arrfree(cuts);
  if (!is_long) return;
  // Variables go into registers first, which is quickest while each is used in a single block.
  run_passes(unit, function, "sroa<preserve-cfg>");
  cuts = find_cuts(function);
  for (size_t i = 0; i < arrlenu(cuts); i++) cut_before(unit, cuts[i]);
  arrfree(cuts);
}
