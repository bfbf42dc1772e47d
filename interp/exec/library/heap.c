// The device heap. Each allocation is an object of its own, so that its bounds are checked; the
// heap only counts their bytes against the limit.
#include "interp/exec/library/heap.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/observer.h"
#include "interp/exec/recording.h"

#include <pthread.h>

enum { DEFAULT_HEAP_LIMIT = 8 << 20, GRANULE = 16, MAX_DEVICES = sizeof((Object){}.devices) * 8 };

typedef struct HeapBlock {
  Object *key;
  uint64_t serial;
} HeapBlock;

typedef struct Heap {
  uint64_t used, allocations_made;
  HeapBlock *live; // stb_ds map
} Heap;

// Globals, because allocations outlive the launch that made them.
static Heap heaps[MAX_DEVICES];
static pthread_mutex_t heaps_lock = PTHREAD_MUTEX_INITIALIZER;

static uint64_t footprint(uint64_t size) {
  return size ? (size + GRANULE - 1) & -GRANULE : GRANULE;
}

static bool has_room(const Heap *heap, uint64_t limit, uint64_t size) {
  return size <= limit && heap->used + footprint(size) <= limit;
}

// A null result would be blamed on the program, which a GPU would have served.
static bool fail_over_limit(const LaneCall *call, size_t live) {
  Finding finding = gang_finding(call->gang, call->op, call->lane, FINDING_LIMIT);
  finding.message = format_string(
      "cusim has no room for another device allocation, with %zu live in the device heap", live);
  finding.advice = "allocate fewer and larger pieces, or run a smaller problem";
  gang_fail(call->gang, call->op, &finding, FAULT_UNSUPPORTED);
  return false;
}

static bool allocate(LaneCall *call, uint64_t size, uint64_t alignment) {
  if (__builtin_popcountll(alignment) != 1) return true;
  Block *block = call->gang->block;
  const Launch *launch = block->launch;
  if (launch_is_replay(launch)) {
    call->result = recording_repeat_allocation(launch->recording);
    return true;
  }
  Heap *heap = &heaps[launch->device];
  pthread_mutex_lock(&heaps_lock);
  bool fits = has_room(heap, launch->heap_limit ?: DEFAULT_HEAP_LIMIT, size);
  Object *object = fits ? memory_allocate(OBJECT_HEAP, size) : nullptr;
  if (object && object->address % alignment) {
    memory_free(object);
    object = nullptr;
  }
  if (object) {
    heap->used += footprint(size);
    hmputs(heap->live, ((HeapBlock){object, heap->allocations_made++}));
  }
  size_t live = hmlenu(heap->live);
  pthread_mutex_unlock(&heaps_lock);
  recording_add_allocation(launch, object);
  if (!object) return !fits || fail_over_limit(call, live);
  object->devices = 1U << launch->device;
  object->declared = gang_user_site(call->gang, call->op)->location;
  NOTIFY(block->observers, allocation_begin, object);
  call->result = object->address;
  return true;
}

bool heap_allocate(LaneCall *call) { return allocate(call, call->arguments[0], GRANULE); }

bool heap_allocate_aligned(LaneCall *call) {
  return allocate(call, call->arguments[0], call->arguments[1]);
}

static bool fail_free(const LaneCall *call, const Object *object) {
  uint64_t address = call->arguments[0];
  bool twice = object && object->kind == OBJECT_HEAP && object->address == address;
  Finding finding = gang_finding(call->gang, call->op, call->lane,
                                 twice ? FINDING_USE_AFTER_FREE : FINDING_INVALID_ADDRESS);
  char *what = !object ? format_string("an address that is in no object")
               : object->address == address
                   ? object_describe(object)
                   : object_describe_place(object, (int64_t)(address - object->address));
  finding.message = format_string("thread " DIM3_FORMAT " frees %s%s", DIM3_FIELDS(finding.thread),
                                  what, twice ? " a second time" : ", which malloc did not return");
  free(what);
  finding.advice = twice ? "let exactly one thread free each allocation"
                         : "device code may free only what malloc or new gave to device code";
  if (object) object_add_notes(object, &finding);
  gang_fail(call->gang, call->op, &finding, FAULT_ILLEGAL_ADDRESS);
  return false;
}

bool heap_free(LaneCall *call) {
  uint64_t address = call->arguments[0];
  if (!address) return true;
  Block *block = call->gang->block;
  Object *object = gang_find_object(call->gang, address);
  if (launch_is_replay(block->launch))
    return recording_repeat_free(block->launch, object, address) || fail_free(call, object);
  Heap *heap = &heaps[block->launch->device];
  pthread_mutex_lock(&heaps_lock);
  bool live = object && object->address == address && hmdel(heap->live, object);
  if (live) heap->used -= footprint(object->size);
  pthread_mutex_unlock(&heaps_lock);
  if (!live) return fail_free(call, object);
  object->released = gang_user_site(call->gang, call->op)->location;
  NOTIFY(block->observers, object_end, object);
  if (!recording_keeps_freed(block->launch, object)) memory_free(object);
  return true;
}

static int compare_serials(const void *left, const void *right) {
  const HeapBlock *a = left, *b = right;
  return (a->serial > b->serial) - (a->serial < b->serial);
}

Object **heap_take_all(unsigned device) {
  pthread_mutex_lock(&heaps_lock);
  Heap heap = heaps[device];
  heaps[device] = (Heap){};
  pthread_mutex_unlock(&heaps_lock);
  Object **objects = nullptr;
  if (heap.live) qsort(heap.live, hmlenu(heap.live), sizeof *heap.live, compare_serials);
  for (size_t i = 0; i < hmlenu(heap.live); i++) arrput(objects, heap.live[i].key);
  hmfree(heap.live);
  return objects;
}
