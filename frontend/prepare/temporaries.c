// Pins the user's temporaries that a pointer or a reference may outlive, and marks their lives:
//
//     const int &larger = std::max(a + 1, b + 1);   // both end at the semicolon
//     return std::max(a + 1, b + 1);                // in a function that returns a reference
//
// The IR does not show where an expression ends, but it does show where a declaration has given its
// variable a value. A temporary that is bound to a reference directly lives on, and is left alone.
#include "frontend/prepare/steps.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <string.h>

enum { LONGEST_INITIALISER = 256 };

static bool holds_pointer(LLVMTypeRef type) {
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  if (kind == LLVMArrayTypeKind) return holds_pointer(LLVMGetElementType(type));
  for (unsigned i = 0; kind == LLVMStructTypeKind && i < LLVMCountStructElementTypes(type); i++)
    if (holds_pointer(LLVMStructGetTypeAtIndex(type, i))) return true;
  return kind == LLVMPointerTypeKind;
}

static bool is_only_accessed_or_passed(LLVMValueRef address) {
  FOR_EACH_USE (use, address) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAGetElementPtrInst(user) ? !is_only_accessed_or_passed(user)
        : LLVMIsAStoreInst(user)       ? LLVMGetOperand(user, 0) == address
                                       : !LLVMIsALoadInst(user) && !LLVMIsACallInst(user))
      return false;
  }
  return true;
}

static bool is_pinned(LLVMValueRef variable) {
  FOR_EACH_USE (use, variable)
    if (starts_life(LLVMGetUser(use))) return true;
  return false;
}

// Pins those that this instruction is the first to use, and appends them to an stb_ds array. One
// that holds a pointer, such as a lambda, would keep other variables pinned, and is left out.
static void pin_operands(const Unit *unit, LLVMValueRef instruction, LLVMValueRef **pinned) {
  for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
    LLVMValueRef operand = LLVMGetOperand(instruction, i);
    if (!LLVMIsAAllocaInst(operand) || !starts_with(name_of(operand), "ref.tmp") ||
        holds_pointer(LLVMGetAllocatedType(operand)) || is_pinned(operand) ||
        !is_only_accessed_or_passed(operand))
      continue;
    build_before(unit, instruction);
    pin_variable(unit, operand, true);
    if (is_pinned(operand)) arrput(*pinned, operand);
  }
}

static bool has_operand(LLVMValueRef instruction, LLVMValueRef operand) {
  for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
    if (LLVMGetOperand(instruction, i) == operand) return true;
  return false;
}

// Whether the variable's first use is the last step of its declaration.
static bool completes(LLVMValueRef use, LLVMValueRef variable, LLVMMetadataRef declared) {
  if (LLVMIsAStoreInst(use)) return LLVMInstructionGetDebugLoc(use) == declared;
  if (LLVMIsACallInst(use)) {
    unsigned result = LLVMGetEnumAttributeKindForName("sret", strlen("sret"));
    return LLVMGetOperand(use, 0) == variable &&
           (calls_special_member(use, 'C') || LLVMGetCallSiteEnumAttribute(use, 1, result));
  }
  // A structure that a call returns is stored field by field.
  LLVMValueRef next = LLVMGetNextInstruction(use);
  return LLVMIsAGetElementPtrInst(use) && LLVMIsAExtractValueInst(next);
}

// What follows the declaration that begins at `position`. Null if that is not known.
static LLVMValueRef after_declaration(LLVMValueRef position, LLVMValueRef variable,
                                      LLVMMetadataRef declared) {
  LLVMValueRef at = position;
  for (int count = 0; at && !has_operand(at, variable); at = next_instruction(at))
    if (++count > LONGEST_INITIALISER) return nullptr;
  if (!at || !completes(at, variable, declared)) return nullptr;
  LLVMMetadataRef last = LLVMInstructionGetDebugLoc(at);
  while (!LLVMIsATerminatorInst(at) &&
         (LLVMInstructionGetDebugLoc(at) == last || calls_special_member(at, 'D')))
    at = LLVMGetNextInstruction(at);
  // A branch may lead to more destructors.
  return LLVMIsABranchInst(at) && LLVMIsConditional(at) ? nullptr : at;
}

typedef struct Initialisation {
  LLVMValueRef first, after;
  LLVMMetadataRef location;
} Initialisation;

static void note_declaration(LLVMDbgRecordRef record, LLVMValueRef position, Initialisation **all) {
  if (LLVMDbgRecordGetKind(record) != LLVMDbgRecordDeclare) return;
  LLVMValueRef variable = LLVMDbgVariableRecordGetValue(record, 0);
  if (!variable || !LLVMIsAAllocaInst(variable)) return;
  LLVMTypeRef type = LLVMGetAllocatedType(variable);
  if (LLVMGetTypeKind(type) == LLVMArrayTypeKind || !holds_pointer(type)) return;
  LLVMMetadataRef location = LLVMDbgRecordGetDebugLoc(record);
  LLVMValueRef after = after_declaration(position, variable, location);
  if (after) arrput(*all, ((Initialisation){position, after, location}));
}

void pin_temporaries(const Unit *unit, LLVMValueRef function) {
  if (is_library_function(unit, function)) return;
  Initialisation *all = nullptr;
  FOR_EACH_INSTRUCTION (position, function)
    for (LLVMDbgRecordRef record = LLVMGetFirstDbgRecord(position); record;
         record = LLVMGetNextDbgRecord(record))
      note_declaration(record, position, &all);
  LLVMValueRef *pinned = nullptr;
  for (const Initialisation *each = all; each < all + arrlen(all); each++) {
    for (LLVMValueRef at = each->first; at != each->after; at = next_instruction(at))
      pin_operands(unit, at, &pinned);
    LLVMPositionBuilderBefore(unit->builder, each->after);
    LLVMSetCurrentDebugLocation2(unit->builder, each->location);
    while (arrlen(pinned)) build_end_of_life(unit, arrpop(pinned));
  }
  // These end with their block at the latest, like variables.
  if (holds_pointer(LLVMGetReturnType(LLVMGlobalGetValueType(function))))
    FOR_EACH_INSTRUCTION (instruction, function) pin_operands(unit, instruction, &pinned);
  arrfree(pinned);
  arrfree(all);
}
