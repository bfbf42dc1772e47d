// Translates addresses to objects.
#include "interp/exec/access.h"

#include "interp/base/containers.h"
#include "interp/exec/recording.h"
#include "interp/exec/spread_write.h"

#include <sys/param.h>

static Object *find_host_object(const Gang *gang, uint64_t address) {
  Object **recent = gang->block->host_objects;
  Object *object = find_recent_host_object(gang->block, address);
  if (object) return object;
  object = find_adopted(address);
  if (!object || !object_holds(object, address, 1)) return object;
  NOTIFY(gang->block->observers, host_object_use, gang->block, object);
  // Even a read of a fresh page leaves a trace that cannot be undone.
  if (gang->block->launch->needs_order) return nullptr;
  memmove(recent + 1, recent, (RECENT_HOST_OBJECTS - 1) * sizeof *recent);
  return recent[0] = object;
}

static Object *find_shared(const Block *block, uint64_t address) {
  if (block_has_ranks(block) && shared_rank_at(address) < block->cluster_size)
    block = block->cluster[shared_rank_at(address)];
  uint64_t slot = shared_slot_at(address);
  return slot < block->shared_slot_count ? block->shared_by_slot[slot] : nullptr;
}

Object *block_shared_at(const Block *block, uint32_t offset) {
  Object *found = nullptr;
  uint64_t found_start = 0;
  for (Object *object = block->shared; object < block->shared + arrlen(block->shared); object++) {
    uint64_t start = object->address & SHARED_OFFSET_BITS;
    if (start > offset || start < found_start) continue;
    if (found && start == found_start && object->size < found->size) continue;
    found = object;
    found_start = start;
  }
  return found;
}

Object *gang_find_object(const Gang *gang, uint64_t address) {
  Block *block = gang->block;
  switch (address_window(address)) {
  case SHARED_WINDOW: return find_shared(block, address);
  case LOCAL_WINDOW: return frame_find_local(gang->frame, address);
  case PARAMETER_WINDOW: return &block->parameters;
  default:
    return memory_is_device_address(address) ? device_slot_object(address)
                                             : find_host_object(gang, address);
  }
}

// The object that the access was meant for. A root outside every object says nothing: programs
// offset a pointer so that its indices start where they like.
static Object *intended_object(const Gang *gang, const Attempt *attempt) {
  Object *reached = gang_find_object(gang, attempt->address);
  Object *rooted =
      attempt->root == attempt->address ? reached : gang_find_object(gang, attempt->root);
  if (!rooted || !reached || rooted == reached) return rooted ? rooted : reached;
  bool host_memory = rooted->kind == OBJECT_MANAGED || rooted->kind == OBJECT_PINNED;
  // Host objects may touch, so a root inside one may still be just outside its neighbour.
  if (host_memory)
    return attempt->root == rooted->address && attempt->root != reached->address + reached->size
               ? rooted
               : reached;
  bool rooted_inside = attempt->root - rooted->address <= rooted->size;
  return rooted_inside || !object_holds(reached, attempt->address, 1) ? rooted : reached;
}

Object *locate_access(Gang *gang, const Op *op, const Attempt *attempt) {
  Object *object = intended_object(gang, attempt);
  if (object && object_holds(object, attempt->address, bytes_needed(attempt)) &&
      object_allows(gang, object, attempt->serves_local ? ACCESS_WRITE : attempt->kind) &&
      !is_out_of_space(attempt->global_only, object) &&
      !(attempt->address & (attempt->alignment - 1))) {
    bool is_recorded = gang->block->launch->recording && attempt->kind != ACCESS_READ;
    return !is_recorded || recording_admits_write(gang, op, object) ? object : nullptr;
  }
  fail_access(gang, op, attempt, object);
  return nullptr;
}

