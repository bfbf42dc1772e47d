// Saves and restores the memory that a launch changes.
#include "interp/exec/recording.h"

#include "interp/base/containers.h"

#include <string.h>
#include <sys/param.h>

enum { PIECE_BYTES = 64 * 1024 };

// An output mostly starts as zeros, which need no room.
typedef struct SavedObject {
  Object *object;
  uint8_t **pieces; // null for one that is all zeros
} SavedObject;

static size_t piece_count(const Object *object) { return howmany(object->size, PIECE_BYTES); }

static size_t piece_size(const Object *object, size_t piece) {
  return MIN(PIECE_BYTES, object->size - piece * PIECE_BYTES);
}

static bool is_all_zeros(const uint8_t *bytes, size_t size) {
  return !*bytes && !memcmp(bytes, bytes + 1, size - 1);
}

void recording_begin(Recording *recording, Launch *launch) {
  static _Atomic uint32_t count;
  recording->original = launch;
  launch->recording = recording;
  launch->recording_number = ++count;
}

static void save(const Launch *launch, Object *object) {
  if (object->saved_for == launch->recording_number) return;
  object->saved_for = launch->recording_number;
  if (object->kind >= OBJECT_SHARED || launch->recording->obstacle) return;
  SavedObject saved = {object, allocate_zeroed(piece_count(object), sizeof *saved.pieces)};
  for (size_t i = 0; i < piece_count(object); i++) {
    const uint8_t *from = object->storage + i * PIECE_BYTES;
    size_t size = piece_size(object, i);
    if (!is_all_zeros(from, size)) saved.pieces[i] = memcpy(reallocate(nullptr, size), from, size);
  }
  arrput(launch->recording->saved, saved);
}

bool recording_admits_write(Gang *gang, const Op *op, Object *object) {
  const Launch *launch = gang->block->launch;
  if (launch_is_replay(launch) && launch->fault) {
    gang->stop = GANG_FAULTED;
    gang->next = op;
    return false;
  }
  save(launch, object);
  return true;
}

// No object has been saved for this number, so each write asks first.
void recording_cancel_replay(Launch *replay) {
  replay->recording_number = UINT32_MAX;
  launch_fail(replay, FAULT_CANCELLED);
}

static void restore(SavedObject saved) {
  for (size_t i = 0; i < piece_count(saved.object); i++) {
    uint8_t *to = saved.object->storage + i * PIECE_BYTES;
    size_t size = piece_size(saved.object, i);
    if (saved.pieces[i])
      memcpy(to, saved.pieces[i], size);
    else if (!is_all_zeros(to, size)) // so pages that were never written stay unmapped
      memset(to, 0, size);
  }
}

void recording_rewind(Recording *recording) {
  for (size_t i = 0; i < arrlenu(recording->saved); i++) restore(recording->saved[i]);
  for (size_t i = 0; i < arrlenu(recording->freed); i++) recording->freed[i]->freed = false;
  recording->repeated_allocations = 0;
}

void recording_end(Recording *recording) {
  for (size_t i = 0; i < arrlenu(recording->saved); i++) {
    SavedObject saved = recording->saved[i];
    for (size_t k = 0; k < piece_count(saved.object); k++) free(saved.pieces[k]);
    free((void *)saved.pieces);
  }
  for (size_t i = 0; i < arrlenu(recording->freed); i++) memory_free(recording->freed[i]);
  arrfree(recording->saved);
  arrfree(recording->allocations);
  arrfree(recording->freed);
}

void recording_spoil(const Launch *launch, const char *obstacle) {
  if (launch->recording && !launch_is_replay(launch) && !launch->recording->obstacle)
    launch->recording->obstacle = obstacle;
}

void recording_add_allocation(const Launch *launch, Object *object) {
  if (launch->recording) arrput(launch->recording->allocations, object);
}

// The device's heap is small, but a launch may go through it any number of times.
bool recording_keeps_freed(const Launch *launch, Object *object) {
  enum { MOST_KEPT = 1 << 16, MOST_KEPT_BYTES = 1 << 28 };
  Recording *recording = launch->recording;
  if (!recording || recording->obstacle) return false;
  object->freed = true;
  arrput(recording->freed, object);
  recording->freed_bytes += object->size;
  if (arrlen(recording->freed) > MOST_KEPT || recording->freed_bytes > MOST_KEPT_BYTES)
    recording_spoil(launch, "it has freed more of the device's heap than cusim keeps");
  return true;
}

uint64_t recording_repeat_allocation(Recording *recording) {
  if (recording->repeated_allocations == arrlenu(recording->allocations)) return 0;
  const Object *object = recording->allocations[recording->repeated_allocations++];
  return object ? object->address : 0;
}

bool recording_repeat_free(const Launch *replay, Object *object, uint64_t address) {
  bool is_live =
      object && object->kind == OBJECT_HEAP && object->address == address && !object->freed;
  if (is_live && !replay->fault) object->freed = true;
  return is_live;
}
