// Short forms of the LLVM-C calls that the preparation's steps have in common.
#include "frontend/prepare/steps.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

LLVMValueRef first_instruction(LLVMValueRef function) {
  LLVMBasicBlockRef entry = LLVMGetFirstBasicBlock(function);
  return entry ? LLVMGetFirstInstruction(entry) : nullptr;
}

LLVMValueRef next_instruction(LLVMValueRef instruction) {
  LLVMValueRef next = LLVMGetNextInstruction(instruction);
  if (next) return next;
  LLVMBasicBlockRef block = LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction));
  return block ? LLVMGetFirstInstruction(block) : nullptr;
}

InstructionOrder *order_instructions(LLVMValueRef function) {
  InstructionOrder *order = nullptr;
  size_t count = 0;
  FOR_EACH_INSTRUCTION (instruction, function) hmput(order, instruction, count++);
  return order;
}

bool comes_before(InstructionOrder *order, LLVMValueRef a, LLVMValueRef b) {
  size_t place = hmget(order, a);
  return place < hmget(order, b);
}

LLVMValueRef function_of(LLVMValueRef instruction) {
  return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

const char *name_of(LLVMValueRef value) {
  size_t length;
  const char *name = LLVMGetValueName2(value, &length);
  return length ? name : "";
}

const char *callee_name(LLVMValueRef instruction) {
  if (!LLVMIsACallInst(instruction)) return "";
  LLVMValueRef callee = LLVMGetCalledValue(instruction);
  return LLVMIsAFunction(callee) ? name_of(callee) : "";
}

bool is_kernel(LLVMValueRef function) {
  return LLVMGetFunctionCallConv(function) == LLVMPTXKernelCallConv;
}

char *path_of_file(LLVMMetadataRef file) {
  unsigned name_length, directory_length;
  const char *name = LLVMDIFileGetFilename(file, &name_length);
  const char *directory = LLVMDIFileGetDirectory(file, &directory_length);
  if (!directory_length || (name_length && *name == '/'))
    return format_string("%.*s", name_length, name);
  return format_string("%.*s/%.*s", directory_length, directory, name_length, name);
}

bool is_library_file(const Unit *unit, LLVMMetadataRef file) {
  if (!file) return true;
  char *path = path_of_file(file);
  bool library = is_under_any(path, unit->preparation->system_directories);
  free(path);
  return library;
}

bool is_library_function(const Unit *unit, LLVMValueRef function) {
  LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
  return is_library_file(unit, subprogram ? LLVMDIScopeGetFile(subprogram) : nullptr);
}

LLVMValueRef *calls_of(LLVMValueRef function) {
  LLVMValueRef *calls = nullptr;
  if (!function) return calls;
  FOR_EACH_USE (use, function) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsACallInst(user) && LLVMGetCalledValue(user) == function) arrput(calls, user);
  }
  return calls;
}

LLVMDbgRecordRef *records_before(LLVMValueRef instruction) {
  LLVMDbgRecordRef *records = nullptr;
  for (LLVMDbgRecordRef record = LLVMGetFirstDbgRecord(instruction); record;
       record = LLVMGetNextDbgRecord(record))
    arrput(records, record);
  return records;
}

LLVMTypeRef type_passed_by_value(LLVMValueRef function, unsigned index) {
  unsigned by_value = LLVMGetEnumAttributeKindForName("byval", strlen("byval"));
  LLVMAttributeRef attribute = LLVMGetEnumAttributeAtIndex(function, index + 1, by_value);
  return attribute ? LLVMGetTypeAttributeValue(attribute) : nullptr;
}

LLVMValueRef declare(const Unit *unit, const char *name, LLVMTypeRef type) {
  LLVMValueRef function = LLVMGetNamedFunction(unit->module, name);
  if (function) return function;
  function = LLVMAddFunction(unit->module, name, type);
  add_attribute(unit, function, "nounwind", 0);
  return function;
}

LLVMValueRef build_call(const Unit *unit, LLVMValueRef callee, LLVMValueRef *arguments,
                        unsigned count) {
  return LLVMBuildCall2(unit->builder, LLVMGlobalGetValueType(callee), callee, arguments, count,
                        "");
}

LLVMValueRef build_intrinsic(const Unit *unit, const char *name, LLVMTypeRef overload,
                             LLVMValueRef *arguments, unsigned count) {
  LLVMValueRef callee = LLVMGetIntrinsicDeclaration(
      unit->module, LLVMLookupIntrinsicID(name, strlen(name)), &overload, overload ? 1 : 0);
  return build_call(unit, callee, arguments, count);
}

void build_before(const Unit *unit, LLVMValueRef instruction) {
  LLVMPositionBuilderBefore(unit->builder, instruction);
  LLVMSetCurrentDebugLocation2(unit->builder, LLVMInstructionGetDebugLoc(instruction));
}

