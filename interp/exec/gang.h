// A gang is up to eight consecutive warps of a block, whose threads run in one dispatch when they
// stand at the same operation. This is what handlers and observers need of it.
#pragma once

#include "interp/exec/lanes.h"
#include "interp/exec/launch.h"

// A register has a value for each lane, in one of four forms. In a block of 2 x 2 threads:
//
//                          lane 0   1    2    3     kept as
//                             +----+----+----+----+
//     uniform   n             | 64 | 64 | 64 | 64 |  base 64
//                             +----+----+----+----+
//     affine    4 * y + 2 * x |  0 |  2 |  4 |  6 |  base 0, stride 2
//                             +----+----+----+----+
//     weighted  y * n + x + 5 |  5 |  6 | 69 | 70 |  base 5, weights 1 and 64
//                             +----+----+----+----+
//     varying   a[y * n + x]  |  7 | -3 | 91 |  7 |  an array, at `view`
//                             +----+----+----+----+
//
// A weighted value has a weight for each bit of the lane number, and a lane adds to the base those
// of its own bits. That covers blocks whose sides are powers of two, and such as tid % 32.
//
// Each form is a special case of the next, and the numbers are chosen so that each has all the bits
// of those before it. Then `a->form | b->form` is the more general of two forms, which tests both
// inputs at once.
typedef enum RegisterForm : uint8_t {
  FORM_UNIFORM = 0,  // every lane holds `base`
  FORM_AFFINE = 1,   // lane l holds base + l * stride, wrapped to the register's width
  FORM_WEIGHTED = 3, // likewise wrapped; see register_weighting
  FORM_VARYING = 7   // the lanes are in `view`
} RegisterForm;

enum { LANE_NUMBER_BITS = 8 };
static_assert(1 << LANE_NUMBER_BITS == GANG_LANES);
typedef int32_t Weights __attribute__((ext_vector_type(LANE_NUMBER_BITS), aligned(4)));

// Weights are smaller than this, so that any sum of them fits in 31 bits.
enum { WEIGHT_LIMIT = 1 << 26 };

typedef struct Weighting {
  Weights weights;
  int32_t least, most; // that any lane adds to the base
} Weighting;

static inline Weighting weighting_of(const Weights *weights) {
  return (Weighting){*weights, __builtin_reduce_add(*weights & (*weights < 0)),
                     __builtin_reduce_add(*weights & (*weights > 0))};
}

typedef struct Register {
  uint64_t base;
  int32_t stride;
  RegisterForm form;
  RegisterClass register_class;
  uint8_t guard;
  ptrdiff_t step; // bytes from one warp to the next in `view`; see vector/quick.c for unusual ones
  const void *view; // the lanes' values, or null if they have not been spelled out
  void *lanes;      // its own storage: uint32_t or uint64_t for each lane, or a LaneMask
} Register;

static_assert(sizeof(Register) == OPERAND_SCALE);

// It is kept in the cache line before the register's lanes.
static inline Weighting *register_weighting(const Register *source) {
  return (Weighting *)((char *)source->lanes - 64);
}

typedef struct Frame Frame;

// Why a gang has stopped running.
typedef enum GangStop : uint8_t {
  GANG_RUNNING,
  GANG_IDLE,       // each thread has ended, or waits for others
  GANG_AT_BARRIER, // the active lanes have come to the barrier at `next`
  GANG_SPINNING,   // each thread that could run only waits for memory to change
  GANG_PREEMPTED,
  GANG_FAULTED
} GangStop;

typedef struct Gang {
  char *registers;       // of the running frame
  uint64_t guarded;      // guard bits of the registers that waiting lanes hold in this frame
  uintptr_t limit;       // the running lanes stop at or past this operation, where others wait
  unsigned active_warps; // a bit for each warp that has active lanes
  unsigned whole_warps;  // and for each that has only those
  LaneMask active;       // the lanes that are running
  unsigned width;        // lanes, a multiple of 32
  unsigned first_thread; // the linear index of lane 0 in its block
  Block *block;
  Frame *frame;
  Weights lane_weights; // of the lane number itself: 1, 2, 4 and so on, but 0 from `width` up

  // The rest is for exec/ and sched/ alone.
  int budget;    // loop trips until the next look for spinning
  bool probing;  // that look is under way, and stores note whether they change anything
  bool progress; // it has done something other than spin; the scheduler clears this
  bool may_borrow;
  uint64_t prepared_launch; // the one that it has run the prologue for
  bool is_whole_block;      // so a barrier that finds all lanes together is over
  GangStop stop;
  const Op *next;          // where the running lanes go on; null when none are running
  LaneMask threads, alive; // the lanes that have a thread, and those whose thread has not ended
  // The lanes that have arrived at the cluster's barrier in its present phase; and those that did
  // in the last, and have not waited since.
  LaneMask cluster_arrived, cluster_may_pass;
  uint64_t always_guarded; // all ones under --reference
  struct Group *groups;    // the lanes that are not running: see groups.h
  unsigned group_count;
  Frame **spare_frames; // by Function.index
  struct Spin *spin;
  Register *thread_registers; // by SpecialRegister, for those that differ between threads
  uintptr_t last_starts[16];  // where recent loads from large objects began
  void *scratch;              // room for the lanes of one register
} Gang;

