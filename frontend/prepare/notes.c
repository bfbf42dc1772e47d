// What the steps that make notes have in common.
#include "frontend/prepare/notes.h"

#include <string.h>

void build_note_after(const Unit *unit, LLVMValueRef access, const char *tag,
                      LLVMValueRef *operands, unsigned count) {
  LLVMOperandBundleRef bundle = LLVMCreateOperandBundle(tag, strlen(tag), operands, count);
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(unit->context), nullptr, 0, false);
  LLVMPositionBuilderBefore(unit->builder, LLVMGetNextInstruction(access));
  LLVMSetCurrentDebugLocation2(unit->builder, LLVMInstructionGetDebugLoc(access));
  LLVMBuildCallWithOperandBundles(unit->builder, type, declare(unit, "llvm.sideeffect", type),
                                  nullptr, 0, &bundle, 1, "");
  LLVMDisposeOperandBundle(bundle);
}

LLVMOpcode operation_of(LLVMValueRef value) {
  return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

bool is_member_address(LLVMValueRef address) {
  return operation_of(address) == LLVMGetElementPtr && LLVMGetNumOperands(address) == 3 &&
         LLVMGetTypeKind(LLVMGetGEPSourceElementType(address)) == LLVMStructTypeKind &&
         LLVMIsNull(LLVMGetOperand(address, 1));
}
