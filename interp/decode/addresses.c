// Address arithmetic. A chain of getelementptr is flattened to a root, a constant and scaled terms,
// and regrouped so that a load or store gets a base that all threads share and one 32-bit index.
#include "interp/decode/decoder.h"

#include <string.h>

enum { MOST_INDEX_LEVELS = 4 };

// Only a guess, which costs time when it is wrong: it ignores divergent control flow.
static bool is_source_of_variation(LLVMValueRef instruction) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  if (opcode == LLVMLoad) return points_to_local(LLVMGetOperand(instruction, 0));
  if (opcode != LLVMCall) return opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg;
  const char *name = value_name(LLVMGetCalledValue(instruction));
  return strncmp(name, "llvm.", 5) != 0 || strstr(name, ".tid.") || strstr(name, ".lane") ||
         strstr(name, ".sync");
}

static bool varies(Decoder *decoder, LLVMValueRef value) {
  return hmgeti(decoder->varying, value) >= 0;
}

void find_varying_values(Decoder *decoder, LLVMValueRef function) {
  LLVMValueRef *pending = nullptr;
  for (unsigned i = 0; !decoder->definition->kernel && i < LLVMCountParams(function); i++)
    if (value_type_of(LLVMTypeOf(LLVMGetParam(function, i))) != VALUE_POINTER)
      arrput(pending, LLVMGetParam(function, i));
  for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b; b = LLVMGetNextBasicBlock(b))
    for (LLVMValueRef i = LLVMGetFirstInstruction(b); i; i = LLVMGetNextInstruction(i))
      if (is_source_of_variation(i)) arrput(pending, i);
  while (arrlen(pending)) {
    LLVMValueRef value = arrpop(pending);
    if (varies(decoder, value)) continue;
    hmputs(decoder->varying, (typeof(*decoder->varying)){value});
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
      arrput(pending, LLVMGetUser(use));
  }
  arrfree(pending);
}

static LLVMValueRef root_of(LLVMValueRef pointer) {
  while (opcode_of(pointer) == LLVMGetElementPtr) pointer = LLVMGetOperand(pointer, 0);
  return pointer;
}

bool points_to_local(LLVMValueRef pointer) {
  return LLVMIsAAllocaInst(root_of(pointer)) != nullptr;
}

static bool points_to_shared_variable(LLVMValueRef pointer) {
  LLVMValueRef root = root_of(pointer);
  if (opcode_of(root) == LLVMAddrSpaceCast)
    return points_to_shared_variable(LLVMGetOperand(root, 0));
  return LLVMIsAGlobalVariable(root) &&
         LLVMGetPointerAddressSpace(LLVMTypeOf(root)) == SPACE_SHARED;
}

typedef struct IndexTerm {
  Value index; // of 32 or 64 bits
  bool is_unsigned, varies;
  int64_t bias, scale;
} IndexTerm;

typedef struct Sum {
  IndexTerm *terms; // stb_ds array
  uint64_t offset;
  bool is_small; // the address is in shared or local memory
} Sum;

static IndexTerm make_term(Decoder *decoder, LLVMValueRef index, unsigned element, int64_t scale) {
  IndexTerm term = {.scale = scale, .varies = varies(decoder, index)};
  LLVMOpcode opcode = decoder->fuse ? opcode_of(index) : 0;
  bool extended = (opcode == LLVMSExt || opcode == LLVMZExt) &&
                  element_width(decoder, LLVMTypeOf(index)) == 64 &&
                  element_width(decoder, LLVMTypeOf(LLVMGetOperand(index, 0))) <= 32;
  if (extended) index = LLVMGetOperand(index, 0);
  term.is_unsigned = extended && opcode == LLVMZExt;
  unsigned width = element_width(decoder, LLVMTypeOf(index));
  while (decoder->fuse && (width == 32 || width == 64) && opcode_of(index) == LLVMAdd) {
    unsigned side = LLVMIsAConstantInt(LLVMGetOperand(index, 0)) ? 0 : 1;
    LLVMValueRef addend = LLVMGetOperand(index, side);
    if (!LLVMIsAConstantInt(addend) || element_count(LLVMTypeOf(addend)) != 1) break;
    i128 bias = (i128)term.bias + LLVMConstIntGetSExtValue(addend);
    if (bias != (int16_t)bias) break;
    term.bias = (int64_t)bias;
    index = LLVMGetOperand(index, !side);
  }
  term.index = integer_resize(decoder->draft, element_of(decoder, index, element),
                              width <= 32 ? 32 : 64, !term.is_unsigned)
                   .low;
  return term;
}

