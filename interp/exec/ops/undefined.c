// The operations on shadows that need the observer that knows about memory and origins.
#include "interp/exec/observer.h"

const Op *execute_shadow_new(Gang *gang, const Op *op) {
  NOTIFY(gang->block->observers, shadow, gang, op);
  return op + 1;
}

const Op *execute_shadow_loaded(Gang *gang, const Op *op) { return execute_shadow_new(gang, op); }
const Op *execute_shadow_product(Gang *gang, const Op *op) { return execute_shadow_new(gang, op); }

static bool is_plainly_defined(const Gang *gang, Operand operand) {
  const Register *shadow = gang_register(gang, operand);
  return shadow->form == FORM_UNIFORM && !(uint32_t)shadow->base;
}

const Op *execute_shadow_check(Gang *gang, const Op *op) {
  return is_plainly_defined(gang, op->in[0]) ? op + 1 : execute_shadow_new(gang, op);
}

const Op *execute_shadow_choice(Gang *gang, const Op *op) {
  if (!is_plainly_defined(gang, op->in[0])) return execute_shadow_new(gang, op);
  gang_output_uniform(gang, op, 0, 0);
  return op + 1;
}

const Op *execute_shadow_bitwise(Gang *gang, const Op *op) {
  return is_plainly_defined(gang, op->in[1]) ? execute_shadow_choice(gang, op)
                                             : execute_shadow_new(gang, op);
}
