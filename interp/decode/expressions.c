// Instructions and constant expressions that only compute: arithmetic, casts, and the assembly of
// vectors and aggregates.
#include "interp/decode/decoder.h"

#include <string.h>

static ValueType float_type(LLVMValueRef value) {
  return value_type_of(element_type(LLVMTypeOf(value)));
}

static AddressSpace space_of(LLVMValueRef pointer) {
  return (AddressSpace)LLVMGetPointerAddressSpace(element_type(LLVMTypeOf(pointer)));
}

static Number negate_float(Draft *draft, Number x) {
  if (x.width == 16) return integer_binary(draft, LLVMXor, x, integer_constant(draft, 16, 0x8000));
  x.low = draft_pure(draft, x.width == 32 ? OP_neg_f32 : OP_neg_f64, x.low);
  return x;
}

static Number cast_space(Decoder *decoder, LLVMValueRef cast, Number pointer) {
  Draft *draft = decoder->draft;
  pointer = integer_resize(draft, pointer, 64, false);
  pointer.low = draft_to_generic(draft, pointer.low, space_of(LLVMGetOperand(cast, 0)));
  pointer.low = draft_from_generic(draft, pointer.low, space_of(cast));
  return integer_resize(draft, pointer, element_width(decoder, LLVMTypeOf(cast)), false);
}

static Number decode_element(Decoder *decoder, LLVMValueRef value, LLVMOpcode opcode, unsigned i) {
  Draft *draft = decoder->draft;
  unsigned width = element_width(decoder, LLVMTypeOf(value));
  if (opcode == LLVMGetElementPtr)
    return (Number){.low = decode_element_pointer(decoder, value, i), .width = width};
  ValueType from = float_type(LLVMGetOperand(value, 0)), to = float_type(value);
  Number a = operand_element(decoder, value, 0, i), b = {};
  if (LLVMGetNumOperands(value) > 1) b = operand_element(decoder, value, 1, i);
  switch (opcode) {
  case LLVMFAdd: return float_operation(draft, to, OP_add_f32, OP_add_f64, a, b);
  case LLVMFSub: return float_operation(draft, to, OP_sub_f32, OP_sub_f64, a, b);
  case LLVMFMul: return float_operation(draft, to, OP_mul_f32, OP_mul_f64, a, b);
  case LLVMFDiv: return float_operation(draft, to, OP_div_f32, OP_div_f64, a, b);
  case LLVMFRem: return float_operation(draft, to, OP_rem_f32, OP_rem_f64, a, b);
  case LLVMFNeg: return negate_float(draft, a);
  case LLVMICmp: return (Number){.low = integer_compare(draft, LLVMGetICmpPredicate(value), a, b)};
  case LLVMFCmp:
    return (Number){.low = float_compare(draft, from, LLVMGetFCmpPredicate(value), a, b)};
  case LLVMTrunc:
  case LLVMZExt:
  case LLVMSExt:
  case LLVMPtrToInt:
  case LLVMPtrToAddr:
  case LLVMIntToPtr: return integer_resize(draft, a, width, opcode == LLVMSExt);
  case LLVMFPTrunc:
  case LLVMFPExt: return float_convert(draft, a, from, to);
  case LLVMFPToUI:
  case LLVMFPToSI: return float_to_integer(draft, a, from, width, opcode == LLVMFPToSI);
  case LLVMUIToFP:
  case LLVMSIToFP: return float_from_integer(draft, a, opcode == LLVMSIToFP, to);
  case LLVMAddrSpaceCast: return cast_space(decoder, value, a);
  default: return integer_binary(draft, opcode, a, b);
  }
}

static Number shift_by(Draft *draft, Number x, int left) {
  if (!left) return x;
  Number amount = integer_constant(draft, x.width, (u128)abs(left));
  return integer_binary(draft, left > 0 ? LLVMShl : LLVMLShr, x, amount);
}

// The bits of the source from `start` on, as one leaf of the result.
static Value gather_bits(Draft *draft, const Leaf *leaves, Parts parts, int start, const Leaf *to) {
  Number result = {};
  int position = 0;
  for (size_t i = 0; i < parts.count; position += (int)leaves[i++].bits) {
    if (position + (int)leaves[i].bits <= start || position >= start + (int)to->bits) continue;
    Number piece = leaf_number(&leaves[i], parts.values[i]);
    if (position < start) piece = shift_by(draft, piece, position - start);
    piece = integer_resize(draft, piece, to->bits, false);
    if (position > start) piece = shift_by(draft, piece, position - start);
    result = result.low ? integer_binary(draft, LLVMOr, result, piece) : piece;
  }
  return leaf_register(draft, to, result);
}

static Parts decode_bitcast(Decoder *decoder, LLVMValueRef cast) {
  LLVMValueRef source = LLVMGetOperand(cast, 0);
  const Leaf *from = type_leaves(decoder->module, LLVMTypeOf(source));
  const Leaf *to = type_leaves(decoder->module, LLVMTypeOf(cast));
  Parts parts = parts_of(decoder, source), result = new_parts(decoder, arrlenu(to));
  int start = 0;
  for (size_t i = 0; i < result.count; start += (int)to[i++].bits)
    result.values[i] = gather_bits(decoder->draft, from, parts, start, &to[i]);
  return result;
}

