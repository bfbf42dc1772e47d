// Says what is wrong with an access, and ends the launch unless --keep-going is given.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/access.h"
#include "interp/exec/place.h"
#include "interp/memory/host_copies.h"

#include <inttypes.h>

typedef struct Diagnosis {
  FindingKind kind;
  Fault fault;
  char *problem; // follows "thread (0,0,0) reads x[3]"
  const char *advice;
} Diagnosis;

static Diagnosis diagnose_stray(const Gang *gang, uint64_t address) {
  enum { NULL_PAGE_BYTES = 1 << 20 };
  const char *variable = host_copy_name(address);
  if (variable)
    return (Diagnosis){FINDING_INVALID_ADDRESS, FAULT_ILLEGAL_ADDRESS,
                       format_string(", which is in the host's copy of %s", variable),
                       "get a device variable's address with cudaGetSymbolAddress, or name the "
                       "variable in the kernel"};
  FindingKind kind = FINDING_INVALID_ADDRESS;
  const char *problem = ", which is not device memory";
  const char *advice =
      "pass the kernel memory from cudaMalloc or cudaMallocManaged, not a host pointer";
  if (address < NULL_PAGE_BYTES) {
    problem = ", through a null pointer";
    advice = "check that the pointer was set, and that its allocation succeeded";
  } else if (address_window(address) == LOCAL_WINDOW) {
    if (gang->block->program->mode & DECODE_MEMORY_RULES) kind = FINDING_USE_AFTER_SCOPE;
    problem = ", which is in no live local variable";
    advice = "a local variable ends with its function, and only its own thread can use it";
  } else if (address_window(address) == SHARED_WINDOW && gang->block->program->has_true_offsets &&
             shared_rank_at(address) >= gang->block->cluster_size) {
    problem = ", which is in no block of its cluster";
    advice = "check the rank against the size of the cluster that the launch asks for";
  } else if (address_window(address) || memory_is_device_address(address)) {
    problem = ", which is in no object";
    advice = "check how the pointer and its index were computed";
  }
  return (Diagnosis){kind, FAULT_ILLEGAL_ADDRESS, format_string("%s", problem), advice};
}

// An index that has wrapped around 32 bits lands very far from its array, but within 32 bits of it.
static void suspect_wrapped_index(const Op *op, const Attempt *attempt, const Object *object,
                                  Diagnosis *diagnosis) {
  enum { FAR_ELEMENTS = 1 << 24 };
  bool is_indexed = op->opcode == OP_load || op->opcode == OP_store || op->opcode == OP_atomic;
  int64_t element = is_indexed && op->access.scale > 0 ? op->access.scale : (int64_t)attempt->size;
  if (diagnosis->kind != FINDING_OUT_OF_BOUNDS || element <= 0) return;
  int64_t index = (int64_t)(attempt->address - object->address) / element;
  bool is_negative = index >= INT32_MIN && index < -FAR_ELEMENTS;
  bool is_huge = index > INT32_MAX && index <= (int64_t)UINT32_MAX + FAR_ELEMENTS &&
                 index - (int64_t)object->size / element > FAR_ELEMENTS;
  if (!is_negative && !is_huge) return;
  bool is_below_zero = index > UINT32_MAX - FAR_ELEMENTS;
  char *problem = format_string("%s, as if %s", diagnosis->problem,
                                is_below_zero ? "an unsigned index had gone below zero"
                                              : "its index had overflowed 32 bits");
  free(diagnosis->problem);
  diagnosis->problem = problem;
  diagnosis->advice =
      is_below_zero
          ? "test the index before subtracting from it; threadIdx.x and its kin are unsigned"
          : "compute the index in size_t or long long; --check=arithmetic shows where an int "
            "overflows";
}

static Diagnosis diagnose(const Gang *gang, const Attempt *attempt, const Object *object,
                          bool by_parameter) {
  if (!object) return diagnose_stray(gang, attempt->address);
  if (object->freed && object->kind == OBJECT_SHARED)
    return (Diagnosis){
        FINDING_USE_AFTER_FREE, FAULT_ILLEGAL_ADDRESS,
        format_string(" in the block of rank %u, which has ended", shared_rank_at(object->address)),
        "end the kernel with cluster.sync(), so that no block leaves while another "
        "may use its shared memory"};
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
    bool dynamic = is_shared_in_slot(object, SHARED_SLOT_DYNAMIC);
    return (Diagnosis){
        FINDING_OUT_OF_BOUNDS, FAULT_ILLEGAL_ADDRESS, problem,
        dynamic ? "check the index, and the bytes of shared memory that the launch asks for"
        : gang->block->launch->kernel->is_tritons
            ? "check the mask and the offsets against the size, for the last program too"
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
  uint64_t address = attempt->around_root ? attempt->root : attempt->address;
  int64_t offset = object ? (int64_t)(address - object->address) : 0;
  NamedPointer pointer = {};
  if (object) pointer = parameter_pointer(gang->block->launch, object, offset, attempt->root);
  Diagnosis diagnosis = diagnose(gang, attempt, object, pointer.name);
  if (object) suspect_wrapped_index(op, attempt, object, &diagnosis);
  Finding finding = gang_finding(gang, op, attempt->lane, diagnosis.kind);
  char *place = !object ? format_string("address 0x%" PRIx64, address)
                : pointer.name
                    ? pointer_describe_place(pointer, object, offset)
                    : object_describe_access(object, offset, op->site->row_clue, finding.thread);
  finding.message = format_string("thread " DIM3_FORMAT " %s %s%s", DIM3_FIELDS(finding.thread),
                                  ACCESS_VERBS[attempt->kind], place, diagnosis.problem);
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
