// Loads, stores and block copies in full generality: any mix of objects, checked and observed.
#include "interp/base/containers.h"
#include "interp/exec/access.h"
#include "interp/exec/ops/late_copies.h"
#include "interp/exec/ops/unfinished_products.h"
#include "interp/exec/spin.h"
#include "interp/exec/spread_write.h"

static void store_ordered(void *to, unsigned size, uint64_t bits) {
  if (size == 8)
    __atomic_store_n((uint64_t *)to, bits, __ATOMIC_RELEASE);
  else if (size == 4)
    __atomic_store_n((uint32_t *)to, (uint32_t)bits, __ATOMIC_RELEASE);
  else if (size == 2)
    __atomic_store_n((uint16_t *)to, (uint16_t)bits, __ATOMIC_RELEASE);
  else
    __atomic_store_n((uint8_t *)to, (uint8_t)bits, __ATOMIC_RELEASE);
}

// How many bytes from this offset on lie together in storage.
static size_t run_length(const Object *object, uint64_t offset, size_t size) {
  return object->lanes && 4 - offset % 4 < size ? 4 - offset % 4 : size;
}

static void read_bytes(const Object *object, unsigned lane, uint64_t offset, void *to,
                       size_t size) {
  for (size_t done = 0, run; done < size; done += run) {
    run = run_length(object, offset + done, size - done);
    memcpy((uint8_t *)to + done, lane_byte(object, lane, offset + done), run);
  }
}

// Returns whether that changed anything.
static bool write_bytes(const Object *object, unsigned lane, uint64_t offset, const void *from,
                        size_t size) {
  bool changed = false;
  for (size_t done = 0, run; done < size; done += run) {
    run = run_length(object, offset + done, size - done);
    uint8_t *to = lane_byte(object, lane, offset + done);
    changed |= memcmp(to, (const uint8_t *)from + done, run) != 0;
    memcpy(to, (const uint8_t *)from + done, run);
  }
  return changed;
}

static bool is_ordered(const Op *op, const Object *object) {
  return op->access.order != ORDER_PLAIN && op->access.alignment >= op->access.size &&
         object->kind < OBJECT_SHARED;
}

static void notify_lanes(Gang *gang, const ObjectLanes *part) {
  Access access = object_lanes_access(gang, part);
  notify_access(gang, &access);
}

const Op *execute_load(Gang *gang, const Op *op) {
  uint64_t values[GANG_LANES];
  unsigned size = op->access.size;
  ObjectLanes part;
  for (object_lanes_begin(gang, op, ACCESS_READ, values, &part); object_lanes_next(gang, &part);) {
    const Object *object = part.object;
    bool ordered = is_ordered(op, object);
    FOR_EACH_LANE (lane, &part.lanes) {
      uint64_t offset = part.offsets[lane];
      if (ordered) {
        values[lane] = load_ordered(object->storage + offset, size);
      } else if (run_length(object, offset, size) == size) {
        values[lane] = load_bits(lane_byte(object, lane, offset), size);
      } else {
        values[lane] = 0;
        read_bytes(object, lane, offset, &values[lane], size);
      }
    }
    if (gang->block->observers) notify_lanes(gang, &part);
  }
  if (gang->stop) return nullptr;
  gang_output(gang, op, 0, values);
  return op + 1;
}

static bool store_lane(Gang *gang, const Op *op, const Object *object, unsigned lane,
                       uint64_t offset, uint64_t value) {
  unsigned size = op->access.size;
  if (gang->block->random && writes_for_small_copy(op))
    return start_small_copy(gang, lane, object->storage + offset, &value, size);
  if (run_length(object, offset, size) < size)
    return write_bytes(object, lane, offset, &value, size);
  uint8_t *to = lane_byte(object, lane, offset);
  bool ordered = is_ordered(op, object);
  uint64_t old = ordered ? load_ordered(to, size) : load_bits(to, size);
  if (ordered)
    store_ordered(to, size, value);
  else
    store_bits(to, size, value);
  return (old ^ value) << (64 - 8 * size) != 0;
}

const Op *execute_store(Gang *gang, const Op *op) {
  uint64_t values[GANG_LANES];
  gang_read_lanes(gang, op->in[ACCESS_VALUE], values);
  bool changed = false;
  ObjectLanes part;
  for (object_lanes_begin(gang, op, ACCESS_WRITE, nullptr, &part);
       object_lanes_next(gang, &part);) {
    FOR_EACH_LANE (lane, &part.lanes) {
      if (store_lane(gang, op, part.object, lane, part.offsets[lane], values[lane]))
        changed = true;
      else
        mask_add(&part.unchanged, lane);
    }
    if (gang->block->observers) notify_lanes(gang, &part);
  }
  if (gang->stop) return nullptr;
  if (op->access.order == ORDER_SEQUENTIAL) atomic_thread_fence(memory_order_seq_cst);
  return changed ? spin_after_change(gang, op) : op + 1;
}

