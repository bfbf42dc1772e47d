// Resolves the two sides of a copy, checks them against their objects, and moves the bytes.
#include "runtime/memory/copy.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/run/run.h"
#include "runtime/device/handle.h"
#include "runtime/memory/array.h"
#include "runtime/memory/binary.h"

#include <stdckdint.h>

// The host runs far ahead of a simulated device, so what is staged for it needs a bound.
enum { MOST_STAGED_BYTES = 256 << 20 };
static _Atomic size_t staged_bytes;

static thread_local const HostStack *volatile in_progress;

// One side of a copy, as the API gives it.
typedef struct Side {
  const Array *array;
  struct cudaPitchedPtr pointer;
  struct cudaPos position;
  bool must_be_on_device;
  const char *verb;
} Side;

CopyParameters copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t height, CopyKind kind) {
  return (CopyParameters){.dstPtr = {to, to_pitch, width, height},
                          .srcPtr = {(void *)from, from_pitch, width, height},
                          .extent = {width, height, 1},
                          .kind = kind};
}

CopyParameters copy_linear(void *to, const void *from, size_t size, CopyKind kind) {
  return copy_rows(to, size, from, size, size, 1, kind);
}

// An offset past the end is left for copy_prepare to report, while it stays near the variable.
static cudaError_t symbol_address(const void *symbol, size_t offset, char **address) {
  size_t size;
  cudaError_t error = variable_find(symbol, device_current(), address, &size);
  if (error) return error;
  if (offset > size) return cudaErrorInvalidValue;
  *address += offset;
  return cudaSuccess;
}

cudaError_t copy_to_symbol(CopyParameters *parameters, const void *symbol, const void *from,
                           size_t size, size_t offset, CopyKind kind) {
  if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost)
    return cudaErrorInvalidMemcpyDirection;
  char *to = nullptr;
  cudaError_t error = symbol_address(symbol, offset, &to);
  *parameters = copy_linear(to, from, size, kind);
  return error;
}

cudaError_t copy_from_symbol(CopyParameters *parameters, void *to, const void *symbol, size_t size,
                             size_t offset, CopyKind kind) {
  if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice)
    return cudaErrorInvalidMemcpyDirection;
  char *from = nullptr;
  cudaError_t error = symbol_address(symbol, offset, &from);
  *parameters = copy_linear(to, from, size, kind);
  return error;
}

// From the first byte to the last; UINT64_MAX if that overflows.
static uint64_t region_span(const Region *region, Extent size) {
  uint64_t slices, rows, span;
  bool overflow = ckd_mul(&slices, size.depth - 1, region->slice_pitch) ||
                  ckd_mul(&rows, size.height - 1, region->row_pitch) ||
                  ckd_add(&span, slices, rows) || ckd_add(&span, span, size.width);
  return overflow ? UINT64_MAX : span;
}

static void report_range(const Region *region, uint64_t span, const char *subject, const char *verb,
                         const HostStack *issued_at) {
  const Object *object = region->object;
  Finding finding = {.location = host_stack_locate(issued_at)};
  char *description = object_describe(object);
  if (object->freed) {
    finding.kind = FINDING_USE_AFTER_FREE;
    finding.message = format_string("%s %s %s, which was freed", subject, verb, description);
    finding.advice = "free the memory after its last use";
  } else {
    finding.kind = FINDING_OUT_OF_BOUNDS;
    finding.message = format_string("%s %s %lu bytes at offset %ld of %s", subject, verb, span,
                                    (int64_t)(region->address - object->address), description);
    finding.advice = "check the size, which is in bytes, against the allocation's";
  }
  free(description);
  object_add_notes(object, &finding);
  finding_report(&finding);
}

// A GPU refuses this with an error code too, so it is only worth a warning.
static void warn_of_host_pointer(const char *verb, const HostStack *issued_at) {
  if (!run_options()->checks) return;
  finding_report(&(Finding){
      .kind = FINDING_INVALID_ADDRESS,
      .warning = true,
      .location = host_stack_locate(issued_at),
      .message = format_string("%s fails, for it %s host memory where it expects device memory",
                               host_thread()->call, verb),
      .advice = "check the order of the pointers and the direction"});
}

// The manual leaves the result undefined: a GPU copies in parallel.
static void warn_of_overlap(const Copy *copy) {
  uint64_t to = copy->to.address, from = copy->from.address;
  uint64_t distance = to < from ? from - to : to - from;
  if (!run_options()->checks || !distance || distance >= copy->size.width) return;
  HostStack stack;
  host_stack_capture(&stack);
  finding_report(&(Finding){
      .kind = FINDING_DATA_RACE,
      .warning = true,
      .location = host_stack_locate(&stack),
      .message = format_string("the source and the destination of %s overlap", host_thread()->call),
      .advice = "copy through another buffer"});
}

