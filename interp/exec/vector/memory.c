// Loads and stores that follow a plan.
#include "interp/exec/spin.h"
#include "interp/exec/vector/transfer.h"

INLINE const Op *load(Gang *gang, const Op *op, unsigned size) {
  Plan plan;
  if (!plan_access(gang, op, ACCESS_READ, size, &plan)) return execute_load(gang, op);
  if (gang->block->observers) announce_plan(gang, op, ACCESS_READ, &plan, nullptr);
  if (is_affine_by(&plan, 0))
    return write_affine(gang, op, load_bits((const void *)plan.start, size), 0);
  prefetch_plan(gang, op, &plan, size);
  if (is_affine_by(&plan, size) && plan.idle_lanes_fit &&
      borrow(gang, op, (const void *)plan.start, size))
    return op + 1;
  Register *target = gang_register(gang, op->out[0]);
  void *result = begin_result(gang, target);
  FOR_LAYOUT(load_lanes, gang, &plan, result, size);
  end_result(gang, target, result);
  return op + 1;
}

// Stores a warp's lanes in turn, and returns those that wrote what was there.
INLINE u32 store_and_compare(WarpPlan to, unsigned second_word, u32 mask, const void *values,
                             unsigned size) {
  u32 same = 0;
  FOR_EACH_BIT (i, mask) {
    u64 value = get_lane(values, i, size) & low_bits(size * 8);
    same |= (u32)(read_place(second_word, lane_place(to, i), size) == value) << i;
    write_place(second_word, lane_place(to, i), size, value);
  }
  return same;
}

INLINE void exchange_lanes(WarpPlan to, const void *values, void *olds, unsigned size) {
  NOT_VECTORISED
  for (unsigned i = 0; i < WARP_SIZE; i++) {
    uint8_t *place = lane_place(to, i);
    set_lane(olds, i, size, load_bits(place, size));
    store_bits(place, size, get_lane(values, i, size));
  }
}

// The same for a whole warp.
INLINE u32 store_and_compare_all(const Plan *plan, WarpPlan to, const void *values, unsigned size) {
  u64 olds[WARP_SIZE];
  if (to.offsets ? runs_step_by(plan, plan->layout, to, size) : to.stride == size) {
    for (unsigned first = 0; first < WARP_SIZE; first += RUN) {
      uint8_t *place = lane_place(to, first);
      load_run(olds, first, place, size);
      store_run(place, values, first, size);
    }
  } else if (to.offsets) {
    exchange_lanes(to, values, olds, size);
  } else {
    exchange_lanes((WarpPlan){to.start, to.stride, nullptr}, values, olds, size);
  }
  i32 truths[WARP_SIZE];
  FOR_WARP_LANES (i)
    truths[i] = -(get_lane(olds, i, size) == (get_lane(values, i, size) & low_bits(size * 8)));
  return sign_bits(truths);
}

// Observers, and a probe for spinning, must hear which lanes changed memory. A probe goes on for as
// long as some of the gang's warps wait, as a producer does for its consumers.
INLINE const Op *store_with_news(Gang *gang, const Op *op, const Plan *plan, unsigned size) {
  if (write_is_spread(gang, plan->object)) announce_spread_write(gang, op, ACCESS_WRITE, plan);
  Lanes values = lanes_of(gang, gang_register(gang, op->in[ACCESS_VALUE]));
  LaneMask unchanged = {};
  FOR_EACH_BIT (warp, gang->active_warps) {
    WarpPlan to = warp_plan(plan, plan->layout, warp);
    u32 mask = gang->active.warp[warp];
    unchanged.warp[warp] =
        !LANE_BY_LANE && mask == UINT32_MAX && !plan->second_word
            ? store_and_compare_all(plan, to, warp_of(values, warp), size)
            : store_and_compare(to, plan->second_word, mask, warp_of(values, warp), size);
  }
  if (gang->block->observers) announce_plan(gang, op, ACCESS_WRITE, plan, &unchanged);
  bool is_news = gang->probing && !mask_equals(gang->active, unchanged);
  return is_news ? spin_after_change(gang, op) : op + 1;
}

INLINE const Op *store(Gang *gang, const Op *op, unsigned size) {
  Plan plan;
  if (!plan_access(gang, op, ACCESS_WRITE, size, &plan)) return execute_store(gang, op);
  if (gang->block->observers || gang->probing) return store_with_news(gang, op, &plan, size);
  Register *source = gang_register(gang, op->in[ACCESS_VALUE]);
  if (is_affine_by(&plan, 0)) {
    store_bits((void *)plan.start, size, register_lane(source, last_active_lane(gang)));
    return op + 1;
  }
  prefetch_plan(gang, op, &plan, size);
  Lanes values = lanes_of(gang, source);
  FOR_LAYOUT(store_lanes, gang, &plan, values, size);
  return op + 1;
}

#define DEFINE_HANDLER(verb, size)                                                                 \
  static const Op *planned_##verb##_##size(Gang *gang, const Op *op) {                             \
    return verb(gang, op, size);                                                                   \
  }
DEFINE_HANDLER(load, 1)
DEFINE_HANDLER(load, 2)
DEFINE_HANDLER(load, 4)
DEFINE_HANDLER(load, 8)
DEFINE_HANDLER(store, 1)
DEFINE_HANDLER(store, 2)
DEFINE_HANDLER(store, 4)
DEFINE_HANDLER(store, 8)

const TransferHandlers planned_handlers = {
    {planned_load_1, planned_load_2, planned_load_4, planned_load_8},
    {planned_store_1, planned_store_2, planned_store_4, planned_store_8}};

// Volatile and atomic accesses to memory that others see must each be one access, in order.
INLINE bool needs_order(const Gang *gang, const Op *op) {
  const Register *root = gang_register(gang, op->in[ACCESS_ROOT]);
  return address_window(register_lane(root, first_active_lane(gang))) != SHARED_WINDOW;
}

static Handler *transfer_handler(const Op *op, bool observed) {
  return (observed ? planned_handlers
                   : quick_handlers)[op->opcode == OP_store][__builtin_ctz(op->access.size)];
}

static const Op *ordered_transfer(Gang *gang, const Op *op) {
  if (!needs_order(gang, op)) return transfer_handler(op, gang->block->observers)(gang, op);
  if (op->opcode == OP_store) return execute_store(gang, op);
  // Mostly every lane polls one flag.
  Plan plan;
  unsigned size = op->access.size;
  bool one_flag = !gang->block->observers && op->access.alignment >= size &&
                  !(gang_register(gang, op->in[ACCESS_BASE])->form |
                    gang_register(gang, op->in[ACCESS_INDEX])->form) &&
                  plan_access(gang, op, ACCESS_READ, size, &plan) && is_affine_by(&plan, 0);
  return one_flag ? write_affine(gang, op, load_ordered((const void *)plan.start, size), 0)
                  : execute_load(gang, op);
}

Handler *memory_handler(const Op *op, DecodeMode mode) {
  return op->access.order == ORDER_PLAIN ? transfer_handler(op, mode != 0) : ordered_transfer;
}
