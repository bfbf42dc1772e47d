// Rewrites the places where clang's IR says something other than CUDA does, or less.
#include "frontend/prepare/steps.h"

#include "frontend/prepare/source_types.h"
#include "interp/base/containers.h"
#include "interp/base/embedded.h"
#include "interp/base/text.h"
#include "interp/code/address.h"

#include <string.h>

static unsigned scope_named(const Unit *unit, const char *name) {
  return LLVMGetSyncScopeID(unit->context, name, strlen(name));
}

static LLVMAtomicRMWBinOp scoped_operation(const char *name, bool is_unsigned) {
  if (starts_with(name, "add.gen.f")) return LLVMAtomicRMWBinOpFAdd;
  if (starts_with(name, "add")) return LLVMAtomicRMWBinOpAdd;
  if (starts_with(name, "and")) return LLVMAtomicRMWBinOpAnd;
  if (starts_with(name, "or")) return LLVMAtomicRMWBinOpOr;
  if (starts_with(name, "xor")) return LLVMAtomicRMWBinOpXor;
  if (starts_with(name, "inc")) return LLVMAtomicRMWBinOpUIncWrap;
  if (starts_with(name, "dec")) return LLVMAtomicRMWBinOpUDecWrap;
  if (starts_with(name, "max")) return is_unsigned ? LLVMAtomicRMWBinOpUMax : LLVMAtomicRMWBinOpMax;
  if (starts_with(name, "min")) return is_unsigned ? LLVMAtomicRMWBinOpUMin : LLVMAtomicRMWBinOpMin;
  return LLVMAtomicRMWBinOpXchg;
}

// The scoped intrinsics have no unsigned minimum or maximum: only the wrapper's name tells.
static void lower_scoped_atomic(const Unit *unit, LLVMValueRef call, const char *name) {
  unsigned scope = scope_named(unit, strstr(name, ".cta") ? "block" : "");
  const char *wrapper = name_of(function_of(call));
  bool is_unsigned = strstr(wrapper, "__uAtomic") || strstr(wrapper, "__ullAtomic");
  LLVMValueRef address = LLVMGetOperand(call, 0), value = LLVMGetOperand(call, 1), old;
  LLVMAtomicOrdering relaxed = LLVMAtomicOrderingMonotonic;
  build_before(unit, call);
  if (starts_with(name, "cas")) {
    old = LLVMBuildAtomicCmpXchgSyncScope(unit->builder, address, value, LLVMGetOperand(call, 2),
                                          relaxed, relaxed, scope);
    old = LLVMBuildExtractValue(unit->builder, old, 0, "");
  } else {
    old = LLVMBuildAtomicRMWSyncScope(unit->builder, scoped_operation(name, is_unsigned), address,
                                      value, relaxed, scope);
  }
  replace_instruction(call, old);
}

void relax_atomic(const Unit *unit, LLVMValueRef atomic) {
  if (LLVMIsAAtomicRMWInst(atomic)) {
    LLVMSetOrdering(atomic, LLVMAtomicOrderingMonotonic);
  } else {
    LLVMSetCmpXchgSuccessOrdering(atomic, LLVMAtomicOrderingMonotonic);
    LLVMSetCmpXchgFailureOrdering(atomic, LLVMAtomicOrderingMonotonic);
  }
  LLVMSetAtomicSyncScopeID(atomic, scope_named(unit, "device"));
}

// clang's __iAtomicAdd and its kin are sequentially consistent at system scope, which would hide
// every missing fence. CUDA's are relaxed, at device scope.
void relax_atomics(const Unit *unit) {
  static const char scoped[] = "llvm.nvvm.atomic.";
  FOR_EACH_FUNCTION (function, unit->module) {
    const char *name = name_of(function);
    if (!starts_with(name, "_ZL") || !strstr(name, "Atomic") || !strstr(name, "__") ||
        !is_library_function(unit, function))
      continue;
    FOR_EACH_INSTRUCTION (instruction, function) {
      if (starts_with(callee_name(instruction), scoped))
        lower_scoped_atomic(unit, instruction, callee_name(instruction) + strlen(scoped));
      else if (LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction))
        relax_atomic(unit, instruction);
    }
  }
}

void build_grid_barrier(const Unit *unit, const char *name) {
  LLVMValueRef barrier = declare(
      unit, name, LLVMFunctionType(LLVMVoidTypeInContext(unit->context), nullptr, 0, false));
  add_attribute(unit, barrier, "convergent", 0);
  build_call(unit, barrier, nullptr, 0);
}

