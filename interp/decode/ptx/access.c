// Lowers PTX's loads, stores, atomics and fences, and conversions of addresses.
#include "interp/decode/ptx/access.h"

#include <sys/param.h>

// A shared address has its block's rank in it, so the cluster's shared memory is no space of its
// own.
AddressSpace take_space(Instruction *in) {
  static const AddressSpace SPACES[] = {SPACE_GENERIC, SPACE_GLOBAL,    SPACE_SHARED,
                                        SPACE_SHARED,  SPACE_SHARED,    SPACE_CONSTANT,
                                        SPACE_LOCAL,   SPACE_PARAMETER, SPACE_PARAMETER};
  return SPACES[1 + take_choice(in, "global shared shared::cta shared::cluster const local param "
                                    "param::entry")];
}

void ignore_cache_hints(Instruction *in, unsigned policy_operand) {
  ignore(in, "ca cg cs lu wb wt L1::evict_normal L1::evict_unchanged L1::evict_first "
             "L1::evict_last L1::no_allocate L2::evict_normal L2::evict_first L2::evict_last "
             "L2::64B L2::128B L2::256B");
  if (take(in, "L2::cache_hint")) take_operand(in, policy_operand);
}

MemoryAccess take_order(Instruction *in, MemoryOrder order, MemoryScope scope) {
  static const MemoryScope SCOPES[] = {SCOPE_BLOCK, SCOPE_CLUSTER, SCOPE_DEVICE, SCOPE_DEVICE,
                                       SCOPE_SYSTEM};
  int named_order = take_choice(in, "weak volatile relaxed acquire release acq_rel sc");
  int named_scope = take_choice(in, "cta cluster gpu gl sys");
  return (MemoryAccess){.order = named_order < 0 ? order : (MemoryOrder)named_order,
                        .scope = named_scope < 0 ? scope : SCOPES[named_scope]};
}

Address address_source(Instruction *in, unsigned index, AddressSpace space) {
  const PtxOperand *operand = take_operand(in, index);
  require(in, operand->is_address && operand->count == 1);
  if (space == SPACE_GENERIC) space = operand->terms->space;
  Value base = read_term(in, operand->terms, TYPE_B64);
  return (Address){.base = draft_to_generic(in->draft, base, space),
                   .offset = operand->offset,
                   .global_only = space == SPACE_GLOBAL};
}

Address address_plus(Address address, int64_t offset) {
  address.offset = (int64_t)((uint64_t)address.offset + (uint64_t)offset);
  return address;
}

Value address_value(Instruction *in, Address address) {
  if (!address.offset) return address.base;
  return compute_with(in, OP_add_32, address.base, (uint64_t)address.offset);
}

void check_alignment(Instruction *in, Value address, unsigned alignment) {
  Label aligned = draft_label(in->draft);
  Value excess = compute_with(in, OP_and_32, compute(in, OP_trunc, address), alignment - 1);
  draft_branch(in->draft, compute_with(in, OP_eq_32, excess, 0), true, aligned);
  draft_load(in->draft, (Address){.base = address},
             (MemoryAccess){.size = 4, .alignment = (uint8_t)alignment});
  draft_place(in->draft, aligned);
}

// How a vector is cut into the bytecode's accesses, and those into registers. All count bytes.
typedef struct Cut {
  unsigned whole, element, piece, word;
} Cut;

// An ordered vector goes in as few pieces as can be, since programs count on the hardware to move
// up to 16 aligned bytes at once.
static Cut cut_vector(MemoryOrder order, PtxType type, unsigned length) {
  unsigned element = type.bits / 8, whole = element * length;
  unsigned piece = order == ORDER_PLAIN ? MIN(element, 8) : MIN(whole, 16);
  return (Cut){whole, element, piece, MIN(piece, 8)};
}

static MemoryAccess piece_access(MemoryAccess access, unsigned piece, unsigned offset,
                                 unsigned size) {
  access.size = (uint8_t)piece;
  access.alignment = (uint8_t)(offset ? piece : size);
  access.continues = offset > 0;
  return access;
}

enum { MAX_VECTOR_BYTES = 32 };

static bool is_storable(Instruction *in, PtxType type, unsigned length) {
  return require(in, type.bits >= 8 && type.bits / 8 * length <= MAX_VECTOR_BYTES);
}

