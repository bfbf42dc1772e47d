// Rewrites the calls that only NVIDIA's own compiler knows into LLVM's intrinsics and cusim's own.
#include "frontend/prepare/steps.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <string.h>

// NVVM has one intrinsic and an operand for the mode, where LLVM has an intrinsic for each mode.
static const struct {
  const char *name;
  unsigned mode_operand;
  const char *by_mode[17];
} MODAL[] = {
    {"shfl.sync.i32",
     1,
     {"shfl.sync.idx.i32p", "shfl.sync.up.i32p", "shfl.sync.down.i32p", "shfl.sync.bfly.i32p"}},
    {"vote.sync", 1, {"vote.all.sync", "vote.any.sync", "vote.uni.sync", "vote.ballot.sync"}},
    {"membar", 0, {"membar.gl", "membar.cta", "membar.sys", [4] = "fence.sc.cluster"}},
    {"cluster.barrier",
     0,
     {"barrier.cluster.arrive", "barrier.cluster.wait", [16] = "barrier.cluster.arrive.relaxed"}},
};

enum { MOST_ARGUMENTS = 5, NO_OPERAND = MOST_ARGUMENTS };

static LLVMValueRef *calls_of_intrinsic(const Unit *unit, const char *name) {
  return calls_of(LLVMGetNamedFunction(unit->module, text("llvm.nvvm.%s", name)));
}

// A vote gives a ballot and a truth, of which each mode fills in one.
static LLVMValueRef as_result_of(const Unit *unit, LLVMValueRef call, LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(call);
  if (LLVMTypeOf(value) == type) return value;
  bool is_truth = LLVMTypeOf(value) == LLVMInt1TypeInContext(unit->context);
  return LLVMBuildInsertValue(unit->builder, LLVMConstNull(type), value, is_truth, "");
}

static bool takes(LLVMTypeRef signature, const LLVMValueRef *arguments, unsigned count) {
  LLVMTypeRef types[MOST_ARGUMENTS];
  if (LLVMCountParamTypes(signature) != count) return false;
  LLVMGetParamTypes(signature, types);
  for (unsigned i = 0; i < count; i++)
    if (types[i] != LLVMTypeOf(arguments[i])) return false;
  return true;
}

static bool gives(const Unit *unit, LLVMTypeRef signature, LLVMTypeRef wanted) {
  LLVMTypeRef result = LLVMGetReturnType(signature);
  LLVMTypeRef pair[] = {LLVMInt32TypeInContext(unit->context),
                        LLVMInt1TypeInContext(unit->context)};
  return result == wanted || (wanted == LLVMStructTypeInContext(unit->context, pair, 2, false) &&
                              (result == pair[0] || result == pair[1]));
}

// A call of the wrong type stays as it is, and the interpreter reports it by name.
static void redirect(const Unit *unit, LLVMValueRef call, const char *name, unsigned left_out) {
  LLVMValueRef arguments[MOST_ARGUMENTS];
  unsigned count = 0;
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call) && count < MOST_ARGUMENTS; i++)
    if (i != left_out) arguments[count++] = LLVMGetOperand(call, i);
  name = text("llvm.nvvm.%s", name);
  LLVMTypeRef signature =
      LLVMIntrinsicGetType(unit->context, LLVMLookupIntrinsicID(name, strlen(name)), nullptr, 0);
  if (!takes(signature, arguments, count) || !gives(unit, signature, LLVMTypeOf(call))) return;
  build_before(unit, call);
  replace_instruction(
      call, as_result_of(unit, call, build_intrinsic(unit, name, nullptr, arguments, count)));
}

static void choose_modes(const Unit *unit) {
  for (size_t row = 0; row < COUNT_OF(MODAL); row++) {
    LLVMValueRef *calls = calls_of_intrinsic(unit, MODAL[row].name);
    unsigned operand = MODAL[row].mode_operand;
    for (ptrdiff_t i = 0; i < arrlen(calls); i++) {
      if (LLVMGetNumArgOperands(calls[i]) <= operand) continue;
      LLVMValueRef constant = LLVMIsAConstantInt(LLVMGetOperand(calls[i], operand));
      uint64_t mode = constant ? LLVMConstIntGetZExtValue(constant) : UINT64_MAX;
      if (mode < COUNT_OF(MODAL[row].by_mode) && MODAL[row].by_mode[mode])
        redirect(unit, calls[i], MODAL[row].by_mode[mode], operand);
    }
    arrfree(calls);
  }
}

static void rename_intrinsic(const Unit *unit, const char *name, const char *in_llvm) {
  LLVMValueRef *calls = calls_of_intrinsic(unit, name);
  for (ptrdiff_t i = 0; i < arrlen(calls); i++) redirect(unit, calls[i], in_llvm, NO_OPERAND);
  arrfree(calls);
}

// These two are in libcudadevrt. The only group that has a handle is the grid, and 0 is success.
static void call_grid_barrier(const Unit *unit, const char *name, bool synchronises) {
  LLVMValueRef *calls = calls_of(LLVMGetNamedFunction(unit->module, name));
  for (ptrdiff_t i = 0; i < arrlen(calls); i++) {
    LLVMTypeRef type = LLVMTypeOf(calls[i]);
    if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind) continue;
    build_before(unit, calls[i]);
    if (synchronises) build_grid_barrier(unit, "cusim.grid.sync");
    replace_instruction(calls[i], LLVMConstInt(type, !synchronises, false));
  }
  arrfree(calls);
}

void lower_nvvm_calls(const Unit *unit) {
  choose_modes(unit);
  rename_intrinsic(unit, "match.all.sync.i32", "match.all.sync.i32p");
  rename_intrinsic(unit, "match.all.sync.i64", "match.all.sync.i64p");
  call_grid_barrier(unit, "cudaCGGetIntrinsicHandle", false);
  call_grid_barrier(unit, "cudaCGSynchronize", true);
}
