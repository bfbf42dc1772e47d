// Fuses products into the sums that use them, as nvcc's two stages do. The last bit of a result
// depends on the choice, so it follows theirs.
//
// The compiler takes a product that is only ever added. Between two, it takes the one whose factors
// are ready first. The assembler then takes any product that is only added or subtracted, halves
// included. Between two, it takes one that has a single user, and else the left.
#include "frontend/prepare/checked.h"

#include "frontend/prepare/notes.h"
#include "interp/base/containers.h"

typedef enum Stage { COMPILER, ASSEMBLER } Stage;

// A witness or a debugger's note is no part of the program, and must not sway the choice.
static LLVMUseRef real_use(LLVMUseRef use) {
  while (use && (is_witness(LLVMGetUser(use)) || is_note(LLVMGetUser(use), NOTE_FOR_DEBUGGER)))
    use = LLVMGetNextUse(use);
  return use;
}

#define FOR_EACH_REAL_USE(use, value)                                                              \
  for (LLVMUseRef use = real_use(LLVMGetFirstUse(value)); use; use = real_use(LLVMGetNextUse(use)))

static bool has_opcode(LLVMValueRef value, LLVMOpcode opcode) {
  return LLVMGetInstructionOpcode(value) == opcode || half_operation(value).opcode == opcode;
}

static bool is_sum(LLVMValueRef value, Stage stage) {
  if (stage == COMPILER) return LLVMGetInstructionOpcode(value) == LLVMFAdd;
  return has_opcode(value, LLVMFAdd) || has_opcode(value, LLVMFSub);
}

static bool is_only_summed(LLVMValueRef value, Stage stage) {
  FOR_EACH_REAL_USE (use, value) {
    LLVMValueRef user = LLVMGetUser(use);
    if (half_operation(user).type != half_operation(value).type) return false;
    bool negates = stage == ASSEMBLER && has_opcode(user, LLVMFNeg);
    if (negates ? !is_only_summed(user, stage) : !is_sum(user, stage)) return false;
  }
  return true;
}

// An stb_ds map. A value's rank says how late it is ready.
typedef struct Rank {
  LLVMValueRef key;
  unsigned value;
} Rank;

// Parameters, loads and the like count up in their order; arithmetic is one after its inputs.
static Rank *rank_values(LLVMValueRef function) {
  Rank *ranks = nullptr;
  unsigned last = 0;
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    hmput(ranks, LLVMGetParam(function, i), ++last);
  last += 1 << 16;
  FOR_EACH_INSTRUCTION (instruction, function) {
    unsigned rank = 0;
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
      unsigned input = hmget(ranks, LLVMGetOperand(instruction, i));
      if (input > rank) rank = input;
    }
    if (LLVMIsALoadInst(instruction) || LLVMIsAPHINode(instruction))
      rank = ++last;
    else if (LLVMIsATerminatorInst(instruction))
      last += 1 << 8;
    else
      rank += !has_opcode(instruction, LLVMFNeg);
    hmput(ranks, instruction, rank);
  }
  return ranks;
}

typedef struct Fusion {
  LLVMValueRef sum, product;
  int side;     // the operand of the sum that the product is
  bool negated; // on its way there
} Fusion;

// The product is null if this side of the sum cannot be fused.
static Fusion fusion_at(LLVMValueRef sum, int side, Stage stage) {
  Fusion fusion = {sum, LLVMGetOperand(sum, side), side, false};
  for (; has_opcode(fusion.product, LLVMFNeg); fusion.negated = !fusion.negated)
    fusion.product = LLVMGetOperand(fusion.product, 0);
  if (!has_opcode(fusion.product, LLVMFMul) || !is_only_summed(fusion.product, stage))
    fusion.product = nullptr;
  return fusion;
}

static bool has_one_use(LLVMValueRef value) {
  return !real_use(LLVMGetNextUse(real_use(LLVMGetFirstUse(value))));
}

static Fusion choose_fusion(LLVMValueRef sum, Stage stage, Rank **ranks) {
  Fusion left = fusion_at(sum, 0, stage), right = fusion_at(sum, 1, stage);
  if (!left.product || !right.product) return left.product ? left : right;
  if (stage == ASSEMBLER)
    return has_one_use(right.product) && !has_one_use(left.product) ? right : left;
  unsigned left_rank = hmget(*ranks, left.product), right_rank = hmget(*ranks, right.product);
  return right_rank < left_rank ? right : left;
}