static Parts decode_select(Decoder *decoder, LLVMValueRef select) {
  Parts condition = parts_of(decoder, LLVMGetOperand(select, 0));
  Parts a = parts_of(decoder, LLVMGetOperand(select, 1)),
        b = parts_of(decoder, LLVMGetOperand(select, 2));
  Parts result = new_parts(decoder, a.count);
  for (size_t i = 0; i < a.count; i++)
    result.values[i] = draft_select(decoder->draft, condition.values[i * condition.count / a.count],
                                    a.values[i], b.values[i]);
  return result;
}

// The first leaf of the member that extractvalue or insertvalue names.
static size_t member_start(Decoder *decoder, LLVMValueRef instruction) {
  LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(instruction, 0));
  size_t start = 0;
  for (unsigned level = 0; level < LLVMGetNumIndices(instruction); level++) {
    unsigned index = LLVMGetIndices(instruction)[level];
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
      type = LLVMGetElementType(type);
      const Leaf *leaves = type_leaves(decoder->module, type);
      start += index * arrlenu(leaves);
      continue;
    }
    for (unsigned i = 0; i < index; i++) {
      const Leaf *leaves = type_leaves(decoder->module, LLVMStructGetTypeAtIndex(type, i));
      start += arrlenu(leaves);
    }
    type = LLVMStructGetTypeAtIndex(type, index);
  }
  return start;
}

static Parts decode_member(Decoder *decoder, LLVMValueRef instruction, bool insert) {
  Parts whole = parts_of(decoder, LLVMGetOperand(instruction, 0));
  size_t start = member_start(decoder, instruction);
  if (!insert)
    return (Parts){whole.values + start, zero_parts(decoder, LLVMTypeOf(instruction)).count};
  Parts member = parts_of(decoder, LLVMGetOperand(instruction, 1));
  Parts result = new_parts(decoder, whole.count);
  memcpy(result.values, whole.values, whole.count * sizeof(Value));
  memcpy(result.values + start, member.values, member.count * sizeof(Value));
  return result;
}

static Number select_if_index(Draft *draft, Number index, unsigned i, Number chosen, Number other) {
  index = integer_resize(draft, index, 32, false);
  Value equal = integer_compare(draft, LLVMIntEQ, index, integer_constant(draft, 32, i));
  if (draft->values[equal].constant) return draft->values[equal].value ? chosen : other;
  return number_select(draft, equal, chosen, other);
}

static Number decode_vector_element(Decoder *decoder, LLVMValueRef value, LLVMOpcode opcode,
                                    unsigned i) {
  unsigned count = element_count(LLVMTypeOf(LLVMGetOperand(value, 0)));
  if (opcode == LLVMShuffleVector) {
    int chosen = LLVMIsAInstruction(value) ? LLVMGetMaskValue(value, i) : 0;
    unsigned index = chosen < 0 ? 0 : (unsigned)chosen;
    return operand_element(decoder, value, index / count, index % count);
  }
  if (opcode == LLVMInsertElement)
    return select_if_index(decoder->draft, operand_element(decoder, value, 2, 0), i,
                           operand_element(decoder, value, 1, 0),
                           operand_element(decoder, value, 0, i));
  Number result = operand_element(decoder, value, 0, 0);
  for (unsigned k = 1; k < count; k++)
    result = select_if_index(decoder->draft, operand_element(decoder, value, 1, 0), k,
                             operand_element(decoder, value, 0, k), result);
  return result;
}

bool is_computable(Decoder *decoder, LLVMValueRef value) {
  LLVMTypeRef type = element_type(LLVMTypeOf(value));
  if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind) return element_width(decoder, type) <= 128;
  return value_type_of(type) != VALUE_BYTES;
}

Parts decode_expression(Decoder *decoder, LLVMValueRef value, LLVMOpcode opcode) {
  switch (opcode) {
  case LLVMFreeze: return parts_of(decoder, LLVMGetOperand(value, 0));
  case LLVMBitCast: return decode_bitcast(decoder, value);
  case LLVMSelect: return decode_select(decoder, value);
  case LLVMExtractValue: return decode_member(decoder, value, false);
  case LLVMInsertValue: return decode_member(decoder, value, true);
  default: break;
  }
  bool computable = is_computable(decoder, value);
  for (int k = 0; k < LLVMGetNumOperands(value); k++)
    computable &= is_computable(decoder, LLVMGetOperand(value, (unsigned)k));
  if (!computable)
    return unsupported_value(decoder, value,
                             "arithmetic on integers of over 128 bits or floats of over 64");
  bool moves_elements =
      opcode == LLVMExtractElement || opcode == LLVMInsertElement || opcode == LLVMShuffleVector;
  Parts result = zero_parts(decoder, LLVMTypeOf(value));
  for (unsigned i = 0; i < element_count(LLVMTypeOf(value)); i++)
    set_element(result, i,
                moves_elements ? decode_vector_element(decoder, value, opcode, i)
                               : decode_element(decoder, value, opcode, i));
  return result;
}
