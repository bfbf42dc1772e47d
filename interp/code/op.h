// One bytecode instruction. ops.def lists the operations.
//
// A register holds one value for each thread and is of one of three classes. Integers narrower than
// their register are zero-extended; floats are held as their bits. Wider integers, vectors and
// aggregates are split over several registers by the decoder.
#pragma once

#include "interp/code/address.h"
#include "interp/code/subscripts.h"
#include "interp/report/source.h"

#include <stddef.h>

typedef enum RegisterClass : uint8_t { CLASS_PREDICATE, CLASS_32, CLASS_64 } RegisterClass;

static inline RegisterClass class_of_width(unsigned bits) {
  return bits == 1 ? CLASS_PREDICATE : bits <= 32 ? CLASS_32 : CLASS_64;
}

// How to show the bits of a value to a person.
typedef enum ValueType : uint8_t {
  VALUE_BOOL,
  VALUE_INT8,
  VALUE_INT16,
  VALUE_INT32,
  VALUE_INT64,
  VALUE_HALF,
  VALUE_BFLOAT,
  VALUE_FLOAT,
  VALUE_DOUBLE,
  VALUE_POINTER,
  VALUE_BYTES
} ValueType;

typedef enum Opcode : uint16_t {
#define PURE(name, ...) OP_##name,
#define EFFECT(name, ...) OP_##name,
#include "interp/code/ops.def"
  OPCODE_COUNT
} Opcode;

enum {
  IS_PURE = 1,
  MAY_WAIT = 2,   // other threads may run before it completes
  ENDS_BLOCK = 4, // it never falls through
  WRITES_MEMORY = 8,
  READS_TIME = 16,
  IS_REMOVABLE = 32, // it has no effect but its outputs
  NEEDS_ORDER = 64,  // a kernel that has it is never spread: see sched/spread.h
};

typedef struct OpcodeInfo {
  const char *name;
  unsigned flags;
  // For a pure operation:
  uint8_t input_count;
  RegisterClass output, inputs[3];
} OpcodeInfo;

extern const OpcodeInfo OPCODE_INFO[OPCODE_COUNT];

// The IR instruction that an operation came from. It lives as long as its module.
typedef struct Site {
  // The call that its function was inlined for; null if there is none.
  const struct Site *inlined_at;
  SourceLocation location;        // the innermost place outside library headers, if there is one
  bool in_library;                // the instruction itself was written in a library header
  bool has_user_location;         // false when `location` is in a library: look at the callers
  const char *function;           // the source function that the instruction was written in
  void *place;                    // its DILocation
  const struct DebugScope *scope; // under DECODE_STATEMENTS; null outside the user's code
  RowClue row_clue;
  // Of a load: a thread whose index has any of these bits never uses what it reads.
  uint16_t spare_thread_bits;
  // Of an access, under DECODE_MEMORY_RULES: see route.h.
  const struct Routes *routes;
  // Under DECODE_INSTRUCTIONS:
  const char *opcode_name, *ir;
  uint32_t result_count;  // of OP_instruction's inputs, the last so many are the result
  const ValueType *types; // one for each of those inputs
} Site;

typedef enum MemoryOrder : uint8_t {
  ORDER_PLAIN,
  ORDER_VOLATILE,
  ORDER_RELAXED,
  ORDER_ACQUIRE,
  ORDER_RELEASE,
  ORDER_ACQUIRE_RELEASE,
  ORDER_SEQUENTIAL
} MemoryOrder;

typedef enum MemoryScope : uint8_t {
  SCOPE_THREAD,
  SCOPE_BLOCK,
  SCOPE_CLUSTER,
  SCOPE_DEVICE,
  SCOPE_SYSTEM
} MemoryScope;

typedef enum AtomicKind : uint8_t {
#define ATOMIC(name, ...) ATOMIC_##name,
#include "interp/code/atomics.def"
  ATOMIC_KIND_COUNT
} AtomicKind;