static inline Register *gang_register(const Gang *gang, Operand operand) {
  return (Register *)(gang->registers + operand);
}

// One warp's lanes in a register that has a view, and is no predicate.
static inline const void *register_warp(const Register *source, unsigned warp) {
  return (const char *)source->view + (ptrdiff_t)warp * source->step;
}

// One lane's value, zero-extended.
static inline uint64_t register_lane(const Register *source, unsigned lane) {
  if (source->form != FORM_VARYING) {
    uint64_t value = source->base + (uint64_t)((int64_t)source->stride * lane);
    FOR_EACH_BIT (bit, source->form == FORM_WEIGHTED ? lane : 0)
      value += (uint64_t)register_weighting(source)->weights[bit];
    return source->register_class == CLASS_64 ? value : (uint32_t)value;
  }
  if (source->register_class == CLASS_PREDICATE) return mask_has(source->view, lane);
  const void *warp = register_warp(source, lane / WARP_SIZE);
  return source->register_class == CLASS_32 ? ((const uint32_t *)warp)[lane % WARP_SIZE]
                                            : ((const uint64_t *)warp)[lane % WARP_SIZE];
}

static inline uint64_t gang_input(const Gang *gang, const Op *op, size_t index, unsigned lane) {
  return register_lane(gang_register(gang, op_input(op, index)), lane);
}

// The values of every lane in the active warps, zero-extended.
void gang_read_lanes(const Gang *gang, Operand operand, uint64_t values[GANG_LANES]);

// Assign an output in the active lanes. It may be the register of an input, so read those first.
void gang_output(Gang *gang, const Op *op, size_t index, const uint64_t values[GANG_LANES]);
void gang_output_uniform(Gang *gang, const Op *op, size_t index, uint64_t value);

// Checked and observed accesses of any size and space, for one lane. On a bad address they report
// it and return false, and the handler must then return null. Under --keep-going they may instead
// read zeros, or write nothing.
bool gang_read(Gang *gang, const Op *op, unsigned lane, uint64_t address, void *to, size_t size);
bool gang_write(Gang *gang, const Op *op, unsigned lane, uint64_t address, const void *from,
                size_t size);

// The object, live or freed, that a generic address is in or near for these threads. Else null.
Object *gang_find_object(const Gang *gang, uint64_t address);

static inline Dim3 gang_thread(const Gang *gang, unsigned lane) {
  return dim3_position(gang->block->launch->block,
                       (gang->first_thread + lane) % gang->block->thread_count);
}

static inline Dim3 gang_block_position(const Gang *gang, unsigned lane) {
  Dim3 position = gang->block->position;
  position.x += (gang->first_thread + lane) / gang->block->thread_count;
  return position;
}

// The site of the operation, or of the nearest call that led to it from the user's own code.
Site *gang_user_site(const Gang *gang, const Op *op);

// Its location; but in a kernel that is all a library's, that of the user's call that launched it.
SourceLocation gang_user_location(const Gang *gang, const Op *op);

// A finding with its location, kernel, block and thread filled in.
Finding gang_finding(const Gang *gang, const Op *op, unsigned lane, FindingKind kind);

void gang_add_launch_note(const Gang *gang, Finding *finding);
// Reports the finding and ends the launch. Returns null, for the handler to return.
const Op *gang_fail(Gang *gang, const Op *op, Finding *finding, Fault fault);
// For a fault that --keep-going passes over. Null, as from gang_fail, if the launch has ended.
const Op *gang_fail_unless_kept_going(Gang *gang, const Op *op, Finding *finding, Fault fault);

#define PURE(...)
#define EFFECT(name, ...) Handler execute_##name;
#include "interp/code/ops.def"
