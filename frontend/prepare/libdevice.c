// Links in what a module calls of NVIDIA's math library, and answers the library's questions about
// the compiler's options.
#include "frontend/prepare/steps.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Target.h>
#include <string.h>

static bool calls_libdevice(const Unit *unit) {
  FOR_EACH_FUNCTION (function, unit->module)
    if (LLVMIsDeclaration(function) && starts_with(name_of(function), "__nv_")) return true;
  return false;
}

// Triton has libdevice flush denormal numbers, though its own arithmetic keeps them.
static bool module_asks_to_flush(const Unit *unit) {
  static const char key[] = "nvvm-reflect-ftz";
  LLVMMetadataRef flag = LLVMGetModuleFlag(unit->module, key, strlen(key));
  LLVMValueRef value = nullptr;
  if (flag) LLVMGetMDNodeOperands(LLVMMetadataAsValue(unit->context, flag), &value);
  return value && !LLVMIsNull(value);
}

static unsigned reflected_value(const Unit *unit, LLVMValueRef question) {
  const Preparation *preparation = unit->preparation;
  while (!LLVMIsAGlobalVariable(question) && LLVMIsAUser(question) && LLVMGetNumOperands(question))
    question = LLVMGetOperand(question, 0);
  LLVMValueRef text = LLVMIsAGlobalVariable(question) ? LLVMGetInitializer(question) : nullptr;
  if (!text || !LLVMIsAConstantDataArray(text) || !LLVMIsConstantString(text)) return 0;
  size_t length;
  const char *name = LLVMGetAsString(text, &length);
  if (!strncmp(name, "__CUDA_ARCH", length)) return preparation->architecture * 10;
  if (!strncmp(name, "__CUDA_FTZ", length))
    return preparation->flush_denormals || module_asks_to_flush(unit);
  if (!strncmp(name, "__CUDA_PREC_SQRT", length)) return preparation->precise_square_root;
  if (!strncmp(name, "__CUDA_PREC_DIV", length)) return preparation->precise_division;
  return 0;
}

static void fold_reflection(const Unit *unit, const char *name) {
  LLVMValueRef *calls = calls_of(LLVMGetNamedFunction(unit->module, name));
  for (ptrdiff_t i = 0; i < arrlen(calls); i++) {
    unsigned value = reflected_value(unit, LLVMGetOperand(calls[i], 0));
    replace_instruction(calls[i], LLVMConstInt(LLVMTypeOf(calls[i]), value, false));
  }
  arrfree(calls);
}

// The linker reads and copies a linkonce function only if something refers to it.
void link_only_if_used(LLVMModuleRef library) {
  FOR_EACH_FUNCTION (function, library)
    if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) == LLVMExternalLinkage)
      LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
}

static bool link_functions(const Unit *unit) {
  LLVMMemoryBufferRef buffer;
  LLVMModuleRef library;
  char *message = nullptr;
  if (LLVMCreateMemoryBufferWithContentsOfFile(unit->preparation->libdevice, &buffer, &message) ||
      LLVMGetBitcodeModuleInContext2(unit->context, buffer, &library)) {
    LLVMDisposeMessage(message);
    return fail("cannot read %s", unit->preparation->libdevice);
  }
  LLVMSetTarget(library, LLVMGetTarget(unit->module));
  LLVMSetDataLayout(library, LLVMGetDataLayoutStr(unit->module));
  link_only_if_used(library);
  return !LLVMLinkModules2(unit->module, library);
}

// nvcc takes __builtin_sinf and its kin, which the standard library uses, from libdevice too.
// clang makes them calls to libm, or intrinsics for which a GPU has no exact instruction.
static const char *libdevice_name(LLVMValueRef call) {
  static const char *const NAMES[] = {
      "acos",  "acosh", "asin",      "asinh",  "atan",  "atan2", "atanh", "cbrt", "cos",
      "cosh",  "erf",   "erfc",      "exp",    "exp10", "exp2",  "expm1", "fdim", "fmod",
      "hypot", "ldexp", "lgamma",    "log",    "log10", "log1p", "log2",  "logb", "nextafter",
      "pow",   "powi",  "remainder", "scalbn", "sin",   "sinh",  "tan",   "tanh", "tgamma"};
  const char *callee = callee_name(call);
  LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(call));
  if (!*callee || !LLVMIsDeclaration(LLVMGetCalledValue(call)) ||
      (kind != LLVMFloatTypeKind && kind != LLVMDoubleTypeKind))
    return nullptr;
  bool intrinsic = starts_with(callee, "llvm.");
  const char *name = intrinsic ? callee + strlen("llvm.") : callee;
  const char *suffix = kind == LLVMFloatTypeKind ? "f" : "";
  for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
    if (!starts_with(name, NAMES[i])) continue;
    const char *rest = name + strlen(NAMES[i]);
    if (intrinsic ? *rest == '.' : !strcmp(rest, suffix))
      return text("__nv_%s%s", NAMES[i], suffix);
  }
  return nullptr;
}

static void redirect_builtins(const Unit *unit) {
  FOR_EACH_FUNCTION (function, unit->module)
    FOR_EACH_INSTRUCTION (call, function) {
      const char *name = libdevice_name(call);
      if (name)
        LLVMSetOperand(call, LLVMGetNumArgOperands(call),
                       declare(unit, name, LLVMGetCalledFunctionType(call)));
    }
}

// The functions that --use_fast_math replaces, as the programming guide lists them.
static void choose_fast_functions(const Unit *unit) {
  static const char *const NAMES[] = {"sinf",   "cosf", "tanf",   "sincosf", "logf",  "log2f",
                                      "log10f", "expf", "exp10f", "powf",    "tanhf", "fdividef"};
  for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
    LLVMValueRef exact = LLVMGetNamedFunction(unit->module, text("__nv_%s", NAMES[i]));
    if (exact && LLVMIsDeclaration(exact))
      LLVMReplaceAllUsesWith(
          exact, declare(unit, text("__nv_fast_%s", NAMES[i]), LLVMGlobalGetValueType(exact)));
  }
}

bool link_libdevice(const Unit *unit) {
  redirect_builtins(unit);
  if (unit->preparation->fast_math) choose_fast_functions(unit);
  if (calls_libdevice(unit) && !link_functions(unit)) return false;
  fold_reflection(unit, "__nvvm_reflect");
  fold_reflection(unit, "llvm.nvvm.reflect");
  return true;
}
