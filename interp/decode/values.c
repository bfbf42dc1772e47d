// Maps IR values, constants included, to registers.
#include "interp/decode/decoder.h"

#include <string.h>

LLVMOpcode opcode_of(LLVMValueRef value) {
  return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

Parts new_parts(Decoder *decoder, size_t count) {
  arrput(decoder->arrays, allocate_zeroed(count, sizeof(Value)));
  return (Parts){arrlast(decoder->arrays), count};
}

static Parts parts_for(Decoder *decoder, LLVMTypeRef type, bool zero) {
  const Leaf *leaves = type_leaves(decoder->module, type);
  Parts parts = new_parts(decoder, arrlenu(leaves));
  for (size_t i = 0; i < parts.count; i++)
    parts.values[i] = zero ? draft_constant(decoder->draft, leaf_class(&leaves[i]), 0)
                           : draft_register(decoder->draft, leaf_class(&leaves[i]));
  return parts;
}

Parts new_registers(Decoder *decoder, LLVMTypeRef type) { return parts_for(decoder, type, false); }

Parts zero_parts(Decoder *decoder, LLVMTypeRef type) { return parts_for(decoder, type, true); }

Parts unsupported_value(Decoder *decoder, LLVMValueRef value, const char *what) {
  draft_unsupported(decoder->draft, "%s", what);
  return zero_parts(decoder, LLVMTypeOf(value));
}

// LLVM-C gives only 64 bits of an integer, so a wider one is read from its text.
static void read_wide_integer(Decoder *decoder, LLVMValueRef constant, Parts parts) {
  char *text = LLVMPrintValueToString(constant);
  const char *digit = strchr(text, ' ') + 1;
  bool negative = *digit == '-';
  uint64_t *words = allocate_zeroed(parts.count, sizeof *words);
  for (digit += negative; *digit; digit++) {
    u128 carry = (u128)(*digit - '0');
    for (size_t i = 0; i < parts.count; i++, carry >>= 64)
      words[i] = (u64)(carry += (u128)words[i] * 10);
  }
  const Leaf *leaves = type_leaves(decoder->module, LLVMTypeOf(constant));
  bool carry = true;
  for (size_t i = 0; i < parts.count; i++) {
    uint64_t word = negative ? ~words[i] + carry : words[i];
    carry &= !words[i];
    parts.values[i] = draft_u64(decoder->draft, word & low_bits(leaves[i].bits));
  }
  free(words);
  LLVMDisposeMessage(text);
}

static Parts decode_variable(Decoder *decoder, LLVMValueRef global) {
  Placement placement = place_variable(decoder->module, global);
  if (!placement.address)
    draft_unsupported(decoder->draft,
                      LLVMIsDeclaration(global)
                          ? "the undefined device variable %s"
                          : "the device variable %s, for which there is no room",
                      placement.variable.name);
  else if (placement.variable.space == SPACE_SHARED && decoder->definition)
    arrput(decoder->definition->shared, global);
  Parts parts = new_parts(decoder, 1);
  bool is_looked_up = placement.variable.space == SPACE_SHARED && placement.address &&
                      decoder->definition && decoder->module->has_true_offsets;
  Value generic = is_looked_up ? draft_shared_address(decoder->draft, placement.variable.slot)
                               : draft_u64(decoder->draft, placement.address);
  Number address = {.low = draft_from_generic(decoder->draft, generic, placement.variable.space),
                    .width = 64};
  unsigned width = element_width(decoder, LLVMTypeOf(global));
  parts.values[0] = integer_resize(decoder->draft, address, width, false).low;
  return parts;
}

static Parts decode_elements(Decoder *decoder, LLVMValueRef constant) {
  Parts parts = zero_parts(decoder, LLVMTypeOf(constant));
  size_t count = 0;
  for (unsigned i = 0; count < parts.count; i++) {
    Parts element = parts_of(decoder, LLVMGetAggregateElement(constant, i));
    for (size_t k = 0; k < element.count; k++) parts.values[count++] = element.values[k];
  }
  return parts;
}

static Parts decode_constant(Decoder *decoder, LLVMValueRef constant) {
  LLVMTypeRef type = LLVMTypeOf(constant);
  if (!LLVMIsAConstant(constant) || LLVMIsUndef(constant) || LLVMIsNull(constant))
    return zero_parts(decoder, type);
  if (LLVMIsAConstantExpr(constant))
    return decode_expression(decoder, constant, LLVMGetConstOpcode(constant));
  if (LLVMIsAGlobalVariable(constant)) return decode_variable(decoder, constant);
  if (LLVMIsAGlobalAlias(constant)) return parts_of(decoder, LLVMAliasGetAliasee(constant));
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  if (kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind)
    return decode_elements(decoder, constant);
  if (LLVMIsAConstantFP(constant)) {
    LLVMTypeRef bits = LLVMIntTypeInContext(decoder->module->context, element_width(decoder, type));
    return parts_of(decoder, LLVMConstBitCast(constant, bits));
  }
  Parts parts = zero_parts(decoder, type);
  if (LLVMIsAFunction(constant))
    parts.values[0] = draft_u64(decoder->draft, function_address(decoder->module, constant));
  else if (!LLVMIsAConstantInt(constant))
    return unsupported_value(decoder, constant, "the address of a label");
  else if (parts.count > 1)
    read_wide_integer(decoder, constant, parts);
  else
    parts.values[0] = draft_constant(decoder->draft, draft_class(decoder->draft, parts.values[0]),
                                     LLVMConstIntGetZExtValue(constant));
  return parts;
}

Parts parts_of(Decoder *decoder, LLVMValueRef value) {
  Parts parts = hmget(decoder->parts, value);
  if (parts.values) return parts;
  size_t ops_before = arrlenu(decoder->draft->ops);
  parts = decode_constant(decoder, value);
  // One that takes operations, or that cusim lacks, is decoded at each use.
  if (arrlenu(decoder->draft->ops) == ops_before) hmput(decoder->parts, value, parts);
  return parts;
}

Value register_of(Decoder *decoder, LLVMValueRef scalar) {
  return parts_of(decoder, scalar).values[0];
}

unsigned element_count(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 1;
}

LLVMTypeRef element_type(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

unsigned element_width(Decoder *decoder, LLVMTypeRef type) {
  return (unsigned)LLVMSizeOfTypeInBits(decoder->module->layout, element_type(type));
}

Number element_of(Decoder *decoder, LLVMValueRef value, unsigned index) {
  LLVMTypeRef type = LLVMTypeOf(value);
  Parts parts = parts_of(decoder, value);
  unsigned width = element_width(decoder, type);
  if (element_count(type) == 1) index = 0;
  if (width <= 64) return (Number){.low = parts.values[index], .width = width};
  return (Number){parts.values[2 * index], parts.values[2 * index + 1], width};
}

void set_element(Parts parts, unsigned index, Number number) {
  parts.values[number.high ? 2 * index : index] = number.low;
  if (number.high) parts.values[2 * index + 1] = number.high;
}

void decoder_free(Decoder *decoder) {
  for (size_t i = 0; i < arrlenu(decoder->arrays); i++) free(decoder->arrays[i]);
  arrfree(decoder->arrays);
  ptx_state_free(decoder->ptx);
  hmfree(decoder->parts);
  hmfree(decoder->varying);
  hmfree(decoder->spare_bits);
  hmfree(decoder->held_probes);
  hmfree(decoder->address_terms);
}
