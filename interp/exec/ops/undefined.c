// The operations on shadows that need the observer that knows about memory and origins.
#include "interp/exec/observer.h"

const Op *execute_shadow_new(Gang *gang, const Op *op) {
  NOTIFY(gang->block->observers, shadow, gang, op);
  return op + 1;
}

const Op *execute_shadow_loaded(Gang *gang, const Op *op) { return execute_shadow_new(gang, op); }

const Op *execute_shadow_check(Gang *gang, const Op *op) {
  const Register *shadow = gang_register(gang, op->in[0]);
  if (shadow->form == FORM_UNIFORM && !(uint32_t)shadow->base) return op + 1;
  return execute_shadow_new(gang, op);
}
