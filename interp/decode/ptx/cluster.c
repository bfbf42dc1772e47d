// Lowers the instructions by which the blocks of a cluster meet, and reach each other's shared
// memory.
#include "interp/decode/ptx/access.h"

void lower_cluster_barrier(Instruction *in, unsigned) {
  bool waits = need_choice(in, "arrive wait");
  ignore(in, "aligned");
  MemoryAccess access = take_order(in, waits ? ORDER_ACQUIRE : ORDER_RELEASE, SCOPE_CLUSTER);
  Value zero = constant_32(in, 0);
  Value inputs[] = {zero, zero, draft_constant(in->draft, CLASS_PREDICATE, 0)};
  DraftOp *op = draft_emit(in->draft, OP_barrier, nullptr, 0, inputs, 3);
  op->immediate = waits ? BARRIER_CLUSTER_WAIT : BARRIER_CLUSTER_ARRIVE;
  op->access = access;
}

// The rank has the same bits in a generic address and in a shared one.
void lower_map_to_rank(Instruction *in, unsigned) {
  ignore(in, "shared::cluster");
  PtxType type = take_integer_type(in);
  Value place = compute_with(in, OP_and_32, source(in, 1, TYPE_B64), ~SHARED_RANK_BITS);
  Value rank = compute_with(in, OP_shl_32, source(in, 2, TYPE_B32), SHARED_RANK_SHIFT);
  result(in, type, compute(in, OP_or_32, place, compute(in, OP_zext, rank)));
}

void lower_rank_of(Instruction *in, unsigned) {
  ignore(in, "shared::cluster");
  take_integer_type(in);
  Value bits = compute_with(in, OP_and_32, source(in, 1, TYPE_B32), SHARED_RANK_BITS);
  result(in, TYPE_B32, compute_with(in, OP_lshr_32, bits, SHARED_RANK_SHIFT));
}
