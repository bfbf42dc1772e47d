// The driver API: tensor maps.
#include "interp/code/tensor_map.h"

#include "interp/base/part.h"
#include "runtime/device/unsupported.h"
#include "runtime/driver/driver.h"

#include <string.h>

static cudaError_t refuse(const char *rule) {
  return call_fails(cudaErrorInvalidValue,
                    "give dimensions innermost first and in elements, and strides in bytes from "
                    "the second dimension on",
                    "%s", rule);
}

static cudaError_t check_destination(const CUtensorMap *map) {
  if (device_part()->capability < 90)
    return call_fails(cudaErrorNotSupported, "compile with -arch=sm_90",
                      "tensor maps need compute capability 9.0");
  if (!map) return call_is_given_null(cudaErrorInvalidValue, "tensor map");
  if ((uintptr_t)map % TENSOR_MAP_ALIGNMENT)
    return call_fails(cudaErrorInvalidValue, "declare it as a CUtensorMap, or use aligned_alloc",
                      "the tensor map is not aligned to %d bytes", TENSOR_MAP_ALIGNMENT);
  return cudaSuccess;
}

static cudaError_t store_if_valid(CUtensorMap *to, const TensorMap *map) {
  const char *rule = tensor_map_broken_rule(map);
  if (rule) return refuse(rule);
  memcpy(to, map, sizeof *map);
  return cudaSuccess;
}

static TensorType convert_type(CUtensorMapDataType type) {
  switch (type) {
  case CU_TENSOR_MAP_DATA_TYPE_FLOAT64: return TENSOR_F64;
  case CU_TENSOR_MAP_DATA_TYPE_BFLOAT16: return TENSOR_BF16;
  case CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ: return TENSOR_F32_FLUSHED;
  default: return (TensorType)type;
  }
}

DRIVER_IN_CONTEXT(cuTensorMapEncodeTiled, (CUtensorMap *, result), (CUtensorMapDataType, type),
                  (cuuint32_t, rank), (void *, address), (const cuuint64_t *, sizes),
                  (const cuuint64_t *, strides), (const cuuint32_t *, box),
                  (const cuuint32_t *, steps), (CUtensorMapInterleave, interleave),
                  (CUtensorMapSwizzle, swizzle), (CUtensorMapL2promotion, promotion),
                  (CUtensorMapFloatOOBfill, fill)) {
  cudaError_t error = check_destination(result);
  if (error) return error;
  if (!sizes || !box || !steps || (!strides && rank > 1))
    return call_is_given_null(cudaErrorInvalidValue, "array of sizes or strides");
  if ((unsigned)promotion > CU_TENSOR_MAP_L2_PROMOTION_L2_256B)
    return refuse("l2Promotion must be a value of its enum");
  if (swizzle > CU_TENSOR_MAP_SWIZZLE_128B && swizzle <= CU_TENSOR_MAP_SWIZZLE_128B_ATOM_64B)
    return report_unsupported("Blackwell's swizzles, CU_TENSOR_MAP_SWIZZLE_128B_ATOM_*", nullptr);
  if (type >= CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN8B && type <= CU_TENSOR_MAP_DATA_TYPE_16U6_ALIGN16B)
    return report_unsupported("Blackwell's tensor maps of 4-bit and 6-bit elements", nullptr);
  TensorMap map = {.address = (uint64_t)address,
                   .last_dimension = rank - 1,
                   .type = convert_type(type),
                   .interleave = interleave,
                   .swizzle = swizzle,
                   .fills_nan = fill};
  for (unsigned i = 0; i < MAX_TENSOR_RANK; i++) {
    // A kernel may raise the rank, so the other dimensions get one element.
    bool is_given = i < rank && rank <= MAX_TENSOR_RANK;
    if (is_given && sizes[i] - 1 > UINT32_MAX)
      return refuse("each globalDim must be from 1 to 2^32");
    map.last_index[i] = is_given ? (uint32_t)(sizes[i] - 1) : 0;
    map.box[i] = is_given ? box[i] : 1;
    map.steps[i] = is_given ? steps[i] : 1;
    if (is_given && i) map.strides[i - 1] = strides[i - 1];
  }
  return store_if_valid(result, &map);
}

DRIVER_IN_CONTEXT(cuTensorMapReplaceAddress, (CUtensorMap *, edited), (void *, address)) {
  cudaError_t error = check_destination(edited);
  if (error) return error;
  TensorMap map;
  memcpy(&map, edited, sizeof map);
  map.address = (uint64_t)address;
  return store_if_valid(edited, &map);
}
