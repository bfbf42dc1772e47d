// What the bytecode says about the places where threads must meet: barriers, and the matrix
// instructions that take a whole warp.
#pragma once

#include "interp/code/op.h"

// The inputs of OP_barrier.
enum { BARRIER_NUMBER, BARRIER_THREADS, BARRIER_PREDICATE };

enum { BARRIERS_IN_BLOCK = 16 };

// The name of the matrix instruction that a warp meets for at an OP_warp_sync or OP_shuffle. Null
// for any other warp operation.
static inline const char *matrix_instruction_at(const Op *op) { return op->detail; }

typedef enum MeetingProbeKind {
  // Follows each barrier and call, and is read while threads wait there. Its inputs are the trips,
  // from 0, of the counted loops around it, outermost first.
  PROBE_TRIPS,
  PROBE_COUNTED_OUT,   // threads leave a counted loop by its counter; the input is their last trip
  PROBE_BROKEN_OFF,    // they leave it for any other reason
  PROBE_WHOLE_WARP,    // follows the operation at which a warp meets for a matrix instruction
  PROBE_WHOLE_EXCHANGE // the same, where lanes hand each other addresses or values
} MeetingProbeKind;

// A loop that a counter ends, which takes the same step whichever way a trip goes.
typedef struct CountedLoop {
  const struct CountedLoop *outer;
  SourceLocation location;
} CountedLoop;

// The detail of an OP_probe for OBSERVER_MEETINGS.
typedef struct MeetingProbe {
  MeetingProbeKind kind;
  const CountedLoop *loop; // the innermost, or null
  const char *instruction; // the matrix instruction
} MeetingProbe;
