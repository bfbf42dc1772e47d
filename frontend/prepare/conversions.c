// Conversions that C++ leaves open when the value is out of range. A GPU saturates a float at 32 or
// 64 bits and cuts a narrower integer from that, so (unsigned char)300.f is 44.
//
// clang writes casts that saturate at their own width. Those are kept while LLVM's passes run,
// since it would fold a plain cast that is out of range to poison.
#include "frontend/prepare/steps.h"
#include "interp/base/text.h"

#include <string.h>

static bool is_signed_cast(LLVMValueRef instruction) {
  return starts_with(callee_name(instruction), "llvm.fptosi.sat.i");
}

static bool is_cast(LLVMValueRef instruction) {
  return is_signed_cast(instruction) || starts_with(callee_name(instruction), "llvm.fptoui.sat.i");
}

static LLVMValueRef build_saturating(const Unit *unit, bool is_signed, LLVMValueRef real,
                                     LLVMTypeRef integer) {
  const char *name = is_signed ? "llvm.fptosi.sat" : "llvm.fptoui.sat";
  LLVMValueRef function =
      LLVMGetIntrinsicDeclaration(unit->module, LLVMLookupIntrinsicID(name, strlen(name)),
                                  (LLVMTypeRef[]){integer, LLVMTypeOf(real)}, 2);
  return build_call(unit, function, &real, 1);
}

// LLVM's own meaning of the intrinsic, spelt so that it survives being taken for clang's cast.
static LLVMValueRef build_strictly_saturating(const Unit *unit, LLVMValueRef cast) {
  LLVMValueRef real = LLVMGetOperand(cast, 0);
  LLVMTypeRef type = LLVMTypeOf(cast), word = LLVMInt32TypeInContext(unit->context);
  bool is_signed = is_signed_cast(cast);
  unsigned width = LLVMGetIntTypeWidth(type);
  LLVMValueRef result = build_saturating(unit, is_signed, real, width < 32 ? word : type);
  if (width < 32) {
    uint64_t most = (1ULL << (width - is_signed)) - 1;
    result = build_intrinsic(unit, is_signed ? "llvm.smin" : "llvm.umin", word,
                             (LLVMValueRef[]){result, LLVMConstInt(word, most, false)}, 2);
    if (is_signed)
      result = build_intrinsic(unit, "llvm.smax", word,
                               (LLVMValueRef[]){result, LLVMConstInt(word, ~most, true)}, 2);
    result = LLVMBuildTrunc(unit->builder, result, type, "");
  }
  LLVMValueRef is_nan = LLVMBuildFCmp(unit->builder, LLVMRealUNO, real, real, "");
  return LLVMBuildSelect(unit->builder, is_nan, LLVMConstNull(type), result, "");
}

void adopt_float_casts(const Unit *unit, LLVMValueRef function) {
  FOR_EACH_INSTRUCTION (cast, function) {
    bool is_plain = (LLVMIsAFPToSIInst(cast) || LLVMIsAFPToUIInst(cast)) &&
                    LLVMGetTypeKind(LLVMTypeOf(cast)) == LLVMIntegerTypeKind;
    if (!is_plain && !is_cast(cast)) continue;
    build_before(unit, cast);
    replace_instruction(cast, is_plain ? build_saturating(unit, LLVMIsAFPToSIInst(cast),
                                                          LLVMGetOperand(cast, 0), LLVMTypeOf(cast))
                                       : build_strictly_saturating(unit, cast));
  }
}

void widen_float_casts(const Unit *unit, LLVMValueRef function) {
  FOR_EACH_INSTRUCTION (cast, function) {
    if (!is_cast(cast) || LLVMGetIntTypeWidth(LLVMTypeOf(cast)) >= 32) continue;
    build_before(unit, cast);
    LLVMValueRef wider = build_saturating(unit, is_signed_cast(cast), LLVMGetOperand(cast, 0),
                                          LLVMInt32TypeInContext(unit->context));
    replace_instruction(cast, LLVMBuildTrunc(unit->builder, wider, LLVMTypeOf(cast), ""));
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
