// Lets the debugger see a variable that the program keeps in registers.
//
// A note that names a variable's address keeps it in memory, which would make every block slow. So
// the variable gets a *mirror*: a second variable that only the debugger reads.
//
//     x = a * b;    becomes    x = a * b;  note "assign"(&mirror_of_x, a * b)
//
// The debugger's notes then name the mirror, and LLVM is free to do with the variable what it does
// in a plain run. Only a block that the debugger watches carries the notes out. A variable whose
// address goes where it cannot be followed gets no mirror, and is seen where it is.
#include "frontend/prepare/notes.h"

#include "interp/base/containers.h"

#include <string.h>

// After a memcpy or a memset the whole variable is read back, which must not take too many loads.
enum { MOST_COPIED_BYTES = 1024 };

typedef struct Mirroring {
  const Unit *unit;
  LLVMValueRef variable, mirror;
  LLVMTypeRef type;
  bool is_small;
  LLVMValueRef *writes, *notes; // stb_ds arrays: the instructions that must use the mirror
} Mirroring;

// A choice between two variables, as std::max makes.
static bool is_only_read(LLVMValueRef choice) {
  FOR_EACH_USE (use, choice)
    if (!LLVMIsALoadInst(LLVMGetUser(use)) && !is_note(LLVMGetUser(use), "")) return false;
  return true;
}

static bool find_uses(Mirroring *mirroring, LLVMValueRef address);

static bool follow_use(Mirroring *mirroring, LLVMValueRef user, LLVMValueRef address) {
  if (LLVMIsAGetElementPtrInst(user)) return find_uses(mirroring, user);
  if (LLVMIsASelectInst(user) || LLVMIsAPHINode(user)) return is_only_read(user);
  if (LLVMIsAStoreInst(user)) {
    if (!has_tag(mirroring->unit, user, "cusim.marker")) arrput(mirroring->writes, user);
    return LLVMGetOperand(user, 0) != address;
  }
  if (LLVMIsAMemIntrinsic(user) && LLVMGetOperand(user, 0) == address) {
    arrput(mirroring->writes, user);
    return mirroring->is_small;
  }
  if (is_note(user, NOTE_FOR_DEBUGGER)) arrput(mirroring->notes, user);
  return LLVMIsALoadInst(user) || LLVMIsAMemIntrinsic(user) || is_note(user, "") ||
         starts_with(callee_name(user), "llvm.lifetime.") ||
         starts_with(callee_name(user), "cusim.");
}

// False if something else may write the variable.
static bool find_uses(Mirroring *mirroring, LLVMValueRef address) {
  FOR_EACH_USE (use, address)
    if (!follow_use(mirroring, LLVMGetUser(use), address)) return false;
  return true;
}

// The same place in the mirror, made at the builder. Null for an address that is not the
// variable's.
static LLVMValueRef reflect(const Mirroring *mirroring, LLVMValueRef address) {
  if (address == mirroring->variable) return mirroring->mirror;
  LLVMValueRef base =
      LLVMIsAGetElementPtrInst(address) ? reflect(mirroring, LLVMGetOperand(address, 0)) : nullptr;
  if (!base) return nullptr;
  LLVMValueRef copy = LLVMInstructionClone(address);
  LLVMSetOperand(copy, 0, base);
  LLVMInsertIntoBuilder(mirroring->unit->builder, copy);
  return copy;
}

static bool holds_pointer(LLVMTypeRef type) {
  if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind;
  for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
    if (holds_pointer(LLVMStructGetTypeAtIndex(type, i))) return true;
  return false;
}

// Each pointer gets a note of its own. Then what a lambda has captured can be mirrored in its turn.
static void note_value(const Mirroring *mirroring, LLVMTypeRef type, uint64_t offset) {
  const Unit *unit = mirroring->unit;
  if (LLVMGetTypeKind(type) == LLVMStructTypeKind && holds_pointer(type)) {
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
      note_value(mirroring, LLVMStructGetTypeAtIndex(type, i),
                 offset + LLVMOffsetOfElement(LLVMGetModuleDataLayout(unit->module), type, i));
    return;
  }
  LLVMValueRef operands[] = {
      byte_address(unit, mirroring->mirror, offset),
      LLVMBuildLoad2(unit->builder, type, byte_address(unit, mirroring->variable, offset), "")};
  LLVMSetAlignment(operands[1], 1);
  build_note(unit, NOTE_ASSIGNMENT, operands, COUNT_OF(operands));
}

