// Checks the operands of bulk copies, tensor copies and st.async, and starts a transfer for each
// thread and each block that it copies to.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/code/bulk.h"
#include "interp/exec/access.h"
#include "interp/exec/ops/late_copies.h"
#include "interp/exec/ops/tensor_box.h"
#include "interp/exec/place.h"
#include "interp/report/notice.h"

#include <inttypes.h>
#include <stdarg.h>

enum { BULK_ALIGNMENT = 16, BOX_ALIGNMENT = 128 };

// One thread's instruction.
typedef struct Issue {
  Gang *gang;
  const Op *op;
  unsigned lane;
  BulkCopy copy;
  Transfer transfer;
  unsigned alignment; // of its addresses in shared memory
} Issue;

static uint64_t input(const Issue *issue, unsigned index) {
  return gang_input(issue->gang, issue->op, index, issue->lane);
}

// Reports what the instruction does wrong, with notes on the object if there is one. Returns false.
// --keep-going passes over only a fault in global memory: after others no mbarrier is signalled.
[[gnu::format(printf, 5, 6)]] static bool refuse(const Issue *issue, FindingKind kind,
                                                 const Object *object, const char *advice,
                                                 const char *format, ...) {
  char problem[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(problem, sizeof problem, format, arguments);
  va_end(arguments);
  Finding finding = gang_finding(issue->gang, issue->op, issue->lane, kind);
  finding.message = format_string("the %s of thread " DIM3_FORMAT " %s", issue->transfer.work.name,
                                  DIM3_FIELDS(finding.thread), problem);
  finding.advice = advice;
  if (object) object_add_notes(object, &finding);
  Fault fault = !object                      ? FAULT_ILLEGAL_INSTRUCTION
                : kind == FINDING_MISALIGNED ? FAULT_MISALIGNED
                                             : FAULT_ILLEGAL_ADDRESS;
  if (object && object->kind < OBJECT_SHARED)
    gang_fail_unless_kept_going(issue->gang, issue->op, &finding, fault);
  else
    gang_fail(issue->gang, issue->op, &finding, fault);
  return false;
}

// Such as "tile[64]". It is kept for ever, which suits only a finding.
static const char *place_name(const Issue *issue, const Object *object, uint64_t address) {
  char *text = launch_describe_place(issue->gang->block->launch, object,
                                     (int64_t)(address - object->address));
  const char *name = intern_string(text);
  free(text);
  return name;
}

// What locate_access would say of these faults is meant for loads and stores.
static bool check_span(const Issue *issue, const Attempt *attempt, const Object *object) {
  const char *verb = ACCESS_VERBS[attempt->kind];
  if (attempt->address % attempt->alignment)
    return refuse(issue, FINDING_MISALIGNED, object,
                  "align the array with alignas, and the offset in it too",
                  "%s at %s, which is not aligned to %" PRIu64 " bytes", verb,
                  place_name(issue, object, attempt->address), attempt->alignment);
  if (object_holds(object, attempt->address, attempt->size)) return true;
  const char *advice =
      issue->copy.form != BULK_TENSOR ? "check the address and the size, which is in bytes"
      : attempt->global_only
          ? "a box is clipped to the sizes in its tensor map: check those, and the strides"
          : "make room for the whole box; with a swizzle, each row takes the swizzle's width";
  return refuse(issue, FINDING_OUT_OF_BOUNDS, object, advice,
                "%s a span of %" PRIu64 " bytes up to %s, past the end of its %" PRIu64 " bytes",
                verb, attempt->size,
                place_name(issue, object, attempt->address + attempt->size - 1), object->size);
}

// The object is null if the access is bad.
static ObjectPlace locate(const Issue *issue, Attempt attempt) {
  attempt.lane = issue->lane;
  const Object *meant = gang_find_object(issue->gang, attempt.root);
  if (meant && object_holds(meant, attempt.root, 1) && !check_span(issue, &attempt, meant))
    return (ObjectPlace){};
  Object *object = locate_access(issue->gang, issue->op, &attempt);
  return (ObjectPlace){object, object ? attempt.address - object->address : 0};
}

static AccessKind access_to(const Issue *issue, unsigned side) {
  return side == BULK_FROM ? ACCESS_READ : issue->copy.reduces ? ACCESS_UPDATE : ACCESS_WRITE;
}

static bool locate_shared(const Issue *issue, BulkSpace space, Attempt attempt,
                          ObjectPlace *place) {
  attempt.root = attempt.address;
  *place = locate(issue, attempt);
  if (!place->object) return false;
  const Block *own = issue->gang->block;
  if (place->object->kind == OBJECT_SHARED &&
      (space == BULK_CLUSTER_SHARED || place->object->owner == own))
    return true;
  return refuse(issue, FINDING_INVALID_ADDRESS, place->object,
                "a source, and a destination named .shared::cta, must be the block's own",
                "is given %s, which is not in its %s's shared memory",
                place_name(issue, place->object, attempt.address),
                space == BULK_OWN_SHARED ? "block" : "cluster");
}

// A copy of no bytes uses no address.
static bool locate_shared_side(Issue *issue, unsigned side, uint64_t address) {
  Transfer *transfer = &issue->transfer;
  return !transfer->shared_bytes ||
         locate_shared(issue, side == BULK_TO ? issue->copy.to : issue->copy.from,
                       (Attempt){.kind = access_to(issue, side),
                                 .address = address,
                                 .size = transfer->shared_bytes,
                                 .alignment = issue->alignment},
                       side == BULK_TO ? &transfer->work.to : &transfer->work.from);
}

// Under --keep-going a copy goes on without its global side: it loads zeros, or stores nothing.
static bool locate_global_side(Issue *issue, uint64_t root, uint64_t address, uint64_t size,
                               unsigned alignment) {
  unsigned side = issue->copy.to == BULK_GLOBAL ? BULK_TO : BULK_FROM;
  ObjectPlace *place = side == BULK_TO ? &issue->transfer.work.to : &issue->transfer.work.from;
  if (size)
    *place = locate(issue, (Attempt){.kind = access_to(issue, side),
                                     .address = address,
                                     .root = root,
                                     .size = size,
                                     .alignment = alignment,
                                     .global_only = true});
  return place->object;
}

static bool describe_bytes(Issue *issue) {
  Transfer *transfer = &issue->transfer;
  uint64_t size = transfer->work.bytes = transfer->shared_bytes = input(issue, BULK_REST);
  if (size % BULK_ALIGNMENT)
    return refuse(issue, FINDING_MISALIGNED, nullptr,
                  "give the size in bytes, and copy any remainder with loads and stores",
                  "has a size of %" PRIu64 " bytes, which is not a multiple of 16", size);
  issue->alignment = BULK_ALIGNMENT;
  bool stores = issue->copy.to == BULK_GLOBAL;
  uint64_t global = input(issue, stores ? BULK_TO : BULK_FROM);
  if ((!stores && issue->copy.from != BULK_GLOBAL) ||
      locate_global_side(issue, global, global, size, BULK_ALIGNMENT))
    transfer_add_piece(transfer, (CopyPiece){.size = size});
  else if (!stores)
    transfer_add_piece(transfer, (CopyPiece){.from = PIECE_IS_FILLED, .size = size});
  return true;
}

static bool read_map(const Issue *issue, TensorMap *map) {
  uint64_t address = input(issue, issue->copy.to == BULK_GLOBAL ? BULK_TO : BULK_FROM);
  const Object *object = locate(issue, (Attempt){.address = address,
                                                 .root = address,
                                                 .size = sizeof *map,
                                                 .alignment = TENSOR_MAP_ALIGNMENT})
                             .object;
  if (!object || !gang_read(issue->gang, issue->op, issue->lane, address, map, sizeof *map))
    return false;
  if (object->kind == OBJECT_SHARED)
    return refuse(issue, FINDING_INVALID_ADDRESS, object,
                  "copy the map to global memory with tensormap.cp_fenceproxy, and use it there",
                  "has its tensor map in shared memory");
  const char *rule = tensor_map_broken_rule(map);
  if (rule)
    return refuse(
        issue, FINDING_INVALID_ADDRESS, nullptr,
        "check that cuTensorMapEncodeTiled succeeded, and that its result was copied here",
        "finds no valid tensor map at %s: %s", place_name(issue, object, address), rule);
  return map->last_dimension + 1 == issue->copy.count ||
         refuse(issue, FINDING_INVALID_ADDRESS, nullptr,
                "use the instruction for the rank that the map was made with",
                "is .%ud, but its tensor map has rank %u", issue->copy.count,
                map->last_dimension + 1);
}

// ATOMIC_exchange if the type does not have the operation.
static AtomicKind tensor_reduction(AtomicKind kind, TensorType type) {
  static const AtomicKind ADD_MIN_MAX[TENSOR_TYPE_COUNT][3] = {
      [TENSOR_S32] = {ATOMIC_add, ATOMIC_min, ATOMIC_max},
      [TENSOR_S64] = {ATOMIC_add, ATOMIC_min, ATOMIC_max},
      [TENSOR_F16] = {ATOMIC_add_f16, ATOMIC_min_f16, ATOMIC_max_f16},
      [TENSOR_BF16] = {ATOMIC_add_bf16, ATOMIC_min_bf16, ATOMIC_max_bf16},
      [TENSOR_F32] = {ATOMIC_add_f32},
      [TENSOR_TF32] = {ATOMIC_add_f32},
      [TENSOR_F32_FLUSHED] = {ATOMIC_add_f32_flushed},
      [TENSOR_TF32_FLUSHED] = {ATOMIC_add_f32_flushed},
      [TENSOR_F64] = {ATOMIC_add_f64}};
  if (type == TENSOR_U32) return kind;
  if (kind == ATOMIC_increment || kind == ATOMIC_decrement) return ATOMIC_exchange;
  if (type == TENSOR_U64) return kind;
  if (kind == ATOMIC_add || kind == ATOMIC_umin || kind == ATOMIC_umax)
    return ADD_MIN_MAX[type][kind == ATOMIC_add ? 0 : kind == ATOMIC_umin ? 1 : 2];
  return type == TENSOR_S32 || type == TENSOR_S64 ? kind : ATOMIC_exchange;
}

static bool read_coordinates(const Issue *issue, const TensorMap *map, int32_t *coordinates) {
  for (unsigned i = 0; i < issue->copy.count; i++) {
    coordinates[i] = (int32_t)input(issue, BULK_REST + i);
    if (coordinates[i] < 0 && issue->copy.to == BULK_GLOBAL)
      return refuse(issue, FINDING_OUT_OF_BOUNDS, nullptr,
                    "only a load may start before its tensor; a store may only hang over the end",
                    "stores at coordinate %d in dimension %u", coordinates[i], i);
  }
  int64_t start = (int64_t)coordinates[0] * tensor_element_bytes(map->type);
  return map->interleave || start % BULK_ALIGNMENT == 0 ||
         refuse(issue, FINDING_MISALIGNED, nullptr,
                "round the first coordinate down, and check that the innermost one comes first",
                "starts at coordinate %d, or %" PRId64 " bytes into a row, which is not a multiple "
                "of 16",
                coordinates[0], start);
}

static bool describe_tensor(Issue *issue) {
  Transfer *transfer = &issue->transfer;
  TensorMap map;
  int32_t coordinates[MAX_TENSOR_RANK];
  if (!read_map(issue, &map) || !read_coordinates(issue, &map, coordinates)) return false;
  transfer->atomic = tensor_reduction(issue->copy.atomic, map.type);
  if (transfer->reduces && transfer->atomic == ATOMIC_exchange)
    return refuse(issue, FINDING_INVALID_ADDRESS, nullptr,
                  "give the tensor map the type that the elements really have",
                  "has an operation that its tensor map's data type lacks");
  if (map.interleave)
    notice_once("NVIDIA does not say how a box lies in an interleaved tensor; cusim counts "
                "dimension 0 in slices of 16 or 32 bytes, and a GPU may differ");
  transfer->element_size = (uint8_t)tensor_element_bytes(map.type);
  transfer->swizzle = (uint8_t)map.swizzle;
  transfer->fills_nan = map.fills_nan;
  transfer->rounds_to_tf32 = map.type >= TENSOR_TF32 && issue->copy.from == BULK_GLOBAL;
  issue->alignment = BOX_ALIGNMENT;
  TensorBox box = tensor_box_at(&map, coordinates);
  transfer->work.bytes = box.rows * box.counts[0] * box.unit;
  transfer->shared_bytes = __builtin_align_up(box.rows * box.row_pitch, tensor_swizzle_bytes(&map));
  if (!locate_global_side(issue, map.address, box.address, box.reach, 1)) box.reach = 0;
  // A larger box is about to be refused, and may have billions of rows.
  if (transfer->shared_bytes <= SHARED_OFFSET_BITS) tensor_box_add_pieces(&box, transfer);
  return true;
}

static void describe_registers(Issue *issue, uint8_t *bytes) {
  Transfer *transfer = &issue->transfer;
  unsigned size = issue->copy.element_size;
  for (size_t i = 0; i < issue->copy.count; i++)
    store_bits(bytes + i * size, size, input(issue, BULK_REST + (unsigned)i));
  transfer->work.bytes = transfer->shared_bytes = issue->alignment = issue->copy.count * size;
  transfer->source = bytes;
  transfer_add_piece(transfer, (CopyPiece){.size = transfer->shared_bytes});
}

static void start(Issue *issue) {
  transfer_announce(&issue->transfer);
  if (!issue->gang->stop) start_transfer(&issue->transfer);
}

static void start_to_shared(Issue *issue, uint64_t to, uint64_t barrier) {
  AsyncWork *work = &issue->transfer.work;
  if (!locate_shared_side(issue, BULK_TO, to) ||
      !locate_shared(
          issue, BULK_CLUSTER_SHARED,
          (Attempt){.kind = ACCESS_UPDATE, .address = barrier, .size = 8, .alignment = 8},
          &work->barrier))
    return;
  const Block *signalled = work->barrier.object->owner;
  const Block *written = work->bytes ? work->to.object->owner : signalled;
  if (written == signalled)
    start(issue);
  else
    refuse(issue, FINDING_INVALID_ADDRESS, work->barrier.object,
           "map the mbarrier's address to the same block as the destination's",
           "writes to the block of rank %u, but signals %s in the block of rank %u", written->rank,
           place_name(issue, work->barrier.object, object_place_address(work->barrier)),
           signalled->rank);
}

static void start_multicast(Issue *issue, uint64_t to, uint64_t barrier) {
  uint32_t ranks = (uint32_t)input(issue, BULK_BLOCKS), size = issue->gang->block->cluster_size;
  if (ranks >> size)
    refuse(issue, FINDING_INVALID_ADDRESS, nullptr,
           "set a bit for each rank in the cluster, and check the launch's cluster size",
           "has the multicast mask 0x%x, but its cluster has %u block%s", ranks, size,
           size == 1 ? "" : "s");
  FOR_EACH_BIT (rank, ranks)
    if (!issue->gang->stop)
      start_to_shared(issue, shared_address_in_rank(to, rank),
                      shared_address_in_rank(barrier, rank));
}

static void issue_copy(Issue *issue) {
  BulkCopy copy = issue->copy;
  uint8_t registers[4 * sizeof(uint64_t)];
  if (copy.form == BULK_REGISTERS)
    describe_registers(issue, registers);
  else if (!(copy.form == BULK_TENSOR ? describe_tensor(issue) : describe_bytes(issue)))
    return;
  if (issue->gang->stop || (copy.from == BULK_OWN_SHARED &&
                            !locate_shared_side(issue, BULK_FROM, input(issue, BULK_FROM))))
    return;
  ObjectPlace from = issue->transfer.work.from;
  if (from.object) issue->transfer.source = from.object->storage + from.offset;
  if (copy.to == BULK_GLOBAL)
    start(issue);
  else if (copy.multicast)
    start_multicast(issue, input(issue, BULK_TO), input(issue, BULK_BARRIER));
  else
    start_to_shared(issue, input(issue, BULK_TO), input(issue, BULK_BARRIER));
}

const Op *execute_bulk_copy(Gang *gang, const Op *op) {
  static const char *const NAMES[][2] = {
      [BULK_BYTES] = {"cp.async.bulk", "cp.reduce.async.bulk"},
      [BULK_TENSOR] = {"cp.async.bulk.tensor", "cp.reduce.async.bulk.tensor"},
      [BULK_REGISTERS] = {"st.async", "red.async"}};
  BulkCopy copy = bulk_copy_of(op);
  FOR_EACH_LANE (lane, &gang->active) {
    Issue issue = {
        gang, op, lane, copy,
        .transfer = {.work = {.op = op,
                              .name = NAMES[copy.form][copy.reduces],
                              .kind = copy.to == BULK_GLOBAL ? ASYNC_BULK : ASYNC_SIGNALLING,
                              .uses_proxy = copy.form != BULK_REGISTERS},
                     .gang = gang,
                     .reduces = copy.reduces,
                     .atomic = copy.atomic,
                     .element_size = copy.element_size}};
    mask_add(&issue.transfer.work.lanes, lane);
    issue_copy(&issue);
    arrfree(issue.transfer.pieces);
    if (gang->stop) return nullptr;
  }
  return op + 1;
}
