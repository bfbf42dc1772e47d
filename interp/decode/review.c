// Warns of what cusim can run, but can tell by itself that nvcc would refuse to compile. The limits
// are those of CUDA 13.
#include "interp/base/attributes.h"
#include "interp/base/text.h"
#include "interp/decode/loaded.h"
#include "interp/decode/ptx/targets.h"
#include "interp/report/finding.h"
#include "interp/report/notice.h"

#include <inttypes.h>
#include <llvm-c/DebugInfo.h>
#include <string.h>

enum {
  MAX_CONSTANT_BYTES = 64 * 1024,
  MAX_STATIC_SHARED_BYTES = 48 * 1024,
  MAX_PARAMETER_BYTES = 32764,
};

// Takes over the reason.
static void warn(SourceLocation location, char *reason, const char *advice) {
  finding_report(&(Finding){.kind = FINDING_NVCC_ERROR,
                            .warning = true,
                            .location = location,
                            .message = format_string("nvcc would refuse this: %s", reason),
                            .advice = advice});
  free(reason);
}

static bool is_defined_in(LLVMValueRef global, AddressSpace space) {
  return !LLVMIsDeclaration(global) && LLVMGetPointerAddressSpace(LLVMTypeOf(global)) == space;
}

static Variable describe(Module *module, LLVMValueRef global) {
  return describe_variable(module, global, LLVMGlobalGetValueType(global));
}

// clang also puts in constant memory what is merely const, but the host cannot set that.
static void review_constants(Module *module) {
  uint64_t total = 0;
  Variable largest = {};
  for (LLVMValueRef global = LLVMGetFirstGlobal(module->ir); global;
       global = LLVMGetNextGlobal(global)) {
    if (!is_defined_in(global, SPACE_CONSTANT) || !LLVMIsExternallyInitialized(global)) continue;
    Variable variable = describe(module, global);
    total += variable.size;
    if (variable.size > largest.size) largest = variable;
  }
  if (total <= MAX_CONSTANT_BYTES) return;
  warn(largest.declared,
       format_string("the __constant__ variables take %" PRIu64
                     " bytes together, and the limit is %d",
                     total, MAX_CONSTANT_BYTES),
       "make the largest a __device__ variable");
}

typedef struct ValueCount {
  LLVMValueRef key;
  uint64_t value;
} ValueCount;

// Adds the bytes once to each function that uses the value, or calls one that does.
static void charge_users(LLVMValueRef value, uint64_t bytes, ValueCount **seen,
                         ValueCount **totals) {
  if (hmgeti(*seen, value) >= 0) return;
  hmput(*seen, value, 0);
  if (LLVMIsAFunction(value)) {
    uint64_t total = hmget(*totals, value) + bytes;
    hmput(*totals, value, total);
    if (LLVMGetFunctionCallConv(value) == LLVMPTXKernelCallConv) return; // a launch is no call
  }
  for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAInstruction(user))
      charge_users(LLVMGetBasicBlockParent(LLVMGetInstructionParent(user)), bytes, seen, totals);
    else if (LLVMIsAConstantExpr(user))
      charge_users(user, bytes, seen, totals);
  }
}

// For each function. This spares decoding kernels that are never launched.
static ValueCount *count_shared_bytes(Module *module) {
  ValueCount *totals = nullptr;
  for (LLVMValueRef global = LLVMGetFirstGlobal(module->ir); global;
       global = LLVMGetNextGlobal(global)) {
    ValueCount *seen = nullptr;
    if (is_defined_in(global, SPACE_SHARED))
      charge_users(global, describe(module, global).size, &seen, &totals);
    hmfree(seen);
  }
  return totals;
}

static void review_kernel(const Kernel *kernel, uint64_t shared_bytes, const char *target) {
  if (kernel->parameter_bytes > MAX_PARAMETER_BYTES)
    warn(kernel->declared,
         format_string("the parameters of %s take %u bytes, and the limit is %d", kernel->name,
                       kernel->parameter_bytes, MAX_PARAMETER_BYTES),
         "copy the data to the device, and pass a pointer");
  // Code for one chip, such as sm_90a, may declare all that the chip has.
  if (shared_bytes > MAX_STATIC_SHARED_BYTES && !ends_with(target, "a"))
    warn(kernel->declared,
         format_string("%s has %" PRIu64 " bytes of static shared memory, and the limit is %d",
                       kernel->name, shared_bytes, MAX_STATIC_SHARED_BYTES),
         "use an extern __shared__ array, and allow its size with "
         "cudaFuncAttributeMaxDynamicSharedMemorySize");
}

