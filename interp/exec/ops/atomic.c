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
static unsigned update_place(Update *update, ObjectLanes *reach, unsigned first) {
  const LaneMask *lanes = &reach->access.lanes;
  uint64_t offset = reach->offsets[first];
  uint8_t *place = reach->access.object->storage + offset;
  for (;;) {
    uint64_t old = load_ordered(place, update->size), value = old;
    LaneMask unchanged = reach->unchanged;
    unsigned lane = first;
    for (; lane < GANG_LANES && reach->offsets[lane] == offset; lane = mask_next(lanes, lane + 1)) {
      update->olds[lane] = value;
      value = atomic_result(update->kind, update->size, value, update->a[lane], update->b[lane]);
      if (value == update->olds[lane]) mask_add(&unchanged, lane);
    }
    if (!update->contended)
      store_bits(place, update->size, value);
    else if (value != old && !compare_and_swap(place, update->size, old, value))
      continue;
    reach->unchanged = unchanged;
    return lane;
  }
}

// A comparison that fails only reads. Events keep the order of the lanes.
static void notify_update(Gang *gang, const Update *update, const ObjectLanes *reach) {
  Access access = reach->access;
  access.unchanged = &reach->unchanged;
  if (update->kind == ATOMIC_compare_exchange) {
    access.lanes = (LaneMask){};
    FOR_EACH_LANE (lane, &reach->access.lanes) {
      AccessKind kind = update->olds[lane] == update->a[lane] ? ACCESS_UPDATE : ACCESS_READ;
      if (kind != access.kind && !mask_is_empty(access.lanes)) {
        NOTIFY(gang->block->observers, access, gang, &access);
        access.lanes = (LaneMask){};
      }
      access.kind = kind;
      mask_add(&access.lanes, lane);
    }
  }
  NOTIFY(gang->block->observers, access, gang, &access);
}

const Op *execute_atomic(Gang *gang, const Op *op) {
  Update update;
  update.size = op->access.size;
  gang_read_lanes(gang, op->in[ACCESS_VALUE], update.a);
  gang_read_lanes(gang, op->in[ACCESS_SECOND_VALUE], update.b);
  bool changed = false;
  ObjectLanes reach;
  for (reach_begin(gang, op, ACCESS_UPDATE, &reach); reach_next(gang, &reach);) {
    update.kind = atomic_kind_for(op, reach.access.object);
    update.contended = is_contended(gang, reach.access.object);
    for (unsigned lane = mask_next(&reach.access.lanes, 0); lane < GANG_LANES;)
      lane = update_place(&update, &reach, lane);
    changed |= !mask_equals(reach.unchanged, reach.access.lanes);
    if (gang->block->observers) notify_update(gang, &update, &reach);
  }
  if (gang->stop) return nullptr;
  gang_output(gang, op, 0, update.olds);
  return changed ? spin_after_change(gang, op) : op + 1;
}
