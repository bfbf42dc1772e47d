// Brings IR that another compiler has made into the form that the preparation expects of clang's.
#include "frontend/prepare/notes.h"

#include "interp/base/attributes.h"
#include "interp/base/containers.h"

#include <string.h>

#include "interp/code/address.h"

// LLVM links only modules that agree on these.
static void set_target(LLVMModuleRef module) {
  LLVMSetTarget(module, "nvptx64-nvidia-cuda");
  // Triton's pointers to shared memory have 32 bits, and its offsets count on that.
  if (LLVMPointerSizeForAS(LLVMGetModuleDataLayout(module), SPACE_SHARED) == 4) return;
  LLVMSetDataLayout(module, "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64");
}

// `alloca float, i64 8` becomes `alloca [8 x float]`, so that its type tells its size.
static LLVMValueRef with_whole_type(const Unit *unit, LLVMValueRef variable) {
  uint64_t count = LLVMConstIntGetZExtValue(LLVMGetOperand(variable, 0));
  if (count == 1) return variable;
  build_before(unit, variable);
  LLVMValueRef array =
      LLVMBuildAlloca(unit->builder, LLVMArrayType2(LLVMGetAllocatedType(variable), count), "");
  LLVMSetAlignment(array, LLVMGetAlignment(variable));
  replace_instruction(variable, array);
  return array;
}

// Without debug information nothing says which variables are the user's, so every array is pinned.
static void pin_array(const Unit *unit, LLVMValueRef variable) {
  if (!LLVMIsAConstantInt(LLVMGetOperand(variable, 0)) ||
      LLVMGetPointerAddressSpace(LLVMTypeOf(variable)))
    return;
  variable = with_whole_type(unit, variable);
  if (LLVMGetTypeKind(LLVMGetAllocatedType(variable)) != LLVMArrayTypeKind) return;
  build_before(unit, LLVMGetNextInstruction(variable));
  pin_variable(unit, variable, false);
}

// A store of a whole array would take an operation for each element.
static void clear_with_memset(const Unit *unit, LLVMValueRef store) {
  LLVMValueRef value = LLVMGetOperand(store, 0);
  LLVMTypeRef type = LLVMTypeOf(value);
  if (LLVMGetTypeKind(type) != LLVMArrayTypeKind || !LLVMIsNull(value) || LLVMGetVolatile(store))
    return;
  uint64_t size = LLVMABISizeOfType(LLVMGetModuleDataLayout(unit->module), type);
  build_before(unit, store);
  LLVMBuildMemSet(
      unit->builder, LLVMGetOperand(store, 1), LLVMConstNull(LLVMInt8TypeInContext(unit->context)),
      LLVMConstInt(LLVMInt64TypeInContext(unit->context), size, false), LLVMGetAlignment(store));
  LLVMInstructionEraseFromParent(store);
}

static void adopt_locals(const Unit *unit, LLVMValueRef function) {
  FOR_EACH_INSTRUCTION (instruction, function) {
    if (LLVMIsAAllocaInst(instruction))
      pin_array(unit, instruction);
    else if (LLVMIsAStoreInst(instruction))
      clear_with_memset(unit, instruction);
  }
}

// What was put into that part of an aggregate, or null. instsimplify looks only one level deep.
static LLVMValueRef find_part(LLVMValueRef whole, const unsigned *path, unsigned length) {
  while (length && whole) {
    unsigned depth = LLVMIsAInsertValueInst(whole) ? LLVMGetNumIndices(whole) : 1;
    if (LLVMIsAConstant(whole)) {
      whole = LLVMGetAggregateElement(whole, *path);
    } else if (!LLVMIsAInsertValueInst(whole) || depth > length) {
      return nullptr;
    } else {
      bool is_there = !memcmp(path, LLVMGetIndices(whole), depth * sizeof *path);
      whole = LLVMGetOperand(whole, is_there);
      if (!is_there) continue;
    }
    path += depth;
    length -= depth;
  }
  return whole;
}

