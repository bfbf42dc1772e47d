// Gathers the accesses that a GPU would make as one request. The IR splits a float4 into four
// floats, of which only the first is aligned to 16, and lanes that touch different objects are
// reported apart.
#pragma once

#include "interp/exec/access_event.h"
#include "interp/observe/profile/counts.h"

// A zeroed one is empty.
typedef struct MemoryRequest {
  const Gang *gang; // null when it is empty
  const Op *op;     // null once its instruction has ended
  Counts *counts;
  bool shared, is_remote;
  LaneMask lanes;
  uint64_t size, alignment;
  // Lane l is at start + l * stride, unless the addresses are listed.
  bool is_listed;
  uint64_t start, stride;
  uint64_t addresses[GANG_LANES];
} MemoryRequest;

// Fills an empty request, which will be charged to `counts`.
void request_begin(MemoryRequest *request, const Gang *gang, const Access *access, Counts *counts);

// Adds the access, if it is part of the same request.
bool request_absorb(MemoryRequest *request, const Gang *gang, const Access *access);

// Charges each warp's share of the request, and empties it.
void request_count(MemoryRequest *request);
