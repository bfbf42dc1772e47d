// Moves values between the forms of a register.
#include "interp/exec/vector/weights.h"

INLINE void fill_affine(void *to, bool wide, unsigned count, u64 base, i64 stride) {
  if (wide) {
    U64xN values = base + __builtin_convertvector(CHUNK_LANES, U64xN) * (u64)stride;
    for (unsigned i = 0; i < count / CHUNK; i++, values += (u64)stride * CHUNK)
      ((U64xN *)to)[i] = values;
    return;
  }
  U32xN values = (u32)base + (U32xN)CHUNK_LANES * (u32)stride;
  for (unsigned first = 0; first < count; first += WARP_SIZE)
    for (unsigned i = 0; i < WARP_SIZE; i += CHUNK, values += (u32)stride * CHUNK)
      *(U32xN *)((u32 *)to + first + i) = values;
}

static void fill_weighted(Register *target, unsigned width) {
  Weights weights = register_weighting(target)->weights, warps = spread_over_warps(weights);
  alignas(CHUNK_BYTES) i32 first_warp[WARP_SIZE];
  spread_over_lanes(weights, 0, first_warp);
  for (unsigned first = 0; first < width; first += WARP_SIZE) {
    u64 base = target->base + (u64)warps[first / WARP_SIZE];
    u64 *wide = (u64 *)target->lanes + first;
    u32 *narrow = (u32 *)target->lanes + first;
    if (target->register_class == CLASS_64)
      FOR_WARP_LANES (i) wide[i] = base + (u64)first_warp[i];
    else
      FOR_WARP_LANES (i) narrow[i] = (u32)base + (u32)first_warp[i];
  }
}

[[clang::preserve_most]] void spell_out(Register *source, unsigned width) {
  bool wide = source->register_class == CLASS_64;
  source->view = source->lanes;
  source->step = wide ? WARP_SIZE * 8 : WARP_SIZE * 4;
  if (source->register_class == CLASS_PREDICATE) {
    *(LaneMask *)source->lanes = register_mask(source);
  } else if (source->form == FORM_AFFINE) {
    fill_affine(source->lanes, wide, width, source->base, source->stride);
  } else if (source->form == FORM_WEIGHTED) {
    fill_weighted(source, width);
  } else {
    source->view = register_splat(source);
    source->step = 0;
    fill_affine(register_splat(source), wide, WARP_SIZE, source->base, 0);
  }
}

[[clang::preserve_most]] void own_lanes(Register *target, unsigned width) {
  if (target->form == FORM_VARYING)
    register_own_lanes(target, width);
  else if (target->form == FORM_WEIGHTED)
    fill_weighted(target, width);
  else
    fill_affine(target->lanes, target->register_class == CLASS_64, width, target->base,
                target->stride);
}

void merge_result(const Gang *gang, Register *target, Lanes from) {
  bool wide = target->register_class == CLASS_64;
  if (target->view != target->lanes) own_lanes(target, gang->width);
  register_set_view(target, target->lanes);
  char *lanes = target->lanes;
  FOR_EACH_BIT (warp, gang->active_warps) {
    u32 mask = gang->active.warp[warp];
    if (wide)
      blend_warp(lanes + warp * WARP_SIZE * 8, warp_of(from, warp), mask, 8);
    else
      blend_warp(lanes + warp * WARP_SIZE * 4, warp_of(from, warp), mask, 4);
  }
}

const Op *write_guarded_affine(Gang *gang, const Op *op, u64 base, i32 stride) {
  Register *target = gang_register(gang, op->out[0]);
  if (target->form <= FORM_AFFINE && target->base == base && target->stride == stride)
    return op + 1;
  if (target->register_class == CLASS_PREDICATE) {
    gang_write_mask(gang, target, register_mask(&(Register){.base = base}));
    return op + 1;
  }
  fill_affine(gang->scratch, target->register_class == CLASS_64, stride ? gang->width : WARP_SIZE,
              base, stride);
  merge_result(
      gang, target,
      (Lanes){gang->scratch, stride ? WARP_SIZE * class_bytes(target->register_class) : 0});
  return op + 1;
}
