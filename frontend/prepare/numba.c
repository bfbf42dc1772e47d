// Gives Numba's functions and arrays the names that they have in Python. Its debug information says
// nothing of arrays, so cusim_run/stacks/numba.py adds remarks: asm statements of one comment.
//
//     // cusim array tile 4 1    Names an array whose elements have 4 bytes. The operands are its
//                                address and its strides, which count units of 1 byte.
//     // cusim reads tile        Follows an access. The operands are the indices, then the lengths.
//     // cusim writes tile
#include "frontend/prepare/notes.h"
#include "frontend/prepare/source_types.h"

#include "interp/base/attributes.h"
#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { SUBPROGRAM_NAME = 2 }; // an operand of the metadata

Words numba_remark_in(LLVMValueRef instruction) {
  static const char start[] = "// cusim ";
  if (!LLVMIsACallInst(instruction) || !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)))
    return (Words){};
  size_t length;
  const char *assembly = LLVMGetInlineAsmAsmString(LLVMGetCalledValue(instruction), &length);
  assembly = keep_bytes(assembly, length).data;
  return starts_with(assembly, start) ? split_at(assembly + strlen(start), " ") : (Words){};
}

static int parameter_index(LLVMValueRef function, LLVMValueRef value) {
  for (unsigned i = 0; i < LLVMCountParams(function); i++)
    if (LLVMGetParam(function, i) == value) return (int)i;
  return -1;
}

// In the notation of Parameter.strides, which for constants alone is also that of Variable.shape.
// Empty if one of them is computed.
static const char *strides_in(LLVMValueRef remark, uint64_t unit_size) {
  const char *strides = "";
  for (unsigned i = 1; i < LLVMGetNumArgOperands(remark); i++) {
    LLVMValueRef stride = LLVMGetOperand(remark, i);
    int parameter = parameter_index(function_of(remark), stride);
    if (LLVMIsAConstantInt(stride) && LLVMConstIntGetSExtValue(stride) > 0)
      strides = text("%s[%llu]", strides, LLVMConstIntGetZExtValue(stride) * unit_size);
    else if (parameter >= 0)
      strides = text("%s[%" PRIu64 "*%d]", strides, unit_size, parameter);
    else
      return "";
  }
  return strides;
}

static void name_parameter(const Unit *unit, LLVMValueRef parameter, Words words,
                           const char *strides) {
  LLVMValueRef kernel = LLVMGetParamParent(parameter);
  unsigned index = 1 + parameter_index(kernel, parameter);
  if (!is_kernel(kernel) ||
      LLVMGetStringAttributeAtIndex(kernel, index, "cusim.strides", strlen("cusim.strides")))
    return;
  const char *name = text("%s.data", words.items[1]);
  LLVMSetValueName2(parameter, name, strlen(name));
  add_text_attribute(unit, kernel, index, "cusim.element_size", words.items[2]);
  add_text_attribute(unit, kernel, index, "cusim.strides", strides);
}

// Traces show the IR. Nothing outside the module refers to a shared or a constant array.
static void rename_global(LLVMValueRef array, const char *name) {
  enum { SHARED = 3, CONSTANT = 4 };
  unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(array));
  if (space != SHARED && space != CONSTANT) return;
  bool is_dynamic = LLVMIsDeclaration(array);
  if (!is_dynamic) LLVMSetLinkage(array, LLVMInternalLinkage);
  name = text("%s.%s", name, is_dynamic ? "dynamic" : "data");
  LLVMSetValueName2(array, name, strlen(name));
}

// A later name for the same address is another view of the array, and is passed over.
static void name_array(const Unit *unit, LLVMValueRef remark, Words words) {
  LLVMValueRef array = LLVMGetOperand(remark, 0);
  while (operation_of(array) == LLVMPtrToInt || operation_of(array) == LLVMAddrSpaceCast)
    array = LLVMGetOperand(array, 0);
  const char *strides = strides_in(remark, strtoull(words.items[3], nullptr, 10));
  if (LLVMIsAArgument(array)) name_parameter(unit, array, words, strides);
  LLVMMetadataRef place = LLVMInstructionGetDebugLoc(remark);
  LLVMMetadataRef file = place ? LLVMDIScopeGetFile(LLVMDILocationGetScope(place)) : nullptr;
  if (!file) return;
  // A shape can only tell of rows that lie one after the other.
  bool has_rows = ends_with(strides, text("[%s]", words.items[2])) && !strchr(strides, '*');
  LLVMMetadataRef description = variable_description(
      unit, words.items[1], file, LLVMDILocationGetLine(place), has_rows ? strides : "");
  unsigned kind = metadata_kind(unit, "cusim.variable");
  if (LLVMIsAGlobalVariable(array) && !global_metadata(unit, array, "cusim.variable")) {
    LLVMGlobalSetMetadata(array, kind, description);
    rename_global(array, words.items[1]);
  }
  if (LLVMIsAAllocaInst(array) && !LLVMGetMetadata(array, kind))
    LLVMSetMetadata(array, kind, LLVMMetadataAsValue(unit->context, description));
}