// How an operation touches memory, at in[0] + sign_extend(in[1] + bias) * scale + immediate. The
// index in[1] may be of either width, and the sum with the bias wraps at that width. The access
// must lie in the object that in[2], the root of the address, points to.
typedef struct MemoryAccess {
  uint8_t size;      // 1, 2 or 4 in a 32-bit register; 8 in a 64-bit one; 16 in two
  uint8_t alignment; // that the address must have
  MemoryOrder order;
  MemoryScope scope;
  AtomicKind atomic;
  bool unsigned_index : 1; // zero-extend in[1] instead
  bool may_borrow : 1;     // a load whose result is dead before memory can change
  bool continues : 1;      // a later part of the same source-level access as the last operation
  bool discards : 1;       // an atomic whose result nothing uses
  bool asynchronous : 1;   // a write of cp.async's
  bool is_data : 1;        // a volatile load whose result decides nothing: it is no look at a flag
  bool written_back : 1;   // and a volatile store goes to the same address
  bool global_only : 1;    // the instruction names global memory, as __ldg's does
  bool non_coherent : 1;   // a load of PTX's ld.global.nc
  bool around_root : 1;    // of the word that holds the root's byte, which alone must be in bounds
  bool serves_local : 1;   // an atomic that works on local memory too
  int16_t bias;
  uint8_t idioms; // a sum of Idiom, for the race check
  int32_t scale;
} MemoryAccess;

typedef enum SpecialRegister : uint8_t {
  SPECIAL_THREAD_X,
  SPECIAL_THREAD_Y,
  SPECIAL_THREAD_Z,
  SPECIAL_BLOCK_SIZE_X,
  SPECIAL_BLOCK_SIZE_Y,
  SPECIAL_BLOCK_SIZE_Z,
  SPECIAL_BLOCK_X,
  SPECIAL_BLOCK_Y,
  SPECIAL_BLOCK_Z,
  SPECIAL_GRID_SIZE_X,
  SPECIAL_GRID_SIZE_Y,
  SPECIAL_GRID_SIZE_Z,
  SPECIAL_LANE,
  SPECIAL_WARP,
  SPECIAL_MULTIPROCESSOR,
  SPECIAL_MULTIPROCESSOR_COUNT,
  SPECIAL_GRID_ID,
  SPECIAL_DYNAMIC_SHARED_BYTES,
  SPECIAL_TOTAL_SHARED_BYTES,
  SPECIAL_ALL_SHARED_BYTES, // with the reserved area
  SPECIAL_GRID_WORKSPACE,   // 0 unless the launch is cooperative
  // blockIdx.x * blockDim.x + threadIdx.x is the sum of these, also where blocks are joined.
  SPECIAL_JOINED_START_X,
  SPECIAL_JOINED_THREAD_X,
  // Without clusters, each block is a cluster of one.
  SPECIAL_CLUSTER_SIZE_X,
  SPECIAL_CLUSTER_SIZE_Y,
  SPECIAL_CLUSTER_SIZE_Z,
  SPECIAL_CLUSTER_COUNT_X,
  SPECIAL_CLUSTER_COUNT_Y,
  SPECIAL_CLUSTER_COUNT_Z,
  SPECIAL_HAS_CLUSTERS,
  SPECIAL_RANK_COUNT,
  SPECIAL_RANK_BITS, // SHARED_RANK_BITS if shared addresses hold a rank; else 0
  SPECIAL_RANK,
  SPECIAL_BLOCK_IN_CLUSTER_X,
  SPECIAL_BLOCK_IN_CLUSTER_Y,
  SPECIAL_BLOCK_IN_CLUSTER_Z,
  SPECIAL_CLUSTER_X,
  SPECIAL_CLUSTER_Y,
  SPECIAL_CLUSTER_Z,
  SPECIAL_COUNT
} SpecialRegister;

static inline bool special_depends_on_block(SpecialRegister which) {
  return (which >= SPECIAL_BLOCK_X && which <= SPECIAL_BLOCK_Z) ||
         which == SPECIAL_MULTIPROCESSOR || which == SPECIAL_JOINED_START_X ||
         which >= SPECIAL_RANK;
}