// By a factor so small that the scales stay far from overflow.
static bool is_multiple(LLVMValueRef value) {
  LLVMValueRef factor =
      opcode_of(value) == LLVMMul ? LLVMIsAConstantInt(LLVMGetOperand(value, 1)) : nullptr;
  return factor && LLVMConstIntGetZExtValue(factor) <= UINT8_MAX;
}

// Whether all that varies in a 64-bit index has been widened from 32 bits, as in Numba's 16 * y +
// x.
static bool is_sum_of_narrow_terms(Decoder *decoder, LLVMValueRef index, int levels_left) {
  LLVMOpcode opcode = opcode_of(index);
  if (!varies(decoder, index) || opcode == LLVMSExt) return true;
  return levels_left && (opcode == LLVMAdd || is_multiple(index)) &&
         is_sum_of_narrow_terms(decoder, LLVMGetOperand(index, 0), levels_left - 1) &&
         is_sum_of_narrow_terms(decoder, LLVMGetOperand(index, 1), levels_left - 1);
}

static void add_narrow_terms(Decoder *decoder, LLVMValueRef index, uint64_t scale, Sum *sum) {
  if (LLVMIsAConstantInt(index)) {
    sum->offset += LLVMConstIntGetZExtValue(index) * scale;
  } else if (!varies(decoder, index) || opcode_of(index) == LLVMSExt) {
    arrput(sum->terms, make_term(decoder, index, 0, (int64_t)scale));
  } else if (is_multiple(index)) {
    scale *= LLVMConstIntGetZExtValue(LLVMGetOperand(index, 1));
    add_narrow_terms(decoder, LLVMGetOperand(index, 0), scale, sum);
  } else {
    add_narrow_terms(decoder, LLVMGetOperand(index, 0), scale, sum);
    add_narrow_terms(decoder, LLVMGetOperand(index, 1), scale, sum);
  }
}

static void add_terms(Decoder *decoder, LLVMValueRef pointer, unsigned element, Sum *sum) {
  LLVMTargetDataRef layout = decoder->module->layout;
  LLVMTypeRef type = LLVMGetGEPSourceElementType(pointer);
  for (unsigned k = 1; k < (unsigned)LLVMGetNumOperands(pointer); k++) {
    LLVMValueRef index = LLVMGetOperand(pointer, k);
    Number number = element_of(decoder, index, element);
    RegisterInfo known = decoder->draft->values[number.low];
    if (k > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
      sum->offset += LLVMOffsetOfElement(layout, type, (unsigned)known.value);
      type = LLVMStructGetTypeAtIndex(type, (unsigned)known.value);
      continue;
    }
    if (k > 1) type = LLVMGetElementType(type);
    uint64_t size = LLVMABISizeOfType(layout, type);
    if (known.constant)
      sum->offset += (u64)sign_extend(known.value, number.high ? 64 : number.width) * size;
    else if (sum->is_small && number.width == 64 &&
             is_sum_of_narrow_terms(decoder, index, MOST_INDEX_LEVELS))
      add_narrow_terms(decoder, index, size, sum);
    else
      arrput(sum->terms, make_term(decoder, index, element, (int64_t)size));
  }
}

// Neighbouring accesses mostly share their terms.
static Value shared_pure(Decoder *decoder, Opcode opcode, Value a, Value b, Value c) {
  PureKey key = {opcode, {a, b, c}};
  Value value = hmget(decoder->address_terms, key);
  if (value) return value;
  value = draft_pure(decoder->draft, opcode, a, b, c);
  if (decoder->fuse) hmput(decoder->address_terms, key, value);
  return value;
}

static Value add_term(Decoder *decoder, Value base, IndexTerm term) {
  Draft *draft = decoder->draft;
  RegisterClass width = draft_class(draft, term.index);
  if (term.bias)
    term.index = shared_pure(decoder, width == CLASS_32 ? OP_add_32 : OP_add_64, term.index,
                             draft_constant(draft, width, (u64)term.bias), 0);
  Value scale = draft_u64(draft, (u64)term.scale);
  if (width == CLASS_64) return shared_pure(decoder, OP_mad_64, term.index, scale, base);
  return shared_pure(decoder, term.is_unsigned ? OP_index_unsigned : OP_index_signed, base,
                     term.index, scale);
}

