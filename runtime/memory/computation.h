// One run of a host library's call. What it touches may depend on device memory: on a batch's
// pointers, a sparse matrix's indices, or a beta of 0. So it asks for each region as it comes to
// it, and the observers hear of them all at the end.
#pragma once

#include "runtime/memory/routine.h"

struct Computation {
  const char *name;
  const Device *device;
  const HostStack *issued_at;
  // Set when a region is refused. The computation must then stop before it touches any.
  cudaError_t error;
  int64_t item; // of the batch, for a finding; -1 where there is no batch

  uint32_t step;
  Region *regions; // stb_ds array
  void **scratch;  // stb_ds array
};

cudaError_t computation_run(const Routine *routine, const Device *device, const WorkOrder *order,
                            const HostStack *issued_at);

// Says that the region is read or written. If it has no object, that is found from its address.
// Returns where that address is in the host's memory; or null if it is empty, or after a finding.
uint8_t *computation_use(Computation *run, Region region);
// The same where it may also be ordinary host memory.
uint8_t *computation_use_anywhere(Computation *run, Region region);

// What is written from now on does not depend on what has been read so far.
static inline void computation_next_step(Computation *run) { run->step++; }

// Zeroed memory that lasts until the run ends.
void *computation_scratch(Computation *run, size_t count, size_t size);

// Reports a fault of the call, and fails the device with the error. Takes over the message.
void computation_fail(Computation *run, cudaError_t error, Finding finding);
