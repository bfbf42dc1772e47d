// Lowers the instructions on mbarriers, which code/mbarrier.h describes.
#include "interp/code/mbarrier.h"

#include "interp/decode/ptx/access.h"

static Value mbarrier_source(Instruction *in, unsigned index) {
  require(in, take(in, "b64"));
  return address_value(in, address_source(in, index, take_space(in)));
}

// The result is the word as it was before.
static Value update(Instruction *in, MbarrierAction action, MemoryOrder usual_order, Value address,
                    Value count, Value bytes) {
  Value state = draft_register(in->draft, CLASS_64), inputs[] = {address, count, bytes};
  MemoryAccess access = take_order(in, usual_order, SCOPE_BLOCK);
  access.discards = true; // so a loop that arrives is not taken to poll
  DraftOp *op = draft_emit(in->draft, OP_mbarrier, &state, 1, inputs, 3);
  op->immediate = action;
  op->access = access;
  return state;
}

void lower_mbarrier_initialize(Instruction *in, unsigned action) {
  Value zero = constant_32(in, 0);
  update(in, action, ORDER_RELAXED, mbarrier_source(in, 0),
         action == MBARRIER_INITIALIZE ? source(in, 1, TYPE_B32) : zero, zero);
}

// Without .noinc the copies add an arrival to wait for, and make it.
void lower_copy_arrive(Instruction *in, unsigned) {
  update(in, MBARRIER_FOLLOW_COPIES, ORDER_RELEASE, mbarrier_source(in, 0),
         constant_32(in, take(in, "noinc")), constant_32(in, 0));
}

void lower_mbarrier_arrive(Instruction *in, unsigned action) {
  if (take(in, "noComplete") && action == MBARRIER_ARRIVE) action = MBARRIER_ARRIVE_EARLY;
  Value count = constant_32(in, 1), bytes = constant_32(in, 0);
  if (take(in, "expect_tx"))
    bytes = source(in, 2, TYPE_B32);
  else if (in->operand_count > 2)
    count = source(in, 2, TYPE_B32);
  result(in, TYPE_B64, update(in, action, ORDER_RELEASE, mbarrier_source(in, 1), count, bytes));
}

void lower_mbarrier_bytes(Instruction *in, unsigned completes) {
  Value zero = constant_32(in, 0), bytes = source(in, 1, TYPE_B32);
  update(in, MBARRIER_COUNT_BYTES, ORDER_RELAXED, mbarrier_source(in, 0), zero,
         completes ? compute(in, OP_sub_32, zero, bytes) : bytes);
}

// A state that an arrival returned names its phase by the top bit.
void lower_mbarrier_test(Instruction *in, unsigned) {
  MemoryAccess access = take_order(in, ORDER_ACQUIRE, SCOPE_BLOCK);
  Value parity =
      take(in, "parity")
          ? source(in, 2, TYPE_B32)
          : compute(in, OP_trunc, compute_with(in, OP_lshr_32, source(in, 2, TYPE_B64), 63));
  if (in->operand_count > 3) take_operand(in, 3); // a hint of how long to wait
  Value inputs[] = {mbarrier_source(in, 1), parity};
  Value has_ended = draft_register(in->draft, CLASS_PREDICATE);
  draft_emit(in->draft, OP_mbarrier_test, &has_ended, 1, inputs, 2)->access = access;
  result(in, TYPE_PREDICATE, has_ended);
}

void lower_mbarrier_pending(Instruction *in, unsigned) {
  require(in, take(in, "b64"));
  result(in, TYPE_B32,
         extract_field(in->draft, source(in, 1, TYPE_B32), 0, MBARRIER_COUNT_BITS, false));
}
