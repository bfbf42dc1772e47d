// What observers are told of asynchronous work (code/asynchronous.h) and of mbarriers.
//
// Observers hear of the work, and of all its accesses, when it is started, however late its bytes
// move. So a check's verdict does not depend on that. cp.async sends only accesses.
#pragma once

#include "interp/code/asynchronous.h"
#include "interp/code/mbarrier.h"
#include "interp/exec/gang.h"

// Where something lies. The object is null if there is no such thing.
typedef struct ObjectPlace {
  Object *object;
  uint64_t offset;
} ObjectPlace;

static inline uint64_t object_place_address(ObjectPlace place) {
  return place.object->address + place.offset;
}

// One copy by one thread to one block; or one wgmma by whole warps. Its accesses point to it.
typedef struct AsyncWork {
  const Op *op;
  const char *name; // of the instruction, such as "cp.async.bulk.tensor"
  AsyncKind kind;
  LaneMask lanes; // that start it
  // Tensor copies, bulk copies and wgmma reach memory by another path than loads and stores do,
  // which PTX calls the async proxy. st.async and red.async do not.
  bool uses_proxy;
  ObjectPlace from, to; // of a copy: the first byte on each side
  uint64_t bytes;       // of a copy: those that it counts as written
  ObjectPlace barrier;  // the mbarrier that it signals
  uint64_t ticket;      // belongs to the race check
} AsyncWork;

typedef enum RegisterRaceKind : uint8_t {
  RACE_USES_SUM,        // `op` uses an accumulator of the wgmma `earlier`, with no wait between
  RACE_REWRITES_FACTOR, // or it writes a register that holds part of that one's a
  RACE_NO_FENCE // the wgmma `op` has no fence since the write `earlier`; if that is null, none at
                // all
} RegisterRaceKind;

// Nothing orders a wgmma and other code that share a register.
typedef struct RegisterRace {
  RegisterRaceKind kind;
  const Op *op, *earlier;
  unsigned lane;
  bool is_uncommitted; // the earlier wgmma is in no group yet
} RegisterRace;

// One thread changes an mbarrier, or some threads pass it together. A wait that fails has no event.
// It follows the access to the mbarrier's word, unless `work` makes it or the block has ended.
typedef struct MbarrierEvent {
  const Op *op;
  MbarrierAction action;
  LaneMask lanes;
  ObjectPlace place;
  Mbarrier before, after;
  uint32_t count; // of arrivals; or of those that each phase is to expect
  int32_t bytes;  // to expect; below zero, those that have been written
  MemoryOrder order;
  MemoryScope scope;
  const AsyncWork *work; // that has written the bytes; or null
} MbarrierEvent;

static inline bool mbarrier_event_ends_phase(const MbarrierEvent *event) {
  return event->action > MBARRIER_INVALIDATE && event->before.parity != event->after.parity;
}

typedef enum ClusterStep { CLUSTER_ARRIVE, CLUSTER_PASS } ClusterStep;