// The header's grid barrier spins on a word in memory. The scheduler does better with a call.
void call_grid_barriers(const Unit *unit) {
  static const char *const members[][2] = {{"10grid_group4syncE", "cusim.grid.sync"},
                                           {"10grid_group14barrier_arriveE", "cusim.grid.arrive"},
                                           {"10grid_group12barrier_waitE", "cusim.grid.wait"}};
  FOR_EACH_FUNCTION (function, unit->module) {
    if (!starts_with(name_of(function), "_ZNK18cooperative_groups")) continue;
    for (size_t member = 0; member < COUNT_OF(members); member++) {
      if (!strstr(name_of(function), members[member][0])) continue;
      LLVMValueRef *calls = calls_of(function);
      for (ptrdiff_t i = 0; i < arrlen(calls); i++) {
        build_before(unit, calls[i]);
        build_grid_barrier(unit, members[member][1]);
        // Only barrier_arrive has a result, a token that the scheduler has no need of.
        bool used = LLVMGetFirstUse(calls[i]);
        replace_instruction(calls[i], used ? LLVMConstNull(LLVMTypeOf(calls[i])) : nullptr);
      }
      arrfree(calls);
    }
  }
}

// What a program promises the compiler may be false, and LLVM would then delete the evidence.
void drop_assumptions(const Unit *unit) {
  LLVMValueRef *calls = calls_of(LLVMGetNamedFunction(unit->module, "llvm.assume"));
  for (ptrdiff_t i = 0; i < arrlen(calls); i++) LLVMInstructionEraseFromParent(calls[i]);
  arrfree(calls);
  FOR_EACH_FUNCTION (function, unit->module) {
    if (is_library_function(unit, function)) continue;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
      LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
      if (!LLVMIsAUnreachableInst(last)) continue;
      build_before(unit, last);
      build_intrinsic(unit, "llvm.trap", nullptr, nullptr, 0);
    }
  }
}

// The asm statement of __ldg for halves claims to touch no memory, so LLVM would merge two such
// loads or move one out of a loop, past the write that makes it a bug.
void keep_read_only_load(LLVMValueRef instruction) {
  if (!LLVMIsACallInst(instruction) || !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction))) return;
  static const char load[] = "ld.global.nc";
  size_t length;
  const char *assembly = LLVMGetInlineAsmAsmString(LLVMGetCalledValue(instruction), &length);
  if (memmem(assembly, length, load, strlen(load)))
    LLVMRemoveCallSiteEnumAttribute(instruction, LLVMAttributeFunctionIndex,
                                    LLVMGetEnumAttributeKindForName("memory", strlen("memory")));
}

// clang folds 1 << 32 to poison, and all that is computed from it too, so nvcc's value is lost.
// A call stands in, which the interpreter refuses if anything has kept it.
void mark_undefined_constants(const Unit *unit, LLVMValueRef function) {
  if (is_library_function(unit, function)) return;
  FOR_EACH_INSTRUCTION (instruction, function) {
    if (LLVMIsAPHINode(instruction) || LLVMIsASelectInst(instruction)) continue;
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
      LLVMValueRef operand = LLVMGetOperand(instruction, i);
      LLVMTypeRef type = LLVMTypeOf(operand);
      if (!LLVMIsPoison(operand) || LLVMGetTypeKind(type) != LLVMIntegerTypeKind) continue;
      LLVMValueRef marker = declare(unit, text("cusim.poison.i%u", LLVMGetIntTypeWidth(type)),
                                    LLVMFunctionType(type, nullptr, 0, false));
      add_attribute(unit, marker, "memory", 0);
      add_attribute(unit, marker, "willreturn", 0);
      build_before(unit, instruction);
      LLVMSetOperand(instruction, i, build_call(unit, marker, nullptr, 0));
    }
  }
}

static LLVMValueRef without_casts(LLVMValueRef constant) {
  while (LLVMIsAConstantExpr(constant)) constant = LLVMGetOperand(constant, 0);
  return constant;
}

// On a GPU such a call is undefined. Here it becomes one that the interpreter reports by name.
static void refuse_host_function(const Unit *unit, LLVMValueRef function) {
  LLVMTypeRef type = LLVMGlobalGetValueType(function);
  LLVMValueRef stub = LLVMAddFunction(unit->module, "", type);
  LLVMPositionBuilderAtEnd(unit->builder, LLVMAppendBasicBlockInContext(unit->context, stub, ""));
  LLVMSetCurrentDebugLocation2(unit->builder, nullptr);
  LLVMTypeRef plain = LLVMFunctionType(LLVMVoidTypeInContext(unit->context), nullptr, 0, false);
  build_call(unit, declare(unit, text(HOST_FUNCTION_MARK ".%s", name_of(function)), plain), nullptr,
             0);
  LLVMBuildUnreachable(unit->builder);
  LLVMReplaceAllUsesWith(function, stub);
}

