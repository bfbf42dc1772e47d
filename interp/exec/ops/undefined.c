// The operations on shadows. Mostly all is plainly defined; the rest is work for the observer that
// knows about memory and origins.
#include "interp/exec/observer.h"
#include "interp/exec/registers.h"

static const Op *ask_observer(Gang *gang, const Op *op) {
  NOTIFY(gang->block->observers, shadow, gang, op);
  return op + 1;
}

static const Op *give_defined(Gang *gang, const Op *op) {
  gang_write_uniform(gang, gang_register(gang, op->out[0]), 0);
  return op + 1;
}

static bool is_uniformly(const Gang *gang, Operand operand, uint32_t value) {
  const Register *source = gang_register(gang, operand);
  return source->form == FORM_UNIFORM && (uint32_t)source->base == value;
}

const Op *execute_shadow_new(Gang *gang, const Op *op) {
  bool no_lane_is_absent = op->input_count && gang->active_warps == gang->whole_warps &&
                           is_uniformly(gang, op->in[0], UINT32_MAX);
  return no_lane_is_absent ? give_defined(gang, op) : ask_observer(gang, op);
}

// The observer keeps nothing for a block unless that has just read undefined data.
const Op *execute_shadow_loaded(Gang *gang, const Op *op) {
  return gang->block->shadow[SHADOW_INIT] ? ask_observer(gang, op) : give_defined(gang, op);
}

const Op *execute_shadow_product(Gang *gang, const Op *op) { return ask_observer(gang, op); }

const Op *execute_shadow_check(Gang *gang, const Op *op) {
  return is_uniformly(gang, op->in[0], 0) ? op + 1 : ask_observer(gang, op);
}

const Op *execute_shadow_choice(Gang *gang, const Op *op) {
  return is_uniformly(gang, op->in[0], 0) ? give_defined(gang, op) : ask_observer(gang, op);
}

const Op *execute_shadow_bitwise(Gang *gang, const Op *op) {
  return is_uniformly(gang, op->in[1], 0) ? execute_shadow_choice(gang, op)
                                          : ask_observer(gang, op);
}