// The assembler fuses a product only where that makes it vanish.
static bool all_users_choose(LLVMValueRef value, LLVMValueRef product) {
  FOR_EACH_REAL_USE (use, value) {
    LLVMValueRef user = LLVMGetUser(use);
    if (has_opcode(user, LLVMFNeg) ? !all_users_choose(user, product)
                                   : choose_fusion(user, ASSEMBLER, nullptr).product != product)
      return false;
  }
  return true;
}

static LLVMValueRef build_negation(const Unit *unit, Fusion fusion, LLVMValueRef value) {
  return half_operation(fusion.sum).opcode ? build_half_negation(unit, value)
                                           : LLVMBuildFNeg(unit->builder, value, "");
}

static bool is_witnessed(LLVMValueRef value) {
  FOR_EACH_USE (use, value)
    if (is_witness(LLVMGetUser(use))) return true;
  return false;
}

// Prepares the marks of checked.h that the fused operation is about to take over from the sum.
static void prepare_marks(const Unit *unit, Fusion fusion, LLVMValueRef fused) {
  unsigned checked = metadata_kind(unit, CHECKED_TAG);
  if (!LLVMGetMetadata(fusion.sum, checked)) return;
  LLVMValueRef product_place = LLVMGetMetadata(fusion.product, checked);
  LLVMSetMetadata(fusion.sum, metadata_kind(unit, PRODUCT_TAG), product_place);
  // expf ends in a product, whose factors mean nothing to the user. So `sum + expf(x)` is checked
  // as the sum that the source has.
  if (product_place || !is_witnessed(fusion.product) || half_operation(fusion.sum).opcode) return;
  LLVMSetMetadata(fusion.sum, checked, nullptr);
  if (has_tag(unit, fusion.sum, SPECULATED_TAG)) return;
  LLVMValueRef values[] = {fused, LLVMGetOperand(fusion.sum, 0), LLVMGetOperand(fusion.sum, 1)};
  build_witness(unit, has_opcode(fusion.sum, LLVMFSub) ? "-" : "+", values, COUNT_OF(values));
}

static void fuse(const Unit *unit, Fusion fusion) {
  bool subtracts = has_opcode(fusion.sum, LLVMFSub);
  LLVMValueRef operands[] = {LLVMGetOperand(fusion.product, 0), LLVMGetOperand(fusion.product, 1),
                             LLVMGetOperand(fusion.sum, 1 - fusion.side)};
  build_before(unit, fusion.sum);
  if (fusion.negated != (subtracts && fusion.side == 1)) {
    int factor = LLVMIsAConstant(operands[1]) ? 1 : 0;
    operands[factor] = build_negation(unit, fusion, operands[factor]);
  }
  if (subtracts && fusion.side == 0) operands[2] = build_negation(unit, fusion, operands[2]);
  HalfOperation half = half_operation(fusion.sum);
  LLVMValueRef fused = half.opcode
                           ? build_half_fma(unit, half, operands)
                           : build_intrinsic(unit, "llvm.fma", LLVMTypeOf(fusion.sum), operands, 3);
  prepare_marks(unit, fusion, fused);
  replace_operation(unit, fusion.sum, fused);
}

// All are chosen before any is made, since a fused sum no longer looks like one.
static void run_stage(const Unit *unit, LLVMValueRef function, Stage stage) {
  Rank *ranks = stage == COMPILER ? rank_values(function) : nullptr;
  Fusion *fusions = nullptr;
  FOR_EACH_INSTRUCTION (instruction, function) {
    if (!is_sum(instruction, stage)) continue;
    Fusion fusion = choose_fusion(instruction, stage, &ranks);
    if (fusion.product && (stage == COMPILER || all_users_choose(fusion.product, fusion.product)))
      arrput(fusions, fusion);
  }
  for (ptrdiff_t i = 0; i < arrlen(fusions); i++) fuse(unit, fusions[i]);
  // LLVM will not delete the asm statement of a product of halves, though it is now of no use.
  // Nor is one that only the debugger sees any longer an operation of the program's.
  for (ptrdiff_t i = 0; i < arrlen(fusions); i++)
    if (half_operation(fusions[i].product).opcode || !real_use(LLVMGetFirstUse(fusions[i].product)))
      LLVMSetMetadata(fusions[i].product, metadata_kind(unit, CHECKED_TAG), nullptr);
  arrfree(fusions);
  hmfree(ranks);
}

void fuse_products(const Unit *unit, LLVMValueRef function) {
  run_stage(unit, function, COMPILER);
  run_stage(unit, function, ASSEMBLER);
}
