// The commonest loads and stores, in few instructions and with no plan: to shared or global memory,
// from one base, at a small index that is uniform, counts up by one, or goes along rows. Idle lanes
// must be in bounds too. All else goes on to memory.c.
#include "interp/exec/vector/transfer.h"

INLINE const Op *needs_plan(Gang *gang, const Op *op, bool stores, unsigned size) {
  return planned_handlers[stores][__builtin_ctz(size)](gang, op);
}

INLINE const Object *find_usual_object(const Gang *gang, const Op *op, AccessKind kind) {
  const Register *root = gang_register(gang, op->in[ACCESS_ROOT]);
  if (root->form | gang_register(gang, op->in[ACCESS_BASE])->form) return nullptr;
  const Object *object = find_object_quickly(gang, root->base);
  if (!object) return nullptr;
  if (object->kind == OBJECT_SHARED) return op->access.global_only ? nullptr : object;
  return object_is_ready(gang, object, kind) ? object : nullptr;
}

// Where `span` bytes from this index on are stored, if they are in bounds and aligned. Else null.
INLINE uint8_t *find_bytes(const Gang *gang, const Op *op, const Object *object, u64 index,
                           u64 span) {
  u64 number = index + (u64)(i64)op->access.bias,
      base = gang_register(gang, op->in[ACCESS_BASE])->base;
  u64 address = base + number * (u64)op->access.scale + op->immediate;
  u64 offset = address - object->address;
  bool fits = number < SMALL_INDEX && offset <= object->size && span <= object->size - offset;
  return fits && !(address & (op->access.alignment - 1U)) ? object->storage + offset : nullptr;
}

// Where lane 0 goes, for an index that is uniform or counts up by one. Else null.
INLINE uint8_t *find_start(Gang *gang, const Op *op, AccessKind kind, unsigned size,
                           const Object **object) {
  const Register *index = gang_register(gang, op->in[ACCESS_INDEX]);
  if (index->form && (index->form != FORM_AFFINE || index->stride != 1 ||
                      op->access.scale != (i32)size || op->access.alignment > size))
    return nullptr;
  *object = find_usual_object(gang, op, kind);
  u64 span = index->form ? (u64)lanes_in_use(gang) * size : size;
  return *object ? find_bytes(gang, op, *object, index->base, span) : nullptr;
}

// The places of a weighted access in which each run of lanes is contiguous, or goes to one place.
typedef struct Rows {
  const Object *object;
  uint8_t *start;              // of lane 0
  i64 steps[LANE_NUMBER_BITS]; // the weights, in bytes
} Rows;

INLINE bool find_rows(const Gang *gang, const Op *op, AccessKind kind, unsigned size, Rows *rows) {
  const Register *index = gang_register(gang, op->in[ACCESS_INDEX]);
  const Weighting *steps = register_weighting(index);
  const i32 *weights = (const i32 *)&steps->weights;
  i64 scale = op->access.scale, step = weights[0];
  const Object *object = find_usual_object(gang, op, kind);
  if (LANE_BY_LANE || !object || weights[1] != 2 * step || weights[2] != 4 * step ||
      (step && step * scale != size) || scale & (op->access.alignment - 1))
    return false;
  uint8_t *lowest = find_bytes(gang, op, object, index->base + (u64)steps->least,
                               (u64)((steps->most - steps->least) * scale) + size);
  if (!lowest) return false;
  *rows = (Rows){.object = object, .start = lowest - steps->least * scale};
  for (int bit = 0; bit < LANE_NUMBER_BITS; bit++) rows->steps[bit] = weights[bit] * scale;
  return true;
}

// With a constant for the warp, these are a few additions.
INLINE Runs runs_of_warp(const Rows *rows, unsigned warp) {
  Runs runs;
  for (unsigned run = 0; run < WARP_RUNS; run++) {
    runs.places[run] = rows->start;
    for (unsigned bit = LANE_NUMBER_BITS; bit-- > RUN_SHIFT;)
      if ((warp * WARP_SIZE + run * RUN) >> bit & 1) runs.places[run] += rows->steps[bit];
  }
  return runs;
}

#define FOR_EACH_WARP_UNROLLED(warp, warps)                                                        \
  _Pragma("unroll") for (unsigned warp = 0; warp < GANG_WARPS; warp++) if ((warps) >> warp & 1)

INLINE void prefetch_rows(Gang *gang, const Op *op, const Rows *rows, unsigned warps) {
  uintptr_t jump = track_rows(gang, op, rows->object, (uintptr_t)rows->start);
  if (jump)
    FOR_EACH_WARP_UNROLLED (warp, warps) prefetch_runs(runs_of_warp(rows, warp), jump);
}

