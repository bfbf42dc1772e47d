// Recognises and builds arithmetic on halves, which CUDA's headers write as inline PTX.
#include "frontend/prepare/steps.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <stdio.h>
#include <string.h>

HalfOperation half_operation(LLVMValueRef value) {
  static const char *const NAMES[] = {"add.", "sub.", "mul.", "neg."};
  static const LLVMOpcode OPCODES[] = {LLVMFAdd, LLVMFSub, LLVMFMul, LLVMFNeg};
  static const char *const TYPES[] = {"f16", "f16x2", "bf16", "bf16x2"};
  if (!LLVMIsACallInst(value) || !LLVMIsAInlineAsm(LLVMGetCalledValue(value)) ||
      LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMIntegerTypeKind)
    return (HalfOperation){};
  size_t length;
  const char *assembly = LLVMGetInlineAsmAsmString(LLVMGetCalledValue(value), &length);
  char word[16], end = 0;
  int used = 0;
  bool is_binary = LLVMGetNumArgOperands(value) == 2;
  sscanf(assembly, is_binary ? "{ %15s $0,$1,$2; %c%n" : "{ %15s $0,$1; %c%n", word, &end, &used);
  if (end != '}' || assembly[used + strspn(assembly + used, "\n")]) return (HalfOperation){};
  for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
    if (!starts_with(word, NAMES[i]) || is_binary == (OPCODES[i] == LLVMFNeg)) continue;
    const char *rest = word + strlen(NAMES[i]);
    bool saturates = OPCODES[i] != LLVMFMul && starts_with(rest, "sat.");
    for (size_t k = 0; k < COUNT_OF(TYPES); k++)
      if (strcmp(rest + (saturates ? strlen("sat.") : 0), TYPES[k]) == 0)
        return (HalfOperation){OPCODES[i], saturates, TYPES[k]};
  }
  return (HalfOperation){};
}

LLVMValueRef build_half_negation(const Unit *unit, LLVMValueRef value) {
  LLVMTypeRef word = LLVMTypeOf(value);
  uint64_t signs = LLVMGetIntTypeWidth(word) == 16 ? 0x8000 : 0x80008000;
  return LLVMBuildXor(unit->builder, value, LLVMConstInt(word, signs, false), "");
}

LLVMValueRef build_half_fma(const Unit *unit, HalfOperation sum, LLVMValueRef operands[3]) {
  LLVMTypeRef word = LLVMTypeOf(operands[0]);
  const char *assembly = text("fma.rn%s.%s $0,$1,$2,$3;", sum.saturates ? ".sat" : "", sum.type);
  const char *constraints = LLVMGetIntTypeWidth(word) == 16 ? "=h,h,h,h" : "=r,r,r,r";
  LLVMTypeRef type = LLVMFunctionType(word, (LLVMTypeRef[]){word, word, word}, 3, false);
  LLVMValueRef callee =
      LLVMGetInlineAsm(type, assembly, strlen(assembly), constraints, strlen(constraints), false,
                       false, LLVMInlineAsmDialectATT, false);
  return LLVMBuildCall2(unit->builder, type, callee, operands, 3, "");
}