// An annotation's only argument, if it has one, is three sizes: see
// frontend/include/cusim/clusters.h.
static const char *sizes_in_annotation(LLVMValueRef row) {
  enum { ARGUMENTS = 4 };
  LLVMValueRef arguments = without_casts(LLVMGetOperand(row, ARGUMENTS));
  if (!LLVMIsAGlobalVariable(arguments)) return "";
  LLVMValueRef sizes = LLVMGetAggregateElement(LLVMGetInitializer(arguments), 0);
  unsigned values[3];
  for (unsigned i = 0; i < COUNT_OF(values); i++)
    values[i] = LLVMConstIntGetZExtValue(LLVMGetAggregateElement(sizes, i));
  return text("%u,%u,%u", values[0], values[1], values[2]);
}

// The prelude spells __managed__ and a kernel's clusters as annotations, and a repair so marks the
// host's functions.
void apply_annotations(const Unit *unit) {
  LLVMValueRef table = LLVMGetNamedGlobal(unit->module, "llvm.global.annotations");
  if (!table) return;
  LLVMValueRef rows = LLVMGetInitializer(table), *of_host = nullptr;
  for (int i = 0; i < LLVMGetNumOperands(rows); i++) {
    LLVMValueRef row = LLVMGetOperand(rows, i);
    LLVMValueRef global = without_casts(LLVMGetOperand(row, 0));
    LLVMValueRef string = LLVMGetInitializer(without_casts(LLVMGetOperand(row, 1)));
    size_t length;
    const char *mark = LLVMIsAConstantDataArray(string) ? LLVMGetAsString(string, &length) : "";
    if (LLVMIsAGlobalVariable(global) && !strcmp(mark, "cusim.managed"))
      LLVMGlobalSetMetadata(global, metadata_kind(unit, "cusim.managed"),
                            LLVMMDNodeInContext2(unit->context, nullptr, 0));
    if (LLVMIsAFunction(global) && !LLVMIsDeclaration(global) && !strcmp(mark, HOST_FUNCTION_MARK))
      arrput(of_host, global);
    if (LLVMIsAFunction(global) && starts_with(mark, "nvvm."))
      LLVMAddTargetDependentFunctionAttr(global, mark, sizes_in_annotation(row));
  }
  LLVMDeleteGlobal(table);
  while (arrlen(of_host)) refuse_host_function(unit, arrpop(of_host));
  arrfree(of_host);
}

// clang takes a static __constant__ variable for fixed, unless host code in the same file names it.
// But a program that has loaded the module can set it, through cuModuleGetGlobal.
void keep_constants_settable(const Unit *unit) {
  for (LLVMValueRef global = LLVMGetFirstGlobal(unit->module); global;
       global = LLVMGetNextGlobal(global)) {
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(global)) != SPACE_CONSTANT) continue;
    LLVMValueRef declaration = global_declaration(unit, global);
    if (*source_variable_name(declaration) && source_variable_is_writable(declaration))
      LLVMSetExternallyInitialized(global, true);
  }
}

void record_system_directories(const Unit *unit) {
  Words directories = unit->preparation->system_directories;
  for (size_t i = 0; i < directories.count; i++) {
    LLVMMetadataRef text = metadata_text(unit, directories.items[i]);
    LLVMAddNamedMetadataOperand(
        unit->module, PREPARED_MARK,
        LLVMMetadataAsValue(unit->context, LLVMMDNodeInContext2(unit->context, &text, 1)));
  }
}

// In relocatable code, clang renames a static variable once it sees the host use it, and leaves the
// device code that came before with a variable of the old name.
void join_renamed_statics(LLVMModuleRef module) {
  for (LLVMValueRef global = LLVMGetFirstGlobal(module); global;
       global = LLVMGetNextGlobal(global)) {
    const char *name = name_of(global), *suffix = strstr(name, "__static__");
    LLVMValueRef old = suffix ? LLVMGetNamedGlobalWithLength(module, name, suffix - name) : nullptr;
    if (!old || LLVMTypeOf(old) != LLVMTypeOf(global)) continue;
    LLVMReplaceAllUsesWith(old, global);
    LLVMDeleteGlobal(old);
  }
}