INLINE const Op *load_rows(Gang *gang, const Op *op, unsigned size) {
  Register *target = gang_register(gang, op->out[0]);
  Rows rows;
  if (is_guarded(gang, target) || !find_rows(gang, op, ACCESS_READ, size, &rows))
    return needs_plan(gang, op, false, size);
  // The one operation that reads a borrowed value takes its warps at any even distance. So where
  // each warp is contiguous nothing is copied, and where all read the same, just one warp is.
  const i64 *steps = rows.steps, pitch = steps[WARP_SHIFT];
  bool is_even = op->access.may_borrow && gang->may_borrow &&
                 (gang->active_warps < 1 << 2 || steps[WARP_SHIFT + 1] == 2 * pitch) &&
                 (gang->active_warps < 1 << 4 || steps[WARP_SHIFT + 2] == 4 * pitch);
  bool alike = is_even && !pitch;
  unsigned warps = alike ? 1 : gang->active_warps;
  prefetch_rows(gang, op, &rows, warps);
  if (is_even && steps[0] && steps[RUN_SHIFT] == RUN * size &&
      steps[RUN_SHIFT + 1] == 2 * RUN * size && borrow(gang, op, rows.start, size)) {
    target->step = pitch;
    return op + 1;
  }
  void *result = alike ? register_splat(target) : target->lanes;
  register_set_view(target, result);
  if (alike) {
    target->step = 0;
    load_runs(runs_of_warp(&rows, 0), result, !steps[0], size);
  } else if (steps[0]) {
    FOR_EACH_WARP_UNROLLED (warp, warps)
      load_runs(runs_of_warp(&rows, warp), warp_lanes(result, warp, size), false, size);
  } else {
    FOR_EACH_WARP_UNROLLED (warp, warps)
      load_runs(runs_of_warp(&rows, warp), warp_lanes(result, warp, size), true, size);
  }
  return op + 1;
}

INLINE const Op *store_rows(Gang *gang, const Op *op, unsigned size) {
  Rows rows;
  unsigned warps = gang->active_warps;
  if (gang->probing || warps != gang->whole_warps ||
      !find_rows(gang, op, ACCESS_WRITE, size, &rows) || !rows.steps[0])
    return needs_plan(gang, op, true, size);
  prefetch_rows(gang, op, &rows, warps);
  Lanes values = lanes_of(gang, gang_register(gang, op->in[ACCESS_VALUE]));
  FOR_EACH_WARP_UNROLLED (warp, warps)
    store_runs(runs_of_warp(&rows, warp), warp_of(values, warp), size);
  return op + 1;
}

INLINE const Op *load(Gang *gang, const Op *op, unsigned size) {
  const Object *object;
  const uint8_t *start = find_start(gang, op, ACCESS_READ, size, &object);
  if (!start) return needs_plan(gang, op, false, size);
  if (!gang_register(gang, op->in[ACCESS_INDEX])->form)
    return write_affine(gang, op, load_bits(start, size), 0);
  Register *target = gang_register(gang, op->out[0]);
  if (LANE_BY_LANE || is_guarded(gang, target)) return needs_plan(gang, op, false, size);
  prefetch_next_trip(gang, op, object, (uintptr_t)start, size);
  if (borrow(gang, op, start, size)) return op + 1;
  void *result = target->lanes;
  FOR_EACH_BIT (warp, gang->active_warps)
    load_contiguous(warp_lanes(result, warp, size), start + warp * WARP_SIZE * size, size);
  register_set_view(target, result);
  return op + 1;
}

INLINE const Op *store(Gang *gang, const Op *op, unsigned size) {
  const Object *object;
  uint8_t *start = find_start(gang, op, ACCESS_WRITE, size, &object);
  if (!start || gang->probing) return needs_plan(gang, op, true, size);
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

#define DEFINE_HANDLER(verb, size)                                                                 \
  [[gnu::noinline]] static const Op *verb##_rows_##size(Gang *gang, const Op *op) {                \
    return verb##_rows(gang, op, size);                                                            \
  }                                                                                                \
  static const Op *verb##_##size(Gang *gang, const Op *op) {                                       \
    return gang_register(gang, op->in[ACCESS_INDEX])->form == FORM_WEIGHTED                        \
               ? verb##_rows_##size(gang, op)                                                      \
               : verb(gang, op, size);                                                             \
  }
DEFINE_HANDLER(load, 1)
DEFINE_HANDLER(load, 2)
DEFINE_HANDLER(load, 4)
DEFINE_HANDLER(load, 8)
DEFINE_HANDLER(store, 1)
DEFINE_HANDLER(store, 2)
DEFINE_HANDLER(store, 4)
DEFINE_HANDLER(store, 8)

const TransferHandlers quick_handlers = {{load_1, load_2, load_4, load_8},
                                         {store_1, store_2, store_4, store_8}};
