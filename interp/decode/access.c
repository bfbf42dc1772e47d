// Instructions that touch memory: loads, stores, atomics and fences.
#include "interp/decode/decoder.h"

#include <string.h>

static MemoryOrder order_of(LLVMAtomicOrdering ordering) {
  switch (ordering) {
  case LLVMAtomicOrderingNotAtomic: return ORDER_PLAIN;
  case LLVMAtomicOrderingAcquire: return ORDER_ACQUIRE;
  case LLVMAtomicOrderingRelease: return ORDER_RELEASE;
  case LLVMAtomicOrderingAcquireRelease: return ORDER_ACQUIRE_RELEASE;
  case LLVMAtomicOrderingSequentiallyConsistent: return ORDER_SEQUENTIAL;
  default: return ORDER_RELAXED;
  }
}

static MemoryScope scope_of(const Decoder *decoder, LLVMValueRef instruction) {
  static const struct {
    const char *name;
    MemoryScope scope;
  } SCOPES[] = {{"singlethread", SCOPE_THREAD},
                {"block", SCOPE_BLOCK},
                {"cluster", SCOPE_CLUSTER},
                {"device", SCOPE_DEVICE}};
  for (size_t i = 0; LLVMIsAtomic(instruction) && i < COUNT_OF(SCOPES); i++)
    if (LLVMGetAtomicSyncScopeID(instruction) ==
        LLVMGetSyncScopeID(decoder->module->context, SCOPES[i].name, strlen(SCOPES[i].name)))
      return SCOPES[i].scope;
  return SCOPE_SYSTEM;
}

MemoryAccess plain_access(unsigned alignment) {
  enum { MAX_ALIGNMENT = 16 }; // no instruction of the GPU needs more
  return (MemoryAccess){.alignment =
                            (uint8_t)(alignment < MAX_ALIGNMENT ? alignment : MAX_ALIGNMENT)};
}

static MemoryAccess access_of(const Decoder *decoder, LLVMValueRef instruction) {
  LLVMAtomicOrdering ordering = LLVMIsAAtomicCmpXchgInst(instruction)
                                    ? LLVMGetCmpXchgSuccessOrdering(instruction)
                                    : LLVMGetOrdering(instruction);
  MemoryAccess access = plain_access(LLVMGetAlignment(instruction));
  access.order = order_of(ordering);
  access.scope = scope_of(decoder, instruction);
  if (access.order == ORDER_PLAIN && LLVMGetVolatile(instruction)) access.order = ORDER_VOLATILE;
  return access;
}

MemoryAccess piece_of(MemoryAccess access, uint64_t offset, unsigned size) {
  uint64_t alignment = access.alignment | offset;
  access.alignment = (uint8_t)(alignment & -alignment);
  access.size = (uint8_t)size;
  access.continues = offset != 0;
  return access;
}

Address displaced(Address address, uint64_t offset) {
  address.offset = (int64_t)((uint64_t)address.offset + offset);
  return address;
}

Value load_piece(Decoder *decoder, Address address, MemoryAccess access) {
  Draft *draft = decoder->draft;
  RegisterInfo base = draft->values[address.base];
  const Kernel *kernel = decoder->definition->kernel;
  uint64_t offset = base.value + (uint64_t)address.offset - PARAMETER_WINDOW;
  if (!kernel || !base.constant || address.index || offset >= kernel->parameter_bytes ||
      offset + access.size > kernel->parameter_bytes || decoder->mode & DECODE_INSTRUCTIONS)
    return draft_load(draft, address, access);
  Value value = draft_register(draft, access.size == 8 ? CLASS_64 : CLASS_32);
  DraftOp *op = draft_emit(draft, OP_parameter, &value, 1, nullptr, 0);
  op->immediate = offset;
  op->access = access;
  return value;
}

unsigned largest_piece(uint64_t bytes, unsigned limit) {
  while (limit > bytes) limit /= 2;
  return limit;
}

static Value load_leaf(Decoder *decoder, Address address, MemoryAccess access, const Leaf *leaf) {
  Draft *draft = decoder->draft;
  unsigned bytes = (leaf->bits + 7) / 8;
  Number whole = {};
  for (unsigned done = 0, size; done < bytes; done += size) {
    size = largest_piece(bytes - done, 8);
    uint64_t offset = leaf->offset + done;
    Number piece = {
        .low = load_piece(decoder, displaced(address, offset), piece_of(access, offset, size)),
        .width = size * 8};
    piece = integer_resize(draft, piece, bytes * 8, false);
    if (done)
      piece = integer_binary(draft, LLVMShl, piece, integer_constant(draft, bytes * 8, done * 8));
    whole = done ? integer_binary(draft, LLVMOr, whole, piece) : piece;
  }
  return leaf_register(draft, leaf, integer_resize(draft, whole, leaf->bits, false));
}