void object_lanes_begin(const Gang *gang, const Op *op, AccessKind kind, uint64_t *results,
                        ObjectLanes *part) {
  MemoryAccess access = op->access;
  part->op = op;
  part->kind = kind;
  part->results = results;
  part->remaining = gang->active;
  uint64_t indices[GANG_LANES], scale = (uint64_t)access.scale,
                                bias = (uint64_t)(int64_t)access.bias;
  gang_read_lanes(gang, op->in[ACCESS_BASE], part->offsets);
  gang_read_lanes(gang, op->in[ACCESS_INDEX], indices);
  bool narrow = gang_register(gang, op->in[ACCESS_INDEX])->register_class == CLASS_32;
  uint64_t kept = narrow ? UINT32_MAX : UINT64_MAX,
           sign = narrow && !access.unsigned_index ? 1U << 31 : 0;
  uint64_t offset = op->immediate;
  FOR_EACH_BIT (warp, gang->active_warps) {
    for (unsigned lane = warp * WARP_SIZE; lane < (warp + 1) * WARP_SIZE; lane++)
      part->offsets[lane] += ((((indices[lane] + bias) & kept) ^ sign) - sign) * scale + offset;
  }
}

// The object of the first remaining lane whose access is good, which *attempt then describes.
static Object *locate_next_lane(Gang *gang, ObjectLanes *part, Attempt *attempt) {
  const Op *op = part->op;
  for (unsigned lane; !gang->stop && (lane = mask_next(&part->remaining, 0)) < GANG_LANES;) {
    *attempt = (Attempt){.lane = lane,
                         .kind = part->kind,
                         .address = part->offsets[lane],
                         .root = register_lane(gang_register(gang, op->in[ACCESS_ROOT]), lane),
                         .size = op->access.size,
                         .alignment = op->access.alignment,
                         .global_only = op->access.global_only,
                         .around_root = op->access.around_root,
                         .serves_local = op->access.serves_local};
    Object *object = locate_access(gang, op, attempt);
    if (object) return object;
    part->remaining.warp[lane / WARP_SIZE] &= ~(1U << lane % WARP_SIZE);
    if (part->results) part->results[lane] = 0;
  }
  return nullptr;
}

bool object_lanes_next(Gang *gang, ObjectLanes *part) {
  Attempt attempt;
  Object *object = locate_next_lane(gang, part, &attempt);
  if (!object) return false;
  unsigned first = attempt.lane;
  const Register *roots = gang_register(gang, part->op->in[ACCESS_ROOT]);
  uint64_t start = object->address, last = object->size - attempt.size,
           misaligned = attempt.alignment - 1;
  bool one_root = roots->form == FORM_UNIFORM, fits = true;
  LaneMask lanes = {};
  part->size = (unsigned)MIN(attempt.size, start + object->size - attempt.address);
  if (part->size < attempt.size) { // such a lane goes alone
    mask_add(&lanes, first);
    part->offsets[first] -= start;
    fits = false;
  }
  for (unsigned warp = first / WARP_SIZE; fits && warp < GANG_WARPS; warp++) {
    uint32_t taken = part->remaining.warp[warp];
    FOR_EACH_BIT (i, taken) {
      unsigned lane = warp * WARP_SIZE + i;
      uint64_t address = part->offsets[lane];
      fits = address - start <= last && !(address & misaligned) &&
             (one_root || register_lane(roots, lane) == attempt.root ||
              register_lane(roots, lane) - start <= object->size);
      if (!fits) {
        taken &= (1U << i) - 1;
        break;
      }
      part->offsets[lane] = address - start;
    }
    lanes.warp[warp] = taken;
  }
  part->object = object;
  part->lanes = lanes;
  part->remaining = mask_without(part->remaining, lanes);
  part->unchanged = (LaneMask){};
  if (part->kind != ACCESS_READ && write_is_spread(gang, object)) {
    Access access = object_lanes_access(gang, part);
    spread_write_begin(gang, &access);
  }
  return true;
}

Access object_lanes_access(const Gang *gang, const ObjectLanes *part) {
  Access access = access_by(gang, part->op, part->kind);
  access.object = part->object;
  access.size = part->size;
  access.lanes = part->lanes;
  access.starts = part->offsets;
  if (part->kind != ACCESS_READ) access.unchanged = &part->unchanged;
  return access;
}
