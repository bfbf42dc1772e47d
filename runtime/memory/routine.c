// Checks a routine's regions when its turn comes, runs it, and tells the observers.
#include "runtime/memory/routine.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/observe/race/host.h"
#include "interp/run/run.h"
#include "runtime/memory/allocation.h"
#include "runtime/memory/computation.h"

#include <stdckdint.h>

static thread_local const HostStack *volatile in_progress;

Routine routine_clone(const Routine *routine) {
  Routine clone = *routine;
  clone.arguments = copy_string(routine->arguments, routine->argument_bytes);
  return clone;
}

void routine_clear(Routine *routine) { free(routine->arguments); }

uint64_t region_span(const Region *region) {
  uint64_t slices, rows, span;
  bool overflow = ckd_mul(&slices, region->depth - 1, region->slice_pitch) ||
                  ckd_mul(&rows, region->height - 1, region->row_pitch) ||
                  ckd_add(&span, slices, rows) || ckd_add(&span, span, region->width);
  return overflow ? UINT64_MAX : span;
}

void region_report(const Region *region, const char *subject, const HostStack *issued_at) {
  const char *verb = region->is_written ? "writes" : "reads";
  const Object *object = region->object;
  Finding finding = {.location = host_stack_locate(issued_at)};
  char *description = object_describe(object);
  if (object->freed) {
    finding.kind = FINDING_USE_AFTER_FREE;
    finding.message = format_string("%s %s %s, which was freed", subject, verb, description);
    finding.advice = "free the memory after its last use";
  } else {
    finding.kind = FINDING_OUT_OF_BOUNDS;
    finding.message =
        format_string("%s %s %lu bytes at offset %ld of %s", subject, verb, region_span(region),
                      (int64_t)(region->address - object->address), description);
    finding.advice = "check the size, which is in bytes, against the allocation's";
  }
  free(description);
  object_add_notes(object, &finding);
  finding_report(&finding);
}

// Finds the object again: a graph may run long after its memory, and even the record of that, has
// gone.
static bool refresh(Region *region, const char *subject, const HostStack *issued_at) {
  if (!region->object || !region_row_count(region)) return true;
  region->object = allocation_object_at(region->address);
  if (!region->object) return !memory_is_device_address(region->address);
  if (object_holds(region->object, region->address, region_span(region))) return true;
  region_report(region, subject, issued_at);
  return false;
}

void routine_call(const Routine *routine, const HostStack *issued_at) {
  in_progress = issued_at;
  routine->function(routine);
  in_progress = nullptr;
}

const HostStack *routine_in_progress(void) { return in_progress; }

cudaError_t routine_run(Routine *routine, const Device *device, const WorkOrder *order,
                        const HostStack *issued_at) {
  if (routine->compute) {
    in_progress = issued_at;
    cudaError_t error = computation_run(routine, device, order, issued_at);
    in_progress = nullptr;
    return error;
  }
  for (size_t i = 0; i < routine->region_count; i++) {
    Region *region = &routine->regions[i];
    if (!refresh(region, routine->name, issued_at)) return cudaErrorIllegalAddress;
    if (region->object) host_guard_lend(region->object);
    if (region->object) engine_routine_object_use(run_engine(), region->object);
  }
  routine_call(routine, issued_at);
  engine_routine(run_engine(), &(RoutineEvent){routine->name, routine->effect, routine->regions,
                                               routine->region_count, *order, issued_at});
  return cudaSuccess;
}