static void store_leaf(Draft *draft, Address address, MemoryAccess access, const Leaf *leaf,
                       Value value) {
  unsigned bytes = (leaf->bits + 7) / 8;
  Number whole = leaf_number(leaf, value);
  for (unsigned done = 0, size; done < bytes; done += size) {
    size = largest_piece(bytes - done, 8);
    Number piece = whole;
    if (done)
      piece =
          integer_binary(draft, LLVMLShr, whole, integer_constant(draft, whole.width, done * 8));
    uint64_t offset = leaf->offset + done;
    draft_store(draft, displaced(address, offset), piece_of(access, offset, size),
                integer_resize(draft, piece, size == 8 ? 64 : 32, false).low);
  }
}

Parts load_value(Decoder *decoder, Address address, MemoryAccess access, LLVMTypeRef type) {
  const Leaf *leaves = type_leaves(decoder->module, type);
  Parts parts = new_parts(decoder, arrlenu(leaves));
  for (size_t i = 0; i < parts.count; i++)
    parts.values[i] = load_leaf(decoder, address, access, &leaves[i]);
  return parts;
}

static bool is_packed_bits(Decoder *decoder, LLVMTypeRef type) {
  return element_count(type) > 1 &&
         element_width(decoder, type) !=
             8 * LLVMABISizeOfType(decoder->module->layout, element_type(type));
}

static Parts access_128_bits(Decoder *decoder, LLVMValueRef instruction, bool store) {
  Parts parts = store ? parts_of(decoder, LLVMGetOperand(instruction, 0)) : new_parts(decoder, 2);
  for (int half = 0; !store && half < 2; half++)
    parts.values[half] = draft_register(decoder->draft, CLASS_64);
  Value inputs[] = {generic_pointer(decoder, LLVMGetOperand(instruction, store)), parts.values[0],
                    parts.values[1]};
  draft_emit(decoder->draft, store ? OP_store_128 : OP_load_128, parts.values, store ? 0 : 2,
             inputs, store ? 3 : 1)
      ->access = piece_of(access_of(decoder, instruction), 0, 16);
  return store ? new_parts(decoder, 0) : parts;
}

static Parts decode_load_or_store(Decoder *decoder, LLVMValueRef instruction, bool store) {
  LLVMTypeRef type = LLVMTypeOf(store ? LLVMGetOperand(instruction, 0) : instruction);
  const Leaf *leaves = type_leaves(decoder->module, type);
  if (is_packed_bits(decoder, type))
    return unsupported_value(decoder, instruction, "a vector of odd-sized elements in memory");
  if (LLVMIsAtomic(instruction) && element_count(type) == 1 && element_width(decoder, type) == 128)
    return access_128_bits(decoder, instruction, store);
  if (LLVMIsAtomic(instruction) && arrlen(leaves) > 1)
    return unsupported_value(decoder, instruction, "an atomic access of a vector");
  Address address = decode_address(decoder, LLVMGetOperand(instruction, store));
  MemoryAccess access = access_of(decoder, instruction);
  if (!store) return load_value(decoder, address, access, type);
  Parts parts = parts_of(decoder, LLVMGetOperand(instruction, 0));
  for (size_t i = 0; i < parts.count; i++)
    store_leaf(decoder->draft, address, access, &leaves[i], parts.values[i]);
  return new_parts(decoder, 0);
}

