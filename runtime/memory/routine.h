// A routine is device work that the host's own code does: a name, the regions that it reads and
// writes, and a function. Copies and fills are routines, and so is each call of a host library.
#pragma once

#include "interp/exec/routine_event.h"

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
};

// A clone owns its regions and arguments, until it is cleared.
Routine routine_clone(const Routine *routine);
void routine_clear(Routine *routine);

// Runs it and tells the observers. False, after reporting it, if a region lies outside its object
// or in memory that has been freed.
bool routine_run(Routine *routine, const WorkOrder *order, const HostStack *issued_at);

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
