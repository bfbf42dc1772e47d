// Finds the object behind an address, and checks an access to it.
#pragma once

#include "interp/exec/frame.h"
#include "interp/exec/observer.h"
#include "interp/memory/slots.h"

#include <string.h>

// The inputs of a load, store or atomic.
enum { ACCESS_BASE, ACCESS_INDEX, ACCESS_ROOT, ACCESS_VALUE, ACCESS_SECOND_VALUE };

static inline Object *find_recent_host_object(const Block *block, uint64_t address) {
  for (size_t i = 0; i < RECENT_HOST_OBJECTS && block->host_objects[i]; i++)
    if (object_holds(block->host_objects[i], address, 1)) return block->host_objects[i];
  return nullptr;
}

// Like gang_find_object, but it knows only where kernels mostly go: shared and device memory, and
// the managed and pinned memory that the block has used.
[[gnu::always_inline]] static inline Object *find_object_quickly(const Gang *gang,
                                                                 uint64_t address) {
  uint64_t slot = shared_slot_at(address);
  if (slot < gang->block->shared_slot_count) return gang->block->shared_by_slot[slot];
  return device_slot_object(address) ?: find_recent_host_object(gang->block, address);
}

static inline bool object_allows(const Gang *gang, const Object *object, AccessKind kind) {
  uint32_t devices = __atomic_load_n(&object->devices, __ATOMIC_RELAXED);
  if (object->freed || !(devices >> gang->block->launch->device & 1)) return false;
  return kind == ACCESS_READ ||
         (object->kind != OBJECT_CONSTANT && object->kind != OBJECT_PARAMETER &&
          (kind == ACCESS_WRITE || object->kind != OBJECT_LOCAL));
}

// Under the debugger, a launch's first write to an object must go by way of locate_access, which
// saves the old bytes. In any other run both numbers are 0.
static inline bool object_is_ready(const Gang *gang, const Object *object, AccessKind kind) {
  return object_allows(gang, object, kind) &&
         (kind == ACCESS_READ || object->saved_for == gang->block->launch->recording_number);
}

// An instruction for global memory cannot reach what a block or a thread has to itself.
static inline bool is_out_of_space(bool global_only, const Object *object) {
  return global_only && (object->kind == OBJECT_SHARED || object->kind == OBJECT_LOCAL);
}

// One lane's access.
typedef struct Attempt {
  unsigned lane;
  AccessKind kind;
  uint64_t address, root, size, alignment;
  bool global_only, around_root, serves_local; // as in MemoryAccess
} Attempt;

// How many of its bytes must lie in the object: all but the padding after a last byte.
static inline uint64_t bytes_needed(const Attempt *attempt) {
  return attempt->around_root ? attempt->root - attempt->address + 1 : attempt->size;
}

// Null if the access is bad. The launch has then ended, unless --keep-going skips the access.
Object *locate_access(Gang *gang, const Op *op, const Attempt *attempt);

// Reports the access, which was meant for this object or for none.
void fail_access(Gang *gang, const Op *op, const Attempt *attempt, const Object *object);

// Consecutive active lanes of a load, store or atomic that go to one object.
typedef struct ObjectLanes {
  const Op *op;
  AccessKind kind;
  Object *object;
  unsigned size; // the operation's, less any bytes past the object's end
  LaneMask lanes, unchanged, remaining;
  uint64_t *results;
  uint64_t offsets[GANG_LANES]; // still addresses for the remaining lanes
} ObjectLanes;

// Lanes that --keep-going skips get 0 in `results`, which may be null.
void object_lanes_begin(const Gang *gang, const Op *op, AccessKind kind, uint64_t *results,
                        ObjectLanes *part);
// Moves on to the next lanes. False when there are none, or when the launch has ended.
bool object_lanes_next(Gang *gang, ObjectLanes *part);
// What observers are told of these lanes.
Access object_lanes_access(const Gang *gang, const ObjectLanes *part);

// Where one byte of an object is kept for this lane.
static inline uint8_t *lane_byte(const Object *object, unsigned lane, uint64_t offset) {
  if (!object->lanes) return object->storage + offset;
  return object->storage + (offset / 4 * object->lanes + lane) * 4 + offset % 4;
}

typedef uint16_t Unaligned16 __attribute__((aligned(1)));
typedef uint32_t Unaligned32 __attribute__((aligned(1)));
typedef uint64_t Unaligned64 __attribute__((aligned(1)));

// Of 1, 2, 4 or 8 bytes, at any alignment.
[[gnu::always_inline]] static inline uint64_t load_bits(const void *from, unsigned size) {
  if (size == 4) return *(const Unaligned32 *)from;
  if (size == 8) return *(const Unaligned64 *)from;
  return size == 2 ? *(const Unaligned16 *)from : *(const uint8_t *)from;
}

[[gnu::always_inline]] static inline void store_bits(void *to, unsigned size, uint64_t bits) {
  if (size == 4)
    *(Unaligned32 *)to = (uint32_t)bits;
  else if (size == 8)
    *(Unaligned64 *)to = bits;
  else if (size == 2)
    *(Unaligned16 *)to = (uint16_t)bits;
  else
    *(uint8_t *)to = (uint8_t)bits;
}

// Another worker may be writing what a volatile or atomic access reads; that is no race here
// either. Shared variables are packed, so their storage may be misaligned for an atomic load, which
// on aarch64 would fault; but only one worker touches them.
static inline uint64_t load_ordered(const void *from, unsigned size) {
  if ((uintptr_t)from & (size - 1)) return load_bits(from, size);
  if (size == 8) return __atomic_load_n((const uint64_t *)from, __ATOMIC_SEQ_CST);
  if (size == 4) return __atomic_load_n((const uint32_t *)from, __ATOMIC_SEQ_CST);
  if (size == 2) return __atomic_load_n((const uint16_t *)from, __ATOMIC_SEQ_CST);
  return __atomic_load_n((const uint8_t *)from, __ATOMIC_SEQ_CST);
}

// Whether anything but this worker may touch the object meanwhile.
static inline bool is_contended(const Gang *gang, const Object *object) {
  if (object->kind == OBJECT_MANAGED || object->kind == OBJECT_PINNED) return true;
  return object->kind < OBJECT_SHARED && !gang->block->alone;
}
