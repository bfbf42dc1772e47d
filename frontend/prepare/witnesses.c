// Makes the witnesses that checked.h describes, and drops those that have nothing to tell.
#include "frontend/prepare/checked.h"
#include "frontend/prepare/notes.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <string.h>

enum { MOST_ARGUMENTS = 3 };

// The values of a NOTE_INTEGERS are the LLVMOpcode and the two operands. The other witnesses have
// the result, and then the arguments.
bool is_witness(LLVMValueRef value) { return is_note(value, NOTE_WITNESS); }

void build_witness(const Unit *unit, const char *name, LLVMValueRef *values, unsigned count) {
  build_note(unit, text(NOTE_WITNESS "%s", name), values, count);
}

// It also keeps LLVM from moving a loop's `i += step` ahead of the `break` that guards it.
void witness_integers(const Unit *unit, LLVMValueRef operation) {
  LLVMValueRef values[] = {LLVMConstInt(LLVMInt32TypeInContext(unit->context),
                                        LLVMGetInstructionOpcode(operation), false),
                           LLVMGetOperand(operation, 0), LLVMGetOperand(operation, 1)};
  build_before(unit, operation);
  build_note(unit, NOTE_INTEGERS, values, COUNT_OF(values));
}

static bool is_float(LLVMValueRef value) {
  LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
  return kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

// Whether it never makes a NaN or an infinity by accident.
static bool is_harmless_function(const char *name) {
  static const char *const STEMS[] = {"fabs",  "fmax",     "fmin",      "floor",    "ceil",
                                      "trunc", "rint",     "nearbyint", "round",    "copysign",
                                      "tanh",  "saturate", "nextafter", "fast_tanh"};
  for (size_t i = 0; i < COUNT_OF(STEMS); i++)
    if (starts_with(name + strlen("__nv_"), STEMS[i])) return true;
  return false;
}

void witness_libdevice_call(const Unit *unit, LLVMValueRef call, const char *name) {
  unsigned count = LLVMGetNumArgOperands(call);
  if (!is_float(call) || count > MOST_ARGUMENTS || is_harmless_function(callee_name(call))) return;
  LLVMValueRef values[1 + MOST_ARGUMENTS] = {call};
  bool takes_float = false;
  for (unsigned i = 0; i < count; i++) {
    values[1 + i] = LLVMGetOperand(call, i);
    if (LLVMGetTypeKind(LLVMTypeOf(values[1 + i])) == LLVMPointerTypeKind) return;
    takes_float |= is_float(values[1 + i]);
  }
  if (!takes_float) return;
  build_before(unit, call);
  LLVMPositionBuilderBefore(unit->builder, LLVMGetNextInstruction(call));
  build_witness(unit, name, values, 1 + count);
}

// A half is a structure, which is passed as a pointer to a copy. A pair is returned that way too.
void witness_half_function(const Unit *unit, LLVMValueRef function, const char *name) {
  bool on_pairs =
      LLVMGetTypeKind(LLVMGetReturnType(LLVMGlobalGetValueType(function))) == LLVMVoidTypeKind;
  LLVMTypeRef bits = LLVMIntTypeInContext(unit->context, on_pairs ? 32 : 16);
  unsigned count = LLVMCountParams(function);
  if (count > MOST_ARGUMENTS) return;
  for (unsigned i = 0; i < count; i++)
    if (LLVMGetTypeKind(LLVMTypeOf(LLVMGetParam(function, i))) != LLVMPointerTypeKind) return;
  FOR_EACH_INSTRUCTION (end, function) {
    if (!LLVMIsAReturnInst(end)) continue;
    build_before(unit, end);
    LLVMValueRef values[1 + MOST_ARGUMENTS];
    if (!on_pairs) values[0] = LLVMBuildExtractValue(unit->builder, LLVMGetOperand(end, 0), 0, "");
    for (unsigned i = 0; i < count; i++)
      values[!on_pairs + i] = LLVMBuildLoad2(unit->builder, bits, LLVMGetParam(function, i), "");
    build_witness(unit, name, values, !on_pairs + count);
  }
}

// Whether constants alone make it a fault. LLVM has then folded the instruction away.
static bool is_folded_fault(LLVMOpcode opcode, LLVMValueRef left, LLVMValueRef right) {
  unsigned width = LLVMGetIntTypeWidth(LLVMTypeOf(right));
  if (!LLVMIsAConstantInt(right) || width > 64) return false;
  __int128 b = LLVMConstIntGetSExtValue(right), limit = (__int128)1 << (width - 1);
  if (opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr) return b < 0 || b >= width;
  bool divides = opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMMul;
  if (divides && !b) return true;
  if (!LLVMIsAConstantInt(left) || opcode == LLVMUDiv || opcode == LLVMURem) return false;
  __int128 a = LLVMConstIntGetSExtValue(left);
  __int128 exact = divides ? a / b : opcode == LLVMAdd ? a + b : opcode == LLVMSub ? a - b : a * b;
  return exact < -limit || exact >= limit;
}

static bool is_idle(LLVMValueRef witness) {
  LLVMValueRef first = LLVMGetOperand(witness, 0);
  if (is_note(witness, NOTE_INTEGERS))
    return !is_folded_fault((LLVMOpcode)LLVMConstIntGetZExtValue(first), LLVMGetOperand(witness, 1),
                            LLVMGetOperand(witness, 2));
  // A result that is a constant is a deliberate one, and one that nothing uses does no harm.
  if (!LLVMIsAInstruction(first)) return true;
  FOR_EACH_USE (use, first)
    if (!is_witness(LLVMGetUser(use))) return false;
  return true;
}

bool drop_idle_witnesses(LLVMValueRef function) {
  bool dropped = false;
  FOR_EACH_INSTRUCTION (instruction, function) {
    if (!is_witness(instruction) || !is_idle(instruction)) continue;
    LLVMInstructionEraseFromParent(instruction);
    dropped = true;
  }
  return dropped;
}