void build_at_entry(const Unit *unit, LLVMValueRef function) {
  LLVMPositionBuilderBefore(unit->builder, first_instruction(function));
  LLVMMetadataRef scope = LLVMGetSubprogram(function), location = nullptr;
  if (scope)
    location = LLVMDIBuilderCreateDebugLocation(unit->context, LLVMDISubprogramGetLine(scope), 0,
                                                scope, nullptr);
  LLVMSetCurrentDebugLocation2(unit->builder, location);
}

LLVMValueRef byte_address(const Unit *unit, LLVMValueRef base, uint64_t offset) {
  if (!offset) return base;
  LLVMValueRef index = LLVMConstInt(LLVMInt64TypeInContext(unit->context), offset, false);
  return LLVMBuildGEP2(unit->builder, LLVMInt8TypeInContext(unit->context), base, &index, 1, "");
}

bool add_constant_offset(LLVMTargetDataRef layout, LLVMValueRef address, uint64_t *offset) {
  LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
  for (int i = 1; i < LLVMGetNumOperands(address); i++) {
    LLVMValueRef operand = LLVMGetOperand(address, i);
    if (!LLVMIsAConstantInt(operand)) return false;
    uint64_t index = LLVMConstIntGetSExtValue(operand);
    if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
      *offset += LLVMOffsetOfElement(layout, type, index);
      type = LLVMStructGetTypeAtIndex(type, index);
    } else {
      if (i > 1) type = LLVMGetElementType(type);
      *offset += index * LLVMABISizeOfType(layout, type);
    }
  }
  return true;
}

void replace_instruction(LLVMValueRef instruction, LLVMValueRef value) {
  if (LLVMGetFirstUse(instruction)) LLVMReplaceAllUsesWith(instruction, value);
  LLVMInstructionEraseFromParent(instruction);
}

void move_instructions(const Unit *unit, LLVMBasicBlockRef block, LLVMValueRef before) {
  LLVMPositionBuilderBefore(unit->builder, before);
  LLVMSetCurrentDebugLocation2(unit->builder, nullptr);
  for (LLVMValueRef next;
       (next = LLVMGetFirstInstruction(block)) != LLVMGetBasicBlockTerminator(block);) {
    const char *name = text("%s", name_of(next));
    LLVMInstructionRemoveFromParent(next);
    LLVMInsertIntoBuilderWithName(unit->builder, next, name);
  }
}

LLVMValueRef incoming_value(LLVMValueRef phi, LLVMBasicBlockRef block) {
  unsigned index = 0;
  while (LLVMGetIncomingBlock(phi, index) != block) index++;
  return LLVMGetIncomingValue(phi, index);
}

void add_attribute(const Unit *unit, LLVMValueRef function, const char *name, uint64_t value) {
  unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
  LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                          LLVMCreateEnumAttribute(unit->context, kind, value));
}

const char *text_attribute(LLVMValueRef function, const char *name) {
  LLVMAttributeRef attribute =
      LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, name, strlen(name));
  unsigned length;
  return attribute ? LLVMGetStringAttributeValue(attribute, &length) : nullptr;
}

void add_text_attribute(const Unit *unit, LLVMValueRef function, unsigned index, const char *name,
                        const char *value) {
  LLVMAddAttributeAtIndex(
      function, index,
      LLVMCreateStringAttribute(unit->context, name, strlen(name), value, strlen(value)));
}

unsigned metadata_kind(const Unit *unit, const char *name) {
  return LLVMGetMDKindIDInContext(unit->context, name, strlen(name));
}

LLVMMetadataRef metadata_text(const Unit *unit, const char *text) {
  return LLVMMDStringInContext2(unit->context, text, strlen(text));
}

LLVMMetadataRef global_metadata(const Unit *unit, LLVMValueRef global, const char *kind) {
  size_t count;
  LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(global, &count);
  LLVMMetadataRef found = nullptr;
  for (unsigned i = 0; i < count; i++)
    if (LLVMValueMetadataEntriesGetKind(entries, i) == metadata_kind(unit, kind))
      found = LLVMValueMetadataEntriesGetMetadata(entries, i);
  LLVMDisposeValueMetadataEntries(entries);
  return found;
}

void tag_instruction(const Unit *unit, LLVMValueRef instruction, const char *tag) {
  LLVMMetadataRef empty = LLVMMDNodeInContext2(unit->context, nullptr, 0);
  LLVMSetMetadata(instruction, metadata_kind(unit, tag), LLVMMetadataAsValue(unit->context, empty));
}

bool has_tag(const Unit *unit, LLVMValueRef instruction, const char *tag) {
  return LLVMGetMetadata(instruction, metadata_kind(unit, tag));
}

void run_passes(const Unit *unit, LLVMValueRef function, const char *passes) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  // Only a pipeline's spelling can be at fault, and those are constants.
  LLVMCantFail(function ? LLVMRunPassesOnFunction(function, passes, nullptr, options)
                        : LLVMRunPasses(unit->module, passes, nullptr, options));
  LLVMDisposePassBuilderOptions(options);
}