// ATOMIC_KIND_COUNT for one that cusim lacks.
static AtomicKind atomic_kind(LLVMAtomicRMWBinOp operation, ValueType type) {
  static const AtomicKind OF_FLOATS[][3] = {
      [VALUE_HALF] = {ATOMIC_add_f16, ATOMIC_min_f16, ATOMIC_max_f16},
      [VALUE_BFLOAT] = {ATOMIC_add_bf16, ATOMIC_min_bf16, ATOMIC_max_bf16},
      [VALUE_FLOAT] = {ATOMIC_add_f32, ATOMIC_min_f32, ATOMIC_max_f32},
      [VALUE_DOUBLE] = {ATOMIC_add_f64, ATOMIC_min_f64, ATOMIC_max_f64}};
  switch (operation) {
  case LLVMAtomicRMWBinOpXchg: return ATOMIC_exchange;
  case LLVMAtomicRMWBinOpAdd: return ATOMIC_add;
  case LLVMAtomicRMWBinOpSub: return ATOMIC_sub;
  case LLVMAtomicRMWBinOpAnd: return ATOMIC_and;
  case LLVMAtomicRMWBinOpNand: return ATOMIC_nand;
  case LLVMAtomicRMWBinOpOr: return ATOMIC_or;
  case LLVMAtomicRMWBinOpXor: return ATOMIC_xor;
  case LLVMAtomicRMWBinOpMax: return ATOMIC_max;
  case LLVMAtomicRMWBinOpMin: return ATOMIC_min;
  case LLVMAtomicRMWBinOpUMax: return ATOMIC_umax;
  case LLVMAtomicRMWBinOpUMin: return ATOMIC_umin;
  case LLVMAtomicRMWBinOpUIncWrap: return ATOMIC_increment;
  case LLVMAtomicRMWBinOpUDecWrap: return ATOMIC_decrement;
  case LLVMAtomicRMWBinOpUSubCond: return ATOMIC_sub_if_enough;
  case LLVMAtomicRMWBinOpUSubSat: return ATOMIC_sub_saturating;
  case LLVMAtomicRMWBinOpFAdd:
  case LLVMAtomicRMWBinOpFSub: return OF_FLOATS[type][0];
  case LLVMAtomicRMWBinOpFMin: return OF_FLOATS[type][1];
  case LLVMAtomicRMWBinOpFMax: return OF_FLOATS[type][2];
  default: return ATOMIC_KIND_COUNT;
  }
}

// Each element of a vector is updated on its own, as in PTX.
static Parts decode_atomic(Decoder *decoder, LLVMValueRef instruction, bool compares) {
  Draft *draft = decoder->draft;
  LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(instruction, 1));
  unsigned width = element_width(decoder, type);
  MemoryAccess access = access_of(decoder, instruction);
  access.atomic =
      compares ? ATOMIC_compare_exchange
               : atomic_kind(LLVMGetAtomicRMWBinOp(instruction), value_type_of(element_type(type)));
  if (width > 64 && (width != 128 || (!compares && access.atomic != ATOMIC_exchange)))
    return unsupported_value(decoder, instruction, "atomic arithmetic on over 64 bits");
  if (access.atomic == ATOMIC_KIND_COUNT)
    return unsupported_value(decoder, instruction,
                             "an atomic minimum or maximum that propagates NaN");
  Address address = decode_address(decoder, LLVMGetOperand(instruction, 0));
  Parts result = zero_parts(decoder, LLVMTypeOf(instruction));
  if (width == 128) {
    Number a = operand_element(decoder, instruction, 1, 0);
    Number b = operand_element(decoder, instruction, 1 + compares, 0);
    Value *old = result.values;
    draft_wide_atomic(draft, address, access, (Value[]){a.low, a.high}, (Value[]){b.low, b.high},
                      old);
    if (compares) old[2] = integer_compare(draft, LLVMIntEQ, (Number){old[0], old[1], width}, a);
    return result;
  }
  for (unsigned i = 0; i < element_count(type); i++) {
    Number a = operand_element(decoder, instruction, 1, i);
    if (!compares && LLVMGetAtomicRMWBinOp(instruction) == LLVMAtomicRMWBinOpFSub)
      a = integer_binary(draft, LLVMXor, a, integer_constant(draft, width, (u128)1 << (width - 1)));
    Value b = compares ? operand_element(decoder, instruction, 2, i).low : 0;
    uint64_t offset = i * width / 8;
    result.values[i] = draft_atomic(draft, displaced(address, offset),
                                    piece_of(access, offset, width / 8), a.low, b);
    if (compares)
      result.values[1] = integer_compare(draft, LLVMIntEQ, (Number){result.values[0], 0, width}, a);
  }
  return result;
}

Parts decode_access(Decoder *decoder, LLVMValueRef instruction, LLVMOpcode opcode) {
  if (opcode == LLVMLoad || opcode == LLVMStore)
    return decode_load_or_store(decoder, instruction, opcode == LLVMStore);
  if (opcode != LLVMFence) return decode_atomic(decoder, instruction, opcode == LLVMAtomicCmpXchg);
  draft_fence(decoder->draft, order_of(LLVMGetOrdering(instruction)),
              scope_of(decoder, instruction));
  return new_parts(decoder, 0);
}
