// Lowers bulk copies, tensor copies, st.async and red.async, and the edits of tensor maps.
#include "interp/code/bulk.h"

#include "interp/code/tensor_map.h"
#include "interp/decode/ptx/access.h"

static BulkSpace take_bulk_space(Instruction *in) {
  static const BulkSpace SPACES[] = {BULK_GLOBAL, BULK_OWN_SHARED, BULK_OWN_SHARED,
                                     BULK_CLUSTER_SHARED};
  return SPACES[need_choice(in, "global shared shared::cta shared::cluster")];
}

static Value generic_address(Instruction *in, unsigned index, AddressSpace space) {
  return address_value(in, address_source(in, index, space));
}

static void take_reduction(Instruction *in, BulkCopy *copy, PtxType type) {
  copy->reduces = true;
  copy->atomic = take_atomic_kind(in, type);
  copy->element_size = type.bits / 8;
  require(in, type.bits >= 16 && type.bits <= 64 && copy->atomic != ATOMIC_exchange &&
                  copy->atomic != ATOMIC_compare_exchange);
  if (copy->form == BULK_BYTES && copy->atomic == ATOMIC_add_f32)
    copy->atomic = ATOMIC_add_f32_flushed;
}

// [map, {x, y}]. Returns the map's address.
static Value take_tensor(Instruction *in, unsigned index, unsigned rank, Value *coordinates) {
  PtxOperand *operand = take_operand(in, index);
  bool fits = require(in, operand->count == 1 + rank);
  for (unsigned i = 0; fits && i < rank; i++)
    coordinates[i] = read_term(in, &operand->terms[1 + i], TYPE_B32);
  operand->count = 1;
  return generic_address(in, index, SPACE_GENERIC);
}

static Value take_side(Instruction *in, BulkCopy copy, unsigned side, Value *inputs) {
  if ((side == BULK_TO ? copy.to : copy.from) != BULK_GLOBAL)
    return generic_address(in, side, SPACE_SHARED);
  return copy.form == BULK_TENSOR ? take_tensor(in, side, copy.count, inputs + BULK_REST)
                                  : generic_address(in, side, SPACE_GLOBAL);
}

static void emit_copy(Instruction *in, BulkCopy copy, Value *inputs) {
  for (unsigned i = 0; i < BULK_REST; i++) inputs[i] = inputs[i] ?: constant_32(in, 0);
  if (in->failed) return;
  draft_emit(in->draft, OP_bulk_copy, nullptr, 0, inputs, BULK_REST + (copy.count ?: 1))
      ->immediate = __builtin_bit_cast(uint64_t, copy);
}

// The operands are the two sides, then those of these that apply: size, mbarrier, mask, cache
// policy.
static void lower_between_spaces(Instruction *in, BulkCopy copy) {
  copy.to = take_bulk_space(in);
  copy.from = take_bulk_space(in);
  copy.multicast = take(in, "multicast::cluster");
  bool loads = copy.from == BULK_GLOBAL, stores = copy.to == BULK_GLOBAL;
  require(in, loads ? !stores && !copy.reduces : copy.from == BULK_OWN_SHARED && !copy.multicast);
  require(in, loads || stores || copy.form == BULK_BYTES);
  require(in, take(in, stores ? "bulk_group" : "mbarrier::complete_tx::bytes"));
  Value inputs[BULK_REST + MAX_TENSOR_RANK] = {};
  unsigned next = 0;
  for (; next <= BULK_FROM; next++) inputs[next] = take_side(in, copy, next, inputs);
  if (copy.form == BULK_BYTES) inputs[BULK_REST] = source(in, next++, TYPE_B32);
  if (!stores) inputs[BULK_BARRIER] = generic_address(in, next++, SPACE_SHARED);
  if (copy.multicast) inputs[BULK_BLOCKS] = source(in, next++, (PtxType){.bits = 16});
  if (take(in, "L2::cache_hint")) take_operand(in, next);
  // An intrinsic adds Blackwell's .cta_group as a number.
  if (in->from_intrinsic && next < in->operand_count) require(in, !source_constant(in, next));
  emit_copy(in, copy, inputs);
}

void lower_bulk_copy(Instruction *in, unsigned reduces) {
  BulkCopy copy = {.form = BULK_BYTES};
  if (reduces) take_reduction(in, &copy, take_type(in));
  lower_between_spaces(in, copy);
}

void lower_tensor_copy(Instruction *in, unsigned reduces) {
  BulkCopy copy = {.form = BULK_TENSOR, .count = (uint8_t)(1 + need_choice(in, "1d 2d 3d 4d 5d"))};
  ignore(in, "tile");
  if (reduces) take_reduction(in, &copy, TYPE_B32);
  lower_between_spaces(in, copy);
}

