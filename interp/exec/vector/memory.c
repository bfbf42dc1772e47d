// The handlers of loads and stores.
#include "interp/exec/spin.h"
#include "interp/exec/vector/transfer.h"

// The shared or device object that an access with one root and base may use. Else null.
INLINE const Object *find_usual_object(const Gang *gang, const Op *op, AccessKind kind) {
  const Register *root = gang_register(gang, op->in[ACCESS_ROOT]);
  if (root->form | gang_register(gang, op->in[ACCESS_BASE])->form) return nullptr;
  const Object *object = find_object_quickly(gang, root->base);
  if (!object) return nullptr;
  bool allows = object->kind == OBJECT_SHARED ? !op->access.global_only : object_allows(gang, object, kind);
  return allows ? object : nullptr;
}

// Where `span` bytes from this index on are stored, if they are in bounds and aligned. Else null.
INLINE uint8_t *find_bytes(const Gang *gang, const Op *op, const Object *object, u64 number, u64 span) {
  u64 address = gang_register(gang, op->in[ACCESS_BASE])->base + number * (u64)op->access.scale + op->immediate;
  u64 offset = address - object->address;
  bool fits = number < SMALL_INDEX && offset <= object->size && span <= object->size - offset;
  return fits && !(address & (op->access.alignment - 1U)) ? object->storage + offset : nullptr;
}

// The commonest accesses, in few instructions: to shared or device memory, at a small index that is
// uniform or counts up by one, with whole warps in bounds. Returns their object, or null.
INLINE const Object *locate_quickly(const Gang *gang, const Op *op, AccessKind kind, unsigned size,
                                    uint8_t **start) {
  const Register *index = gang_register(gang, op->in[ACCESS_INDEX]);
  u64 span = size;
  if (index->form) {
    if (index->form != FORM_AFFINE || index->stride != 1 || op->access.scale != (i32)size ||
        op->access.alignment > size)
      return nullptr;
    span = (u64)lanes_in_use(gang) * size;
  }
  const Object *object = find_usual_object(gang, op, kind);
  if (!object) return nullptr;
  *start = find_bytes(gang, op, object, index->base + (u64)(i64)op->access.bias, span);
  return *start ? object : nullptr;
}

// Lets the result of a contiguous load be memory itself, with no copy.
INLINE bool borrow(Gang *gang, const Op *op, const void *start, unsigned size) {
  if (LANE_BY_LANE || size < 4 || !op->access.may_borrow || !gang->may_borrow ||
      op->access.alignment < size)
    return false;
  register_set_view(gang_register(gang, op->out[0]), start);
  return true;
}

// As quickly, for a weighted index with which each run of lanes is contiguous or reads one place.
INLINE const Op *load_rows(Gang *gang, const Op *op, unsigned size, Handler *otherwise) {
  const Register *index = gang_register(gang, op->in[ACCESS_INDEX]);
  const Weighting *steps = register_weighting(index);
  const i32 *weights = (const i32 *)&steps->weights;
  i64 scale = op->access.scale, step = weights[0];
  Register *target = gang_register(gang, op->out[0]);
  const Object *object = find_usual_object(gang, op, ACCESS_READ);
  if (LANE_BY_LANE || !object || is_guarded(gang, target) || weights[1] != 2 * step ||
      weights[2] != 4 * step || (step && step * scale != size) || scale & (op->access.alignment - 1))
    return otherwise(gang, op);
  const uint8_t *start =
      find_bytes(gang, op, object, index->base + (u64)((i64)op->access.bias + steps->least),
                 (u64)((steps->most - steps->least) * scale) + size);
  if (!start) return otherwise(gang, op);
  start -= steps->least * scale;
  Weights warps = spread_over_warps(steps->weights);
  i64 second = weights[3] * scale, third = weights[4] * scale;
  void *result = target->lanes;
#define LOAD_ROWS(repeats)                                                                         \
  FOR_EACH_BIT (warp, gang->active_warps) {                                                        \
    const uint8_t *first = start + ((const i32 *)&warps)[warp] * scale;                            \
    load_runs((const uint8_t *[]){first, first + second, first + third, first + second + third},   \
              warp_lanes(result, warp, size), repeats, size);                                      \
  }
  if (step)
    LOAD_ROWS(false)
  else
    LOAD_ROWS(true)
  register_set_view(target, result);
  return op + 1;
}

