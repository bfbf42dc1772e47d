// Gives a module's variables their addresses and initial contents, on first use.
#include "interp/base/text.h"
#include "interp/decode/decoder.h"

#include <string.h>

static uint32_t array_element_size(Module *module, LLVMTypeRef type) {
  if (LLVMGetTypeKind(type) != LLVMArrayTypeKind) return 0;
  while (LLVMGetTypeKind(type) == LLVMArrayTypeKind) type = LLVMGetElementType(type);
  return (uint32_t)LLVMABISizeOfType(module->layout, type);
}

// All that LLVM's type can tell of a shape: the rows of an array.
static const char *array_shape(Module *module, LLVMTypeRef type) {
  if (LLVMGetTypeKind(type) != LLVMArrayTypeKind) return "";
  LLVMTypeRef element = LLVMGetElementType(type);
  unsigned long long stride = LLVMABISizeOfType(module->layout, element);
  if (!stride) return "";
  char *shape = format_string("[%llu]%s", stride, array_shape(module, element));
  const char *interned = intern_string(shape);
  free(shape);
  return interned;
}

Variable describe_variable(Module *module, LLVMValueRef value, LLVMTypeRef type) {
  Variable variable = {.alignment = 1};
  if (LLVMTypeIsSized(type)) {
    variable.size = LLVMABISizeOfType(module->layout, type);
    variable.alignment = LLVMABIAlignmentOfType(module->layout, type);
    variable.element_size = array_element_size(module, type);
  }
  read_variable_origin(module, value, &variable);
  // Numba keeps some arrays as bytes, whatever their elements.
  if (variable.element_size == 1 && variable.shape && ends_with(variable.shape, "]"))
    variable.element_size = strtoul((strrchr(variable.shape, '[') ?: "[1") + 1, nullptr, 10);
  if (!variable.shape || !*variable.shape) variable.shape = array_shape(module, type);
  return variable;
}

static void write_scalars(Module *module, LLVMValueRef constant, uint8_t *to) {
  Draft draft = {};
  Decoder decoder = {.module = module, .draft = &draft};
  Parts parts = parts_of(&decoder, constant);
  const Leaf *leaves = type_leaves(module, LLVMTypeOf(constant));
  for (size_t i = 0; i < parts.count; i++)
    memcpy(to + leaves[i].offset, &draft.values[parts.values[i]].value, (leaves[i].bits + 7) / 8);
  decoder_free(&decoder);
  draft_free(&draft);
}

static void write_constant(Module *module, LLVMValueRef constant, uint8_t *to) {
  LLVMTypeRef type = LLVMTypeOf(constant);
  if (LLVMIsNull(constant) || LLVMIsUndef(constant)) return;
  if (LLVMIsAConstantDataSequential(constant)) {
    size_t size;
    const char *bytes = LLVMGetRawDataValues(constant, &size);
    memcpy(to, bytes, size);
  } else if (LLVMIsAConstantStruct(constant)) {
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
      write_constant(module, LLVMGetOperand(constant, i),
                     to + LLVMOffsetOfElement(module->layout, type, i));
  } else if (LLVMIsAConstantArray(constant)) {
    uint64_t size = LLVMABISizeOfType(module->layout, LLVMGetElementType(type));
    for (unsigned i = 0; i < LLVMGetArrayLength2(type); i++)
      write_constant(module, LLVMGetOperand(constant, i), to + i * size);
  } else {
    write_scalars(module, constant, to);
  }
}

static Variable describe_global(Module *module, LLVMValueRef global) {
  Variable variable = describe_variable(module, global, LLVMGlobalGetValueType(global));
  variable.linkage_name = intern_string(value_name(global));
  if (!variable.name) {
    char *name = demangle_name(variable.linkage_name, false);
    const char *last_scope = strrchr(name, ':');
    variable.name = intern_string(last_scope ? last_scope + 1 : name);
    free(name);
  }
  if (LLVMGetAlignment(global)) variable.alignment = LLVMGetAlignment(global);
  variable.space = (AddressSpace)LLVMGetPointerAddressSpace(LLVMTypeOf(global));
  variable.managed = attached_node(module, global, "cusim.managed");
  variable.dynamic = variable.space == SPACE_SHARED && LLVMIsDeclaration(global);
  return variable;
}

Placement place_variable(Module *module, LLVMValueRef global) {
  ptrdiff_t known = hmgeti(module->placements, global);
  if (known >= 0) return module->placements[known].value;
  Placement placement = {.variable = describe_global(module, global)};
  Variable *variable = &placement.variable;
  uint8_t *storage = nullptr;
  if (variable->space == SPACE_SHARED) {
    variable->slot = variable->dynamic ? SHARED_SLOT_DYNAMIC
                                       : SHARED_SLOT_FIRST_STATIC + module->shared_slots_used++;
    if (variable->slot < SHARED_SLOT_COUNT) placement.address = shared_slot_address(variable->slot);
  } else if (!LLVMIsDeclaration(global) || LLVMGetLinkage(global) == LLVMExternalWeakLinkage) {
    // threadIdx and its kin are weak declarations, whose address is taken but never used.
    placement.address = module->place(module->place_context, variable, &storage);
  }
  hmput(module->placements, global, placement);
  if (storage && !LLVMIsDeclaration(global))
    write_constant(module, LLVMGetInitializer(global), storage);
  return placement;
}
