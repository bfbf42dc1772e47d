// Chooses the operations that the checks of arithmetic look at: those that the user wrote, and
// those that a header does directly on the user's behalf, as for `a * b` on halves or for expf.
// What a library computes for its own ends may overflow on purpose. checked.h describes the marks.
#include "frontend/prepare/checked.h"

#include "frontend/prepare/source_types.h"
#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <string.h>

enum { SCOPE_PARENT = 1, SUBPROGRAM_NAME = 2 }; // operands of the metadata

typedef enum Role {
  ROLE_LIBRARY,
  ROLE_USER,
  ROLE_WRAPPER, // a header's function whose operations are its caller's
  ROLE_WHOLE    // a header's function on halves that counts as one operation, however it is done
} Role;

// An stb_ds map from subprograms, which still tell the functions apart once they are inlined.
struct FunctionRole {
  LLVMMetadataRef key;
  Role value;
};

static const char *source_name(const Unit *unit, LLVMMetadataRef subprogram) {
  return string_operand(LLVMMetadataAsValue(unit->context, subprogram), SUBPROGRAM_NAME);
}

static bool is_in_file(LLVMMetadataRef subprogram, const char *part_of_path) {
  unsigned length;
  const char *path = LLVMDIFileGetFilename(LLVMDIScopeGetFile(subprogram), &length);
  return memmem(path, length, part_of_path, strlen(part_of_path));
}

static Role role_in_half_header(const char *name) {
  // These clamp what they compute.
  if (ends_with(name, "_sat") || ends_with(name, "_relu")) return ROLE_LIBRARY;
  // hexp, h2log and their kin are the only functions whose names start so.
  bool whole = name[0] == 'h' || !strcmp(name, "__hdiv") || !strcmp(name, "__h2div");
  return whole ? ROLE_WHOLE : ROLE_WRAPPER;
}

static Role role_of(const Unit *unit, LLVMValueRef function) {
  static const char *const WRAPPERS[] = {
      "cmath",   "cuda_math.h",      "math_functions", "device_functions", "double_functions",
      "_rt.hpp", "atomic_functions", "/mma.hpp",       "cusim/prelude.h",  "cusim/builtins.h"};
  if (!is_library_function(unit, function)) return ROLE_USER;
  LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
  if (!LLVMDIScopeGetFile(subprogram)) return ROLE_LIBRARY;
  if (is_in_file(subprogram, "cuda_fp16.h") || is_in_file(subprogram, "cuda_bf16.h"))
    return role_in_half_header(source_name(unit, subprogram));
  for (size_t i = 0; i < COUNT_OF(WRAPPERS); i++)
    if (is_in_file(subprogram, WRAPPERS[i])) return ROLE_WRAPPER;
  return ROLE_LIBRARY;
}

// clang is not told that signed arithmetic wraps, so that it marks which is signed. LLVM's passes
// must not see those marks, or they would assume that nothing overflows. True if there was one.
static bool make_wrapping(const Unit *unit, LLVMValueRef instruction) {
  if (starts_with(callee_name(instruction), "llvm.abs."))
    LLVMSetOperand(instruction, 1, LLVMConstNull(LLVMInt1TypeInContext(unit->context)));
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  if ((opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMMul) || !LLVMGetNSW(instruction))
    return false;
  LLVMSetNSW(instruction, false);
  return true;
}

static bool has_doubtful_right_operand(LLVMValueRef instruction) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  bool shifts = opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr;
  bool divides =
      opcode == LLVMSDiv || opcode == LLVMUDiv || opcode == LLVMSRem || opcode == LLVMURem;
  if ((!shifts && !divides) || LLVMGetTypeKind(LLVMTypeOf(instruction)) != LLVMIntegerTypeKind)
    return false;
  LLVMValueRef right = LLVMGetOperand(instruction, 1);
  unsigned width = LLVMGetIntTypeWidth(LLVMTypeOf(instruction));
  if (!LLVMIsAConstantInt(right) || width > 64) return true;
  return shifts ? LLVMConstIntGetZExtValue(right) >= width : LLVMConstIntGetSExtValue(right) <= 0;
}

static bool may_compute_floats(LLVMValueRef instruction) {
  static const char *const INTRINSICS[] = {"llvm.fma.",       "llvm.sqrt.",     "llvm.nvvm.mma.",
                                           "llvm.nvvm.wmma.", "llvm.nvvm.fma.", "llvm.nvvm.ex2."};
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMFAdd:
  case LLVMFSub:
  case LLVMFMul:
  case LLVMFDiv:
  case LLVMFPTrunc: return LLVMGetTypeKind(LLVMTypeOf(instruction)) != LLVMVectorTypeKind;
  case LLVMAtomicRMW: return LLVMGetAtomicRMWBinOp(instruction) == LLVMAtomicRMWBinOpFAdd;
  case LLVMCall:
    for (size_t i = 0; i < COUNT_OF(INTRINSICS); i++)
      if (starts_with(callee_name(instruction), INTRINSICS[i])) return true;
    return LLVMIsAInlineAsm(LLVMGetCalledValue(instruction));
  default: return false;
  }
}

