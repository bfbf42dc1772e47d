// The rules for a tensor map, which the driver applies when it makes one, and a copy when it uses
// one.
#include "interp/code/tensor_map.h"

static const char *broken_by_dimension(const TensorMap *map, unsigned dimension,
                                       unsigned multiple) {
  enum { LARGEST_BOX = 256, LARGEST_STEP = 8, STRIDE_BITS = 40 };
  if (map->box[dimension] - 1 >= LARGEST_BOX) return "each boxDim must be from 1 to 256";
  if (map->steps[dimension] - 1 >= LARGEST_STEP) return "each elementStride must be from 1 to 8";
  uint64_t stride = dimension ? map->strides[dimension - 1] : 0;
  if (stride >> STRIDE_BITS) return "each globalStride must be less than 2^40 bytes";
  if (!(stride & (multiple - 1))) return nullptr;
  return multiple == 16 ? "each globalStride must be a multiple of 16 bytes"
                        : "each globalStride must be a multiple of the interleave's 32 bytes";
}

static const char *broken_by_layout(const TensorMap *map) {
  if (map->interleave && map->last_dimension < 2)
    return "an interleaved tensor must have a rank of 3 or more";
  if (map->interleave == INTERLEAVE_32_BYTES && tensor_swizzle_bytes(map) != 32)
    return "the 32-byte interleave needs the 32-byte swizzle";
  if (map->interleave) return nullptr;
  unsigned row_bytes = map->box[0] * tensor_element_bytes(map->type);
  if (row_bytes % 16) return "boxDim[0] elements must take a multiple of 16 bytes";
  if (map->swizzle && row_bytes > tensor_swizzle_bytes(map))
    return "boxDim[0] elements must take no more bytes than the swizzle's width";
  return nullptr;
}

const char *tensor_map_broken_rule(const TensorMap *map) {
  if (map->last_dimension >= MAX_TENSOR_RANK) return "the rank must be from 1 to 5";
  if (map->type >= TENSOR_TYPE_COUNT || map->interleave > INTERLEAVE_32_BYTES ||
      map->swizzle > SWIZZLE_128_BYTES || map->fills_nan > 1)
    return "the data type, interleave, swizzle and fill must be values of their enums";
  if (map->fills_nan && map->type < TENSOR_F16) return "only floats can be filled with NaN";
  unsigned multiple = map->interleave == INTERLEAVE_32_BYTES ? 32 : 16;
  if (map->address & (multiple - 1))
    return multiple == 16 ? "globalAddress must be aligned to 16 bytes"
                          : "globalAddress must be aligned to the interleave's 32 bytes";
  for (unsigned i = 0; i <= map->last_dimension; i++) {
    const char *rule = broken_by_dimension(map, i, multiple);
    if (rule) return rule;
  }
  return broken_by_layout(map);
}
