// Brings IR that another compiler has made into the form that the preparation expects of clang's.
#include "frontend/prepare/steps.h"

// LLVM links only modules that agree on these.
static void set_target(LLVMModuleRef module) {
  LLVMSetTarget(module, "nvptx64-nvidia-cuda");
  LLVMSetDataLayout(module, "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64");
}

void adopt_foreign_module(const Unit *unit) {
  set_target(unit->module);
  FOR_EACH_FUNCTION (function, unit->module) adopt_float_casts(unit, function);
}