static void mark_function(const Unit *unit, LLVMValueRef function, Role role) {
  LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
  FOR_EACH_INSTRUCTION (instruction, function) {
    bool is_signed = make_wrapping(unit, instruction);
    if (role != ROLE_USER && role != ROLE_WRAPPER) continue;
    if (role == ROLE_USER && (is_signed || has_doubtful_right_operand(instruction))) {
      tag_instruction(unit, instruction, CHECKED_TAG);
      witness_integers(unit, instruction);
    } else if (may_compute_floats(instruction)) {
      tag_instruction(unit, instruction, CHECKED_TAG);
    } else if (starts_with(callee_name(instruction), "__nv_")) {
      witness_libdevice_call(unit, instruction,
                             role == ROLE_WRAPPER ? source_name(unit, subprogram)
                                                  : callee_name(instruction) + strlen("__nv_"));
    }
  }
  if (role != ROLE_WHOLE) return;
  const char *format = is_in_file(subprogram, "cuda_bf16.h") ? "bf16" : "f16";
  witness_half_function(unit, function, text("%s.%s", source_name(unit, subprogram), format));
}

FunctionRole *mark_checked_operations(const Unit *unit) {
  FunctionRole *roles = nullptr;
  FOR_EACH_FUNCTION (function, unit->module) {
    if (LLVMIsDeclaration(function) || starts_with(name_of(function), "__nv_")) continue;
    LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
    Role role = subprogram ? role_of(unit, function) : ROLE_LIBRARY;
    if (subprogram) hmput(roles, subprogram, role);
    mark_function(unit, function, role);
  }
  return roles;
}

static Role role_at(const Unit *unit, FunctionRole *roles, LLVMMetadataRef place) {
  LLVMMetadataRef scope = LLVMDILocationGetScope(place);
  while (LLVMGetMetadataKind(scope) != LLVMDISubprogramMetadataKind)
    scope = LLVMValueAsMetadata(
        LLVMGetOperand(LLVMMetadataAsValue(unit->context, scope), SCOPE_PARENT));
  return hmget(roles, scope);
}

// The user's line, if only wrappers lie between it and this place; else null. It is cut off from
// the calls that led to it, since LLVM allows a chain of places only in its own kinds of metadata.
static LLVMValueRef place_for_user(const Unit *unit, FunctionRole *roles, LLVMMetadataRef place) {
  for (bool is_first = true; place; place = LLVMDILocationGetInlinedAt(place), is_first = false) {
    Role role = role_at(unit, roles, place);
    if (role == ROLE_LIBRARY || (role == ROLE_WHOLE && !is_first)) break;
    if (role != ROLE_USER) continue;
    place = LLVMDIBuilderCreateDebugLocation(unit->context, LLVMDILocationGetLine(place),
                                             LLVMDILocationGetColumn(place),
                                             LLVMDILocationGetScope(place), nullptr);
    return LLVMMetadataAsValue(unit->context, place);
  }
  return nullptr;
}

static void settle_function(const Unit *unit, LLVMValueRef function, FunctionRole *roles) {
  unsigned kind = metadata_kind(unit, CHECKED_TAG);
  bool erased = false;
  FOR_EACH_INSTRUCTION (instruction, function) {
    bool tagged = LLVMGetMetadata(instruction, kind);
    if (!tagged && !is_witness(instruction)) continue;
    LLVMValueRef place = place_for_user(unit, roles, LLVMInstructionGetDebugLoc(instruction));
    if (tagged) {
      LLVMSetMetadata(instruction, kind, place);
    } else if (!place) {
      LLVMInstructionEraseFromParent(instruction);
      erased = true;
    }
  }
  // What only a witness kept alive must go, above all a load.
  for (erased |= drop_idle_witnesses(function); erased; erased = drop_idle_witnesses(function))
    run_passes(unit, function, "instsimplify," TIDY_BRANCHES);
  LLVMAddTargetDependentFunctionAttr(function, CHECKED_TAG, "");
}

void settle_checked_operations(const Unit *unit, FunctionRole *roles) {
  hmdefault(roles, ROLE_LIBRARY);
  FOR_EACH_FUNCTION (function, unit->module)
    if (!LLVMIsDeclaration(function)) settle_function(unit, function, roles);
  hmfree(roles);
}

void replace_operation(const Unit *unit, LLVMValueRef old, LLVMValueRef new) {
  unsigned kinds[] = {metadata_kind(unit, CHECKED_TAG), metadata_kind(unit, PRODUCT_TAG),
                      metadata_kind(unit, SPECULATED_TAG)};
  for (size_t i = 0; i < COUNT_OF(kinds); i++)
    LLVMSetMetadata(new, kinds[i], LLVMGetMetadata(old, kinds[i]));
  replace_instruction(old, new);
}
