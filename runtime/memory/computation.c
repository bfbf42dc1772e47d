// Checks each region that a library's call asks for, as a kernel's accesses are checked.
#include "runtime/memory/computation.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/observe/race/host.h"
#include "interp/run/run.h"
#include "runtime/memory/allocation.h"

#include <fenv.h>

// From the lowest byte of a region to just past its highest, counted from its address. It is wide
// enough for any product of a length and a pitch.
typedef struct Reach {
  __int128 start, end;
} Reach;

static void extend(Reach *reach, uint64_t count, uint64_t pitch) {
  __int128 distance = (__int128)(count - 1) * (int64_t)pitch;
  *(distance < 0 ? &reach->start : &reach->end) += distance;
}

static Reach reach_of(const Region *region) {
  Reach reach = {0, region->width};
  if (region->band.applies) {
    reach = (Reach){};
    for (uint64_t row = 0; row < region->height; row++) {
      RowPart part = region_row_part(region, row);
      if (!part.size) continue;
      __int128 start = (__int128)row * region->row_pitch + part.start;
      reach = (Reach){reach.end ? reach.start : start, start + part.size};
    }
    if (!reach.end) return reach;
  } else {
    extend(&reach, region->height, region->row_pitch);
  }
  extend(&reach, region->depth, region->slice_pitch);
  return reach;
}

void computation_fail(Computation *run, cudaError_t error, Finding finding) {
  finding.location = host_stack_locate(run->issued_at);
  finding_report(&finding);
  run->error = error;
}

// Completes a finding that starts like "cublasSgemm reads argument A".
static void refuse(Computation *run, const Region *region, FindingKind kind, char *rest,
                   const char *advice) {
  char *item = run->item < 0 ? nullptr : format_string(" of item %ld", run->item);
  Finding finding = {.kind = kind, .advice = advice};
  finding.message =
      format_string("%s %s argument %s%s%s", run->name, region->is_written ? "writes" : "reads",
                    region->argument, item ?: "", rest);
  free(item);
  free(rest);
  if (region->object) object_add_notes(region->object, &finding);
  computation_fail(
      run, kind == FINDING_MISALIGNED ? cudaErrorMisalignedAddress : cudaErrorIllegalAddress,
      finding);
}

static void check_in_object(Computation *run, const Region *region, Reach reach) {
  const Object *object = region->object;
  __int128 offset = (int64_t)(region->address - object->address);
  bool fits = offset + reach.start >= 0 && offset + reach.end <= object->size;
  bool is_shared = __atomic_load_n(&object->devices, __ATOMIC_RELAXED) & device_bit(run->device);
  if (!object->freed && fits && is_shared && region->address % region->element_bytes == 0) return;
  char *whole = object_describe(object);
  if (object->freed)
    refuse(run, region, FINDING_USE_AFTER_FREE, format_string(" in %s, which was freed", whole),
           "free the memory after its last use");
  else if (!fits)
    refuse(run, region, FINDING_OUT_OF_BOUNDS,
           format_string(", which spans %.0f bytes at offset %.0f of %s",
                         (double)(reach.end - reach.start), (double)(offset + reach.start), whole),
           "check the dimensions, the leading dimension or stride, and the data type against the "
           "allocation, whose size is in bytes");
  else if (!is_shared)
    refuse(run, region, FINDING_INVALID_ADDRESS,
           format_string(" in %s, which device %d cannot access", whole, run->device->index),
           "make the handle on the device that has the memory, or enable peer access");
  else
    refuse(run, region, FINDING_MISALIGNED,
           format_string(" at offset %ld of %s, which is not aligned for its type", (int64_t)offset,
                         whole),
           "add offsets to a pointer in elements, not in bytes");
  free(whole);
}

static uint8_t *use(Computation *run, Region region, bool may_be_on_host) {
  if (run->error || !region_row_count(&region)) return nullptr;
  Reach reach = reach_of(&region);
  if (reach.start == reach.end) return nullptr;
  region.step = run->step;
  if (!region.object) region.object = allocation_object_at(region.address);
  if (region.object)
    check_in_object(run, &region, reach);
  else if (!region.address)
    refuse(run, &region, FINDING_INVALID_ADDRESS, format_string(", which is null"),
           "allocate it with cudaMalloc, and check that the allocation succeeded");
  else if (!may_be_on_host || memory_is_device_address(region.address))
    refuse(run, &region, FINDING_INVALID_ADDRESS,
           format_string(" at %#lx, which is not in device memory", region.address),
           "copy it to the device first. That holds for a batch's array of pointers too, and for "
           "scalars and results when the pointer mode is that of the device");
  if (run->error) return nullptr;
  if (region.object) host_guard_lend(region.object);
  if (region.is_read || region.is_written) arrput(run->regions, region);
  return region_row(&region, 0);
}

uint8_t *computation_use(Computation *run, Region region) { return use(run, region, false); }

uint8_t *computation_use_anywhere(Computation *run, Region region) {
  return use(run, region, true);
}

void *computation_scratch(Computation *run, size_t count, size_t size) {
  arrput(run->scratch, allocate_zeroed(count ?: 1, size));
  return arrlast(run->scratch);
}

cudaError_t computation_run(const Routine *routine, const Device *device, const WorkOrder *order,
                            const HostStack *issued_at) {
  Computation run = {routine->name, device, issued_at, .item = -1};
  // This may be the program's own thread, which may round in another way or flush subnormals.
  fenv_t environment;
  fegetenv(&environment);
  fesetenv(FE_DFL_ENV);
  routine->compute(&run, routine->arguments);
  fesetenv(&environment);
  if (!run.error)
    engine_routine(run_engine(), &(RoutineEvent){routine->name, ROUTINE_COMPUTES, run.regions,
                                                 arrlenu(run.regions), *order, issued_at});
  while (arrlen(run.scratch)) free(arrpop(run.scratch));
  arrfree(run.scratch);
  arrfree(run.regions);
  return run.error;
}