Value decode_element_pointer(Decoder *decoder, LLVMValueRef value, unsigned element) {
  Draft *draft = decoder->draft;
  Sum sum = {};
  add_terms(decoder, value, element, &sum);
  Number base = operand_element(decoder, value, 0, element);
  Number address = integer_resize(draft, base, 64, false);
  if (sum.offset)
    address.low = draft_pure(draft, OP_add_64, address.low, draft_u64(draft, sum.offset));
  for (size_t i = 0; i < arrlenu(sum.terms); i++)
    address.low = add_term(decoder, address.low, sum.terms[i]);
  arrfree(sum.terms);
  return integer_resize(draft, address, base.width, false).low;
}

// In shared and local memory a GPU computes addresses in 32 bits, so terms may be merged in 32 too.
static void merge_small_terms(Decoder *decoder, Sum *sum) {
  Draft *draft = decoder->draft;
  IndexTerm *merged = nullptr;
  for (size_t i = 0; i < arrlenu(sum->terms); i++) {
    IndexTerm *term = &sum->terms[i];
    if (draft_class(draft, term->index) != CLASS_32 || !term->scale) continue;
    sum->offset += (u64)term->bias * (u64)term->scale;
    term->bias = 0;
    term->is_unsigned = false;
    if (!term->varies) continue;
    if (!merged) {
      merged = term;
      continue;
    }
    IndexTerm small = merged->scale < term->scale ? *merged : *term;
    IndexTerm large = merged->scale < term->scale ? *term : *merged;
    if (large.scale % small.scale) continue;
    small.index = shared_pure(decoder, OP_mad_32, large.index,
                              draft_u32(draft, (u32)(large.scale / small.scale)), small.index);
    *merged = small;
    term->scale = 0;
  }
}

static size_t count_varying(const Sum *sum) {
  size_t count = 0;
  for (size_t i = 0; i < arrlenu(sum->terms); i++) count += sum->terms[i].varies;
  return count;
}

Value generic_pointer(Decoder *decoder, LLVMValueRef pointer) {
  Value value = integer_resize(decoder->draft, element_of(decoder, pointer, 0), 64, false).low;
  return draft_to_generic(decoder->draft, value,
                          (AddressSpace)LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)));
}

// The term that the access itself should add: one that varies, if there is one.
static IndexTerm *choose_index(const Sum *sum) {
  IndexTerm *best = nullptr;
  for (size_t i = 0; i < arrlenu(sum->terms); i++) {
    IndexTerm *term = &sum->terms[i];
    if (term->scale > 0 && term->scale <= INT32_MAX && (!best || term->varies >= best->varies))
      best = term;
  }
  return best;
}

Address decode_address(Decoder *decoder, LLVMValueRef pointer) {
  Address address = {.root = generic_pointer(decoder, root_of(pointer)),
                     .global_only =
                         LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)) == SPACE_GLOBAL};
  if (!decoder->fuse) {
    address.base = generic_pointer(decoder, pointer);
    return address;
  }
  bool small = points_to_local(pointer) || points_to_shared_variable(pointer);
  // A shared-space pointer wraps at 32 bits, which only its own arithmetic gets right.
  bool flatten = small || !space_is_shared(LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)));
  Sum sum = {.is_small = small};
  for (; flatten && opcode_of(pointer) == LLVMGetElementPtr; pointer = LLVMGetOperand(pointer, 0)) {
    // A second term that varies is cheaper where it already is: in a pointer computed once.
    if (!small && count_varying(&sum) && varies(decoder, pointer)) break;
    add_terms(decoder, pointer, 0, &sum);
  }
  if (small) merge_small_terms(decoder, &sum);
  address.base = generic_pointer(decoder, pointer);
  address.offset = (int64_t)sum.offset;
  const IndexTerm *index = choose_index(&sum);
  for (int varying = 0; varying < 2; varying++)
    for (size_t i = 0; i < arrlenu(sum.terms); i++)
      if (&sum.terms[i] != index && sum.terms[i].scale && sum.terms[i].varies == varying)
        address.base = add_term(decoder, address.base, sum.terms[i]);
  if (index) {
    address.index = index->index;
    address.unsigned_index = index->is_unsigned;
    address.bias = (int16_t)index->bias;
    address.scale = (int32_t)index->scale;
  }
  arrfree(sum.terms);
  return address;
}
