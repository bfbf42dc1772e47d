// What the steps that make notes have in common.
#include "frontend/prepare/notes.h"

#include <string.h>

bool is_note(LLVMValueRef value, const char *start_of_tag) {
  if (strcmp(callee_name(value), NOTE_FUNCTION) != 0 || !LLVMGetNumOperandBundles(value))
    return false;
  LLVMOperandBundleRef bundle = LLVMGetOperandBundleAtIndex(value, 0);
  size_t length, wanted = strlen(start_of_tag);
  const char *tag = LLVMGetOperandBundleTag(bundle, &length);
  bool matches = length >= wanted && !memcmp(tag, start_of_tag, wanted);
  LLVMDisposeOperandBundle(bundle);
  return matches;
}

void build_note(const Unit *unit, const char *tag, LLVMValueRef *operands, unsigned count) {
  LLVMOperandBundleRef bundle = LLVMCreateOperandBundle(tag, strlen(tag), operands, count);
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(unit->context), nullptr, 0, false);
  LLVMBuildCallWithOperandBundles(unit->builder, type, declare(unit, NOTE_FUNCTION, type), nullptr,
                                  0, &bundle, 1, "");
  LLVMDisposeOperandBundle(bundle);
}

void build_note_after(const Unit *unit, LLVMValueRef access, const char *tag,
                      LLVMValueRef *operands, unsigned count) {
  LLVMPositionBuilderBefore(unit->builder, LLVMGetNextInstruction(access));
  LLVMSetCurrentDebugLocation2(unit->builder, LLVMInstructionGetDebugLoc(access));
  build_note(unit, tag, operands, count);
}

LLVMOpcode operation_of(LLVMValueRef value) {
  return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

bool is_member_address(LLVMValueRef address) {
  return operation_of(address) == LLVMGetElementPtr && LLVMGetNumOperands(address) == 3 &&
         LLVMGetTypeKind(LLVMGetGEPSourceElementType(address)) == LLVMStructTypeKind &&
         LLVMIsNull(LLVMGetOperand(address, 1));
}
