// Conversions that C++ leaves open when the value is out of range. A GPU saturates a float at 32 or
// 64 bits and cuts a narrower integer from that, so (unsigned char)300.f is 44.
//
// clang writes casts that saturate at their own width. Those are kept while LLVM's passes run,
// since it would fold a plain cast that is out of range to poison.
#include "frontend/prepare/steps.h"
#include "interp/base/text.h"

static bool is_signed_cast(LLVMValueRef instruction) {
  return starts_with(callee_name(instruction), "llvm.fptosi.sat.i");
}

static bool is_cast(LLVMValueRef instruction) {
  return is_signed_cast(instruction) || starts_with(callee_name(instruction), "llvm.fptoui.sat.i");
}

void widen_float_casts(const Unit *unit, LLVMValueRef function) {
  FOR_EACH_INSTRUCTION (cast, function) {
    if (!is_cast(cast) || LLVMGetIntTypeWidth(LLVMTypeOf(cast)) >= 32) continue;
    LLVMValueRef real = LLVMGetOperand(cast, 0);
    LLVMTypeRef types[] = {LLVMInt32TypeInContext(unit->context), LLVMTypeOf(real)};
    LLVMValueRef wider = LLVMGetIntrinsicDeclaration(
        unit->module, LLVMGetIntrinsicID(LLVMGetCalledValue(cast)), types, 2);
    build_before(unit, cast);
    replace_instruction(cast, LLVMBuildTrunc(unit->builder, build_call(unit, wider, &real, 1),
                                             LLVMTypeOf(cast), ""));
  }
}

// The interpreter gives a plain cast the GPU's meaning, NaN included.
void restore_float_casts(const Unit *unit, LLVMValueRef function) {
  FOR_EACH_INSTRUCTION (cast, function) {
    if (!is_cast(cast)) continue;
    build_before(unit, cast);
    replace_instruction(cast,
                        LLVMBuildCast(unit->builder, is_signed_cast(cast) ? LLVMFPToSI : LLVMFPToUI,
                                      LLVMGetOperand(cast, 0), LLVMTypeOf(cast), ""));
  }
}

// A bool in memory is true if any bit is set. clang looks at the lowest alone.
void test_whole_bools(const Unit *unit, LLVMValueRef function) {
  FOR_EACH_INSTRUCTION (cut, function) {
    if (!LLVMIsATruncInst(cut) || LLVMTypeOf(cut) != LLVMInt1TypeInContext(unit->context) ||
        !starts_with(name_of(cut), "loadedv"))
      continue;
    build_before(unit, cut);
    replace_instruction(cut, LLVMBuildIsNotNull(unit->builder, LLVMGetOperand(cut, 0), "tobool"));
  }
}
