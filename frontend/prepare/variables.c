// Copies each variable's name, place and shape out of the debug information, and starts each of the
// user's local variables with a marker: a value that LLVM cannot see through, and that the check of
// uninitialised values knows. Without it, a variable kept in a register would begin as `undef`,
// which LLVM replaces with whatever suits it.
#include "frontend/prepare/source_types.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <llvm-c/Target.h>

// A larger variable gets no markers. It all but always stays in memory, where the check sees it.
enum { MOST_MARKED_BYTES = 256 };

static const char marker_prefix[] = "cusim.undefined.";

// !{name, file, line, shape, directory}
LLVMMetadataRef variable_description(const Unit *unit, const char *name, LLVMMetadataRef file,
                                     unsigned line, const char *shape) {
  unsigned name_length, directory_length;
  const char *file_name = LLVMDIFileGetFilename(file, &name_length);
  const char *directory = LLVMDIFileGetDirectory(file, &directory_length);
  LLVMMetadataRef fields[] = {
      metadata_text(unit, name), LLVMMDStringInContext2(unit->context, file_name, name_length),
      LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(unit->context), line, false)),
      metadata_text(unit, shape),
      LLVMMDStringInContext2(unit->context, directory, directory_length)};
  return LLVMMDNodeInContext2(unit->context, fields, COUNT_OF(fields));
}

// Null for a variable with no name.
static LLVMMetadataRef description_of(const Unit *unit, LLVMValueRef variable, bool with_shape) {
  const char *name = source_variable_name(variable);
  LLVMMetadataRef file = LLVMDIVariableGetFile(LLVMValueAsMetadata(variable));
  if (!*name || !file) return nullptr;
  return variable_description(unit, name, file,
                              LLVMDIVariableGetLine(LLVMValueAsMetadata(variable)),
                              with_shape ? source_shape(source_variable_type(variable)) : "");
}

typedef struct Marking {
  const Unit *unit;
  LLVMValueRef variable;
  LLVMMetadataRef description;
  LLVMValueRef marker; // the latest, which the next part shares if it has the same type
} Marking;

static void store_marker(Marking *marking, LLVMTypeRef type, LLVMValueRef address) {
  const Unit *unit = marking->unit;
  if (!marking->marker || LLVMTypeOf(marking->marker) != type) {
    // A function for each variable, so that no two variables' markers are merged. LLVM makes the
    // name unique.
    LLVMValueRef function =
        LLVMAddFunction(unit->module, text("%s%s", marker_prefix, name_of(marking->variable)),
                        LLVMFunctionType(type, nullptr, 0, false));
    static const char *const pure[] = {"nounwind", "willreturn", "speculatable", "memory"};
    for (size_t i = 0; i < COUNT_OF(pure); i++) add_attribute(unit, function, pure[i], 0);
    LLVMGlobalSetMetadata(function, metadata_kind(unit, "cusim.variable"), marking->description);
    marking->marker = build_call(unit, function, nullptr, 0);
  }
  LLVMValueRef store = LLVMBuildStore(unit->builder, marking->marker, address);
  LLVMSetAlignment(store, 1);
  tag_instruction(unit, store, "cusim.marker");
}

static void mark_parts(Marking *marking, LLVMTypeRef type, uint64_t offset) {
  const Unit *unit = marking->unit;
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(unit->module);
  if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
    LLVMTypeRef element = LLVMGetElementType(type);
    for (uint64_t i = 0; i < LLVMGetArrayLength2(type); i++)
      mark_parts(marking, element, offset + (i * LLVMABISizeOfType(layout, element)));
  } else if (LLVMGetTypeKind(type) == LLVMStructTypeKind) {
    // A union is seldom written whole. Narrow fields stand for padding, bit-fields and empty
    // classes too, which stay unwritten in a correct program.
    const char *name = LLVMGetStructName(type);
    if (name && starts_with(name, "union.")) return;
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++) {
      LLVMTypeRef field = LLVMStructGetTypeAtIndex(type, i);
      if (LLVMABIAlignmentOfType(layout, field) >= 4)
        mark_parts(marking, field, offset + LLVMOffsetOfElement(layout, type, i));
    }
  } else {
    store_marker(marking, type, byte_address(unit, marking->variable, offset));
  }
}

static void mark_variable(const Unit *unit, LLVMValueRef variable, LLVMMetadataRef description) {
  LLVMTypeRef type = LLVMGetAllocatedType(variable);
  if (LLVMABISizeOfType(LLVMGetModuleDataLayout(unit->module), type) <= MOST_MARKED_BYTES)
    mark_parts(&(Marking){.unit = unit, .variable = variable, .description = description}, type, 0);
}

