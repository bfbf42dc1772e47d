// Atomic operations in full generality. Lanes take their turns in order, and neighbours that share
// an address make one update of host memory between them.
#include "interp/exec/ops/atomic.h"

#include "interp/exec/spin.h"

typedef struct Update {
  AtomicKind kind;
  unsigned size;
  bool contended;
  uint64_t a[GANG_LANES], b[GANG_LANES], olds[GANG_LANES];
} Update;

// Serves the lanes from `first` on that have its address, and returns the next lane.
static unsigned update_place(Update *update, ObjectLanes *part, unsigned first) {
  const LaneMask *lanes = &part->lanes;
  uint64_t offset = part->offsets[first];
  uint8_t *place = part->object->storage + offset;
  for (;;) {
    uint64_t old = load_ordered(place, update->size), value = old;
    LaneMask unchanged = part->unchanged;
    unsigned lane = first;
    for (; lane < GANG_LANES && part->offsets[lane] == offset; lane = mask_next(lanes, lane + 1)) {
      update->olds[lane] = value;
      value = atomic_result(update->kind, update->size, value, update->a[lane], update->b[lane]);
      if (value == update->olds[lane]) mask_add(&unchanged, lane);
    }
    if (!update->contended)
      store_bits(place, update->size, value);
    else if (value != old && !compare_and_swap(place, update->size, old, value))
      continue;
    part->unchanged = unchanged;
    return lane;
  }
}

// Each lane has a copy of its own, a word here and a word there.
static void update_local(Update *update, ObjectLanes *part) {
  unsigned word = update->size < 4 ? update->size : 4;
  FOR_EACH_LANE (lane, &part->lanes) {
    uint64_t offset = part->offsets[lane], old = 0;
    for (unsigned at = 0; at < update->size; at += word)
      old |= load_bits(lane_byte(part->object, lane, offset + at), word) << at * 8;
    uint64_t value =
        atomic_result(update->kind, update->size, old, update->a[lane], update->b[lane]);
    for (unsigned at = 0; at < update->size; at += word)
      store_bits(lane_byte(part->object, lane, offset + at), word, value >> at * 8);
    update->olds[lane] = old;
    if (value == old) mask_add(&part->unchanged, lane);
  }
}

// A comparison that fails only reads. Events keep the order of the lanes.
static void notify_update(Gang *gang, const Update *update, const ObjectLanes *part) {
  Access access = object_lanes_access(gang, part);
  if (update->kind == ATOMIC_compare_exchange) {
    access.lanes = (LaneMask){};
    FOR_EACH_LANE (lane, &part->lanes) {
      AccessKind kind = update->olds[lane] == update->a[lane] ? ACCESS_UPDATE : ACCESS_READ;
      if (kind != access.kind && !mask_is_empty(access.lanes)) {
        notify_access(gang, &access);
        access.lanes = (LaneMask){};
      }
      access.kind = kind;
      mask_add(&access.lanes, lane);
    }
  }
  notify_access(gang, &access);
}

const Op *execute_atomic(Gang *gang, const Op *op) {
  if (op->access.size == 16) return execute_wide_atomic(gang, op);
  Update update;
  update.size = op->access.size;
  gang_read_lanes(gang, op->in[ACCESS_VALUE], update.a);
  gang_read_lanes(gang, op->in[ACCESS_SECOND_VALUE], update.b);
  bool changed = false;
  ObjectLanes part;
  for (object_lanes_begin(gang, op, ACCESS_UPDATE, update.olds, &part);
       object_lanes_next(gang, &part);) {
    update.kind = atomic_kind_for(op, part.object);
    update.contended = is_contended(gang, part.object);
    if (part.object->lanes)
      update_local(&update, &part);
    else
      for (unsigned lane = mask_next(&part.lanes, 0); lane < GANG_LANES;)
        lane = update_place(&update, &part, lane);
    changed |= !mask_equals(part.unchanged, part.lanes);
    if (gang->block->observers) notify_update(gang, &update, &part);
  }
  if (gang->stop) return nullptr;
  gang_output(gang, op, 0, update.olds);
  return changed ? spin_after_change(gang, op) : op + 1;
}
