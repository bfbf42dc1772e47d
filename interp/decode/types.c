// How IR types map to registers.
#include "interp/decode/loaded.h"

#include <string.h>

RegisterClass leaf_class(const Leaf *leaf) {
  return leaf->type == VALUE_INT64 ? CLASS_64 : class_of_width(leaf->bits);
}

static ValueType integer_type(unsigned bits) {
  if (bits == 1) return VALUE_BOOL;
  return bits <= 8 ? VALUE_INT8 : bits <= 16 ? VALUE_INT16 : bits <= 32 ? VALUE_INT32 : VALUE_INT64;
}

ValueType value_type_of(LLVMTypeRef type) {
  switch (LLVMGetTypeKind(type)) {
  case LLVMHalfTypeKind: return VALUE_HALF;
  case LLVMBFloatTypeKind: return VALUE_BFLOAT;
  case LLVMFloatTypeKind: return VALUE_FLOAT;
  case LLVMDoubleTypeKind: return VALUE_DOUBLE;
  case LLVMPointerTypeKind: return VALUE_POINTER;
  case LLVMIntegerTypeKind:
    return LLVMGetIntTypeWidth(type) <= 64 ? integer_type(LLVMGetIntTypeWidth(type)) : VALUE_BYTES;
  default: return VALUE_BYTES;
  }
}

static void add_scalar(Module *module, LLVMTypeRef type, uint64_t offset, Leaf **leaves) {
  Leaf leaf = {.offset = offset, .type = value_type_of(type)};
  unsigned bits = (unsigned)LLVMSizeOfTypeInBits(module->layout, type);
  if (leaf.type == VALUE_POINTER) leaf.space = (AddressSpace)LLVMGetPointerAddressSpace(type);
  if (leaf.type == VALUE_BYTES) leaf.type = VALUE_INT64;
  for (unsigned done = 0; done < bits; done += 64, leaf.offset += 8) {
    leaf.bits = bits - done < 64 ? bits - done : 64;
    arrput(*leaves, leaf);
  }
}

static void add_leaves(Module *module, LLVMTypeRef type, uint64_t offset, Leaf **leaves) {
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  if (!LLVMTypeIsSized(type) || kind == LLVMScalableVectorTypeKind) return;
  if (kind == LLVMStructTypeKind) {
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
      add_leaves(module, LLVMStructGetTypeAtIndex(type, i),
                 offset + LLVMOffsetOfElement(module->layout, type, i), leaves);
  } else if (kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind) {
    LLVMTypeRef element = LLVMGetElementType(type);
    uint64_t count =
        kind == LLVMArrayTypeKind ? LLVMGetArrayLength2(type) : LLVMGetVectorSize(type);
    for (uint64_t i = 0; i < count; i++)
      add_leaves(module, element, offset + i * LLVMABISizeOfType(module->layout, element), leaves);
  } else {
    add_scalar(module, type, offset, leaves);
  }
}

const Leaf *type_leaves(Module *module, LLVMTypeRef type) {
  Leaf *leaves = hmget(module->leaves, type);
  if (leaves) return leaves;
  add_leaves(module, type, 0, &leaves);
  hmput(module->leaves, type, leaves);
  return leaves;
}

static uint64_t hash_classes(Module *module, uint64_t hash, LLVMTypeRef type) {
  const Leaf *leaves = type_leaves(module, type);
  for (size_t i = 0; i < arrlenu(leaves); i++)
    hash = hash * 0x100000001b3 + leaf_class(&leaves[i]) + 1;
  return hash;
}

uint64_t function_signature(Module *module, LLVMTypeRef function_type) {
  uint64_t hash = hash_classes(module, 1, LLVMGetReturnType(function_type)) * 31;
  unsigned count = LLVMCountParamTypes(function_type);
  LLVMTypeRef *types = allocate_zeroed(count, sizeof *types);
  LLVMGetParamTypes(function_type, types);
  for (unsigned i = 0; i < count; i++) hash = hash_classes(module, hash, types[i]);
  free(types);
  return hash;
}

uint64_t function_address(Module *module, LLVMValueRef function) {
  // One that is only declared has the window's first address, which no call accepts.
  return FUNCTION_WINDOW +
         ((uint64_t)hmget(module->definition_numbers, function) << FUNCTION_SHIFT);
}

LLVMAttributeRef find_attribute(LLVMValueRef owner, unsigned index, const char *name) {
  unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
  return LLVMIsAFunction(owner) ? LLVMGetEnumAttributeAtIndex(owner, index, kind)
                                : LLVMGetCallSiteEnumAttribute(owner, index, kind);
}

LLVMTypeRef byval_type(LLVMValueRef function, unsigned index) {
  LLVMAttributeRef attribute = find_attribute(function, index + 1, "byval");
  return attribute ? LLVMGetTypeAttributeValue(attribute) : nullptr;
}
