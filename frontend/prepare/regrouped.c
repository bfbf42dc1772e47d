// Moves what does not change out of loops, and keeps the marks of signed arithmetic true meanwhile.
//
// To move more, LLVM regroups sums and products: where only i changes, (i * w) * c becomes
// i * (w * c). The new instruction has no marks, and only its name tells which old one it stands
// for. If the whole expression was signed, it overflows when the original does, so it takes over
// the mark. If not, as in (int)(i * w + j * h) * 31u, the sums above it now hold other values than
// the source's, and lose theirs.
#include "frontend/prepare/checked.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <string.h>

static const char REGROUPED_SUFFIX[] = ".reass";

// An stb_ds map from the names of instructions to their marks.
typedef struct NamedMark {
  char *key;
  LLVMValueRef value;
} NamedMark;

static bool is_sum_or_product(LLVMValueRef value) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
  return opcode == LLVMAdd || opcode == LLVMMul;
}

// Only a value with one user is regrouped with it.
static LLVMValueRef enclosing(LLVMValueRef instruction) {
  LLVMUseRef use = LLVMGetFirstUse(instruction);
  return use && !LLVMGetNextUse(use) && is_sum_or_product(LLVMGetUser(use)) ? LLVMGetUser(use)
                                                                            : nullptr;
}

// Whether what it may be regrouped with is signed too. The search is cut short in a long chain.
static bool is_in_signed_expression(LLVMValueRef instruction, unsigned kind) {
  enum { MOST_LEVELS = 8 };
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  for (unsigned side = 0; side < 2; side++) {
    LLVMValueRef operand = LLVMGetOperand(instruction, side);
    if (LLVMGetInstructionOpcode(operand) == opcode && !LLVMGetMetadata(operand, kind))
      return false;
  }
  for (int level = 0; instruction; instruction = enclosing(instruction))
    if (!LLVMGetMetadata(instruction, kind) || level++ == MOST_LEVELS) return false;
  return true;
}

// The name is that of the old instruction with the suffix, once or more.
static LLVMValueRef mark_before_regrouping(NamedMark *marks, const char *name) {
  char *original = copy_string(name, strstr(name, REGROUPED_SUFFIX) - name);
  LLVMValueRef mark = shget(marks, original);
  free(original);
  return mark;
}

void hoist_loop_invariants(const Unit *unit, LLVMValueRef function) {
  unsigned kind = metadata_kind(unit, CHECKED_TAG);
  NamedMark *marks = nullptr;
  sh_new_arena(marks);
  FOR_EACH_INSTRUCTION (instruction, function)
    if (is_sum_or_product(instruction) && *name_of(instruction) &&
        !has_tag(unit, instruction, SPECULATED_TAG) && is_in_signed_expression(instruction, kind))
      shput(marks, name_of(instruction), LLVMGetMetadata(instruction, kind));
  run_passes(unit, function, "loop-mssa(licm<no-allowspeculation>)");
  FOR_EACH_INSTRUCTION (instruction, function) {
    if (!is_sum_or_product(instruction) || !strstr(name_of(instruction), REGROUPED_SUFFIX))
      continue;
    LLVMValueRef mark = mark_before_regrouping(marks, name_of(instruction));
    LLVMSetMetadata(instruction, kind, mark);
    if (mark || LLVMGetInstructionOpcode(instruction) != LLVMMul) continue;
    for (LLVMValueRef sum = enclosing(instruction); sum && LLVMGetInstructionOpcode(sum) == LLVMAdd;
         sum = enclosing(sum))
      LLVMSetMetadata(sum, kind, nullptr);
  }
  shfree(marks);
}
