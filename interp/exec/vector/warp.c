// Warp operations whose lanes are all present.
#include "interp/exec/ops/warp.h"

#include "interp/exec/observer.h"
#include "interp/exec/vector/vector.h"

// Whether the mask names, in each warp, just the active lanes and perhaps some that have ended.
INLINE bool all_have_come(const Gang *gang, const Op *op) {
  const Register *mask = gang_register(gang, op->in[0]);
  if (mask->form) return false;
  if ((u32)mask->base == UINT32_MAX && gang->active_warps == gang->whole_warps) return true;
  FOR_EACH_BIT (warp, gang->active_warps) {
    if (((u32)mask->base & gang->alive.warp[warp]) != gang->active.warp[warp]) return false;
  }
  return true;
}

static const Op *warp_sync(Gang *gang, const Op *op) {
  if (!all_have_come(gang, op)) return execute_warp_sync(gang, op);
  FOR_EACH_BIT (warp, gang->block->observers && !op->immediate ? gang->active_warps : 0)
    NOTIFY(gang->block->observers, warp_sync, gang, op, warp, gang->active.warp[warp]);
  return op + 1;
}

static const Op *vote(Gang *gang, const Op *op) {
  if (!all_have_come(gang, op)) return execute_vote(gang, op);
  LaneMask ballots = mask_and(register_mask(gang_register(gang, op->in[1])), gang->active);
  Register *target = gang_register(gang, op->out[0]);
  if (op->immediate == VOTE_BALLOT) {
    u32 *result = begin_result(gang, target);
    FOR_EACH_BIT (warp, gang->active_warps) {
      for (unsigned i = 0; i < WARP_SIZE; i += CHUNK)
        *(U32xN *)(result + warp * WARP_SIZE + i) = ballots.warp[warp];
    }
    end_result(gang, target, result);
    return op + 1;
  }
  for (unsigned warp = 0; warp < GANG_WARPS; warp++) {
    bool all = ballots.warp[warp] == gang->active.warp[warp], any = ballots.warp[warp];
    ballots.warp[warp] = -(u32)(op->immediate == VOTE_ALL   ? all
                                : op->immediate == VOTE_ANY ? any
                                                            : all || !any);
  }
  gang_write_mask(gang, target, ballots);
  return op + 1;
}

INLINE u32 find_sources(ShuffleMode mode, const u32 *b, const u32 *c, u32 *sources) {
  i32 truths[WARP_SIZE];
  FOR_WARP_LANES (i) {
    bool in_range;
    sources[i] = shuffle_source(mode, (int)i, b[i], c[i], &in_range);
    truths[i] = -(i32)in_range;
  }
  return sign_bits(truths);
}

// Up and down by one distance: a load from beside the lanes, which stays within the frame.
INLINE const Op *shift_lanes(Gang *gang, const Op *op, ShuffleMode mode, const u32 *values, u32 b,
                             u32 c) {
  alignas(CHUNK_BYTES) i32 moves[WARP_SIZE];
  FOR_WARP_LANES (i) {
    bool in_range;
    shuffle_source(mode, (int)i, b, c, &in_range);
    moves[i] = -(i32)in_range;
  }
  int distance = mode == SHUFFLE_UP ? -(int)(b % WARP_SIZE) : (int)(b % WARP_SIZE);
  Register *target = gang_register(gang, op->out[0]);
  u32 *result = begin_result(gang, target);
  FOR_EACH_BIT (warp, gang->active_warps) {
    const u32 *from = values + warp * WARP_SIZE;
    U32xN chunks[WARP_CHUNKS];
    for (unsigned i = 0; i < WARP_SIZE; i += CHUNK)
      chunks[i / CHUNK] = *(const I32xN *)(moves + i) < 0 ? *(const U32xN *)(from + i + distance)
                                                          : *(const U32xN *)(from + i);
    for (unsigned i = 0; i < WARP_SIZE; i += CHUNK)
      *(U32xN *)(result + warp * WARP_SIZE + i) = chunks[i / CHUNK];
  }
  end_result(gang, target, result);
  if (op->output_count > 1)
    gang_write_mask(gang, gang_register(gang, op->out[1]), (LaneMask){.all = sign_bits(moves)});
  return op + 1;
}

[[gnu::noinline]] static const Op *broadcast_lane(Gang *gang, const Op *op, Lanes values,
                                                  unsigned lane) {
  Register *target = gang_register(gang, op->out[0]);
  u32 *result = begin_result(gang, target);
  FOR_EACH_BIT (warp, gang->active_warps) {
    u32 value = ((const u32 *)warp_of(values, warp))[lane];
    for (unsigned i = 0; i < WARP_SIZE; i += CHUNK)
      *(U32xN *)(result + warp * WARP_SIZE + i) = value;
  }
  end_result(gang, target, result);
  return op + 1;
}