const Op *execute_fence(Gang *gang, const Op *op) {
  if (op->access.scope > SCOPE_CLUSTER) atomic_thread_fence(memory_order_seq_cst);
  NOTIFY(gang->block->observers, fence, gang, op);
  return op + 1;
}

const Op *execute_proxy_fence(Gang *gang, const Op *op) {
  NOTIFY(gang->block->observers, proxy_fence, gang, op);
  return op + 1;
}

const Op *execute_commit_group(Gang *gang, const Op *op) {
  if (gang->block->late) late_copies_follow_groups(gang, op);
  if (groups_named_by(op->immediate).kind == ASYNC_PRODUCT) products_follow_groups(gang, op);
  NOTIFY(gang->block->observers, async_group, gang, op);
  return op + 1;
}

const Op *execute_await_groups(Gang *gang, const Op *op) { return execute_commit_group(gang, op); }

// An operation that states an alignment has it in op->access; the others keep a detail
// there.
static MemoryAccess stated_access(const Op *op) {
  bool stated = op->opcode == OP_load_128 || op->opcode == OP_store_128;
  return stated ? op->access : (MemoryAccess){};
}

static Object *locate_bytes(Gang *gang, const Op *op, unsigned lane, AccessKind kind,
                            uint64_t address, size_t size) {
  return locate_access(gang, op,
                       &(Attempt){lane, kind, address, address, size,
                                  stated_access(op).alignment ?: 1,
                                  .global_only = stated_access(op).global_only});
}

static void notify_bytes(Gang *gang, const Op *op, unsigned lane, AccessKind kind, Object *object,
                         uint64_t address, size_t size, bool changed) {
  if (changed) spin_note_change(gang);
  if (!gang->block->observers) return;
  uint64_t offset = address - object->address;
  Access access = access_by(gang, op, kind);
  access.object = object;
  access.size = size;
  access.starts = &offset;
  access.row_shift = WHOLE_GANG;
  mask_add(&access.lanes, lane);
  if (kind == ACCESS_WRITE && !changed) access.unchanged = &access.lanes;
  notify_access(gang, &access);
}

bool gang_read(Gang *gang, const Op *op, unsigned lane, uint64_t address, void *to, size_t size) {
  Object *object = locate_bytes(gang, op, lane, ACCESS_READ, address, size);
  if (!object) {
    memset(to, 0, size);
    return !gang->stop;
  }
  read_bytes(object, lane, address - object->address, to, size);
  notify_bytes(gang, op, lane, ACCESS_READ, object, address, size, false);
  return true;
}

bool gang_write(Gang *gang, const Op *op, unsigned lane, uint64_t address, const void *from,
                size_t size) {
  Object *object = locate_bytes(gang, op, lane, ACCESS_WRITE, address, size);
  if (!object) return !gang->stop;
  uint64_t offset = address - object->address;
  if (write_is_spread(gang, object)) spread_write_bytes(gang, object, offset, size);
  bool changed = gang->block->random && writes_for_small_copy(op)
                     ? start_small_copy(gang, lane, object->storage + offset, from, size)
                     : write_bytes(object, lane, offset, from, size);
  notify_bytes(gang, op, lane, ACCESS_WRITE, object, address, size, changed);
  return true;
}

// Both operations go through a buffer, which makes overlap and interleaved storage easy.
static const Op *copy_or_fill(Gang *gang, const Op *op) {
  uint8_t *buffer = nullptr;
  FOR_EACH_LANE (lane, &gang->active) {
    uint64_t to = gang_input(gang, op, 0, lane), source = gang_input(gang, op, 1, lane);
    uint64_t size = gang_input(gang, op, 2, lane);
    if (!size || gang->stop || !locate_bytes(gang, op, lane, ACCESS_WRITE, to, size)) continue;
    arrsetlen(buffer, size);
    if (op->opcode == OP_fill)
      memset(buffer, (int)source, size);
    else if (!gang_read(gang, op, lane, source, buffer, size))
      break;
    gang_write(gang, op, lane, to, buffer, size);
  }
  arrfree(buffer);
  return gang->stop ? nullptr : op + 1;
}

const Op *execute_copy(Gang *gang, const Op *op) { return copy_or_fill(gang, op); }
const Op *execute_fill(Gang *gang, const Op *op) { return copy_or_fill(gang, op); }

const Op *execute_is_constant_address(Gang *gang, const Op *op) {
  uint64_t answers[GANG_LANES];
  FOR_EACH_LANE (lane, &gang->active) {
    const Object *object = gang_find_object(gang, gang_input(gang, op, 0, lane));
    answers[lane] = object && object->kind == OBJECT_CONSTANT;
  }
  gang_output(gang, op, 0, answers);
  return op + 1;
}
