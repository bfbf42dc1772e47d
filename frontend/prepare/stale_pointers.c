// A variable that is declared in a loop has the same address in every trip, so its lifetime markers
// cannot show this fault:
//
//     int *previous = nullptr;
//     for (...) { int value = ...; if (previous) use(*previous); previous = &value; }
//
// So a pointer that is given the address of an inner variable gets two flags: whether it holds that
// address, and whether the variable has been declared anew since. Each access through the pointer
// shows the second to a call of cusim.stale, which only the check of dead locals decodes.
#include "frontend/prepare/steps.h"

#include "interp/base/containers.h"

#include <string.h>

static const char stale_name[] = "cusim.stale";

typedef struct Watch {
  const Unit *unit;
  LLVMValueRef variable;
  LLVMTypeRef flag_type;
  LLVMValueRef points_there, is_stale; // the flags' addresses
} Watch;

static LLVMValueRef base_of(LLVMValueRef address) {
  while (LLVMIsAGetElementPtrInst(address)) address = LLVMGetOperand(address, 0);
  return address;
}

static void set_flags(const Watch *watch, bool points_there) {
  LLVMBuilderRef builder = watch->unit->builder;
  LLVMBuildStore(builder, LLVMConstInt(watch->flag_type, points_there, false), watch->points_there);
  LLVMBuildStore(builder, LLVMConstNull(watch->flag_type), watch->is_stale);
}

// The flag goes with the value that was loaded, since the pointer may change before that is used.
static void show_flag_to_accesses(const Watch *watch, LLVMValueRef address, LLVMValueRef flag) {
  const Unit *unit = watch->unit;
  FOR_EACH_USE (use, address) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAGetElementPtrInst(user)) show_flag_to_accesses(watch, user, flag);
    if (!LLVMIsALoadInst(user) && !LLVMIsAMemIntrinsic(user) &&
        !(LLVMIsAStoreInst(user) && LLVMGetOperand(user, 1) == address))
      continue;
    LLVMTypeRef parameters[] = {watch->flag_type, LLVMTypeOf(watch->variable)};
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(unit->context), parameters, 2, false);
    build_before(unit, user);
    build_call(unit, declare(unit, stale_name, type), (LLVMValueRef[]){flag, watch->variable}, 2);
  }
}

static void watch_pointer(const Unit *unit, LLVMValueRef pointer, LLVMValueRef start) {
  LLVMBuilderRef builder = unit->builder;
  Watch watch = {unit, LLVMGetOperand(start, 0), .flag_type = LLVMInt1TypeInContext(unit->context)};
  build_at_entry(unit, function_of(start));
  watch.points_there = LLVMBuildAlloca(builder, watch.flag_type, "points.there");
  watch.is_stale = LLVMBuildAlloca(builder, watch.flag_type, "is.stale");
  LLVMValueRef first = first_instruction(function_of(start));
  while (LLVMIsAAllocaInst(first)) first = LLVMGetNextInstruction(first);
  build_before(unit, first);
  set_flags(&watch, false);
  build_before(unit, start);
  LLVMBuildStore(builder, LLVMBuildLoad2(builder, watch.flag_type, watch.points_there, ""),
                 watch.is_stale);
  FOR_EACH_USE (use, pointer) {
    LLVMValueRef user = LLVMGetUser(use);
    build_before(unit, user);
    if (LLVMIsAStoreInst(user))
      set_flags(&watch, base_of(LLVMGetOperand(user, 0)) == watch.variable);
    else
      show_flag_to_accesses(&watch, user,
                            LLVMBuildLoad2(builder, watch.flag_type, watch.is_stale, ""));
  }
}

// It must be a variable that only plain assignments change, and that the inner block does not own.
static bool is_outer_pointer(const Unit *unit, LLVMValueRef pointer, LLVMValueRef start) {
  if (!LLVMIsAAllocaInst(pointer) || !is_only_loaded_and_stored(pointer)) return false;
  FOR_EACH_USE (use, pointer)
    if (lies_outside(unit, LLVMGetUser(use), start)) return true;
  return false;
}

static void find_outer_pointers(const Unit *unit, LLVMValueRef address, LLVMValueRef start,
                                LLVMValueRef **found) {
  FOR_EACH_USE (use, address) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAGetElementPtrInst(user)) find_outer_pointers(unit, user, start, found);
    if (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == address &&
        is_outer_pointer(unit, LLVMGetOperand(user, 1), start))
      arrput(*found, LLVMGetOperand(user, 1));
  }
}

void watch_outer_pointers(const Unit *unit, LLVMValueRef start) {
  LLVMValueRef *pointers = nullptr;
  find_outer_pointers(unit, LLVMGetOperand(start, 0), start, &pointers);
  for (size_t i = 0; i < arrlenu(pointers); i++) watch_pointer(unit, pointers[i], start);
  arrfree(pointers);
}

void drop_needless_stale_calls(LLVMValueRef function) {
  FOR_EACH_INSTRUCTION (call, function)
    if (!strcmp(callee_name(call), stale_name) && LLVMIsNull(LLVMGetOperand(call, 0)))
      LLVMInstructionEraseFromParent(call);
}
