// Under --ftz=true, gives single-precision arithmetic the form that flushes denormals to zero. The
// math library has chosen its own already.
#include "frontend/prepare/checked.h"
#include "interp/base/text.h"

#include <string.h>

static LLVMValueRef build_flushing(const Unit *unit, const char *operation, LLVMValueRef *operands,
                                   unsigned count) {
  bool approximates = unit->preparation->fast_math && !strcmp(operation, "div");
  return build_intrinsic(unit,
                         text("llvm.nvvm.%s.%s.ftz.f", operation, approximates ? "approx" : "rn"),
                         nullptr, operands, count);
}

static bool lacks_flushing_form(LLVMValueRef instruction) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  const char *callee = callee_name(instruction);
  return opcode == LLVMFCmp || opcode == LLVMFPExt || opcode == LLVMFRem ||
         starts_with(callee, "llvm.sqrt.") || starts_with(callee, "llvm.floor.") ||
         starts_with(callee, "llvm.ceil.");
}

// Adding minus zero changes nothing else.
static void flush_operands(const Unit *unit, LLVMValueRef instruction) {
  for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
    LLVMValueRef value = LLVMGetOperand(instruction, i);
    if (LLVMIsAConstant(value) || strstr(callee_name(value), ".ftz.")) continue;
    LLVMValueRef operands[] = {value, LLVMConstReal(LLVMTypeOf(value), -0.0)};
    LLVMSetOperand(instruction, i, build_flushing(unit, "add", operands, 2));
  }
}

void flush_denormals(const Unit *unit, LLVMValueRef function) {
  FOR_EACH_INSTRUCTION (instruction, function) {
    LLVMTypeRef single = LLVMFloatTypeInContext(unit->context);
    if (LLVMIsAFPTruncInst(instruction) && LLVMTypeOf(instruction) == single) {
      LLVMValueRef wide = LLVMGetOperand(instruction, 0);
      build_before(unit, instruction);
      replace_operation(unit, instruction,
                        build_intrinsic(unit, "llvm.nvvm.d2f.rn.ftz", nullptr, &wide, 1));
      continue;
    }
    if (!LLVMGetNumOperands(instruction) || LLVMTypeOf(LLVMGetOperand(instruction, 0)) != single)
      continue;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    build_before(unit, instruction);
    if (lacks_flushing_form(instruction)) flush_operands(unit, instruction);
    bool fused = starts_with(callee_name(instruction), "llvm.fma.");
    const char *operation = fused                                      ? "fma"
                            : opcode == LLVMFAdd || opcode == LLVMFSub ? "add"
                            : opcode == LLVMFMul                       ? "mul"
                            : opcode == LLVMFDiv                       ? "div"
                                                                       : nullptr;
    if (!operation) continue;
    LLVMValueRef operands[3];
    unsigned count = fused ? 3 : 2;
    for (unsigned i = 0; i < count; i++) operands[i] = LLVMGetOperand(instruction, i);
    if (opcode == LLVMFSub) operands[1] = LLVMBuildFNeg(unit->builder, operands[1], "");
    replace_operation(unit, instruction, build_flushing(unit, operation, operands, count));
  }
}
