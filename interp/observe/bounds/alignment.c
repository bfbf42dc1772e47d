// Reports an access that is aligned in cusim, or passes for that, and would not be on a GPU.
#include "interp/observe/bounds/alignment.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <inttypes.h>

// Every other variable begins at a multiple of 256 bytes, as CUDA's programming guide says.
static uint32_t gpu_offset(const Object *object) {
  return object->kind == OBJECT_SHARED ? shared_variable_of(object)->gpu_offset : 0;
}

static void report(const Gang *gang, const Op *op, unsigned lane, const Object *object,
                   uint64_t offset, uint64_t alignment) {
  Finding finding = gang_finding(gang, op, lane, FINDING_MISALIGNED);
  finding.warning = true;
  if (finding_repeats(&finding)) return;
  bool is_pushed_off = offset % alignment == 0;
  char *place = object_describe_place(object, (int64_t)offset);
  char *reason = is_pushed_off ? format_string("on a GPU the variables before %s put it at byte "
                                               "%" PRIu32 " of shared memory",
                                               object->name, gpu_offset(object))
                               : format_string("that is byte %" PRIu64 " of the array", offset);
  finding.message = format_string("thread " DIM3_FORMAT " accesses %s as a type that needs %" PRIu64
                                  "-byte alignment, but %s",
                                  DIM3_FIELDS(finding.thread), place, alignment, reason);
  free(place);
  free(reason);
  finding.advice = is_pushed_off ? "declare the array with the alignment that its accesses need, "
                                   "as in __shared__ __align__(16) float tile[128]"
                                 : "an address must be a multiple of its type's alignment: pad "
                                   "the rows, or use a narrower type";
  object_add_notes(object, &finding);
  finding_report(&finding);
}

bool may_push_off(const Program *program) {
  enum { LARGEST_ALIGNMENT = 16 };
  for (size_t i = 0; i < arrlenu(program->shared); i++)
    if (program->shared[i].gpu_offset % LARGEST_ALIGNMENT) return true;
  return false;
}

// The access is aligned within its variable, or it would have been a fault.
void check_packing(const Gang *gang, const Access *access) {
  uint64_t alignment = access->flags.atomic ? access->size : access->alignment;
  if (!alignment || !(gpu_offset(access->object) & (alignment - 1)) || access->flags.continues ||
      access->op->access.around_root)
    return;
  unsigned lane = mask_next(&access->lanes, 0);
  report(gang, access->op, lane, access->object, access_offset(access, lane), alignment);
}

// All lanes are in one variable, whose own address in cusim is well aligned.
void check_cast(const Gang *gang, const Op *probe) {
  unsigned first = mask_next(&gang->active, 0);
  const Object *object = gang_find_object(gang, gang_input(gang, probe, 0, first));
  if (!object) return;
  uint64_t alignment = gang_input(gang, probe, 1, first), addresses[GANG_LANES];
  uint64_t start = object->address - gpu_offset(object);
  gang_read_lanes(gang, probe->in[0], addresses);
  FOR_EACH_LANE (lane, &gang->active)
    if ((addresses[lane] - start) & (alignment - 1)) {
      report(gang, probe, lane, object, addresses[lane] - object->address, alignment);
      return;
    }
}