void lower_async_store(Instruction *in, unsigned reduces) {
  enum { LONGEST_VECTOR = 4 };
  BulkCopy copy = {
      .form = BULK_REGISTERS, .to = BULK_CLUSTER_SHARED, .count = (uint8_t)take_vector_length(in)};
  PtxType type = take_type(in);
  copy.element_size = type.bits / 8;
  if (reduces) take_reduction(in, &copy, type);
  ignore(in, reduces ? "relaxed cluster mbarrier::complete_tx::bytes"
                     : "weak cluster mbarrier::complete_tx::bytes");
  AddressSpace space = take(in, "shared::cluster") ? SPACE_SHARED : SPACE_GENERIC;
  if (!require(in, (type.bits == 32 || type.bits == 64) && copy.count <= LONGEST_VECTOR)) return;
  Value inputs[BULK_REST + LONGEST_VECTOR] = {[BULK_TO] = generic_address(in, 0, space),
                                              [BULK_BARRIER] = generic_address(in, 2, space)};
  const Term *terms = take_terms(in, 1, copy.count);
  for (unsigned i = 0; i < copy.count; i++) inputs[BULK_REST + i] = read_term(in, &terms[i], type);
  emit_copy(in, copy, inputs);
}

// A field of a tensor map, in the order of the names below.
static const struct MapField {
  uint8_t offset, size;
  uint8_t count;  // of an array; else 0
  uint8_t values; // of an enum, without Blackwell's; else 0
} MAP_FIELDS[] = {
    {offsetof(TensorMap, address), 8, 0, 0},
    {offsetof(TensorMap, last_dimension), 4, 0, 0},
    {offsetof(TensorMap, box), 4, MAX_TENSOR_RANK, 0},
    {offsetof(TensorMap, last_index), 4, MAX_TENSOR_RANK, 0},
    {offsetof(TensorMap, strides), 8, MAX_TENSOR_RANK - 1, 0},
    {offsetof(TensorMap, steps), 4, MAX_TENSOR_RANK, 0},
    {offsetof(TensorMap, type), 4, 0, TENSOR_TYPE_COUNT},
    {offsetof(TensorMap, interleave), 4, 0, INTERLEAVE_32_BYTES + 1},
    {offsetof(TensorMap, swizzle), 4, 0, SWIZZLE_128_BYTES + 1},
    {offsetof(TensorMap, fills_nan), 4, 0, 2},
};

// It is an ordinary store to the field.
void lower_map_replace(Instruction *in, unsigned) {
  struct MapField field = MAP_FIELDS[need_choice(
      in, "global_address rank box_dim global_dim global_stride "
          "element_stride elemtype interleave_layout swizzle_mode fill_mode")];
  require(in, take(in, "tile") && take(in, "b1024"));
  PtxType type = take_type(in);
  uint64_t index = field.count ? source_constant(in, 1) : 0;
  if (!require(in, type.bits == field.size * 8 && index < (field.count ?: 1U))) return;
  if (field.values) require(in, source_constant(in, 1) < field.values);
  Value value = source(in, field.count ? 2 : 1, type);
  if (field.offset == offsetof(TensorMap, last_index))
    value = compute_with(in, OP_sub_32, value, 1);
  Term *map = take_operand(in, 0)->terms;
  if (in->overwritten_zero && read_term(in, map, TYPE_B64) == draft_u64(in->draft, 0))
    *map = (Term){.kind = TERM_VALUE, .value = in->overwritten_zero};
  Address address = address_source(in, 0, take_space(in));
  draft_store(in->draft, address_plus(address, (int64_t)(field.offset + index * field.size)),
              (MemoryAccess){.size = field.size}, value);
}

// The warp makes one copy between its threads. Here its first thread does, while the others wait.
void lower_map_publish(Instruction *in, unsigned) {
  require(in, take(in, "global") && take(in, "shared::cta"));
  require(in, take(in, "tensormap::generic") && take(in, "sync") && take(in, "aligned"));
  require(in, source_constant(in, 2) == sizeof(TensorMap));
  MemoryAccess order = take_order(in, ORDER_RELEASE, SCOPE_DEVICE);
  Value inputs[] = {generic_address(in, 0, SPACE_GLOBAL), generic_address(in, 1, SPACE_SHARED),
                    draft_u64(in->draft, sizeof(TensorMap))};
  Value warp = constant_32(in, UINT32_MAX), lane = draft_special(in->draft, SPECIAL_LANE);
  Label copied = draft_label(in->draft);
  draft_emit(in->draft, OP_warp_sync, nullptr, 0, &warp, 1);
  draft_branch(in->draft, compute_with(in, OP_eq_32, lane, 0), false, copied);
  draft_emit(in->draft, OP_copy, nullptr, 0, inputs, 3);
  draft_place(in->draft, copied);
  draft_emit(in->draft, OP_warp_sync, nullptr, 0, &warp, 1);
  draft_fence(in->draft, order.order, order.scope);
}
