// Conditional branches. They are inline so that each instruction set gets its own mask arithmetic.
#pragma once

#include "interp/exec/groups.h"
#include "interp/exec/observer.h"
#include "interp/exec/registers.h"
#include "interp/exec/spin.h"

static inline LaneMask lanes_taking(const Gang *gang, const Op *op, const Register *predicate) {
  const LaneMask *bits = predicate->view;
  return op->immediate & 1 ? mask_and(gang->active, *bits) : mask_without(gang->active, *bits);
}

static inline const Op *go_round(Gang *gang, const Op *loop) {
  gang->budget -= loop->immediate & LOOP_POLLS ? POLLING_TRIP_COST : 1;
  return gang->budget > 0 ? loop->target : spin_probe(gang, loop);
}

[[gnu::noinline]] static const Op *part_lanes(Gang *gang, const Op *op) {
  LaneMask taken = lanes_taking(gang, op, gang_register(gang, op->in[0]));
  NOTIFY(gang->block->observers, diverge, gang, op, &(LaneMask){.all = taken.all});
  if (op->opcode == OP_branch) {
    groups_split(gang, taken, op->target);
    return op + 1;
  }
  groups_split(gang, mask_without(gang->active, taken), op + 1);
  return go_round(gang, op);
}

static inline const Op *take_branch(Gang *gang, const Op *op) {
  const Register *predicate = gang_register(gang, op->in[0]);
  if (predicate->form == FORM_UNIFORM)
    return predicate->base == op->immediate ? op->target : op + 1;
  LaneMask taken = lanes_taking(gang, op, predicate);
  if (mask_equals(taken, gang->active)) return op->target;
  return mask_is_empty(taken) ? op + 1 : part_lanes(gang, op);
}

static inline const Op *take_loop(Gang *gang, const Op *op) {
  const Register *predicate = gang_register(gang, op->in[0]);
  if (predicate->form == FORM_UNIFORM) {
    if (predicate->base != (op->immediate & LOOP_WHEN_TRUE)) return op + 1;
  } else {
    LaneMask taken = lanes_taking(gang, op, predicate);
    if (mask_is_empty(taken)) return op + 1;
    if (!mask_equals(taken, gang->active)) return part_lanes(gang, op);
  }
  return go_round(gang, op);
}
