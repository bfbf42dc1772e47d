// Operations on registers alone, for one thread at a time: what --reference runs, and the measure
// of the vector handlers.
#include "interp/exec/reference.h"

#include "interp/code/evaluate.h"
#include "interp/exec/registers.h"

const Op *execute_pure(Gang *gang, const Op *op) {
  uint64_t results[GANG_LANES];
  Evaluate *evaluate = EVALUATORS[op->opcode];
  FOR_EACH_LANE (lane, &gang->active) {
    uint64_t inputs[3] = {};
    for (unsigned k = 0; k < op->input_count; k++) inputs[k] = gang_input(gang, op, k, lane);
    results[lane] = evaluate(inputs[0], inputs[1], inputs[2]);
  }
  gang_output(gang, op, 0, results);
  return op + 1;
}

const Op *execute_move(Gang *gang, const Op *op) {
  gang_copy_register(gang, gang_register(gang, op->out[0]), gang_register(gang, op->in[0]));
  return op + 1;
}

const Op *execute_undefined(Gang *gang, const Op *op) {
  gang_output_uniform(gang, op, 0, 0);
  return op + 1;
}

static u128 evaluate_wide(WideOperation operation, u128 a, u128 b) {
  switch (operation) {
#define WIDE(name, ...)                                                                            \
  case WIDE_##name: return (__VA_ARGS__);
#include "interp/code/wide.def"
  }
  return 0;
}

const Op *execute_wide(Gang *gang, const Op *op) {
  uint64_t inputs[4][GANG_LANES], low[GANG_LANES], high[GANG_LANES];
  for (int k = 0; k < 4; k++) gang_read_lanes(gang, op->in[k], inputs[k]);
  FOR_EACH_LANE (lane, &gang->active) {
    u128 result =
        evaluate_wide((WideOperation)op->immediate, (u128)inputs[1][lane] << 64 | inputs[0][lane],
                      (u128)inputs[3][lane] << 64 | inputs[2][lane]);
    low[lane] = (u64)result;
    high[lane] = (u64)(result >> 64);
  }
  gang_output(gang, op, 0, low);
  gang_output(gang, op, 1, high);
  return op + 1;
}
