// What observers are told of asynchronous work (code/asynchronous.h) and of mbarriers.
//
// Observers hear of the work, and of all its accesses, when it is started, however late its bytes
// move. So a check's verdict does not depend on that. cp.async sends only accesses.
#pragma once

#include "interp/code/asynchronous.h"
#include "interp/exec/gang.h"

// Where something lies. The object is null if there is no such thing.
typedef struct ObjectPlace {
  Object *object;
  uint64_t offset;
} ObjectPlace;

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

typedef enum MbarrierAction : uint8_t {
  MBARRIER_INITIALIZE,
  MBARRIER_INVALIDATE,
  MBARRIER_ARRIVE,
  MBARRIER_COUNT_BYTES,  // expect_tx or complete_tx, with no arrival
  MBARRIER_AWAIT_COPIES, // cp.async.mbarrier.arrive
  MBARRIER_PASS          // a wait that succeeds; one that fails has no event
} MbarrierAction;
