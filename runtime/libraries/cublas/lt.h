// cuBLASLt's descriptors. A program may keep one in storage of its own, so each must fit the size
// that NVIDIA's header gives, and none is checked for being a live handle.
#pragma once

#include "runtime/libraries/cublas/cublas.h"

enum { COLUMN_ORDER, ROW_ORDER };

typedef struct Layout {
  DataType type;
  int32_t order;
  uint64_t rows, columns;
  int64_t leading_dimension, batch_stride, plane_offset;
  int32_t batch_count, is_batched_by_pointers;
} Layout;

// The bits of cublasLtEpilogue_t.
typedef enum EpiloguePart {
  NO_EPILOGUE = 1,
  RELU = 2,
  BIAS = 4,
  RELU_GRADIENT = 8,
  BIAS_GRADIENT = 16,
  GELU = 32,
  GELU_GRADIENT = 64,
  AUXILIARY = 128,
  BIAS_GRADIENT_OF_A = 256,
  BIAS_GRADIENT_OF_B = 512
} EpiloguePart;

typedef enum PointerMode {
  SCALARS_ON_HOST,
  SCALARS_ON_DEVICE,
  VECTORS_ON_DEVICE, // an alpha and a beta for each row
  ALPHA_VECTOR_BETA_ZERO,
  ALPHA_VECTOR_BETA_ON_HOST
} PointerMode;

// What has a scale factor.
typedef enum Scaled { SCALED_A, SCALED_B, SCALED_C, SCALED_D, SCALED_AUX, SCALED_COUNT } Scaled;

typedef struct MatmulDescriptor {
  int32_t compute_type;
  DataType scale_type, aux_type, bias_type; // the last two are -1 for their defaults
  int32_t pointer_mode, transa, transb, transc, fill_mode, epilogue;
  const void *bias, *aux, *amax_d, *amax_aux, *scales[SCALED_COUNT];
  int64_t bias_stride, aux_leading_dimension, aux_stride, alpha_stride;
  int32_t scale_modes[SCALED_COUNT];
  const void *output_scales; // of Blackwell's blocks
  // None of these changes a result here.
  const void *emulation;
  int32_t output_scale_mode, multiprocessor_target;
  int8_t accumulates_fast;
} MatmulDescriptor;

typedef struct TransformDescriptor {
  DataType scale_type;
  int32_t pointer_mode, transa, transb;
} TransformDescriptor;

// Every algorithm is the same here, and only remembers its settings.
typedef union Algorithm {
  uint64_t storage[8];
  struct {
    int32_t id, tile, splits, reduction, swizzling, option, stages;
    uint16_t inner_shape, cluster_shape;
  };
} Algorithm;

// op() of the matrix that the layout describes. Refuses the call if the layout is absent or bad.
BlasStatus take_layout(Matrix *matrix, Batching *batching, const char *name, const void *pointer,
                       const Layout *layout, int operation);