static void note_write(Mirroring *mirroring, LLVMValueRef write) {
  const Unit *unit = mirroring->unit;
  LLVMPositionBuilderBefore(unit->builder, LLVMGetNextInstruction(write));
  LLVMSetCurrentDebugLocation2(unit->builder, LLVMInstructionGetDebugLoc(write));
  if (!LLVMIsAStoreInst(write)) return note_value(mirroring, mirroring->type, 0);
  LLVMValueRef operands[] = {reflect(mirroring, LLVMGetOperand(write, 1)),
                             LLVMGetOperand(write, 0)};
  build_note(unit, NOTE_ASSIGNMENT, operands, COUNT_OF(operands));
}

// So a reference or a pointer to the variable is, for the debugger, one to its mirror.
static void redirect_note(const Mirroring *mirroring, LLVMValueRef note) {
  build_before(mirroring->unit, note);
  for (int i = 0; i < LLVMGetNumOperands(note); i++) {
    LLVMValueRef reflection = reflect(mirroring, LLVMGetOperand(note, i));
    if (reflection) LLVMSetOperand(note, i, reflection);
  }
}

static void add_mirror(Mirroring *mirroring, LLVMValueRef function) {
  const Unit *unit = mirroring->unit;
  build_at_entry(unit, function);
  mirroring->mirror = LLVMBuildAlloca(unit->builder, mirroring->type, "mirror");
  tag_instruction(unit, mirroring->mirror, MIRROR_TAG);
  unsigned name = metadata_kind(unit, "cusim.variable");
  if (LLVMIsAAllocaInst(mirroring->variable))
    LLVMSetMetadata(mirroring->mirror, name, LLVMGetMetadata(mirroring->variable, name));
  for (ptrdiff_t i = 0; i < arrlen(mirroring->notes); i++)
    redirect_note(mirroring, mirroring->notes[i]);
  for (ptrdiff_t i = 0; i < arrlen(mirroring->writes); i++)
    note_write(mirroring, mirroring->writes[i]);
  if (!LLVMIsAArgument(mirroring->variable)) return;
  // The inliner moves only the allocas that come first.
  LLVMValueRef first = first_instruction(function);
  while (LLVMIsAAllocaInst(first)) first = LLVMGetNextInstruction(first);
  LLVMPositionBuilderBefore(unit->builder, first);
  LLVMSetCurrentDebugLocation2(unit->builder, nullptr);
  note_value(mirroring, mirroring->type, 0);
}

static bool mirror_variable(const Unit *unit, LLVMValueRef function, LLVMValueRef variable,
                            LLVMTypeRef type) {
  uint64_t size = LLVMABISizeOfType(LLVMGetModuleDataLayout(unit->module), type);
  Mirroring mirroring = {unit, variable, .type = type, .is_small = size <= MOST_COPIED_BYTES};
  bool suits = (mirroring.is_small || !LLVMIsAArgument(variable)) &&
               find_uses(&mirroring, variable) && mirroring.notes;
  if (suits) add_mirror(&mirroring, function);
  arrfree(mirroring.writes);
  arrfree(mirroring.notes);
  return suits;
}

bool mirror_variables(const Unit *unit, LLVMValueRef function) {
  if (!unit->preparation->for_debugger) return false;
  bool has_mirrored = false;
  for (LLVMValueRef next = LLVMGetLastInstruction(LLVMGetEntryBasicBlock(function)); next;
       next = LLVMGetPreviousInstruction(next))
    if (LLVMIsAAllocaInst(next) && !has_tag(unit, next, MIRROR_TAG) &&
        LLVMIsAConstantInt(LLVMGetOperand(next, 0)) &&
        LLVMConstIntGetZExtValue(LLVMGetOperand(next, 0)) == 1)
      has_mirrored |= mirror_variable(unit, function, next, LLVMGetAllocatedType(next));
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    if (type_passed_by_value(function, i))
      has_mirrored |= mirror_variable(unit, function, LLVMGetParam(function, i),
                                      type_passed_by_value(function, i));
  return has_mirrored;
}
