// Reads and writes registers of any form, one lane at a time.
#include "interp/exec/registers.h"

#include <string.h>

// One warp's values in a register that is not varying, before they wrap to its width.
static void compute_warp(const Register *source, unsigned warp, uint64_t values[WARP_SIZE]) {
  values[0] = register_lane(source, warp * WARP_SIZE);
#pragma unroll
  for (unsigned bit = 0, known = 1; known < WARP_SIZE; bit++, known *= 2) {
    int64_t weight = source->form == FORM_WEIGHTED ? register_weighting(source)->weights[bit]
                                                   : (int64_t)source->stride * known;
    for (unsigned i = 0; i < known; i++) values[known + i] = values[i] + (uint64_t)weight;
  }
}

static void copy_warps(Register *to, const Register *from, unsigned warps) {
  FOR_EACH_BIT (warp, warps) {
    if (from->register_class == CLASS_64)
      memcpy((uint64_t *)to->lanes + warp * WARP_SIZE, register_warp(from, warp), WARP_SIZE * 8);
    else
      memcpy((uint32_t *)to->lanes + warp * WARP_SIZE, register_warp(from, warp), WARP_SIZE * 4);
  }
}

void register_own_lanes(Register *target, unsigned width) {
  if (target->register_class == CLASS_PREDICATE) {
    *(LaneMask *)target->lanes = register_mask(target);
  } else if (target->form == FORM_VARYING) {
    if (target->view != target->lanes) copy_warps(target, target, (1U << width / WARP_SIZE) - 1);
  } else {
    for (unsigned first = 0; first < width; first += WARP_SIZE) {
      uint64_t values[WARP_SIZE];
      compute_warp(target, first / WARP_SIZE, values);
      if (target->register_class == CLASS_64)
        memcpy((uint64_t *)target->lanes + first, values, sizeof values);
      else
        for (unsigned i = 0; i < WARP_SIZE; i++)
          ((uint32_t *)target->lanes)[first + i] = (uint32_t)values[i];
    }
  }
  register_set_view(target, target->lanes);
}

// A step of 0 gives every lane the first value.
static void store_lanes(Register *target, const LaneMask *lanes, const uint64_t *values,
                        size_t step) {
  for (unsigned warp = 0; warp < GANG_WARPS; warp++) {
    uint32_t mask = lanes->warp[warp];
    if (!mask) continue;
    const uint64_t *from = values + warp * WARP_SIZE * step;
    if (target->register_class == CLASS_PREDICATE) {
      uint32_t *word = &((LaneMask *)target->lanes)->warp[warp];
      FOR_EACH_BIT (i, mask) *word = (*word & ~(1U << i)) | (uint32_t)(from[i * step] & 1) << i;
    } else if (target->register_class == CLASS_64) {
      uint64_t *to = (uint64_t *)target->lanes + warp * WARP_SIZE;
      FOR_EACH_BIT (i, mask) to[i] = from[i * step];
    } else if (mask == UINT32_MAX && step) {
      uint32_t *to = (uint32_t *)target->lanes + warp * WARP_SIZE;
      for (unsigned i = 0; i < WARP_SIZE; i++) to[i] = (uint32_t)from[i];
    } else {
      uint32_t *to = (uint32_t *)target->lanes + warp * WARP_SIZE;
      FOR_EACH_BIT (i, mask) to[i] = (uint32_t)from[i * step];
    }
  }
}

void register_write_lanes(Register *target, unsigned width, const LaneMask *lanes,
                          const uint64_t *values) {
  register_own_lanes(target, width);
  store_lanes(target, lanes, values, 1);
}

void register_write_uniform(Register *target, unsigned width, const LaneMask *lanes,
                            uint64_t value) {
  if (target->form == FORM_UNIFORM && target->base == value) return;
  register_own_lanes(target, width);
  store_lanes(target, lanes, &value, 0);
}

static void read_lanes(const Gang *gang, const Register *source, uint64_t *values) {
  FOR_EACH_BIT (warp, gang->active_warps) {
    unsigned first = warp * WARP_SIZE;
    uint64_t *to = values + first;
    if (source->form == FORM_UNIFORM) {
      uint64_t value = source->base;
      for (unsigned i = 0; i < WARP_SIZE; i++) to[i] = value;
    } else if (source->form != FORM_VARYING) {
      compute_warp(source, warp, to);
      if (source->register_class == CLASS_32)
        for (unsigned i = 0; i < WARP_SIZE; i++) to[i] = (uint32_t)to[i];
    } else if (source->register_class == CLASS_32) {
      const uint32_t *restrict from = register_warp(source, warp);
      for (unsigned i = 0; i < WARP_SIZE; i++) to[i] = from[i];
    } else if (source->register_class == CLASS_64) {
      memcpy(to, register_warp(source, warp), WARP_SIZE * sizeof *to);
    } else {
      for (unsigned i = 0; i < WARP_SIZE; i++) to[i] = mask_has(source->view, first + i);
    }
  }
}

void gang_read_lanes(const Gang *gang, Operand operand, uint64_t values[GANG_LANES]) {
  read_lanes(gang, gang_register(gang, operand), values);
}

static void write_active_lanes(Gang *gang, Register *target, const uint64_t *values) {
  if (is_guarded(gang, target))
    register_own_lanes(target, gang->width);
  else
    register_set_view(target, target->lanes);
  store_lanes(target, &gang->active, values, 1);
}

void gang_output(Gang *gang, const Op *op, size_t index, const uint64_t values[GANG_LANES]) {
  write_active_lanes(gang, gang_register(gang, op_output(op, index)), values);
}

void gang_output_uniform(Gang *gang, const Op *op, size_t index, uint64_t value) {
  Register *target = gang_register(gang, op_output(op, index));
  if (target->register_class != CLASS_64)
    value &= target->register_class == CLASS_32 ? UINT32_MAX : 1;
  gang_write_uniform(gang, target, value);
}

void gang_copy_register(Gang *gang, Register *to, const Register *from) {
  if (to == from) return;
  if (from->form == FORM_UNIFORM) {
    gang_write_uniform(gang, to, from->base);
  } else if (from->register_class == CLASS_PREDICATE) {
    gang_write_mask(gang, to, register_mask(from));
  } else if (is_guarded(gang, to)) {
    uint64_t values[GANG_LANES];
    read_lanes(gang, from, values);
    write_active_lanes(gang, to, values);
  } else if (from->form == FORM_AFFINE) {
    register_set_affine(to, from->base, from->stride);
  } else if (from->form == FORM_WEIGHTED) {
    register_set_weighted(to, from->base, register_weighting(from));
  } else {
    copy_warps(to, from, gang->active_warps);
    register_set_view(to, to->lanes);
  }
}
