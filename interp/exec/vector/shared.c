// Loads and stores of words in a __shared__ array that is named outright, by consecutive lanes.
// Most of what a plan checks is then known beforehand. Tight loops between barriers consist of
// these.
#include "interp/exec/vector/transfer.h"

// Where lane 0's word is, if those of all active warps follow it within the array. Else null.
INLINE u32 *find_words(const Gang *gang, const Op *op) {
  const Register *index = gang_register(gang, op->in[ACCESS_INDEX]);
  u64 number = index->base + (u64)(i64)op->access.bias;
  if (index->form != FORM_AFFINE || index->stride != 1 || number >= SMALL_INDEX) return nullptr;
  u32 slot = (u32)gang_register(gang, op->in[ACCESS_BASE])->base >> SHARED_SLOT_SHIFT;
  const Object *array =
      slot < gang->block->shared_slot_count ? gang->block->shared_by_slot[slot] : nullptr;
  u64 offset = number * 4 + op->immediate;
  u64 span = (u64)lanes_in_use(gang) * 4;
  return array && offset + span <= array->size ? (u32 *)(array->storage + offset) : nullptr;
}

static const Op *borrow_shared_words(Gang *gang, const Op *op) {
  const u32 *words = find_words(gang, op);
  if (!words || !gang->may_borrow) return quick_handlers[false][2](gang, op);
  register_set_view(gang_register(gang, op->out[0]), words);
  return op + 1;
}

static const Op *store_shared_words(Gang *gang, const Op *op) {
  u32 *words = find_words(gang, op);
  const Register *source = gang_register(gang, op->in[ACCESS_VALUE]);
  if (!words || source->form != FORM_VARYING || gang->probing)
    return quick_handlers[true][2](gang, op);
  Lanes values = {source->view, source->step};
  FOR_EACH_BIT (warp, gang->active_warps)
    store_contiguous((uint8_t *)(words + warp * WARP_SIZE), warp_of(values, warp),
                     gang->active.warp[warp], true, 4);
  return op + 1;
}

Handler *shared_handler(const Function *function, const Op *op, DecodeMode mode) {
  bool borrows = op->opcode == OP_load && op->access.may_borrow;
  if (mode || (!borrows && op->opcode != OP_store)) return nullptr;
  const RegisterInfo *base = &function->registers[op->in[ACCESS_BASE] / OPERAND_SCALE];
  MemoryAccess access = op->access;
  if (!base->constant || access.global_only ||
      base->value != shared_slot_address((u32)base->value >> SHARED_SLOT_SHIFT) ||
      op->in[ACCESS_ROOT] != op->in[ACCESS_BASE])
    return nullptr;
  bool of_words = access.size == 4 && access.scale == 4 && access.alignment == 4 &&
                  access.order == ORDER_PLAIN && op->immediate % 4 == 0 &&
                  op->immediate < SMALL_INDEX;
  return !of_words ? nullptr : borrows ? borrow_shared_words : store_shared_words;
}