// Numba steps through a strided array by sums of integers. With pointers, the check of bounds knows
// which array an address came from.
static void restore_pointer(const Unit *unit, LLVMValueRef cast) {
  LLVMValueRef sum = LLVMGetOperand(cast, 0);
  if (operation_of(sum) != LLVMAdd || operation_of(LLVMGetOperand(sum, 0)) != LLVMPtrToInt) return;
  LLVMValueRef base = LLVMGetOperand(LLVMGetOperand(sum, 0), 0), offset = LLVMGetOperand(sum, 1);
  if (LLVMTypeOf(base) != LLVMTypeOf(cast) ||
      LLVMTypeOf(offset) != LLVMInt64TypeInContext(unit->context))
    return;
  build_before(unit, cast);
  LLVMTypeRef byte = LLVMInt8TypeInContext(unit->context);
  replace_instruction(cast, LLVMBuildGEP2(unit->builder, byte, base, &offset, 1, ""));
}

// Numba keeps every value in memory at first, mostly as a part of a structure.
static void move_to_registers(const Unit *unit, LLVMValueRef function) {
  run_passes(unit, function, "sroa<preserve-cfg>,instsimplify");
  FOR_EACH_INSTRUCTION (instruction, function) {
    if (!LLVMIsAExtractValueInst(instruction)) continue;
    LLVMValueRef part = find_part(LLVMGetOperand(instruction, 0), LLVMGetIndices(instruction),
                                  LLVMGetNumIndices(instruction));
    if (part) replace_instruction(instruction, part);
  }
}

static void adopt_nvvm_function(const Unit *unit, LLVMValueRef function) {
  apply_nvvm_meaning(unit, function);
  FOR_EACH_INSTRUCTION (cast, function)
    if (LLVMIsAIntToPtrInst(cast)) restore_pointer(unit, cast);
  run_passes(unit, function, "unreachableblockelim");
  // Such a part may point to another variable, as an iterator's does.
  for (int round = 0; round < 2; round++) move_to_registers(unit, function);
  read_numba_names(unit, function);
  mirror_numba_variables(unit, function);
  do run_passes(unit, function, "instsimplify,adce," TIDY_BRANCHES);
  while (join_iterator_tests(unit, function));
}

void adopt_foreign_module(const Unit *unit) {
  bool is_nvvm = is_nvvm_ir(unit->module);
  set_target(unit->module);
  mark_managed_variables(unit);
  FOR_EACH_FUNCTION (function, unit->module) {
    if (LLVMIsDeclaration(function)) continue;
    add_text_attribute(unit, function, LLVMAttributeFunctionIndex, ATTRIBUTE_FOREIGN, "");
    adopt_float_casts(unit, function);
    adopt_locals(unit, function);
    if (is_nvvm) adopt_nvvm_function(unit, function);
  }
  lower_nvvm_calls(unit);
}

static bool differs_by_result(LLVMValueRef call, LLVMValueRef function) {
  if (LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMVoidTypeKind ||
      LLVMGetNumArgOperands(call) != LLVMCountParams(function))
    return false;
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    if (LLVMTypeOf(LLVMGetOperand(call, i)) != LLVMTypeOf(LLVMGetParam(function, i))) return false;
  return true;
}

// Numba declares a function of C's that returns nothing as one that returns None, a null pointer.
void drop_absent_results(const Unit *unit, LLVMValueRef function) {
  if (LLVMGetTypeKind(LLVMGetReturnType(LLVMGlobalGetValueType(function))) != LLVMVoidTypeKind)
    return;
  LLVMValueRef *calls = calls_of(function), *arguments = nullptr;
  for (ptrdiff_t i = 0; i < arrlen(calls); i++) {
    if (!differs_by_result(calls[i], function)) continue;
    arrsetlen(arguments, LLVMCountParams(function));
    for (unsigned k = 0; k < arrlenu(arguments); k++) arguments[k] = LLVMGetOperand(calls[i], k);
    build_before(unit, calls[i]);
    build_call(unit, function, arguments, arrlenu(arguments));
    replace_instruction(calls[i], LLVMConstNull(LLVMTypeOf(calls[i])));
  }
  arrfree(calls);
  arrfree(arguments);
}
