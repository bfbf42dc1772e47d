// Loads or stores that follow each other and go to neighbouring fields of a structure, such as the
// x, y and z of a float3. Alone, each would go one lane at a time. Together they need one plan, and
// are a transposition. Each operation keeps its own handler, which also serves those after it.
#include "interp/exec/vector/transfer.h"

enum { MOST_FIELDS = 4 };

typedef u32 Quad __attribute__((ext_vector_type(4), aligned(1)));
typedef u32 QuadPair __attribute__((ext_vector_type(8), aligned(1)));

// Exchanges the rows and columns of two 4 x 4 matrices that lie side by side.
INLINE void transpose(QuadPair rows[4]) {
  for (int round = 0; round < 2; round++) {
    QuadPair mixed[4];
    for (int i = 0; i < 2; i++) {
      mixed[2 * i] = __builtin_shufflevector(rows[i], rows[i + 2], 0, 8, 1, 9, 4, 12, 5, 13);
      mixed[2 * i + 1] = __builtin_shufflevector(rows[i], rows[i + 2], 2, 10, 3, 11, 6, 14, 7, 15);
    }
    for (int i = 0; i < 4; i++) rows[i] = mixed[i];
  }
}

// Eight lanes with four words each.
INLINE void move_quads(WarpPlan places, unsigned first, void *const lanes[], bool stores) {
  QuadPair rows[4];
  for (unsigned i = 0; i < 4; i++)
    rows[i] = stores ? *(QuadPair *)((u32 *)lanes[i] + first)
                     : __builtin_shufflevector(*(Quad *)lane_place(places, first + i),
                                               *(Quad *)lane_place(places, first + i + 4), 0, 1, 2,
                                               3, 4, 5, 6, 7);
  transpose(rows);
  for (unsigned i = 0; i < 4 && !stores; i++) *(QuadPair *)((u32 *)lanes[i] + first) = rows[i];
  for (unsigned i = 0; i < 4 && stores; i++) *(Quad *)lane_place(places, first + i) = rows[i].lo;
  for (unsigned i = 0; i < 4 && stores; i++)
    *(Quad *)lane_place(places, first + i + 4) = rows[i].hi;
}

INLINE void move_lane(uint8_t *place, unsigned i, void *const lanes[], bool stores, unsigned size,
                      unsigned count) {
#pragma unroll
  for (unsigned field = 0; field < count; field++) {
    if (stores)
      store_bits(place + field * size, size, get_lane(lanes[field], i, size));
    else
      set_lane(lanes[field], i, size, load_bits(place + field * size, size));
  }
}

INLINE void move_fields(const Gang *gang, const Plan *plan, Layout layout, const Lanes *fields,
                        bool stores, unsigned size, unsigned count) {
  FOR_EACH_BIT (warp, gang->active_warps) {
    WarpPlan places = warp_plan(plan, layout, warp);
    void *lanes[MOST_FIELDS];
    for (unsigned field = 0; field < count; field++)
      lanes[field] = (void *)warp_of(fields[field], warp);
    u32 mask = gang->active.warp[warp];
    bool whole = mask == UINT32_MAX || (!stores && plan->idle_lanes_fit);
    if (whole && warps_step_by(plan, layout, size * count)) {
      uint8_t *first = lane_place(places, 0);
#pragma clang loop vectorize(assume_safety) vectorize_width(CHUNK)
      for (size_t i = 0; i < WARP_SIZE; i++)
        move_lane(first + i * size * count, (unsigned)i, lanes, stores, size, count);
    } else if (whole && size == 4 && count == 4) {
      for (unsigned first = 0; first < WARP_SIZE; first += 8)
        move_quads(places, first, lanes, stores);
    } else if (mask == UINT32_MAX) {
#pragma clang loop vectorize(disable) unroll_count(4)
      for (unsigned i = 0; i < WARP_SIZE; i++)
        move_lane(lane_place(places, i), i, lanes, stores, size, count);
    } else {
      FOR_EACH_BIT (i, mask) move_lane(lane_place(places, i), i, lanes, stores, size, count);
    }
  }
}

// Whether the first two lanes go to one element or to neighbours. Each access is then quick alone.
INLINE bool neighbours_are_close(const Register *base, const Register *index, MemoryAccess access) {
  if ((base->form | index->form) == FORM_VARYING) return false;
  i64 distance = (i64)(register_lane(base, 1) - base->base) +
                 (i64)(i32)(register_lane(index, 1) - index->base) * access.scale;
  return distance == 0 || distance == access.size;
}

// The fields may differ in their bias, as a[i] and a[i + 1] do. They are neighbours unless the
// index wraps between them, which a small one does not.
INLINE bool index_is_small(const Register *base, const Register *index, const Op *op,
                           const Object *object) {
  if (index->register_class == CLASS_64) return true;
  if (!index->form) return biased_index(op->access, index, index->base) < SMALL_INDEX;
  return !base->form && object->size < SMALL_INDEX / 2 &&
         base->base + op->immediate - object->address + SMALL_INDEX / 2 < SMALL_INDEX;
}