void load_terms(Instruction *in, Address address, MemoryAccess access, PtxType type,
                const Term *terms, unsigned length) {
  if (!is_storable(in, type, length)) return;
  access.global_only = address.global_only;
  Cut cut = cut_vector(access.order, type, length);
  Value words[MAX_VECTOR_BYTES] = {};
  for (unsigned offset = 0; offset < cut.whole; offset += cut.piece) {
    Value *word = &words[offset / cut.word];
    Address place = address_plus(address, offset);
    MemoryAccess part = piece_access(access, cut.piece, offset, cut.whole);
    if (cut.piece < 16) {
      *word = draft_load(in->draft, place, part);
      continue;
    }
    for (int half = 0; half < 2; half++) word[half] = draft_register(in->draft, CLASS_64);
    Value pointer = address_value(in, place);
    draft_emit(in->draft, OP_load_128, word, 2, &pointer, 1)->access = part;
  }
  if (type.kind == KIND_UNSIGNED) type.kind = KIND_BITS;
  for (unsigned i = 0; i < length; i++) {
    const Value *word = &words[i * cut.element / cut.word];
    if (type.bits == 128) {
      write_b128(in, &terms[i], word);
      continue;
    }
    Value value = *word;
    if (cut.word > cut.element)
      value = extract_field(in->draft, value, i * cut.element % cut.word * 8, type.bits, false);
    write_term(in, &terms[i], type, value);
  }
}

void store_terms(Instruction *in, Address address, MemoryAccess access, PtxType type,
                 const Term *terms, unsigned length) {
  if (!is_storable(in, type, length)) return;
  access.global_only = address.global_only;
  Cut cut = cut_vector(access.order, type, length);
  Value words[MAX_VECTOR_BYTES] = {};
  for (unsigned i = 0; i < length; i++) {
    Value *word = &words[i * cut.element / cut.word];
    if (type.bits == 128)
      read_b128(in, &terms[i], word);
    else
      *word = append_field(in->draft, *word, read_term(in, &terms[i], type),
                           i * cut.element % cut.word * 8);
  }
  for (unsigned offset = 0; offset < cut.whole; offset += cut.piece) {
    const Value *word = &words[offset / cut.word];
    Address place = address_plus(address, offset);
    MemoryAccess part = piece_access(access, cut.piece, offset, cut.whole);
    if (cut.piece < 16) {
      draft_store(in->draft, place, part, *word);
      continue;
    }
    Value inputs[] = {address_value(in, place), word[0], word[1]};
    draft_emit(in->draft, OP_store_128, nullptr, 0, inputs, 3)->access = part;
  }
}

static MemoryAccess take_access(Instruction *in) {
  ignore_cache_hints(in, 2);
  ignore(in, "mmio");
  // .cv fetches again each time, so it serves for polling.
  MemoryAccess access = take_order(in, take(in, "cv") ? ORDER_VOLATILE : ORDER_PLAIN, SCOPE_SYSTEM);
  access.non_coherent = take(in, "nc");
  return access;
}

void lower_load(Instruction *in, unsigned) {
  unsigned length = take_vector_length(in);
  Address address = address_source(in, 1, take_space(in));
  load_terms(in, address, take_access(in), take_type(in), take_terms(in, 0, length), length);
}

void lower_store(Instruction *in, unsigned) {
  unsigned length = take_vector_length(in);
  Address address = address_source(in, 0, take_space(in));
  store_terms(in, address, take_access(in), take_type(in), take_terms(in, 1, length), length);
}

AtomicKind take_atomic_kind(Instruction *in, PtxType type) {
  if (type.kind == KIND_FLOAT) {
    static const AtomicKind BY_FORMAT[FORMAT_F64 + 1][3] = {
        [FORMAT_F32] = {ATOMIC_add_f32, ATOMIC_min_f32, ATOMIC_max_f32},
        [FORMAT_F64] = {ATOMIC_add_f64, ATOMIC_min_f64, ATOMIC_max_f64},
        [FORMAT_F16] = {ATOMIC_add_f16, ATOMIC_min_f16, ATOMIC_max_f16},
        [FORMAT_BF16] = {ATOMIC_add_bf16, ATOMIC_min_bf16, ATOMIC_max_bf16}};
    ignore(in, "noftz");
    AtomicKind kind = BY_FORMAT[type.format][need_choice(in, "add min max")];
    require(in, kind != ATOMIC_exchange);
    return kind;
  }
  static const AtomicKind KINDS[] = {
      ATOMIC_add,       ATOMIC_and,      ATOMIC_or,   ATOMIC_xor,  ATOMIC_increment,
      ATOMIC_decrement, ATOMIC_exchange, ATOMIC_umin, ATOMIC_umax, ATOMIC_compare_exchange};
  AtomicKind kind = KINDS[need_choice(in, "add and or xor inc dec exch min max cas")];
  require(in, !type.pair);
  if (type.kind != KIND_SIGNED) return kind;
  return kind == ATOMIC_umin ? ATOMIC_min : kind == ATOMIC_umax ? ATOMIC_max : kind;
}

// Shared memory lacks some atomics, so for those ptxas tests where a generic address points. The
// code that it emits then also serves local memory, where any other atomic faults.
static bool tests_address_space(AtomicKind kind, PtxType type) {
  return type.bits == 64 || kind == ATOMIC_add_f32 || (kind == ATOMIC_add_f16 && type.pair);
}

