// What the 128 bytes of a CUtensorMap hold. Programs copy them about and edit them on the device,
// so they refer to nothing else but the tensor. A kernel may even build a map out of zeros, one
// field at a time, so there is no mark of a true map: one is valid if its fields are.
#pragma once

#include <stdint.h>

enum { MAX_TENSOR_RANK = 5, TENSOR_MAP_ALIGNMENT = 64 };

// The numbers are those of tensormap.replace, which differ from the driver's.
typedef enum TensorType : uint32_t {
  TENSOR_U8,
  TENSOR_U16,
  TENSOR_U32,
  TENSOR_S32,
  TENSOR_U64,
  TENSOR_S64,
  TENSOR_F16,
  TENSOR_F32,
  TENSOR_F32_FLUSHED,
  TENSOR_F64,
  TENSOR_BF16,
  TENSOR_TF32,
  TENSOR_TF32_FLUSHED,
  TENSOR_TYPE_COUNT
} TensorType;

// The last values of the fields below.
enum { INTERLEAVE_32_BYTES = 2, SWIZZLE_128_BYTES = 3 };

// Dimension 0 is the one whose elements are neighbours in memory.
typedef struct TensorMap {
  uint64_t address;
  uint32_t unused;                       // CuTe clears a bit here, to work around NVIDIA's driver
  uint32_t last_dimension;               // the rank, less one
  uint64_t strides[MAX_TENSOR_RANK - 1]; // in bytes, from dimension 1 on
  uint32_t last_index[MAX_TENSOR_RANK];  // the tensor's sizes, less one
  uint32_t box[MAX_TENSOR_RANK];         // the sizes of the part that one copy covers
  uint32_t steps[MAX_TENSOR_RANK];       // of which it takes every nth element
  TensorType type;
  uint32_t interleave; // 0 for none, or for slices of 8 << interleave bytes
  uint32_t swizzle;    // 0 for none, or for one that is 16 << swizzle bytes wide
  uint32_t fills_nan;  // what a load gives outside the tensor; else zero
} TensorMap;

static_assert(sizeof(TensorMap) == 128);

static inline unsigned tensor_element_bytes(TensorType type) {
  static const uint8_t BYTES[TENSOR_TYPE_COUNT] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4};
  return BYTES[type];
}

static inline unsigned tensor_swizzle_bytes(const TensorMap *map) { return 16U << map->swizzle; }

// The rule that the map breaks, in the words of cuTensorMapEncodeTiled. Null if it is valid.
const char *tensor_map_broken_rule(const TensorMap *map);