// Whether each active lane's mask names that lane, and no other that has yet to come.
INLINE bool masks_are_met(const Gang *gang, Lanes masks) {
  I32xN unmet = 0;
  FOR_EACH_BIT (warp, gang->active_warps) {
    u32 active = gang->active.warp[warp], absent = gang->alive.warp[warp] & ~active;
    for (unsigned i = 0; i < WARP_SIZE; i += CHUNK) {
      U32xN mask = *(const U32xN *)((const u32 *)warp_of(masks, warp) + i);
      unmet |= chunk_mask(active, i) &
               (((mask & *(const U32xN *)&LANE_BITS[i]) == 0) | ((mask & absent) != 0));
    }
  }
  return !__builtin_reduce_or(unmet);
}

// For parts of warps. A lane whose source takes no part gets 0.
[[gnu::noinline]] static const Op *shuffle_among_some(Gang *gang, const Op *op) {
  Lanes inputs[4]; // the mask, the value, b and c
  for (int k = 0; k < 4; k++) inputs[k] = lanes_of(gang, gang_register(gang, op->in[k]));
  if (op->input_count > 4 || !masks_are_met(gang, inputs[0])) return execute_shuffle(gang, op);
  Register *target = gang_register(gang, op->out[0]);
  u32 *result = begin_result(gang, target);
  LaneMask predicates = {};
  FOR_EACH_BIT (warp, gang->active_warps) {
    alignas(CHUNK_BYTES) u32 sources[WARP_SIZE], values[WARP_SIZE];
    predicates.warp[warp] = find_sources((ShuffleMode)op->immediate, warp_of(inputs[2], warp),
                                         warp_of(inputs[3], warp), sources);
    permute_warp(values, warp_of(inputs[1], warp), sources);
    const u32 *masks = warp_of(inputs[0], warp), active = gang->active.warp[warp];
    u32 *to = result + warp * WARP_SIZE;
    FOR_WARP_LANES (i) to[i] = values[i] & -((masks[i] & active) >> sources[i] & 1);
  }
  end_result(gang, target, result);
  if (op->output_count > 1) gang_write_mask(gang, gang_register(gang, op->out[1]), predicates);
  return op + 1;
}

INLINE const Op *shuffle(Gang *gang, const Op *op, ShuffleMode mode) {
  if (gang->active_warps != gang->whole_warps || !all_have_come(gang, op))
    return shuffle_among_some(gang, op);
  Register *value = gang_register(gang, op->in[1]);
  Register *b = gang_register(gang, op->in[2]), *c = gang_register(gang, op->in[3]);
  if (value->form == FORM_UNIFORM && op->output_count == 1)
    return write_affine(gang, op, value->base, 0);
  Lanes values = lanes_of(gang, value);
  bool alike = !(b->form | c->form); // in all lanes
  if (alike && (mode == SHUFFLE_UP || mode == SHUFFLE_DOWN) && values.data == value->lanes)
    return shift_lanes(gang, op, mode, value->lanes, (u32)b->base, (u32)c->base);
  if (alike && mode == SHUFFLE_INDEX && c->base == WARP_SIZE - 1 && op->output_count == 1)
    return broadcast_lane(gang, op, values, b->base % WARP_SIZE);
  Lanes b_lanes = lanes_of(gang, b), c_lanes = lanes_of(gang, c);
  Register *target = gang_register(gang, op->out[0]);
  u32 *result = begin_result(gang, target), in_range = 0;
  alignas(CHUNK_BYTES) u32 sources[WARP_SIZE];
  LaneMask predicates = {};
  bool stale = true;
  FOR_EACH_BIT (warp, gang->active_warps) {
    if (stale)
      in_range = find_sources(mode, warp_of(b_lanes, warp), warp_of(c_lanes, warp), sources);
    stale = !alike;
    predicates.warp[warp] = in_range;
    permute_warp(result + warp * WARP_SIZE, warp_of(values, warp), sources);
  }
  end_result(gang, target, result);
  if (op->output_count > 1) gang_write_mask(gang, gang_register(gang, op->out[1]), predicates);
  return op + 1;
}

static const Op *shuffle_index(Gang *gang, const Op *op) {
  return shuffle(gang, op, SHUFFLE_INDEX);
}
static const Op *shuffle_up(Gang *gang, const Op *op) { return shuffle(gang, op, SHUFFLE_UP); }
static const Op *shuffle_down(Gang *gang, const Op *op) { return shuffle(gang, op, SHUFFLE_DOWN); }
static const Op *shuffle_butterfly(Gang *gang, const Op *op) {
  return shuffle(gang, op, SHUFFLE_BUTTERFLY);
}

Handler *warp_handler(const Op *op) {
  static Handler *const SHUFFLES[] = {[SHUFFLE_INDEX] = shuffle_index,
                                      [SHUFFLE_UP] = shuffle_up,
                                      [SHUFFLE_DOWN] = shuffle_down,
                                      [SHUFFLE_BUTTERFLY] = shuffle_butterfly};
  if (op->opcode == OP_shuffle) return SHUFFLES[op->immediate];
  if (op->opcode == OP_vote) return vote;
  return op->opcode == OP_warp_sync ? warp_sync : nullptr;
}