INLINE const Op *load_quickly(Gang *gang, const Op *op, unsigned size, Handler *otherwise) {
  uint8_t *start;
  const Object *object = locate_quickly(gang, op, ACCESS_READ, size, &start);
  if (!object) return otherwise(gang, op);
  if (!gang_register(gang, op->in[ACCESS_INDEX])->form)
    return write_affine(gang, op, load_bits(start, size), 0);
  Register *target = gang_register(gang, op->out[0]);
  if (LANE_BY_LANE || is_guarded(gang, target)) return otherwise(gang, op);
  prefetch_next_trip(gang, op, object, (uintptr_t)start, size);
  if (borrow(gang, op, start, size)) return op + 1;
  void *result = target->lanes;
  FOR_EACH_BIT (warp, gang->active_warps)
    load_contiguous(warp_lanes(result, warp, size), start + warp * WARP_SIZE * size, size);
  register_set_view(target, result);
  return op + 1;
}

INLINE const Op *load(Gang *gang, const Op *op, unsigned size) {
  Plan plan;
  if (!plan_access(gang, op, ACCESS_READ, size, &plan)) return execute_load(gang, op);
  if (gang->block->observers) announce_plan(gang, op, ACCESS_READ, &plan, nullptr);
  if (is_affine_by(&plan, 0))
    return write_affine(gang, op, load_bits((const void *)plan.start, size), 0);
  if (is_affine_by(&plan, size)) {
    prefetch_next_trip(gang, op, plan.object, plan.start, size);
    if (plan.idle_lanes_fit && borrow(gang, op, (const void *)plan.start, size)) return op + 1;
  }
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
  Lanes values = lanes_of(gang, source);
  FOR_LAYOUT(store_lanes, gang, &plan, values, size);
  return op + 1;
}

INLINE const Op *store_quickly(Gang *gang, const Op *op, unsigned size, Handler *otherwise) {
  uint8_t *start;
  const Object *object = locate_quickly(gang, op, ACCESS_WRITE, size, &start);
  if (!object || gang->probing) return otherwise(gang, op);
  Register *source = gang_register(gang, op->in[ACCESS_VALUE]);
  if (!gang_register(gang, op->in[ACCESS_INDEX])->form) {
    store_bits(start, size, register_lane(source, last_active_lane(gang)));
    return op + 1;
  }
  Lanes values = lanes_of(gang, source);
  prefetch_next_trip(gang, op, object, (uintptr_t)start, size);
  bool may_rewrite = object->kind == OBJECT_SHARED;
  FOR_EACH_BIT (warp, gang->active_warps)
    store_contiguous(start + warp * WARP_SIZE * size, warp_of(values, warp),
                     gang->active.warp[warp], may_rewrite, size);
  return op + 1;
}

// Volatile and atomic accesses to memory that others see must each be one access, in order.
INLINE bool needs_order(const Gang *gang, const Op *op) {
  const Register *root = gang_register(gang, op->in[ACCESS_ROOT]);
  return address_window(register_lane(root, first_active_lane(gang))) != SHARED_WINDOW;
}

// Each handler hands on to a more general one, which is kept apart so that it does not slow the first.
#define DEFINE_HANDLERS(size)                                                                      \
  [[gnu::noinline]] static const Op *any_load_##size(Gang *gang, const Op *op) {                   \
    return load(gang, op, size);                                                                   \
  }                                                                                                \
  [[gnu::noinline]] static const Op *rows_load_##size(Gang *gang, const Op *op) {                  \
    return load_rows(gang, op, size, any_load_##size);                                             \
  }                                                                                                \
  static const Op *load_##size(Gang *gang, const Op *op) {                                         \
    if (gang_register(gang, op->in[ACCESS_INDEX])->form == FORM_WEIGHTED)                          \
      return rows_load_##size(gang, op);                                                           \
    return load_quickly(gang, op, size, any_load_##size);                                          \
  }                                                                                                \
  [[gnu::noinline]] static const Op *any_store_##size(Gang *gang, const Op *op) {                  \
    return store(gang, op, size);                                                                  \
  }                                                                                                \
  static const Op *store_##size(Gang *gang, const Op *op) {                                        \
    return store_quickly(gang, op, size, any_store_##size);                                        \
  }
DEFINE_HANDLERS(1)
DEFINE_HANDLERS(2)
DEFINE_HANDLERS(4)
DEFINE_HANDLERS(8)

const Op *load_words(Gang *gang, const Op *op) { return load_4(gang, op); }
const Op *store_words(Gang *gang, const Op *op) { return store_4(gang, op); }

// By whether it is observed, whether it stores, and the logarithm of its size.
static Handler *const TRANSFERS[2][2][4] = {
    {{load_1, load_2, load_4, load_8}, {store_1, store_2, store_4, store_8}},
    {{any_load_1, any_load_2, any_load_4, any_load_8},
     {any_store_1, any_store_2, any_store_4, any_store_8}}};

static Handler *transfer_handler(const Op *op, bool observed) {
  return TRANSFERS[observed][op->opcode == OP_store][__builtin_ctz(op->access.size)];
}

const Op *single_transfer(Gang *gang, const Op *op) { return transfer_handler(op, false)(gang, op); }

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
