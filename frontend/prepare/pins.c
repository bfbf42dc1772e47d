// Keeps a local variable in memory until every access to it is known to lie inside it. LLVM's SROA
// would delete an access that does not, and with it the bug. A pin is a call that takes the
// variable's address, which SROA cannot see past. It also stays while an access may come after the
// end of the variable's life.
#include "frontend/prepare/steps.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <llvm-c/Target.h>
#include <string.h>

static const char pin_name[] = "cusim.pin";

typedef struct ObjectExtent {
  LLVMTargetDataRef layout;
  uint64_t size;
  LLVMValueRef **accesses; // an stb_ds array to append them to, or null
} ObjectExtent;

static bool fits(const ObjectExtent *extent, uint64_t offset, uint64_t size) {
  return offset <= extent->size && size <= extent->size - offset;
}

static bool accesses_are_safe(const ObjectExtent *extent, LLVMValueRef address, uint64_t offset);

static bool access_is_safe(const ObjectExtent *extent, LLVMValueRef user, LLVMValueRef address,
                           uint64_t offset) {
  if (LLVMIsAGetElementPtrInst(user))
    return add_constant_offset(extent->layout, user, &offset) &&
           accesses_are_safe(extent, user, offset);
  bool is_plain = LLVMIsALoadInst(user) || LLVMIsAStoreInst(user);
  if (extent->accesses && (is_plain || LLVMIsAMemIntrinsic(user))) arrput(*extent->accesses, user);
  if (is_plain) {
    LLVMValueRef value = LLVMIsALoadInst(user) ? user : LLVMGetOperand(user, 0);
    return value != address && offset % LLVMGetAlignment(user) == 0 &&
           fits(extent, offset, LLVMStoreSizeOfType(extent->layout, LLVMTypeOf(value)));
  }
  if (LLVMIsAMemIntrinsic(user)) {
    LLVMValueRef size = LLVMGetOperand(user, 2);
    return LLVMIsAConstantInt(size) && fits(extent, offset, LLVMConstIntGetZExtValue(size));
  }
  // A choice between two variables, as std::max makes, is safe if what follows is safe for each.
  if (LLVMIsASelectInst(user)) return accesses_are_safe(extent, user, offset);
  if (LLVMIsAPHINode(user)) {
    FOR_EACH_USE (use, user)
      if (!LLVMIsALoadInst(LLVMGetUser(use))) return false;
    return accesses_are_safe(extent, user, offset);
  }
  return !strcmp(callee_name(user), pin_name) || starts_with(callee_name(user), "llvm.lifetime.");
}

static bool accesses_are_safe(const ObjectExtent *extent, LLVMValueRef address, uint64_t offset) {
  FOR_EACH_USE (use, address)
    if (!access_is_safe(extent, LLVMGetUser(use), address, offset)) return false;
  return true;
}

static bool is_safe(const Unit *unit, LLVMValueRef object, LLVMTypeRef type,
                    LLVMValueRef **accesses) {
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(unit->module);
  return accesses_are_safe(&(ObjectExtent){layout, LLVMABISizeOfType(layout, type), accesses},
                           object, 0);
}

void pin_variable(const Unit *unit, LLVMValueRef variable, bool is_fresh) {
  if (is_safe(unit, variable, LLVMGetAllocatedType(variable), nullptr)) return;
  // clang's own lifetime markers are off, since they turn each break and return into a switch.
  if (is_fresh) build_intrinsic(unit, "llvm.lifetime.start", LLVMTypeOf(variable), &variable, 1);
  LLVMTypeRef parameter = LLVMTypeOf(variable);
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(unit->context), &parameter, 1, false);
  build_call(unit, declare(unit, pin_name, type), &variable, 1);
}

static bool can_release(const Unit *unit, LLVMValueRef variable, InstructionOrder **order) {
  LLVMValueRef *accesses = nullptr;
  bool can = is_safe(unit, variable, LLVMGetAllocatedType(variable), &accesses) &&
             !may_be_dead_at(order, variable, accesses, false);
  arrfree(accesses);
  return can;
}

bool release_safe_variables(const Unit *unit, LLVMValueRef function) {
  drop_needless_stale_calls(function);
  InstructionOrder *order = nullptr;
  bool released = false;
  FOR_EACH_INSTRUCTION (instruction, function) {
    if (strcmp(callee_name(instruction), pin_name) != 0) continue;
    LLVMValueRef variable = LLVMGetOperand(instruction, 0);
    if (LLVMIsAAllocaInst(variable) && can_release(unit, variable, &order)) {
      LLVMInstructionEraseFromParent(instruction);
      released = true;
    }
  }
  hmfree(order);
  return released;
}

void remove_pins(const Unit *unit) {
  LLVMValueRef *pins = calls_of(LLVMGetNamedFunction(unit->module, pin_name));
  for (ptrdiff_t i = 0; i < arrlen(pins); i++) LLVMInstructionEraseFromParent(pins[i]);
  arrfree(pins);
}

// With a copy that SROA can split, each field is read once, not in every turn of a loop.
void copy_struct_parameters(const Unit *unit, LLVMValueRef kernel) {
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(unit->module);
  for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
    LLVMValueRef parameter = LLVMGetParam(kernel, i);
    LLVMTypeRef type = type_passed_by_value(kernel, i);
    if (!type || !is_safe(unit, parameter, type, nullptr)) continue;
    build_at_entry(unit, kernel);
    LLVMValueRef copy = LLVMBuildAlloca(unit->builder, type, name_of(parameter));
    LLVMReplaceAllUsesWith(parameter, copy);
    unsigned alignment = LLVMABIAlignmentOfType(layout, type);
    LLVMSetAlignment(copy, 16);
    LLVMBuildMemCpy(unit->builder, copy, alignment, parameter, alignment,
                    LLVMConstInt(LLVMInt64TypeInContext(unit->context),
                                 LLVMABISizeOfType(layout, type), false));
  }
}
