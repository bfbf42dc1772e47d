// What observers are told of an access to memory. It holds all that they need to know of the
// operation, so a new kind of access is described here and nowhere else.
#pragma once

#include "interp/code/idiom.h"
#include "interp/exec/async_event.h"

typedef enum AccessKind : uint8_t { ACCESS_READ, ACCESS_WRITE, ACCESS_UPDATE } AccessKind;

static const char *const ACCESS_VERBS[] = {
    [ACCESS_READ] = "reads", [ACCESS_WRITE] = "writes", [ACCESS_UPDATE] = "updates"};

// A texture fetch, a fill and an ordered access of 16 bytes have none of the first four.
typedef struct AccessFlags {
  bool of_register : 1; // a load, store or atomic, whose value is one register of each thread
  bool of_copy : 1;     // the read or the write of a copy; a thread's write follows its read
  bool of_function : 1; // made by a function that the module only declares, such as printf
  bool of_mbarrier : 1; // to its word; the MbarrierEvent that follows says what is ordered

  bool prints : 1;       // that function is printf
  bool atomic : 1;       // a read-modify-write, even if it failed its comparison and only read
  bool compares : 1;     // that is a compare-and-swap
  bool exchanges : 1;    // or an exchange
  bool discards : 1;     // and nothing uses what it read
  bool asynchronous : 1; // of a cp.async
  bool is_data : 1;      // a volatile load whose result decides no branch, so it polls no flag
  bool written_back : 1; // and a volatile store goes to the same address
  bool continues : 1;    // a later part of a wide access, such as the y of a float4
} AccessFlags;

// A swizzle keeps so many bytes together.
enum { SWIZZLE_CHUNK_BYTES = 16 };

// Offsets in an object.
typedef struct ByteRange {
  uint64_t start, end;
} ByteRange;

// The row_shift of an access that has one row.
enum { WHOLE_GANG = 8 };
static_assert(1 << WHOLE_GANG == GANG_LANES);

// Some lanes touch `size` bytes each of one object, within its bounds. It is sent as memory is
// touched, before any other thread runs. An atomic update that failed its comparison is a read.
//
// The gang's lanes are cut into rows of 1 << row_shift. A row begins at its start, an offset in the
// object, and each of its lanes is `stride` bytes past the one before. For an array of floats:
//
//   access                           lanes in a row   stride
//   a[i], a[3 * i], a[0]             all              4, 12, 0
//   a[y * n + x] in 16 x 16 threads  16               4
//   a[index[i]]                      1                any
//
// Only the offsets of `lanes` mean anything. Any access may also come in rows of one lane.
typedef struct Access {
  const Op *op; // to say where it is
  Object *object;
  uint64_t size;
  LaneMask lanes;
  const uint64_t *starts; // by row
  int64_t stride;
  ByteRange extent; // it holds all that is touched, and perhaps much else; zeros if unknown
  uint8_t row_shift;

  AccessKind kind;
  MemoryOrder order;
  MemoryScope scope;
  AccessFlags flags;
  uint8_t idioms;            // a sum of Idiom
  uint8_t alignment;         // that a load or a store of a register declares; else 0
  uint8_t swizzle;           // of a copy's write: its byte b is byte b ^ swizzle of the read
  const LaneMask *unchanged; // of a store or atomic: the lanes that wrote what was there; or null
  const Register *shadows;   // under DECODE_UNDEFINED, of what a store or atomic writes; or null
  const AsyncWork *work;     // the asynchronous work that makes it, in place of the lanes; or null
} Access;

// All that the operation says of its access. The caller adds the object and where the lanes go.
Access access_by(const Gang *gang, const Op *op, AccessKind kind);

// The two parts of that which are for operations with a MemoryAccess.
static inline Access access_as_stated(const Op *op, AccessKind kind) {
  MemoryAccess stated = op->access;
  return (Access){.op = op,
                  .kind = kind,
                  .order = stated.order,
                  .scope = stated.scope,
                  .flags = {.asynchronous = stated.asynchronous,
                            .is_data = stated.is_data,
                            .written_back = stated.written_back,
                            .continues = stated.continues},
                  .idioms = stated.idioms};
}

static inline Access access_of_register(const Gang *gang, const Op *op, AccessKind kind) {
  Access access = access_as_stated(op, kind);
  access.size = op->access.size;
  access.flags.of_register = true;
  // code/passes/undefined.c has appended the shadow to the inputs.
  if (op->opcode != OP_load && gang->block->program->mode & DECODE_UNDEFINED)
    access.shadows = gang_register(gang, op_input(op, op->input_count - 1U));
  if (op->opcode != OP_atomic) {
    access.alignment = op->access.alignment;
    return access;
  }
  access.flags.atomic = true;
  access.flags.compares = op->access.atomic == ATOMIC_compare_exchange;
  access.flags.exchanges = op->access.atomic == ATOMIC_exchange;
  access.flags.discards = op->access.discards;
  return access;
}

// What a lane's bytes hold now. They are at most 8, and not in local memory.
uint64_t access_bits(const Access *access, unsigned lane);

// What a lane's compare-and-swap expected to find; 0 for any other access.
uint64_t access_expected(const Gang *gang, const Access *access, unsigned lane);

// From the start of the object.
static inline uint64_t access_offset(const Access *access, unsigned lane) {
  if (!access->row_shift) return access->starts[lane];
  unsigned column = lane & ((1U << access->row_shift) - 1);
  return access->starts[lane >> access->row_shift] + (uint64_t)(access->stride * column);
}

// Neighbouring lanes of one row that all take part. The first is at `offset`.
typedef struct LaneRange {
  unsigned first, count;
  uint64_t offset;
} LaneRange;

// Moves on to the next range, and is false if there is none. Begin with a zeroed one.
static inline bool access_next_range(const Access *access, LaneRange *range) {
  unsigned first = mask_next(&access->lanes, range->first + range->count);
  if (first == GANG_LANES) return false;
  unsigned row_end = (first | ((1U << access->row_shift) - 1)) + 1;
  LaneMask idle = {.all = ~access->lanes.all};
  unsigned end = mask_next(&idle, first);
  *range =
      (LaneRange){first, (end < row_end ? end : row_end) - first, access_offset(access, first)};
  return true;
}

// Whether the lanes of a range leave no gaps: they touch neighbouring elements, or all the same.
static inline bool access_is_dense(const Access *access) {
  return access->row_shift && (!access->stride || access->stride == (int64_t)access->size);
}

// How many bytes a range of a dense access covers.
static inline uint64_t range_bytes(const Access *access, LaneRange range) {
  return (uint64_t)access->stride * (range.count - 1) + access->size;
}
