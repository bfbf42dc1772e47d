// Writing registers. Lanes that are not running may hold a value of their own in a register; its
// guard bit then says so, and only the active lanes may change. Otherwise a write may do what it
// likes with idle lanes, which is what lets most values be scalars and most loops be unmasked.
#pragma once

#include "interp/exec/gang.h"

static inline size_t class_bytes(RegisterClass register_class) {
  return register_class == CLASS_64 ? 8 : 4;
}

// A uniform value is spelled out for just one warp, in the space before the register's lanes.
static inline void *register_splat(const Register *target) {
  return (char *)target->lanes - WARP_SIZE * class_bytes(target->register_class);
}

static inline bool is_guarded(const Gang *gang, const Register *target) {
  return gang->guarded >> target->guard & 1;
}

static inline void register_set_affine(Register *target, uint64_t base, int32_t stride) {
  target->base = base;
  target->stride = stride;
  target->form = stride ? FORM_AFFINE : FORM_UNIFORM;
  target->view = nullptr;
}

static inline void register_set_weighted(Register *target, uint64_t base,
                                         const Weighting *weighting) {
  register_set_affine(target, base, 0);
  target->form = FORM_WEIGHTED;
  *register_weighting(target) = *weighting;
}

static inline void register_set_view(Register *target, const void *lanes) {
  target->form = FORM_VARYING;
  target->step = WARP_SIZE * (ptrdiff_t)class_bytes(target->register_class);
  target->view = lanes;
}

// Makes it varying, with every lane's value in its own storage.
void register_own_lanes(Register *target, unsigned width);

// These change just the given lanes.
void register_write_lanes(Register *target, unsigned width, const LaneMask *lanes,
                          const uint64_t *values);
void register_write_uniform(Register *target, unsigned width, const LaneMask *lanes,
                            uint64_t value);

// For the active lanes. The source may be in another frame.
void gang_copy_register(Gang *gang, Register *to, const Register *from);

static inline void gang_write_uniform(Gang *gang, Register *target, uint64_t value) {
  if (is_guarded(gang, target))
    register_write_uniform(target, gang->width, &gang->active, value);
  else
    register_set_affine(target, value, 0);
}

static inline LaneMask register_mask(const Register *predicate) {
  if (predicate->form == FORM_VARYING) return *(const LaneMask *)predicate->view;
  uint64_t all = -predicate->base;
  return (LaneMask){.pair = {all, all, all, all}};
}

static inline void gang_write_mask(Gang *gang, Register *target, LaneMask bits) {
  if (is_guarded(gang, target))
    bits = mask_or(mask_and(bits, gang->active), mask_without(register_mask(target), gang->active));
  *(LaneMask *)target->lanes = bits;
  register_set_view(target, target->lanes);
}
