// Gathers a kernel and all that it can reach into a program, decoding each function once a mode.
#include "interp/decode/loaded.h"

#include <fenv.h>

static void add_shared(Program *program, Variable variable) {
  for (Variable *known = program->shared; known < program->shared + arrlen(program->shared);
       known++) {
    if (known->slot != variable.slot) continue;
    if (variable.alignment > known->alignment) known->alignment = variable.alignment;
    return;
  }
  if (variable.slot >= SHARED_SLOT_FIRST_STATIC) {
    variable.offset = align_up(program->shared_bytes, variable.alignment);
    program->shared_bytes = align_up(variable.offset + variable.size, 1);
  }
  arrput(program->shared, variable);
}

static Function *find_decoded(const Definition *definition, DecodeMode mode) {
  for (size_t i = 0; i < arrlenu(definition->decoded); i++)
    if (definition->decoded[i]->mode == mode) return definition->decoded[i];
  return nullptr;
}

static void add_function(Module *module, Program *program, uint32_t index) {
  if (program->functions[index]) return;
  Definition *definition = &module->definitions[index];
  Function *decoded = find_decoded(definition, program->mode);
  if (!decoded) {
    decoded = arrput(definition->decoded, allocate_zeroed(1, sizeof *decoded));
    *decoded = (Function){.name = readable_name(definition->function),
                          .mode = program->mode,
                          .index = index,
                          .on_gpu = gpu_needs(module, definition->function),
                          .is_kernel = definition->kernel != nullptr};
    decode_function(module, definition, program->mode, decoded);
  }
  program->functions[index] = decoded;
  for (size_t i = 0; i < arrlenu(definition->shared); i++)
    add_shared(program, place_variable(module, definition->shared[i]).variable);
  for (size_t i = 0; i < arrlenu(definition->callees); i++)
    add_function(module, program, definition->callees[i]);
  for (uint32_t i = 0; definition->calls_indirectly && i < program->function_count; i++)
    if (module->definitions[i].address_taken) add_function(module, program, i);
}

static Program *decode_program(Module *module, const Definition *definition, DecodeMode mode) {
  // Constants are folded on the caller's thread, whose rounding mode is the host program's.
  fenv_t environment;
  fegetenv(&environment);
  fesetenv(FE_DFL_ENV);
  Program *program = allocate_zeroed(1, sizeof *program);
  program->mode = mode;
  program->has_true_offsets = module->has_true_offsets = module_architecture(module) >= 90;
  program->function_count = (uint32_t)arrlen(module->definitions);
  program->functions = allocate_zeroed(program->function_count, sizeof *program->functions);
  add_function(module, program, (uint32_t)(definition - module->definitions));
  program->entry = find_decoded(definition, mode);
  add_shared(program, (Variable){.name = "(reserved)",
                                 .size = RESERVED_SHARED_BYTES,
                                 .space = SPACE_SHARED,
                                 .slot = SHARED_SLOT_RESERVED});
  place_shared_variables(module, program);
  fesetenv(&environment);
  return program;
}

const Program *kernel_program(Kernel *kernel, DecodeMode mode) {
  Module *module = kernel->module;
  pthread_mutex_lock(&module->lock);
  Program *program = nullptr;
  for (size_t i = 0; i < arrlenu(kernel->programs); i++)
    if (kernel->programs[i]->mode == mode) program = kernel->programs[i];
  if (!program) {
    program = decode_program(module, find_definition(module, kernel->linkage_name), mode);
    arrput(kernel->programs, program);
  }
  pthread_mutex_unlock(&module->lock);
  return program;
}

void module_print_bytecode(Module *module, DecodeMode mode, FILE *out) {
  for (size_t i = 0; i < arrlenu(module->kernels); i++) kernel_program(module->kernels[i], mode);
  for (size_t i = 0; i < arrlenu(module->definitions); i++) {
    const Function *decoded = find_decoded(&module->definitions[i], mode);
    if (decoded) function_print(decoded, out);
  }
}
