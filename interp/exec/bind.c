// Chooses each operation's handler: the plain one, or a faster one for this processor.
#include "interp/base/containers.h"
#include "interp/exec/dispatch.h"
#include "interp/exec/ops/late_copies.h"
#include "interp/exec/reference.h"
#include "interp/exec/vector/handlers.h"

static Handler *const PLAIN_HANDLERS[OPCODE_COUNT] = {
#define PURE(name, ...) [OP_##name] = execute_pure,
#define EFFECT(name, ...) [OP_##name] = execute_##name,
#include "interp/code/ops.def"
};

#if defined(__x86_64__)
bool may_use_avx2(void) {
  static _Atomic enum { UNKNOWN, NO, YES } answer;
  // CUSIM_PORTABLE lets the portable handlers be tested on any machine.
  if (answer == UNKNOWN)
    answer = __builtin_cpu_supports("x86-64-v3") && !getenv("CUSIM_PORTABLE") ? YES : NO;
  return answer == YES;
}
#endif

void bind_program(const Program *program, bool seeded) {
  VectorChoice *vector_handler = CHOOSE_INSTRUCTION_SET(vector_handler);
  for (uint32_t i = 0; i < program->function_count; i++) {
    Function *function = program->functions[i];
    if (!function || function->bound) continue;
    for (Op *op = function->ops; op < function->ops + arrlen(function->ops); op++) {
      // Only the plain handler can put a write off.
      bool is_plain = program->mode & DECODE_REFERENCE || (seeded && writes_for_small_copy(op));
      Handler *fast = is_plain ? nullptr : vector_handler(function, op, program->mode);
      op->handler = fast ? fast : PLAIN_HANDLERS[op->opcode];
    }
    function->bound = true;
  }
}
