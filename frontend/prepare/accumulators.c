// A wgmma needs its accumulators in registers, so nvcc unrolls even a long loop that indexes them.
// Here they must be in registers too, or each wgmma would end at once, when they are stored.
#include "frontend/prepare/steps.h"

#include "interp/base/containers.h"

#include <string.h>

static LLVMValueRef variable_at(LLVMValueRef address) {
  while (LLVMIsAGetElementPtrInst(address)) address = LLVMGetOperand(address, 0);
  return LLVMIsAAllocaInst(address);
}

static bool is_wgmma(LLVMValueRef instruction) {
  LLVMValueRef callee = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : nullptr;
  if (!LLVMIsAInlineAsm(callee)) return false;
  size_t length;
  const char *text = LLVMGetInlineAsmAsmString(callee, &length);
  return memmem(text, length, "wgmma.mma_async", strlen("wgmma.mma_async"));
}

// As #pragma unroll does. A loop's description names itself first; one that has a pragma keeps it.
static void ask_to_unroll(const Unit *unit, LLVMValueRef latch) {
  unsigned kind = metadata_kind(unit, "llvm.loop");
  LLVMValueRef old = LLVMGetMetadata(latch, kind);
  if (!old) return;
  unsigned count = LLVMGetMDNodeNumOperands(old);
  LLVMValueRef values[count];
  LLVMGetMDNodeOperands(old, values);
  LLVMMetadataRef operands[count + 1], full = metadata_text(unit, "llvm.loop.unroll.full");
  operands[0] = LLVMTemporaryMDNode(unit->context, nullptr, 0);
  for (unsigned i = 1; i < count; i++) operands[i] = LLVMValueAsMetadata(values[i]);
  operands[count] = LLVMMDNodeInContext2(unit->context, &full, 1);
  LLVMMetadataRef loop = LLVMMDNodeInContext2(unit->context, operands, count + 1);
  LLVMMetadataReplaceAllUsesWith(operands[0], loop);
  LLVMSetMetadata(latch, kind, LLVMMetadataAsValue(unit->context, loop));
}

typedef struct ValueSet {
  LLVMValueRef key;
} ValueSet;

// Marks the loops whose counters go into an index. Returns whether there are any.
static bool unroll_for(const Unit *unit, LLVMValueRef index, ValueSet **seen) {
  if (!LLVMIsAInstruction(index) || hmgeti(*seen, index) >= 0) return false;
  hmputs(*seen, (ValueSet){index});
  if (LLVMIsAPHINode(index)) {
    for (unsigned i = 0; i < LLVMCountIncoming(index); i++)
      if (!LLVMIsAConstant(LLVMGetIncomingValue(index, i)))
        ask_to_unroll(unit, LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(index, i)));
    return true;
  }
  bool found = false;
  if (LLVMIsABinaryOperator(index) || LLVMIsACastInst(index))
    for (int i = 0; i < LLVMGetNumOperands(index); i++)
      found |= unroll_for(unit, LLVMGetOperand(index, (unsigned)i), seen);
  return found;
}

bool unroll_around_accumulators(const Unit *unit, LLVMValueRef function) {
  ValueSet *variables = nullptr, *seen = nullptr;
  FOR_EACH_INSTRUCTION (call, function)
    for (unsigned i = 0, count = is_wgmma(call) ? LLVMGetNumArgOperands(call) : 0; i < count; i++) {
      LLVMValueRef load = LLVMIsALoadInst(LLVMGetOperand(call, i));
      LLVMValueRef variable = load ? variable_at(LLVMGetOperand(load, 0)) : nullptr;
      if (variable) hmputs(variables, (ValueSet){variable});
    }
  if (!variables) return false;
  bool found = false;
  FOR_EACH_INSTRUCTION (address, function)
    if (LLVMIsAGetElementPtrInst(address) && hmgeti(variables, variable_at(address)) >= 0)
      for (int i = 1; i < LLVMGetNumOperands(address); i++)
        found |= unroll_for(unit, LLVMGetOperand(address, (unsigned)i), &seen);
  hmfree(variables);
  hmfree(seen);
  return found;
}