// These headers give each intrinsic as it is. Others choose their instructions by the architecture.
static bool is_header_of_intrinsics(const char *path) {
  return ends_with(path, "/__clang_cuda_intrinsics.h") || ends_with(path, "/cusim/prelude.h") ||
         ends_with(path, "/crt/mma.hpp");
}

static bool is_users_choice(Module *module, LLVMValueRef instruction) {
  const Site *site = site_of(module, instruction);
  if (!site->has_user_location) return false;
  for (LLVMMetadataRef place = LLVMInstructionGetDebugLoc(instruction); place;
       place = LLVMDILocationGetInlinedAt(place)) {
    unsigned length;
    const char *name =
        LLVMDIFileGetFilename(LLVMDIScopeGetFile(LLVMDILocationGetScope(place)), &length);
    const char *file = intern_counted(name, length);
    if (file == site->location.file) return true;
    if (!is_header_of_intrinsics(file)) return false;
  }
  return false;
}

static char *judge_call(LLVMValueRef callee, const char *target) {
  static const char PREFIX[] = "llvm.nvvm.";
  if (!LLVMIsAInlineAsm(callee))
    return starts_with(value_name(callee), PREFIX)
               ? ptx_judge_intrinsic(value_name(callee) + strlen(PREFIX), target)
               : nullptr;
  size_t length;
  const char *assembly = LLVMGetInlineAsmAsmString(callee, &length);
  char *copy = copy_string(assembly, length), *reason = ptx_judge_assembly(copy, target);
  free(copy);
  return reason;
}

// `accepted` holds the intrinsics and asm statements that need not be judged again.
static void review_call(Module *module, LLVMValueRef call, const char *target,
                        ValueCount **accepted) {
  LLVMValueRef callee = LLVMGetCalledValue(call);
  if (hmgeti(*accepted, callee) >= 0) return;
  char *reason = judge_call(callee, target);
  if (!reason)
    hmput(*accepted, callee, 0);
  else if (!is_users_choice(module, call))
    free(reason);
  else
    warn(site_of(module, call)->location, reason,
         strstr(reason, " needs sm_")
             ? "give -arch or -gencode a later architecture, or guard this with #if __CUDA_ARCH__"
             : "correct its name; ptxas reads every asm statement, even one that never runs");
}

static void review_calls(Module *module, LLVMValueRef function, const char *target) {
  ValueCount *accepted = nullptr;
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
       block = LLVMGetNextBasicBlock(block))
    for (LLVMValueRef next = LLVMGetFirstInstruction(block); next;
         next = LLVMGetNextInstruction(next))
      if (LLVMIsACallInst(next)) review_call(module, next, target, &accepted);
  hmfree(accepted);
}

static void review_functions(Module *module) {
  ValueCount *shared_bytes = count_shared_bytes(module);
  for (size_t i = 0; i < arrlenu(module->definitions); i++) {
    const Definition *definition = &module->definitions[i];
    LLVMValueRef function = definition->function;
    const char *target = string_attribute(function, ATTRIBUTE_OLDEST_TARGET)
                             ?: string_attribute(function, ATTRIBUTE_TARGET);
    if (!target || string_attribute(function, ATTRIBUTE_PTXAS)) continue;
    if (definition->kernel)
      review_kernel(definition->kernel, hmget(shared_bytes, function), target);
    review_calls(module, function, target);
  }
  hmfree(shared_bytes);
}

void module_review(Module *module, const Options *options) {
  for (size_t i = 0; options->strict && i < arrlenu(module->definitions); i++) {
    const Definition *definition = &module->definitions[i];
    if (definition->kernel && !string_attribute(definition->function, ATTRIBUTE_PTXAS))
      notice_once("%s was compiled without --strict, so nvcc has not seen it, and its registers "
                  "and stack are not a GPU's; build it again with --strict",
                  definition->kernel->name);
  }
  if (!options->checks) return;
  review_constants(module);
  review_functions(module);
}