// See subscripts.c for the note.
static void note_indices(const Unit *unit, LLVMValueRef remark, Words words) {
  unsigned count = LLVMGetNumArgOperands(remark);
  LLVMValueRef *operands = allocate_zeroed(1 + count, sizeof *operands);
  const char *pattern = text("%s %s", words.items[0], words.items[1]);
  build_before(unit, remark);
  for (unsigned axis = 0; axis < count / 2; axis++) {
    operands[1 + (2 * axis)] = LLVMGetOperand(remark, axis);
    operands[2 + (2 * axis)] = LLVMGetOperand(remark, (count / 2) + axis);
    pattern = text("%s[%%]", pattern);
  }
  operands[0] = LLVMMetadataAsValue(unit->context, metadata_text(unit, pattern));
  build_note(unit, NOTE_PYTHON_SUBSCRIPTS, operands, 1 + count);
  free(operands);
}

static bool is_about_access(LLVMValueRef remark, Words words) {
  unsigned count = LLVMGetNumArgOperands(remark);
  if (words.count != 2 || !count || count % 2 || strpbrk(words.items[1], "#%")) return false;
  for (unsigned i = 0; i < count; i++)
    if (LLVMTypeOf(LLVMGetOperand(remark, i)) !=
        LLVMInt64TypeInContext(LLVMGetTypeContext(LLVMTypeOf(remark))))
      return false;
  return !strcmp(words.items[0], "reads") || !strcmp(words.items[0], "writes");
}

// numba-cuda gives 1 for every column, and a finding would point there. It gives no place to the
// calls that count references, and LLVM drops all places if one of those can be inlined.
static void mend_places(const Unit *unit, LLVMValueRef function, LLVMMetadataRef subprogram) {
  FOR_EACH_INSTRUCTION (instruction, function) {
    LLVMMetadataRef place = LLVMInstructionGetDebugLoc(instruction);
    if (!place && LLVMIsACallInst(instruction))
      place = LLVMDIBuilderCreateDebugLocation(unit->context, LLVMDISubprogramGetLine(subprogram),
                                               0, subprogram, nullptr);
    else if (place && LLVMDILocationGetColumn(place) == 1)
      place = LLVMDIBuilderCreateDebugLocation(unit->context, LLVMDILocationGetLine(place), 0,
                                               LLVMDILocationGetScope(place),
                                               LLVMDILocationGetInlinedAt(place));
    LLVMInstructionSetDebugLoc(instruction, place);
  }
}

static void name_function(const Unit *unit, LLVMValueRef function, LLVMMetadataRef subprogram) {
  const char *name =
      string_operand(LLVMMetadataAsValue(unit->context, subprogram), SUBPROGRAM_NAME);
  // Such as "Solver.run.<locals>.step".
  if (strchr(name, '.')) name = strrchr(name, '.') + 1;
  if (*name)
    add_text_attribute(unit, function, LLVMAttributeFunctionIndex, ATTRIBUTE_PYTHON_NAME, name);
}

void read_numba_names(const Unit *unit, LLVMValueRef function) {
  LLVMMetadataRef subprogram = LLVMGetSubprogram(function);
  if (subprogram) {
    name_function(unit, function, subprogram);
    mend_places(unit, function, subprogram);
  }
  FOR_EACH_INSTRUCTION (remark, function) {
    Words words = numba_remark_in(remark);
    if (words.count == 4 && !strcmp(words.items[0], "array") && LLVMGetNumArgOperands(remark))
      name_array(unit, remark, words);
    else if (is_about_access(remark, words))
      note_indices(unit, remark, words);
    else
      continue;
    LLVMInstructionEraseFromParent(remark);
  }
}

// Numba calls the user's blocks B0, B12 and so on, and those that it adds B0.if or B0.else.
bool is_inside_numba_operator(LLVMBasicBlockRef block) {
  const char *name = name_of(LLVMBasicBlockAsValue(block));
  return name[0] == 'B' && isdigit(name[1]) && (strstr(name, ".if") || strstr(name, ".else"));
}