// numba.c has described such a variable, which lives as long as its function.
static void mark_if_described(const Unit *unit, LLVMValueRef instruction) {
  if (!LLVMIsAAllocaInst(instruction)) return;
  LLVMValueRef description = LLVMGetMetadata(instruction, metadata_kind(unit, "cusim.variable"));
  if (!description) return;
  build_before(unit, LLVMGetNextInstruction(instruction));
  mark_variable(unit, instruction, LLVMValueAsMetadata(description));
}

// The first instruction in the block of `position` that uses the variable, or null. This goes by
// the variable's uses, since a block of generated code may be very long.
static LLVMValueRef first_use_in_block(InstructionOrder *order, LLVMValueRef variable,
                                       LLVMValueRef position) {
  LLVMValueRef first = nullptr;
  FOR_EACH_USE (use, variable) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMGetInstructionParent(user) == LLVMGetInstructionParent(position) &&
        (!first || comes_before(order, user, first)))
      first = user;
  }
  return first;
}

static bool stores_all_of(LLVMValueRef instruction, LLVMValueRef variable) {
  if (!instruction || !LLVMIsAStoreInst(instruction)) return false;
  LLVMValueRef value = LLVMGetOperand(instruction, 0);
  return value != variable && LLVMTypeOf(value) == LLVMGetAllocatedType(variable);
}

static void describe_local(const Unit *unit, LLVMDbgRecordRef record, LLVMValueRef position,
                           InstructionOrder *order, bool of_library) {
  if (LLVMDbgRecordGetKind(record) != LLVMDbgRecordDeclare) return;
  LLVMValueRef variable = LLVMDbgVariableRecordGetValue(record, 0);
  if (!variable || !LLVMIsAAllocaInst(variable) || has_tag(unit, variable, "cusim.variable"))
    return;
  LLVMMetadataRef description = description_of(
      unit, LLVMMetadataAsValue(unit->context, LLVMDbgVariableRecordGetVariable(record)),
      !of_library);
  if (!description) return;
  LLVMSetMetadata(variable, metadata_kind(unit, "cusim.variable"),
                  LLVMMetadataAsValue(unit->context, description));
  if (of_library) return;

  LLVMPositionBuilderBefore(unit->builder, position);
  LLVMSetCurrentDebugLocation2(unit->builder, LLVMDbgRecordGetDebugLoc(record));
  // A parameter is stored to before it is declared.
  LLVMValueRef first_use = first_use_in_block(order, variable, position);
  bool fresh = !first_use || !comes_before(order, first_use, position);
  pin_variable(unit, variable, fresh);
  if (fresh && !stores_all_of(first_use, variable)) mark_variable(unit, variable, description);
}

static void describe_locals(const Unit *unit, LLVMValueRef function) {
  bool of_library = is_library_function(unit, function);
  InstructionOrder *order = of_library ? nullptr : order_instructions(function);
  FOR_EACH_INSTRUCTION (instruction, function) {
    LLVMDbgRecordRef *records = records_before(instruction);
    for (ptrdiff_t i = 0; i < arrlen(records); i++)
      describe_local(unit, records[i], instruction, order, of_library);
    arrfree(records);
    if (!of_library) mark_if_described(unit, instruction);
  }
  hmfree(order);
}

void describe_variables(const Unit *unit) {
  for (LLVMValueRef global = LLVMGetFirstGlobal(unit->module); global;
       global = LLVMGetNextGlobal(global)) {
    LLVMValueRef declaration = global_declaration(unit, global);
    LLVMMetadataRef description = declaration ? description_of(unit, declaration, true) : nullptr;
    if (description)
      LLVMGlobalSetMetadata(global, metadata_kind(unit, "cusim.variable"), description);
  }
  FOR_EACH_FUNCTION (function, unit->module) describe_locals(unit, function);
}

// A variable that stayed in memory needs no markers: its lifetime.start says the same.
void drop_marker_stores(const Unit *unit, LLVMValueRef function) {
  FOR_EACH_INSTRUCTION (instruction, function)
    if (LLVMIsAStoreInst(instruction) && has_tag(unit, instruction, "cusim.marker"))
      LLVMInstructionEraseFromParent(instruction);
}

// Done last, since passes drop the metadata that they do not know from instructions.
void describe_markers(const Unit *unit) {
  FOR_EACH_FUNCTION (function, unit->module) {
    if (!starts_with(name_of(function), marker_prefix)) continue;
    LLVMValueRef description =
        LLVMMetadataAsValue(unit->context, global_metadata(unit, function, "cusim.variable"));
    FOR_EACH_USE (use, function)
      LLVMSetMetadata(LLVMGetUser(use), metadata_kind(unit, "cusim.variable"), description);
  }
}
