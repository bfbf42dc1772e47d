// Says what is wrong with an access, and ends the launch unless --keep-going is given.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/access.h"
#include "interp/exec/place.h"

#include <inttypes.h>

typedef struct Diagnosis {
  FindingKind kind;
  Fault fault;
  char *problem; // follows "thread (0,0,0) reads x[3]"
  const char *advice;
} Diagnosis;

static Diagnosis diagnose_stray(uint64_t address) {
  enum { NULL_PAGE_BYTES = 1 << 20 };
  const char *problem = ", which is not device memory";
  const char *advice =
      "pass the kernel memory from cudaMalloc or cudaMallocManaged, not a host pointer";
  if (address < NULL_PAGE_BYTES) {
    problem = ", through a null pointer";
    advice = "check that the pointer was set, and that its allocation succeeded";
  } else if (address_window(address) == LOCAL_WINDOW) {
    problem = ", which is in no live local variable";
    advice = "a local variable ends with its function, and only its own thread can use it";
  } else if (address_window(address) || memory_is_device_address(address)) {
    problem = ", which is in no object";
    advice = "check how the pointer and its index were computed";
  }
  return (Diagnosis){FINDING_INVALID_ADDRESS, FAULT_ILLEGAL_ADDRESS, format_string("%s", problem),
                     advice};
}

static Diagnosis diagnose(const Gang *gang, const Attempt *attempt, const Object *object,
                          bool by_parameter) {
  if (!object) return diagnose_stray(attempt->address);
  if (object->freed)
    return (Diagnosis){
        FINDING_USE_AFTER_FREE, FAULT_ILLEGAL_ADDRESS,
        format_string(by_parameter ? ", which has been freed" : " that has been freed"),
        "free memory only after the last kernel that uses it"};
  // An access that starts inside and is misaligned is that first, as on a GPU.
  uint64_t reach = attempt->address % attempt->alignment ? 1 : bytes_needed(attempt);
  if (!object_holds(object, attempt->address, reach)) {
    char *whole = object->name   ? object_describe(object)
                  : by_parameter ? format_string("its %" PRIu64 "-byte allocation", object->size)
                                 : format_string("its %" PRIu64 " bytes", object->size);
    char *problem = format_string(
        ", %s of %s", attempt->address < object->address ? "before the start" : "past the end",
        whole);
    free(whole);
    bool dynamic = object->address == shared_slot_address(SHARED_SLOT_DYNAMIC);
    return (Diagnosis){
        FINDING_OUT_OF_BOUNDS, FAULT_ILLEGAL_ADDRESS, problem,
        dynamic ? "check the index, and the bytes of shared memory that the launch asks for"
                : "check the index against the size, for the last threads and blocks too"};
  }
  if (!object_allows(gang, object, ACCESS_READ))
    return (Diagnosis){FINDING_INVALID_ADDRESS, FAULT_ILLEGAL_ADDRESS,
                       format_string(", which belongs to another device"),
                       "enable peer access, or copy the data to this device"};
  if (is_out_of_space(attempt->global_only, object))
    return (Diagnosis){FINDING_INVALID_ADDRESS, FAULT_ILLEGAL_ADDRESS,
                       format_string(" with an instruction that works only on global memory"),
                       "use a plain access, not __ldg or PTX that names .global"};
  if (!object_allows(gang, object, attempt->kind))
    return (Diagnosis){FINDING_INVALID_ADDRESS, FAULT_ADDRESS_SPACE,
                       format_string(object->kind == OBJECT_LOCAL
                                         ? ", but this atomic does not work on local memory"
                                         : ", which is read-only"),
                       "keep the data in global or shared memory"};
  return (Diagnosis){
      FINDING_MISALIGNED, FAULT_MISALIGNED,
      format_string(", which is not aligned to %" PRIu64 " bytes", attempt->alignment),
      "an address must be a multiple of its type's alignment: pad the rows, or use a narrower "
      "type"};
}

void fail_access(Gang *gang, const Op *op, const Attempt *attempt, const Object *object) {
  static const char *const VERBS[] = {
      [ACCESS_READ] = "reads", [ACCESS_WRITE] = "writes", [ACCESS_UPDATE] = "updates"};
  uint64_t address = attempt->around_root ? attempt->root : attempt->address;
  int64_t offset = object ? (int64_t)(address - object->address) : 0;
  char *place =
      object ? place_by_parameter(gang->block->launch, object, offset, attempt->root) : nullptr;
  Diagnosis diagnosis = diagnose(gang, attempt, object, place != nullptr);
  Finding finding = gang_finding(gang, op, attempt->lane, diagnosis.kind);
  if (!place)
    place = object ? object_describe_place(object, offset)
                   : format_string("address 0x%" PRIx64, address);
  finding.message = format_string("thread " DIM3_FORMAT " %s %s%s", DIM3_FIELDS(finding.thread),
                                  VERBS[attempt->kind], place, diagnosis.problem);
  finding.advice = diagnosis.advice;
  free(place);
  free(diagnosis.problem);
  if (object)
    object_add_notes(object, &finding);
  else
    gang_add_launch_note(gang, &finding);
  // A function such as a host library's could not do without the memory.
  if (op->opcode == OP_external)
    gang_fail(gang, op, &finding, diagnosis.fault);
  else
    gang_fail_unless_kept_going(gang, op, &finding, diagnosis.fault);
}
