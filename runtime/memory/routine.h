// A routine is device work that the host's own code does: a name, the regions that it reads and
// writes, and a function. Copies and fills are routines, and so is each call of a host library.
// A library's call lists no regions, since it finds them only as it runs: see computation.h.
#pragma once

#include "interp/exec/routine_event.h"
#include "runtime/device/device.h"

typedef struct Computation Computation;

typedef struct Routine Routine;
struct Routine {
  const char *name; // see RoutineEvent
  RoutineEffect effect;
  Region *regions;
  size_t region_count;
  // It reaches memory through region_row, since a device address is not where the bytes are.
  void (*function)(const Routine *routine);
  void *arguments; // whatever else the function needs; a clone copies these bytes
  size_t argument_bytes;
  void (*compute)(Computation *run, void *arguments); // in place of the regions and the function
};

// For a routine that computes. A clone owns its arguments, until it is cleared.
Routine routine_clone(const Routine *routine);
void routine_clear(Routine *routine);

// Runs it and tells the observers. Returns the device's error, after reporting it, if it is given
// memory that the device cannot use.
cudaError_t routine_run(Routine *routine, const Device *device, const WorkOrder *order,
                        const HostStack *issued_at);

// Calls the function alone.
void routine_call(const Routine *routine, const HostStack *issued_at);
// Where the routine that this thread is in was issued, or null. Safe in a signal handler.
const HostStack *routine_in_progress(void);

static inline uint8_t *region_row(const Region *region, uint64_t row) {
  return region->object ? region->object->storage + region_row_offset(region, row)
                        : (uint8_t *)region_row_address(region, row);
}

// From the first byte to the last; UINT64_MAX if that overflows.
uint64_t region_span(const Region *region);
// Reports that `subject`, such as "cudaMemcpy", is given a region that its object does not hold.
void region_report(const Region *region, const char *subject, const HostStack *issued_at);
