// Records the size of what each pointer parameter of a kernel points to, which only the debug
// information knows. A finding can then say out[35] where it would say byte 140.
#include "frontend/prepare/steps.h"

#include "interp/base/text.h"

#include <inttypes.h>

// Operands of a DISubprogram, a DISubroutineType and a DIDerivedType.
enum { SUBPROGRAM_TYPE = 4, SUBROUTINE_TYPES = 5, BASE_TYPE = 5 };

static bool is_derived(LLVMValueRef type) {
  return type && LLVMGetMetadataKind(LLVMValueAsMetadata(type)) == LLVMDIDerivedTypeMetadataKind;
}

static uint64_t size_in_bits(LLVMValueRef type) {
  return type ? LLVMDITypeGetSizeInBits(LLVMValueAsMetadata(type)) : 0;
}

// A typedef or a qualifier has no size of its own.
static LLVMValueRef underlying_type(LLVMValueRef type) {
  while (is_derived(type) && !size_in_bits(type)) type = LLVMGetOperand(type, BASE_TYPE);
  return type;
}

void describe_parameters(const Unit *unit, LLVMValueRef kernel) {
  LLVMMetadataRef subprogram = LLVMGetSubprogram(kernel);
  if (!subprogram) return;
  LLVMValueRef signature =
      LLVMGetOperand(LLVMMetadataAsValue(unit->context, subprogram), SUBPROGRAM_TYPE);
  LLVMValueRef types = signature ? LLVMGetOperand(signature, SUBROUTINE_TYPES) : nullptr;
  // The first is the result's.
  if (!types || (unsigned)LLVMGetNumOperands(types) != 1 + LLVMCountParams(kernel)) return;
  for (unsigned index = 1; index <= LLVMCountParams(kernel); index++) {
    LLVMValueRef pointer = underlying_type(LLVMGetOperand(types, index));
    if (!is_derived(pointer)) continue;
    uint64_t bits = size_in_bits(underlying_type(LLVMGetOperand(pointer, BASE_TYPE)));
    add_text_attribute(unit, kernel, index, "cusim.element_size", text("%" PRIu64, bits / 8));
  }
}
