// Ordered accesses of 16 bytes, which no other worker may see half done.
#include "interp/exec/ops/atomic.h"
#include "interp/exec/spin.h"

#include <pthread.h>

// They are rare, a few for each block in a scan's look-back, so one lock serves all addresses.
static pthread_mutex_t wide_lock = PTHREAD_MUTEX_INITIALIZER;

const Op *execute_load_128(Gang *gang, const Op *op) {
  uint64_t halves[2][GANG_LANES];
  FOR_EACH_LANE (lane, &gang->active) {
    uint64_t pair[2];
    pthread_mutex_lock(&wide_lock);
    bool done = gang_read(gang, op, lane, gang_input(gang, op, 0, lane), pair, sizeof pair);
    pthread_mutex_unlock(&wide_lock);
    if (!done) return nullptr;
    halves[0][lane] = pair[0];
    halves[1][lane] = pair[1];
  }
  gang_output(gang, op, 0, halves[0]);
  gang_output(gang, op, 1, halves[1]);
  return op + 1;
}

const Op *execute_store_128(Gang *gang, const Op *op) {
  FOR_EACH_LANE (lane, &gang->active) {
    uint64_t pair[] = {gang_input(gang, op, 1, lane), gang_input(gang, op, 2, lane)};
    pthread_mutex_lock(&wide_lock);
    bool done = gang_write(gang, op, lane, gang_input(gang, op, 0, lane), pair, sizeof pair);
    pthread_mutex_unlock(&wide_lock);
    if (!done) return nullptr;
  }
  return op + 1;
}

// `low` is the input that has the low half.
static u128 wide_input(const Gang *gang, const Op *op, unsigned low, unsigned lane) {
  return (u128)gang_input(gang, op, low + 2, lane) << 64 | gang_input(gang, op, low, lane);
}

static u128 swap_lane(Gang *gang, ObjectLanes *part, unsigned lane) {
  bool compares = part->op->access.atomic == ATOMIC_compare_exchange;
  u128 old, expected = wide_input(gang, part->op, ACCESS_VALUE, lane);
  u128 value = compares ? wide_input(gang, part->op, ACCESS_SECOND_VALUE, lane) : expected;
  uint8_t *place = part->object->storage + part->offsets[lane];
  pthread_mutex_lock(&wide_lock);
  memcpy(&old, place, sizeof old);
  bool succeeds = !compares || old == expected, changes = succeeds && value != old;
  if (changes) memcpy(place, &value, sizeof value);
  pthread_mutex_unlock(&wide_lock);
  if (!changes) mask_add(&part->unchanged, lane);
  if (!gang->block->observers) return old;
  Access access = object_lanes_access(gang, part);
  access.kind = succeeds ? ACCESS_UPDATE : ACCESS_READ;
  access.lanes = (LaneMask){};
  mask_add(&access.lanes, lane);
  notify_access(gang, &access);
  return old;
}

const Op *execute_wide_atomic(Gang *gang, const Op *op) {
  uint64_t halves[2][GANG_LANES] = {};
  bool changed = false;
  ObjectLanes part;
  for (object_lanes_begin(gang, op, ACCESS_UPDATE, nullptr, &part);
       object_lanes_next(gang, &part);) {
    FOR_EACH_LANE (lane, &part.lanes) {
      u128 old = swap_lane(gang, &part, lane);
      halves[0][lane] = (uint64_t)old;
      halves[1][lane] = (uint64_t)(old >> 64);
    }
    changed |= !mask_equals(part.unchanged, part.lanes);
  }
  if (gang->stop) return nullptr;
  gang_output(gang, op, 0, halves[0]);
  gang_output(gang, op, 1, halves[1]);
  return changed ? spin_after_change(gang, op) : op + 1;
}
