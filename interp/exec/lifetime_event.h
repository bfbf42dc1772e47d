// What the runtime tells observers of memory that comes and goes in a stream's order, and not at
// the host's call.
#pragma once

#include "interp/exec/routine_event.h"

typedef enum ArrivalKind : uint8_t {
  ARRIVAL_OF_ALLOCATION, // by cudaMallocAsync, or by a node of a graph
  ARRIVAL_OF_COPY,       // the bytes of a copy whose call has returned
} ArrivalKind;

// A point in a stream that every use of the region must follow.
typedef struct Arrival {
  ArrivalKind kind;
  uint64_t serial; // no other has it
  Region region;
} Arrival;

typedef enum LifetimeStep : uint8_t {
  LIFETIME_PROMISED, // the host has issued the arrival
  LIFETIME_ARRIVED,  // its turn has come
  LIFETIME_FREED,    // the turn of a free has come
  LIFETIME_FREED_BY_HOST
} LifetimeStep;

typedef struct LifetimeEvent {
  LifetimeStep step;
  Object *object;
  const Arrival *arrival; // null for a free
  WorkOrder order;        // of a promise, only the stream
  const HostStack *issued_at;
  bool is_graph_memory;
} LifetimeEvent;
