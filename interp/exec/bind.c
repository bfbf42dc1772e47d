// Chooses each operation's handler: the plain one, or a faster one for this processor.
#include "interp/base/containers.h"
#include "interp/exec/dispatch.h"
#include "interp/exec/ops/late_copies.h"
#include "interp/exec/reference.h"
#include "interp/exec/vector/handlers.h"

#include <string.h>

static Handler *const PLAIN_HANDLERS[OPCODE_COUNT] = {
#define PURE(name, ...) [OP_##name] = execute_pure,
#define EFFECT(name, ...) [OP_##name] = execute_##name,
#include "interp/code/ops.def"
};

static const InstructionSet *find_instruction_set(void) {
#if defined(__x86_64__)
  const char *limit = getenv("CUSIM_INSTRUCTION_SET") ?: "avx512";
  if (__builtin_cpu_supports("x86-64-v4") && !strcmp(limit, "avx512"))
    return &instruction_set_avx512;
  if (__builtin_cpu_supports("x86-64-v3") && strcmp(limit, "portable") != 0)
    return &instruction_set_avx2;
#endif
  return &instruction_set_portable;
}

const InstructionSet *best_instruction_set(void) {
  static const InstructionSet *_Atomic best;
  if (!best) best = find_instruction_set();
  return best;
}

void bind_program(const Program *program, bool seeded) {
  VectorChoice *vector_handler = best_instruction_set()->choose_handler;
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
