// Every nvvm intrinsic that LLVM knows is lowered with its own signature, but for those listed
// here. RUN: %unit
#include "interp/base/containers.h"
#include "interp/decode/ptx.h"

#include <fnmatch.h>
#include <llvm-c/Core.h>
#include <stdio.h>
#include <string.h>

static const char *const LEFT_OUT[] = {
    // Of sm_90 and later
    "clusterlaunchcontrol.*", "st.bulk*", "*im2col*", "*gather4*", "*scatter4*", "*.bytemask",
    "tcgen05.*", "*.rs", "*.rs.*", "*e2m1*", "*e2m3*", "*e3m2*", "*ue8m0*", "*.kind.*",
    "*.block.scale.*", "redux.sync.f*",
    // Nothing in CUDA C++ gives these; its textures and surfaces are inline PTX.
    "tex.*", "tld4.*", "txq.*", "suld.*", "sust.*", "suq.*", "istypep.*", "move.*", "reflect",
    "bf2h.*", "lg2.approx.d"};

static void flatten(Draft *draft, LLVMTypeRef type, Scalar **scalars) {
  Scalar scalar = {};
  switch (LLVMGetTypeKind(type)) {
  case LLVMStructTypeKind:
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
      flatten(draft, LLVMStructGetTypeAtIndex(type, i), scalars);
    return;
  case LLVMVectorTypeKind:
    for (unsigned i = 0; i < LLVMGetVectorSize(type); i++)
      flatten(draft, LLVMGetElementType(type), scalars);
    return;
  case LLVMIntegerTypeKind: {
    unsigned width = LLVMGetIntTypeWidth(type);
    scalar.type = width == 1    ? VALUE_BOOL
                  : width == 16 ? VALUE_INT16
                  : width == 32 ? VALUE_INT32
                                : VALUE_INT64;
    break;
  }
  case LLVMHalfTypeKind: scalar.type = VALUE_HALF; break;
  case LLVMBFloatTypeKind: scalar.type = VALUE_BFLOAT; break;
  case LLVMFloatTypeKind: scalar.type = VALUE_FLOAT; break;
  case LLVMDoubleTypeKind: scalar.type = VALUE_DOUBLE; break;
  case LLVMPointerTypeKind: scalar.type = VALUE_POINTER; break;
  default: return;
  }
  bool wide = scalar.type == VALUE_INT64 || scalar.type >= VALUE_DOUBLE;
  scalar.value = draft_register(draft, scalar.type == VALUE_BOOL ? CLASS_PREDICATE
                                       : wide                    ? CLASS_64
                                                                 : CLASS_32);
  arrput(*scalars, scalar);
}

static bool is_lowered(const char *name, LLVMTypeRef signature) {
  Draft draft = {};
  Scalar *results = nullptr, *arguments = nullptr;
  LLVMTypeRef parameters[64];
  LLVMGetParamTypes(signature, parameters);
  flatten(&draft, LLVMGetReturnType(signature), &results);
  for (unsigned i = 0; i < LLVMCountParamTypes(signature); i++)
    flatten(&draft, parameters[i], &arguments);
  // Its argument is an immediate.
  if (arguments && strstr(name, "g2s.tile")) arrlast(arguments).value = draft_u32(&draft, 0);
  if (arguments && !fnmatch("*wait[._]group*", name, 0)) arguments[0].value = draft_u32(&draft, 1);
  TargetCall call = {.arguments = arguments,
                     .argument_count = arrlenu(arguments),
                     .results = results,
                     .result_count = arrlenu(results)};
  char *missing = lower_nvvm_intrinsic(&draft, name, &call);
  bool lowered = !missing;
  free(missing);
  arrfree(results);
  arrfree(arguments);
  draft_free(&draft);
  return lowered;
}

static bool is_left_out(const char *name) {
  for (size_t i = 0; i < COUNT_OF(LEFT_OUT); i++)
    if (fnmatch(LEFT_OUT[i], name, 0) == 0) return true;
  return false;
}

int main() {
  static const char PREFIX[] = "llvm.nvvm.", FIRST[] = "llvm.nvvm.activemask";
  LLVMContextRef context = LLVMContextCreate();
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0);
  unsigned lowered = 0, lacking = 0;
  for (unsigned id = LLVMLookupIntrinsicID(FIRST, strlen(FIRST));; id++) {
    size_t length;
    const char *name = LLVMIntrinsicGetName(id, &length);
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0) break;
    // The matrix accesses are overloaded on their pointer alone. The others have tests of their
    // own.
    bool overloaded = LLVMIntrinsicIsOverloaded(id);
    if (is_left_out(name + strlen(PREFIX))) continue;
    if (overloaded && !strstr(name, "wmma.") && !strstr(name, "matrix.sync.aligned.m8n8")) continue;
    if (is_lowered(name, LLVMIntrinsicGetType(context, id, &pointer, overloaded))) {
      lowered++;
    } else {
      lacking++;
      printf("%s is not lowered\n", name);
    }
  }
  LLVMContextDispose(context);
  printf("%u lowered\n", lowered);
  return lacking || !lowered;
}
