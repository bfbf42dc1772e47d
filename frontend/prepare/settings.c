// Records in a module that is left unprepared the options that it was compiled with, since the link
// that prepares it may know nothing of them.
#include "frontend/prepare/steps.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <string.h>

// Holds one string, such as "80 10110": the architecture, and a digit for each arithmetic option.
static const char key[] = "cusim.settings";

const char *settings_text(const Preparation *preparation) {
  return text("%u %d%d%d%d%d", preparation->architecture, preparation->fuse_products,
              preparation->flush_denormals, preparation->precise_square_root,
              preparation->precise_division, preparation->fast_math);
}

void record_settings(const Unit *unit) {
  LLVMMetadataRef line = metadata_text(unit, settings_text(unit->preparation));
  LLVMAddNamedMetadataOperand(
      unit->module, key,
      LLVMMetadataAsValue(unit->context, LLVMMDNodeInContext2(unit->context, &line, 1)));
}

bool has_settings(LLVMModuleRef module) { return LLVMGetNamedMetadataNumOperands(module, key); }

// A link keeps the records of all its modules, and its own comes last.
static const char *latest_record(LLVMModuleRef module) {
  unsigned count = LLVMGetNamedMetadataNumOperands(module, key), length = 0;
  LLVMValueRef *nodes = keep(allocate_zeroed(count + 1, sizeof *nodes));
  LLVMGetNamedMetadataOperands(module, key, nodes);
  if (!count || LLVMGetMDNodeNumOperands(nodes[count - 1]) != 1) return "";
  const char *line = LLVMGetMDString(LLVMGetOperand(nodes[count - 1], 0), &length);
  return line ? keep_bytes(line, length).data : "";
}

void read_settings(LLVMModuleRef module, LinkGoal goal, Preparation *preparation) {
  apply_settings(latest_record(module), goal, preparation);
}

void apply_settings(const char *settings, LinkGoal goal, Preparation *preparation) {
  bool *const options[] = {&preparation->fuse_products, &preparation->flush_denormals,
                           &preparation->precise_square_root, &preparation->precise_division,
                           &preparation->fast_math};
  char *digits;
  unsigned architecture = strtoul(settings, &digits, 10);
  if (strlen(digits) != 1 + COUNT_OF(options)) return;
  if (!goal.sets_architecture) preparation->architecture = architecture;
  for (size_t i = 0; !goal.sets_arithmetic && i < COUNT_OF(options); i++)
    *options[i] = digits[1 + i] == '1';
}