typedef enum ShuffleMode { SHUFFLE_INDEX, SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_BUTTERFLY } ShuffleMode;
typedef enum VoteMode { VOTE_ALL, VOTE_ANY, VOTE_UNIFORM, VOTE_BALLOT } VoteMode;

typedef enum WideOperation {
#define WIDE(name, ...) WIDE_##name,
#include "interp/code/wide.def"
} WideOperation;

// The immediate of a pure operation whose result only the branch or loop just after it reads.
enum { FEEDS_BRANCH = 1 };

// The immediate of OP_loop is a sum of these.
enum {
  LOOP_WHEN_TRUE = 1,      // threads go back where the predicate is true; else where it is false
  LOOP_READS_TIME = 2,     // the clock may decide when it ends
  LOOP_POLLS = 4,          // it acts on what an atomic or volatile access reads
  LOOP_UNKNOWN_STATE = 8,  // it was too large to analyse
  LOOP_MAY_WAIT = 16,      // it, or a loop around it, may go on until someone else writes to memory
  LOOP_SELF_CONTAINED = 32 // the thread's own registers alone decide when it ends
};

// The immediate of OP_barrier is a sum of these.
enum {
  BARRIER_ARRIVE_ONLY = 1, // do not wait
  BARRIER_SAME_PLACE = 2,  // __syncthreads: the whole block must be at this one instruction
  BARRIER_COUNT = 4,       // at most one of these three reductions
  BARRIER_AND = 8,
  BARRIER_OR = 16,
  BARRIER_GRID_ARRIVE = 32, // once the block has met, it arrives at the grid barrier
  BARRIER_GRID_WAIT = 64,   // and is released only when every block has arrived
  // These use no numbered barrier.
  BARRIER_WARPGROUP = 128,      // the four warps of a wgmma meet around it, which orders no memory
  BARRIER_CLUSTER_ARRIVE = 256, // these two have an order in `access`
  BARRIER_CLUSTER_WAIT = 512,
};

// The immediate of OP_probe.
typedef enum ObserverKind {
  OBSERVER_DEBUGGER,
  OBSERVER_RACE,
  OBSERVER_MEETINGS,
  OBSERVER_MBARRIERS,
  OBSERVER_INIT,
  OBSERVER_BOUNDS,
  OBSERVER_PROMISES,
  OBSERVER_SCOPE,
  OBSERVER_ARITHMETIC,
  OBSERVER_LIFETIME,
  OBSERVER_TRACE,
  OBSERVER_PROFILE,
  OBSERVER_KIND_COUNT
} ObserverKind;

// An operation that only counts, or tells observers something, is no use of its inputs.
static inline bool opcode_only_informs(Opcode opcode) {
  return opcode == OP_instruction || opcode == OP_probe || opcode == OP_count;
}

// A register of the running function: its index, scaled by the size of the executor's record.
typedef uint32_t Operand;
enum { OPERAND_SCALE = 40, INLINE_OUTPUTS = 2, INLINE_INPUTS = 5 };

struct Gang;
struct Op;
// Runs the operation for the gang's active lanes. Returns the next one, or null to stop.
typedef const struct Op *Handler(struct Gang *gang, const struct Op *op);

typedef struct Op {
  Handler *handler;
  Operand out[INLINE_OUTPUTS], in[INLINE_INPUTS]; // the first few; see op_output and op_input
  Opcode opcode;
  uint16_t output_count, input_count;
  uint64_t immediate;
  union {
    MemoryAccess access;
    const struct Op *target;
    const void *detail;
  };
  uint64_t live;     // the guard bits of the registers that a thread waiting here holds
  Operand *operands; // all outputs, then all inputs; null when the inline ones are all
  Site *site;
} Op;

static inline Operand op_output(const Op *op, size_t index) {
  return op->operands ? op->operands[index] : op->out[index];
}

static inline Operand op_input(const Op *op, size_t index) {
  return op->operands ? op->operands[op->output_count + index] : op->in[index];
}