static void lower_wide_atomic(Instruction *in, Address address, MemoryAccess access) {
  bool compares = access.atomic == ATOMIC_compare_exchange;
  if (!require(in, compares || access.atomic == ATOMIC_exchange)) return;
  Value operand[2], replacement[2], old[2];
  read_b128(in, take_terms(in, 2, 1), operand);
  read_b128(in, take_terms(in, 2 + compares, 1), replacement);
  draft_wide_atomic(in->draft, address, access, operand, replacement, old);
  const Term *target = take_terms(in, 0, 1);
  if (target->kind != TERM_SINK) write_b128(in, target, old);
}

// Each element of a vector is updated by itself.
void lower_atomic(Instruction *in, unsigned has_result) {
  unsigned length = take_vector_length(in);
  PtxType type = take_type(in);
  if (!require(in, type.bits <= 64 || (has_result && length == 1)) ||
      !is_storable(in, type, length))
    return;
  MemoryAccess access = take_order(in, ORDER_RELAXED, SCOPE_DEVICE);
  access.atomic = take_atomic_kind(in, type);
  ignore_cache_hints(in, in->operand_count - 1);
  AddressSpace space = take_space(in);
  Address address = address_source(in, has_result, space);
  if (type.bits == 128) {
    lower_wide_atomic(in, address, access);
    return;
  }
  access.serves_local = space == SPACE_GENERIC && tests_address_space(access.atomic, type);
  const Term *operands = take_terms(in, has_result + 1, length);
  Value replacement = access.atomic == ATOMIC_compare_exchange ? source(in, 3, type) : 0;
  for (unsigned i = 0, size = type.bits / 8; i < length; i++) {
    Value old = draft_atomic(in->draft, address_plus(address, (int64_t)i * size),
                             piece_access(access, size, i * size, length * size),
                             read_term(in, &operands[i], type), replacement);
    if (has_result) write_term(in, &take_terms(in, 0, length)[i], type, old);
  }
}

// There is only one path to memory here, so only the race check cares for a fence between proxies.
// It follows the async proxy alone.
void lower_proxy_fence(Instruction *in, unsigned) {
  if (!take(in, "async") && !take(in, "async::generic")) {
    lower_hint(in, false);
    return;
  }
  ignore(in, "acquire release sync_restrict::shared::cta sync_restrict::shared::cluster cluster");
  AddressSpace space = take_space(in);
  draft_emit(in->draft, OP_proxy_fence, nullptr, 0, nullptr, 0)->immediate = space;
}

void lower_fence(Instruction *in, unsigned usual_order) {
  ignore(in, "mbarrier_init sync_restrict::shared::cta sync_restrict::shared::cluster");
  MemoryAccess access = take_order(in, usual_order, SCOPE_THREAD);
  if (require(in, access.scope != SCOPE_THREAD && access.order >= ORDER_ACQUIRE))
    draft_fence(in->draft, access.order, access.scope);
}

void lower_convert_address(Instruction *in, unsigned) {
  PtxType type = take_integer_type(in);
  AddressSpace space = take_space(in);
  Value address = source(in, 1, TYPE_B64);
  require(in, space != SPACE_GENERIC);
  result(in, type,
         take(in, "to") ? draft_from_generic(in->draft, address, space)
                        : draft_to_generic(in->draft, address, space));
}

Value is_in_window(Instruction *in, Value address, uint64_t window) {
  return compute_with(in, OP_eq_32, compute_with(in, OP_lshr_32, address, WINDOW_SHIFT),
                      window >> WINDOW_SHIFT);
}

static Value has_own_rank(Instruction *in, Value address) {
  Value own = draft_shared_address(in->draft, SHARED_SLOT_RESERVED);
  Value difference = compute(in, OP_trunc, compute(in, OP_xor_32, address, own));
  Value rank_bits = draft_special(in->draft, SPECIAL_RANK_BITS);
  return compute_with(in, OP_eq_32, compute(in, OP_and_32, difference, rank_bits), 0);
}

void lower_is_in_space(Instruction *in, unsigned) {
  bool in_any_block = take(in, "shared::cluster");
  AddressSpace space = in_any_block ? SPACE_SHARED : take_space(in);
  Value address = source(in, 1, TYPE_B64), holds;
  switch (space) {
  case SPACE_SHARED:
    holds = is_in_window(in, address, SHARED_WINDOW);
    if (!in_any_block) holds = compute(in, OP_and_p, holds, has_own_rank(in, address));
    break;
  case SPACE_LOCAL: holds = is_in_window(in, address, LOCAL_WINDOW); break;
  case SPACE_PARAMETER: holds = is_in_window(in, address, PARAMETER_WINDOW); break;
  case SPACE_CONSTANT:
    holds = compute_effect(in, OP_is_constant_address, 0, CLASS_PREDICATE, &address, 1);
    break;
  default:
    require(in, space == SPACE_GLOBAL);
    holds = invert(in, compute(in, OP_or_p, is_in_window(in, address, SHARED_WINDOW),
                               is_in_window(in, address, LOCAL_WINDOW)));
  }
  result(in, TYPE_PREDICATE, holds);
}