static bool range_fits(size_t start, size_t length, size_t limit) {
  return start <= limit && length <= limit - start;
}

static cudaError_t check_region(Region *region, Extent size, const Side *side) {
  Object *object = region->object;
  uint64_t span = region_span(region, size);
  if (object) {
    // Graph memory is allocated by work that may be still to run.
    bool exists = allocation_or_reservation_at((void *)region->address) || !object->freed;
    if (exists && range_fits(region->address - object->address, span, object->size))
      return cudaSuccess;
  } else if (!side->must_be_on_device) {
    bool valid = span != UINT64_MAX && !memory_is_device_address(region->address);
    return valid ? cudaSuccess : cudaErrorInvalidValue;
  }
  HostStack stack;
  host_stack_capture(&stack);
  if (object)
    report_range(region, span, host_thread()->call, side->verb, &stack);
  else
    warn_of_host_pointer(side->verb, &stack);
  return cudaErrorInvalidValue;
}

static cudaError_t resolve_array(Region *region, const Side *side, Extent size) {
  const Array *array = side->array;
  Extent whole = array_size(array);
  struct cudaPos at = side->position;
  if (!range_fits(at.x, size.width / array->texel_bytes, whole.width) ||
      !range_fits(at.y, size.height, whole.height) || !range_fits(at.z, size.depth, whole.depth))
    return cudaErrorInvalidValue;
  region->object = array->allocation->object;
  region->row_pitch = whole.width * array->texel_bytes;
  region->slice_pitch = region->row_pitch * whole.height;
  region->address = region->object->address + at.z * region->slice_pitch +
                    at.y * region->row_pitch + at.x * array->texel_bytes;
  return cudaSuccess;
}

static cudaError_t resolve(Region *region, const Side *side, Extent size) {
  if (side->array) return resolve_array(region, side, size);
  struct cudaPitchedPtr pointer = side->pointer;
  struct cudaPos at = side->position;
  if (!pointer.ptr) return cudaErrorInvalidValue;
  if ((size.height > 1 || size.depth > 1) && !range_fits(at.x, size.width, pointer.pitch))
    return cudaErrorInvalidPitchValue;
  if (size.depth > 1 && !range_fits(at.y, size.height, pointer.ysize)) return cudaErrorInvalidValue;
  region->object = allocation_object_at((uint64_t)pointer.ptr);
  region->row_pitch = pointer.pitch;
  region->slice_pitch = pointer.pitch * pointer.ysize;
  region->address =
      (uint64_t)pointer.ptr + at.z * region->slice_pitch + at.y * region->row_pitch + at.x;
  return check_region(region, size, side);
}

cudaError_t copy_prepare(Copy *copy, const CopyParameters *parameters) {
  if (!parameters) return cudaErrorInvalidValue;
  CopyKind kind = parameters->kind;
  if ((unsigned)kind > cudaMemcpyDefault) return cudaErrorInvalidMemcpyDirection;
  bool within_device = kind == cudaMemcpyDeviceToDevice;
  Side sides[] = {{parameters->dstArray, parameters->dstPtr, parameters->dstPos,
                   within_device || kind == cudaMemcpyHostToDevice, "writes"},
                  {parameters->srcArray, parameters->srcPtr, parameters->srcPos,
                   within_device || kind == cudaMemcpyDeviceToHost, "reads"}};
  size_t texel_bytes = 0;
  for (size_t i = 0; i < COUNT_OF(sides); i++) {
    const Array *array = sides[i].array;
    if (!array) continue;
    if (!handle_is(array, HANDLE_ARRAY)) return cudaErrorInvalidResourceHandle;
    if (sides[i].pointer.ptr || (texel_bytes && texel_bytes != array->texel_bytes))
      return cudaErrorInvalidValue;
    texel_bytes = array->texel_bytes;
  }
  *copy = (Copy){.parameters = *parameters, .size = parameters->extent};
  if (texel_bytes && ckd_mul(&copy->size.width, copy->size.width, texel_bytes))
    return cudaErrorInvalidValue;
  if (extent_is_empty(copy->size)) return cudaSuccess;
  cudaError_t error =
      resolve(&copy->to, &sides[0], copy->size) ?: resolve(&copy->from, &sides[1], copy->size);
  if (!error) warn_of_overlap(copy);
  return error;
}

