// What it takes to run a launch again from its start, which is how the debugger goes backwards.
//
// A launch on one worker repeats exactly, given the memory that it began with. So each object is
// saved when the launch first writes it. The device's malloc and free are not made again: a replay
// gets the same objects, whose storage is kept until the launch ends. What else reaches outside the
// launch spoils the recording.
#pragma once

#include "interp/exec/gang.h"

// Arrays are stb_ds arrays. A zeroed one is empty.
typedef struct Recording {
  unsigned joined;              // how many blocks run as one, whether or not they are watched
  const char *_Atomic obstacle; // why it cannot be replayed, such as "it has waited for the host"
  const Launch *original;       // any other launch that has this recording is a replay
  struct SavedObject *saved;
  Object **allocations, **freed; // in the order of the calls; null where malloc failed
  uint64_t freed_bytes;
  size_t repeated_allocations;
} Recording;

static inline bool launch_is_replay(const Launch *launch) {
  return launch->recording && launch->recording->original != launch;
}

void recording_begin(Recording *recording, Launch *launch);
// Puts memory back as it was when the launch began.
void recording_rewind(Recording *recording);
// Frees what it holds, but not itself.
void recording_end(Recording *recording);

// The launch is about to write the object. False, with the gang stopped, if it must not.
bool recording_admits_write(Gang *gang, const Op *op, Object *object);
// Ends a replay whose worker is held up. It changes nothing from now on.
void recording_cancel_replay(Launch *replay);

// These do nothing for a launch that has no recording.
void recording_spoil(const Launch *launch, const char *obstacle);
void recording_add_allocation(const Launch *launch, Object *object);
bool recording_keeps_freed(const Launch *launch, Object *object); // else the caller frees it

// In a replay, these stand for malloc and free. The second is false for a bad pointer.
uint64_t recording_repeat_allocation(Recording *recording);
bool recording_repeat_free(const Launch *replay, Object *object, uint64_t address);
