// Shows the debugger the variables of Numba's functions. Under --debugger, a remark (see numba.c)
// follows each assignment, with the new value as its operand:
//
//     // cusim value total float32 0    The last word numbers a parameter, from 1.
//     // cusim value rows *int32 1      An array, whose operand is the address of its data.
//
// Each name gets a mirror and a description, as a variable of C++ has: see mirrors.c.
#include "frontend/prepare/notes.h"

#include "interp/base/containers.h"

#include <dwarf.h>
#include <string.h>

enum { NAME = 1, TYPE, PARAMETER, REMARK_WORDS };

// By NumPy's name for it.
static LLVMMetadataRef describe_number(LLVMDIBuilderRef builder, const char *name, uint64_t *bits) {
  unsigned encoding = *name == 'f'   ? DW_ATE_float
                      : *name == 'u' ? DW_ATE_unsigned
                      : *name == 'b' ? DW_ATE_boolean
                                     : DW_ATE_signed;
  *bits = strtoull(name + strcspn(name, "123456789"), nullptr, 10) ?: 8;
  return LLVMDIBuilderCreateBasicType(builder, name, strlen(name), *bits, encoding, LLVMDIFlagZero);
}

// The bits of the shared, local or constant array that starts at this address. 0 if there is none.
static uint64_t bits_of_storage(const Unit *unit, LLVMValueRef address) {
  while (operation_of(address) == LLVMAddrSpaceCast) address = LLVMGetOperand(address, 0);
  if (!LLVMIsAGlobalVariable(address) && !LLVMIsAAllocaInst(address)) return 0;
  return LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(unit->module),
                              LLVMIsAAllocaInst(address) ? LLVMGetAllocatedType(address)
                                                         : LLVMGlobalGetValueType(address));
}

// An array whose size is known is shown whole, and any other as a pointer.
static LLVMMetadataRef describe_type(LLVMDIBuilderRef builder, const char *name, uint64_t storage) {
  uint64_t bits;
  LLVMMetadataRef number = describe_number(builder, name + (*name == '*'), &bits);
  if (*name != '*') return number;
  if (!storage) return LLVMDIBuilderCreatePointerType(builder, number, 64, 0, 0, "", 0);
  LLVMMetadataRef range = LLVMDIBuilderGetOrCreateSubrange(builder, 0, (int64_t)(storage / bits));
  return LLVMDIBuilderCreateArrayType(builder, storage, 0, number, &range, 1);
}

static void note_variable(const Unit *unit, LLVMValueRef remark, LLVMValueRef address,
                          uint64_t storage) {
  Words words = numba_remark_in(remark);
  LLVMMetadataRef scope = LLVMGetSubprogram(function_of(remark)), file = LLVMDIScopeGetFile(scope);
  LLVMMetadataRef place = LLVMInstructionGetDebugLoc(remark);
  LLVMDIBuilderRef builder = LLVMCreateDIBuilderDisallowUnresolved(unit->module);
  LLVMMetadataRef type = describe_type(builder, words.items[TYPE], storage);
  const char *name = words.items[NAME];
  unsigned line = LLVMDILocationGetLine(place);
  unsigned parameter = strtoul(words.items[PARAMETER], nullptr, 10);
  LLVMMetadataRef variable =
      parameter
          ? LLVMDIBuilderCreateParameterVariable(builder, scope, name, strlen(name), parameter,
                                                 file, line, type, false, LLVMDIFlagZero)
          : LLVMDIBuilderCreateAutoVariable(builder, scope, name, strlen(name), file, line, type,
                                            false, LLVMDIFlagZero, 0);
  LLVMDisposeDIBuilder(builder);
  LLVMValueRef operands[] = {address, LLVMMetadataAsValue(unit->context, variable)};
  build_before(unit, remark);
  build_note(unit, NOTE_VARIABLE, operands, COUNT_OF(operands));
}

// It takes all the remarks of one name. An array that keeps its storage is seen where it is.
static void mirror_variable(const Unit *unit, LLVMValueRef *remarks) {
  LLVMValueRef value = LLVMGetOperand(*remarks, 0);
  uint64_t storage = arrlen(remarks) == 1 ? bits_of_storage(unit, value) : 0;
  if (storage) return note_variable(unit, *remarks, value, storage);
  build_at_entry(unit, function_of(*remarks));
  LLVMValueRef mirror = LLVMBuildAlloca(unit->builder, LLVMTypeOf(value), "mirror");
  tag_instruction(unit, mirror, MIRROR_TAG);
  note_variable(unit, *remarks, mirror, 0);
  for (ptrdiff_t i = 0; i < arrlen(remarks); i++) {
    LLVMValueRef operands[] = {mirror, LLVMGetOperand(remarks[i], 0)};
    build_before(unit, remarks[i]);
    build_note(unit, NOTE_ASSIGNMENT, operands, COUNT_OF(operands));
  }
}

void mirror_numba_variables(const Unit *unit, LLVMValueRef function) {
  struct {
    const char *key;
    LLVMValueRef *value; // stb_ds array
  } *names = nullptr;
  FOR_EACH_INSTRUCTION (remark, function) {
    Words words = numba_remark_in(remark);
    if (words.count != REMARK_WORDS || strcmp(words.items[0], "value") != 0 ||
        LLVMGetNumArgOperands(remark) != 1)
      continue;
    LLVMValueRef *remarks = shget(names, words.items[NAME]);
    arrput(remarks, remark);
    shput(names, words.items[NAME], remarks);
  }
  bool is_wanted = unit->preparation->for_debugger && !is_library_function(unit, function);
  for (ptrdiff_t i = 0; i < shlen(names); i++) {
    LLVMValueRef *remarks = names[i].value;
    if (is_wanted) mirror_variable(unit, remarks);
    for (ptrdiff_t k = 0; k < arrlen(remarks); k++) LLVMInstructionEraseFromParent(remarks[k]);
    arrfree(remarks);
  }
  shfree(names);
}