cudaError_t fill_prepare(Fill *fill, struct cudaPitchedPtr to, Extent size, uint32_t value,
                         uint32_t element_bytes) {
  *fill = (Fill){.size = size, .value = value, .element_bytes = element_bytes};
  if (extent_is_empty(size)) return cudaSuccess;
  if ((uint64_t)to.ptr % element_bytes) return cudaErrorInvalidValue;
  Side side = {.pointer = to, .must_be_on_device = true, .verb = "writes"};
  return resolve(&fill->to, &side, size) ? cudaErrorInvalidValue : cudaSuccess;
}

static uint64_t row_address(const Region *region, Extent size, size_t row) {
  return region->address + row / size.height * region->slice_pitch +
         row % size.height * region->row_pitch;
}

static uint64_t offset_in(const Region *region, uint64_t address) {
  return region->object ? address - region->object->address : 0;
}

static uint8_t *storage_at(const Region *region, uint64_t address) {
  return region->object ? region->object->storage + offset_in(region, address) : (uint8_t *)address;
}

const HostStack *copy_in_progress(void) { return in_progress; }

static size_t copy_bytes(const Copy *copy) {
  return copy->size.width * copy->size.height * copy->size.depth;
}

bool copy_stage(Copy *copy, const HostStack *issued_at) {
  Extent size = copy->size;
  if (staged_bytes + copy_bytes(copy) <= MOST_STAGED_BYTES) copy->staged = malloc(copy_bytes(copy));
  if (!copy->staged) return false;
  staged_bytes += copy_bytes(copy);
  in_progress = issued_at;
  for (size_t row = 0; row < size.height * size.depth; row++)
    memcpy(copy->staged + row * size.width,
           storage_at(&copy->from, row_address(&copy->from, size, row)), size.width);
  in_progress = nullptr;
  return true;
}

void copy_clear(Copy *copy) {
  if (copy->staged) staged_bytes -= copy_bytes(copy);
  free(copy->staged);
}

// Finds the object again: a graph may run long after its memory, and even the record of that, has
// gone.
static bool refresh(Region *region, Extent size, const char *subject, const char *verb,
                    const HostStack *issued_at) {
  if (!region->object) return true;
  region->object = allocation_object_at(region->address);
  if (!region->object) return !memory_is_device_address(region->address);
  uint64_t span = region_span(region, size);
  if (object_holds(region->object, region->address, span)) return true;
  report_range(region, span, subject, verb, issued_at);
  return false;
}

bool copy_run(Copy *copy, const WorkOrder *order, const HostStack *issued_at) {
  if (!refresh(&copy->to, copy->size, "a copy", "writes", issued_at) ||
      !refresh(&copy->from, copy->size, "a copy", "reads", issued_at))
    return false;
  Extent size = copy->size;
  Transfer transfer = {.to = copy->to.object,
                       .from = copy->from.object,
                       .size = size.width,
                       .order = *order,
                       .issued_at = issued_at};
  for (size_t row = 0; size.width && row < size.height * size.depth; row++) {
    uint64_t to = row_address(&copy->to, size, row), from = row_address(&copy->from, size, row);
    in_progress = issued_at;
    memmove(storage_at(&copy->to, to),
            copy->staged ? copy->staged + row * size.width : storage_at(&copy->from, from),
            size.width);
    in_progress = nullptr;
    transfer.to_offset = offset_in(&copy->to, to);
    transfer.from_offset = offset_in(&copy->from, from);
    engine_transfer(run_engine(), &transfer);
  }
  return true;
}

bool fill_run(Fill *fill, const WorkOrder *order, const HostStack *issued_at) {
  if (!refresh(&fill->to, fill->size, "a memset", "writes", issued_at)) return false;
  Extent size = fill->size;
  Transfer transfer = {.to = fill->to.object,
                       .size = size.width,
                       .fill = true,
                       .order = *order,
                       .issued_at = issued_at};
  for (size_t row = 0; size.width && row < size.height * size.depth; row++) {
    uint64_t address = row_address(&fill->to, size, row);
    uint8_t *bytes = storage_at(&fill->to, address);
    if (fill->element_bytes == 1)
      memset(bytes, (uint8_t)fill->value, size.width);
    else
      for (size_t i = 0; i < size.width; i += fill->element_bytes)
        memcpy(bytes + i, &fill->value, fill->element_bytes);
    transfer.to_offset = offset_in(&fill->to, address);
    engine_transfer(run_engine(), &transfer);
  }
  return true;
}
