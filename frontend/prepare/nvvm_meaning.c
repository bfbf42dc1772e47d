// Gives NVVM IR the meaning that libnvvm gives it, where LLVM's would be another.
#include "frontend/prepare/source_types.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <string.h>

// libnvvm demands this layout, and LLVM's own for a GPU has never been spelled so.
bool is_nvvm_ir(LLVMModuleRef module) {
  return starts_with(LLVMGetDataLayoutStr(module), "e-p:64:64:64-i1:8:8-");
}

// A GPU has no instruction for a remainder, and libnvvm's formula rounds the quotient.
static void expand_remainder(const Unit *unit, LLVMValueRef remainder) {
  LLVMBuilderRef builder = unit->builder;
  LLVMTypeRef type = LLVMTypeOf(remainder);
  LLVMValueRef dividend = LLVMGetOperand(remainder, 0), divisor = LLVMGetOperand(remainder, 1);
  LLVMValueRef is_negative = LLVMBuildFCmp(builder, LLVMRealOLT, dividend, LLVMConstNull(type), "");
  dividend = build_intrinsic(unit, "llvm.fabs", type, &dividend, 1);
  divisor = build_intrinsic(unit, "llvm.fabs", type, &divisor, 1);
  LLVMValueRef quotient = LLVMBuildFDiv(builder, dividend, divisor, "");
  quotient = build_intrinsic(unit, "llvm.floor", type, &quotient, 1);
  LLVMValueRef rest =
      LLVMBuildFSub(builder, dividend, LLVMBuildFMul(builder, quotient, divisor, ""), "");
  LLVMValueRef negated = LLVMBuildFNeg(builder, rest, "");
  replace_instruction(remainder, LLVMBuildSelect(builder, is_negative, negated, rest, ""));
}

// Of what the flags of fast math allow, this is one thing that libnvvm always does. The others,
// such as taking x != x for false, are done by the passes that the preparation has from LLVM.
static void multiply_by_reciprocal(const Unit *unit, LLVMValueRef division) {
  LLVMValueRef divisor = LLVMIsAConstantFP(LLVMGetOperand(division, 1));
  LLVMFastMathFlags flags = LLVMGetFastMathFlags(division);
  if (!divisor || LLVMIsNull(divisor) || !(flags & LLVMFastMathAllowReciprocal)) return;
  LLVMValueRef one = LLVMConstReal(LLVMTypeOf(division), 1);
  LLVMValueRef product = LLVMBuildFMul(unit->builder, LLVMGetOperand(division, 0),
                                       LLVMBuildFDiv(unit->builder, one, divisor, ""), "");
  if (LLVMIsAInstruction(product)) LLVMSetFastMathFlags(product, flags);
  replace_instruction(division, product);
}

void apply_nvvm_meaning(const Unit *unit, LLVMValueRef function) {
  FOR_EACH_INSTRUCTION (instruction, function) {
    build_before(unit, instruction);
    switch (LLVMGetInstructionOpcode(instruction)) {
    // libnvvm ignores the order and the scope that the IR asks for.
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg: relax_atomic(unit, instruction); break;
    case LLVMFRem: expand_remainder(unit, instruction); break;
    case LLVMFDiv: multiply_by_reciprocal(unit, instruction); break;
    default: break;
    }
  }
}

// Each row is a global, and then pairs of a key and a value. LLVM has read those about kernels.
void mark_managed_variables(const Unit *unit) {
  static const char table[] = "nvvm.annotations";
  unsigned count = LLVMGetNamedMetadataNumOperands(unit->module, table);
  LLVMValueRef *rows = allocate_zeroed(count, sizeof *rows);
  LLVMGetNamedMetadataOperands(unit->module, table, rows);
  for (unsigned row = 0; row < count; row++)
    for (int key = 1; key < LLVMGetNumOperands(rows[row]); key += 2) {
      LLVMValueRef global = LLVMGetOperand(rows[row], 0);
      if (LLVMIsAGlobalVariable(global) && !strcmp(string_operand(rows[row], key), "managed"))
        LLVMGlobalSetMetadata(global, metadata_kind(unit, "cusim.managed"),
                              LLVMMDNodeInContext2(unit->context, nullptr, 0));
    }
  free(rows);
}
