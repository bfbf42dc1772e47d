// Fuses products into the sums that use them, as nvcc does: when every user of a product adds or
// subtracts it, and the left product first when a sum has two. CUDA's headers write the arithmetic
// of halves as inline PTX, which ptxas fuses by the same rule.
#include "frontend/prepare/steps.h"

#include "interp/base/containers.h"

#include <stdio.h>
#include <string.h>

// An asm statement such as {add.sat.f16x2 $0,$1,$2;}. One that names its rounding is never fused.
typedef struct HalfOperation {
  LLVMOpcode opcode; // 0 for any other value
  bool saturates;
  const char *type;
} HalfOperation;

static HalfOperation half_operation(LLVMValueRef value) {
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

static bool has_opcode(LLVMValueRef value, LLVMOpcode opcode) {
  return LLVMIsAInstruction(value) &&
         (LLVMGetInstructionOpcode(value) == opcode || half_operation(value).opcode == opcode);
}

static bool is_sum(LLVMValueRef value) {
  return has_opcode(value, LLVMFAdd) || has_opcode(value, LLVMFSub);
}

static bool is_only_summed(LLVMValueRef value) {
  FOR_EACH_USE (use, value) {
    LLVMValueRef user = LLVMGetUser(use);
    if (half_operation(user).type != half_operation(value).type) return false;
    if (has_opcode(user, LLVMFNeg) ? !is_only_summed(user) : !is_sum(user)) return false;
  }
  return true;
}

typedef struct Fusion {
  LLVMValueRef sum, product;
  int side;     // the operand of the sum that the product is
  bool negated; // on its way there
} Fusion;

static bool find_product(Fusion *fusion) {
  for (fusion->side = 0; fusion->side < 2; fusion->side++) {
    fusion->product = LLVMGetOperand(fusion->sum, fusion->side);
    for (fusion->negated = false; has_opcode(fusion->product, LLVMFNeg);
         fusion->negated = !fusion->negated)
      fusion->product = LLVMGetOperand(fusion->product, 0);
    if (has_opcode(fusion->product, LLVMFMul) && is_only_summed(fusion->product)) return true;
  }
  return false;
}

static LLVMValueRef build_half_fma(const Unit *unit, HalfOperation sum, LLVMValueRef operands[3],
                                   bool negates_product, bool negates_addend) {
  LLVMTypeRef word = LLVMTypeOf(operands[0]);
  unsigned width = LLVMGetIntTypeWidth(word);
  LLVMValueRef signs = LLVMConstInt(word, width == 16 ? 0x8000 : 0x80008000, false);
  if (negates_product) operands[0] = LLVMBuildXor(unit->builder, operands[0], signs, "");
  if (negates_addend) operands[2] = LLVMBuildXor(unit->builder, operands[2], signs, "");
  const char *assembly = text("fma.rn%s.%s $0,$1,$2,$3;", sum.saturates ? ".sat" : "", sum.type);
  const char *constraints = width == 16 ? "=h,h,h,h" : "=r,r,r,r";
  LLVMTypeRef type = LLVMFunctionType(word, (LLVMTypeRef[]){word, word, word}, 3, false);
  LLVMValueRef callee =
      LLVMGetInlineAsm(type, assembly, strlen(assembly), constraints, strlen(constraints), false,
                       false, LLVMInlineAsmDialectATT, false);
  return LLVMBuildCall2(unit->builder, type, callee, operands, 3, "");
}

static void fuse(const Unit *unit, Fusion fusion) {
  bool subtracts = has_opcode(fusion.sum, LLVMFSub);
  LLVMValueRef operands[] = {LLVMGetOperand(fusion.product, 0), LLVMGetOperand(fusion.product, 1),
                             LLVMGetOperand(fusion.sum, 1 - fusion.side)};
  build_before(unit, fusion.sum);
  bool negates_product = fusion.negated != (subtracts && fusion.side == 1);
  bool negates_addend = subtracts && fusion.side == 0;
  HalfOperation half = half_operation(fusion.sum);
  if (half.opcode) {
    replace_instruction(fusion.sum,
                        build_half_fma(unit, half, operands, negates_product, negates_addend));
    return;
  }
  if (negates_product) {
    int factor = LLVMIsAConstant(operands[1]) ? 1 : 0;
    operands[factor] = LLVMBuildFNeg(unit->builder, operands[factor], "");
  }
  if (negates_addend) operands[2] = LLVMBuildFNeg(unit->builder, operands[2], "");
  replace_instruction(fusion.sum, build_intrinsic(unit, "llvm.fma", LLVMTypeOf(fusion.sum),
                                                  operands, COUNT_OF(operands)));
}

void fuse_products(const Unit *unit, LLVMValueRef function) {
  // All are chosen before any is made, since a fused sum no longer looks like one.
  Fusion *fusions = nullptr;
  FOR_EACH_INSTRUCTION (instruction, function) {
    Fusion fusion = {.sum = instruction};
    if (is_sum(instruction) && find_product(&fusion)) arrput(fusions, fusion);
  }
  for (ptrdiff_t i = 0; i < arrlen(fusions); i++) fuse(unit, fusions[i]);
  arrfree(fusions);
}
