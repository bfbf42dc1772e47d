// The probes of --check=arithmetic and --check=float. The bytecode itself works out which threads
// may have gone wrong, at the speed of its other operations, and the probe shows only those to the
// observer.
#pragma once

#include "interp/code/draft.h"

// What may have gone wrong, and which values the probe then holds.
typedef enum Hazard : uint8_t {
  // The two operands. One of over 64 bits takes two registers.
  HAZARD_OVERFLOW,
  HAZARD_ZERO_DIVISOR,
  HAZARD_SHIFT,
  // The result and then the operands, each as a float or a double.
  HAZARD_NOT_FINITE,
  // The bits that an atomic sum found, and those that it added.
  HAZARD_ATOMIC_SUM,
  // The MatrixProduct, and the registers of a, b, c and d.
  HAZARD_MATRIX_PRODUCT
} Hazard;

typedef struct ProbedOperation {
  Hazard hazard;
  ValueType type; // of a floating-point result
  uint8_t width;  // of integers
  union {
    bool is_signed;    // of integers
    bool of_constants; // of floats: no operand is worked out at run time
  };
  uint32_t product_line; // of a fused multiply-add whose product is on another line; else 0
} ProbedOperation;

// The inputs of the probe. Its detail is a pattern such as "# * #", with a # for each operand.
enum {
  PROBE_SUSPECTS,  // a predicate
  PROBE_OPERATION, // the bits of a ProbedOperation
  PROBE_UNDEFINED, // not 0 where a value is known to come from uninitialised data
  PROBE_VALUES
};

static inline bool is_hazard_probe(const DraftOp *op) {
  return op->opcode == OP_probe && op->immediate == OBSERVER_ARITHMETIC;
}

static inline ProbedOperation probed_operation(uint64_t bits) {
  return __builtin_bit_cast(ProbedOperation, bits);
}

static inline Value draft_probed_operation(Draft *draft, ProbedOperation operation) {
  return draft_u64(draft, __builtin_bit_cast(uint64_t, operation));
}

void draft_probe_hazard(Draft *draft, Value suspects, ProbedOperation operation,
                        const char *pattern, const Value *values, size_t count);

// A HAZARD_NOT_FINITE.
void draft_probe_float(Draft *draft, ValueType type, const char *pattern, const Value *values,
                       size_t count);
