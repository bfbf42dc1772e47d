// Reads modules, links them, and has the result prepared.
#include "frontend/prepare/steps.h"

#include "interp/base/attributes.h"
#include "interp/base/containers.h"
#include "interp/base/embedded.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Linker.h>

static void print_diagnostic(LLVMDiagnosticInfoRef diagnostic, [[maybe_unused]] void *context) {
  if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError) return;
  char *message = LLVMGetDiagInfoDescription(diagnostic);
  fail("%s", message);
  LLVMDisposeMessage(message);
}

static Unit open_unit(const Preparation *preparation) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMContextSetDiagnosticHandler(context, print_diagnostic, nullptr);
  return (Unit){preparation, context, nullptr, LLVMCreateBuilderInContext(context)};
}

// Disposing of the context takes its modules with it.
static void close_unit(const Unit *unit) {
  LLVMDisposeBuilder(unit->builder);
  LLVMContextDispose(unit->context);
}

static bool is_for_gpu(LLVMModuleRef module, const char *name) {
  const char *target = LLVMGetTarget(module);
  return !*target || starts_with(target, "nvptx64") ||
         fail("%s is for the target %s, not nvptx64", name, target);
}

// Null after printing why it cannot be read.
static LLVMModuleRef read_module(const Unit *unit, DeviceModule given) {
  const char *name = given.name ?: "a device module";
  Bytes bytes = given.name ? respell_newer_llvm(given.bytes) : given.bytes;
  LLVMMemoryBufferRef buffer =
      LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.data, bytes.size, name);
  LLVMModuleRef module;
  char *message = nullptr;
  bool valid = !LLVMParseIRInContext2(unit->context, buffer, &module, &message) &&
               (!given.name || !LLVMVerifyModule(module, LLVMReturnStatusAction, &message));
  if (!valid) fail("%s is not valid LLVM IR:\n%s", name, message);
  LLVMDisposeMessage(message);
  LLVMDisposeMemoryBuffer(buffer);
  return valid && is_for_gpu(module, name) ? module : nullptr;
}

// The build adds these to a module once it is prepared.
static void copy_late_attributes(const Unit *unit, LLVMModuleRef from, LLVMModuleRef to) {
  static const char *const NAMES[] = {ATTRIBUTE_PTXAS, ATTRIBUTE_OLDEST_TARGET};
  FOR_EACH_FUNCTION (function, from) {
    LLVMValueRef twin = LLVMGetNamedFunction(to, name_of(function));
    for (size_t i = 0; twin && i < COUNT_OF(NAMES); i++) {
      const char *value = text_attribute(function, NAMES[i]);
      if (value) add_text_attribute(unit, twin, LLVMAttributeFunctionIndex, NAMES[i], value);
    }
  }
}

// The same as read_module, but one that has an origin is prepared again, with counters or for
// the debugger.
static LLVMModuleRef read_prepared_again(const Unit *unit, DeviceModule given) {
  LLVMModuleRef plain = read_module(unit, given), remade = nullptr;
  Preparation again = *unit->preparation;
  DeviceModule *origin = plain ? read_origin(given.bytes, &again) : nullptr;
  if (!origin) return plain;
  LinkGoal goal = {.sets_arithmetic = true, .sets_architecture = true};
  if (link_modules(&again, goal, origin, arrlenu(origin), &given.bytes))
    remade = read_module(unit, given);
  if (remade) copy_late_attributes(unit, plain, remade);
  arrfree(origin);
  return remade;
}

static bool is_prepared(LLVMModuleRef module) {
  return LLVMGetNamedMetadataNumOperands(module, PREPARED_MARK);
}

static bool has_kernel(LLVMModuleRef module) {
  FOR_EACH_FUNCTION (function, module)
    if (!LLVMIsDeclaration(function) && is_kernel(function)) return true;
  return false;
}

static bool link_into(Unit *unit, LLVMModuleRef module) {
  if (unit->module) return !LLVMLinkModules2(unit->module, module);
  unit->module = module;
  return true;
}

static void normalise(Unit unit, LLVMModuleRef module, DeviceModule given) {
  unit.module = module;
  if (unit.preparation->adds_counters) add_counters(&unit, !given.name || has_settings(module));
  if (!given.name)
    join_renamed_statics(module);
  else if (!has_settings(module))
    adopt_foreign_module(&unit);
  if (given.is_lazy) link_only_if_used(module);
}

// `read` has the modules that `given` describes.
static bool link_unprepared(Unit *unit, const DeviceModule *given, LLVMModuleRef *read) {
  // A library comes after the code that uses it.
  for (int lazy = 0; lazy < 2; lazy++)
    for (ptrdiff_t i = 0; i < arrlen(read); i++) {
      if (!read[i] || given[i].is_lazy != lazy || is_prepared(read[i])) continue;
      normalise(*unit, read[i], given[i]);
      if (!link_into(unit, read[i])) return false;
      read[i] = nullptr;
    }
  return true;
}

static bool link_all(Unit *unit, LinkGoal goal, const DeviceModule *given, LLVMModuleRef *read) {
  if (!link_unprepared(unit, given, read)) return false;
  if (unit->module && goal.stays_relocatable) {
    record_settings(unit);
  } else if (unit->module) {
    if (!link_libdevice(unit)) return false;
    prepare(unit);
  }
  bool has_others = false;
  for (ptrdiff_t i = 0; i < arrlen(read); i++) {
    if (read[i] && !link_into(unit, read[i])) return false;
    has_others |= read[i] != nullptr;
  }
  // IR that is only marked as prepared may still call the math library.
  return unit->module ? !has_others || link_libdevice(unit) : fail("there is no device code");
}

bool link_modules(const Preparation *preparation, LinkGoal goal, const DeviceModule *modules,
                  size_t count, Bytes *bitcode) {
  Preparation settled = *preparation;
  Unit unit = open_unit(&settled);
  LLVMModuleRef *read = nullptr;
  bool linked = true, needs_origins = settled.adds_counters || settled.for_debugger;
  for (size_t i = 0; linked && i < count; i++)
    linked = arrput(read, (needs_origins ? read_prepared_again : read_module)(&unit, modules[i]));
  for (size_t i = count; linked && i--;)
    if (has_kernel(read[i])) read_settings(read[i], goal, &settled);
  linked = linked && link_all(&unit, goal, modules, read);
  if (linked) {
    LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(unit.module);
    *bitcode = keep_bytes(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
    LLVMDisposeMemoryBuffer(buffer);
    if (!goal.stays_relocatable && !settled.adds_counters)
      *bitcode = with_origin(*bitcode, &settled, modules, count);
  }
  arrfree(read);
  close_unit(&unit);
  return linked;
}

bool prepare_module(const Preparation *preparation, Bytes module, Bytes *bitcode) {
  return link_modules(preparation, (LinkGoal){}, &(DeviceModule){.bytes = module}, 1, bitcode);
}

const char *list_module(Bytes bitcode) {
  Unit unit = open_unit(nullptr);
  LLVMModuleRef module = read_module(&unit, (DeviceModule){.bytes = bitcode});
  char *printed = module ? LLVMPrintModuleToString(module) : nullptr;
  const char *listing = printed ? text("%s", printed) : nullptr;
  LLVMDisposeMessage(printed);
  close_unit(&unit);
  return listing;
}

const char *module_as_image(Bytes bitcode) {
  const char *listing = list_module(bitcode);
  return listing ? text(IMAGE_HEADING "%s", listing) : nullptr;
}