// Two lanes that store to the same structure leave the same bytes in either order of the work, but
// two whose structures only overlap do not.
INLINE bool never_overlap(const Plan *plan, const Register *base, const Op *op, unsigned span) {
  if (plan->layout == LAYOUT_AFFINE) return plan->stride >= span || -plan->stride >= span;
  if (plan->layout == LAYOUT_LISTED)
    return op->access.alignment >= span || (!base->form && op->access.scale >= (i32)span);
  u32 steps = (u32)__builtin_reduce_or(plan->warp_offsets);
  for (unsigned lane = 1; lane < WARP_SIZE; lane *= 2)
    steps |= plan->offsets[lane] - plan->offsets[0];
  return (steps & -steps) >= span;
}

// One field of a small structure can be picked out with vectors too.
INLINE bool is_quicker_apart(const Plan *plan, unsigned size, unsigned count) {
  return sparse_step(plan, plan->layout, size) && size * count < sizeof(Quad) &&
         !warps_step_by(plan, plan->layout, size * count);
}

INLINE bool fields_may_go_together(const Gang *gang, const Op *op, bool stores, unsigned count) {
  // A seed may let other threads run between the fields, and other lanes may wait between them.
  if (!gang->may_borrow || (uintptr_t)(op + count) > gang->limit || gang->probing) return false;
  for (unsigned field = 0; field < count && !stores; field++)
    if (is_guarded(gang, gang_register(gang, op[field].out[0]))) return false;
  return address_window(gang_register(gang, op->in[ACCESS_ROOT])->base) != LOCAL_WINDOW;
}

INLINE bool plan_suits(const Plan *plan, const Register *base, const Register *index, const Op *op,
                       bool stores, unsigned size, unsigned count) {
  if (plan->object->lanes || is_affine_by(plan, 0)) return false;
  if (op->access.bias != op[count - 1].access.bias &&
      !index_is_small(base, index, op, plan->object))
    return false;
  return stores ? never_overlap(plan, base, op, size * count)
                : !is_quicker_apart(plan, size, count);
}

INLINE const Op *transfer_fields(Gang *gang, const Op *op, bool stores, unsigned size,
                                 unsigned count) {
  const Register *base = gang_register(gang, op->in[ACCESS_BASE]);
  const Register *index = gang_register(gang, op->in[ACCESS_INDEX]);
  Plan plan;
  if (neighbours_are_close(base, index, op->access) ||
      !fields_may_go_together(gang, op, stores, count) ||
      !plan_access(gang, op, stores ? ACCESS_WRITE : ACCESS_READ, size * count, &plan) ||
      !plan_suits(&plan, base, index, op, stores, size, count))
    return quick_handlers[stores][__builtin_ctz(size)](gang, op);
  prefetch_plan(gang, op, &plan, size);
  Lanes fields[MOST_FIELDS];
  for (unsigned field = 0; field < count; field++) {
    Register *value = gang_register(gang, stores ? op[field].in[ACCESS_VALUE] : op[field].out[0]);
    if (!stores) register_set_view(value, value->lanes);
    fields[field] = lanes_of(gang, value);
  }
  FOR_LAYOUT(move_fields, gang, &plan, fields, stores, size, count);
  return op + count;
}

#define FOR_EACH_COUNT(size) SHAPE(size, 2) SHAPE(size, 3) SHAPE(size, 4)
#define SHAPES FOR_EACH_COUNT(1) FOR_EACH_COUNT(2) FOR_EACH_COUNT(4) FOR_EACH_COUNT(8)

#define SHAPE(size, count)                                                                         \
  static const Op *load_##count##_of_##size(Gang *gang, const Op *op) {                            \
    return transfer_fields(gang, op, false, size, count);                                          \
  }                                                                                                \
  static const Op *store_##count##_of_##size(Gang *gang, const Op *op) {                           \
    return transfer_fields(gang, op, true, size, count);                                           \
  }
SHAPES
#undef SHAPE

static u64 displacement(const Op *op) {
  return op->immediate + (u64)((i64)op->access.bias * op->access.scale);
}

// Whether op[n] goes to the field that is n after the first one's, and cannot fault if that does
// not.
static bool is_next_field(const Op *op, unsigned n) {
  MemoryAccess first = op->access, next = op[n].access;
  if (op[n].opcode != op->opcode || next.order != ORDER_PLAIN || next.size != first.size ||
      next.scale != first.scale || next.unsigned_index != first.unsigned_index ||
      next.global_only != first.global_only || next.bias < op[n - 1].access.bias ||
      displacement(op + n) - displacement(op) != n * first.size ||
      (first.alignment | n * first.size) % next.alignment)
    return false;
  for (int input = ACCESS_BASE; input <= ACCESS_ROOT; input++)
    if (op[n].in[input] != op->in[input] ||
        (op->opcode == OP_load && op[n - 1].out[0] == op->in[input]))
      return false;
  for (unsigned earlier = 0; earlier < n && op->opcode == OP_load; earlier++)
    if (op[earlier].out[0] == op[n].out[0]) return false;
  return true;
}

Handler *fields_handler(const Op *op, DecodeMode mode) {
#define SHAPE(size, count) [size][count] = {load_##count##_of_##size, store_##count##_of_##size},
  static Handler *const HANDLERS[sizeof(u64) + 1][MOST_FIELDS + 1][2] = {SHAPES};
  if (mode || LANE_BY_LANE || op->access.order != ORDER_PLAIN) return nullptr;
  unsigned count = 1;
  while (count < MOST_FIELDS && is_next_field(op, count)) count++;
  return HANDLERS[op->access.size][count][op->opcode == OP_store];
}
