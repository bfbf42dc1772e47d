// cuBLASLt's handle, its descriptors, and their attributes.
#include "interp/base/containers.h"
#include "runtime/libraries/cublas/lt.h"

// With one algorithm to choose from, none of these matters.
typedef struct Preference {
  uint64_t workspace_bytes, implementations;
  uint32_t search_mode, reductions, alignments[4];
  float most_waves;
} Preference;

static_assert(sizeof(Layout) <= 64 && sizeof(MatmulDescriptor) <= 256 && sizeof(Preference) <= 64);

// A table of these is indexed by the attribute's number. A gap has size 0.
typedef struct Attribute {
  uint16_t offset, size;
} Attribute;

#define FIELD(Type, name) {offsetof(Type, name), sizeof((Type){}.name)}
// clang-format off
#define OF(name) FIELD(Layout, name)
static const Attribute LAYOUT_ATTRIBUTES[] = {
    OF(type), OF(order), OF(rows), OF(columns), OF(leading_dimension), OF(batch_count),
    OF(batch_stride), OF(plane_offset), OF(is_batched_by_pointers)};
#undef OF
#define OF(name) FIELD(MatmulDescriptor, name)
static const Attribute MATMUL_ATTRIBUTES[] = {
    OF(compute_type), OF(scale_type), OF(pointer_mode), OF(transa), OF(transb), OF(transc),
    OF(fill_mode), OF(epilogue), OF(bias),
    [10] = OF(bias_stride), OF(aux), OF(aux_leading_dimension), OF(aux_stride), OF(alpha_stride),
    OF(multiprocessor_target),
    [17] = OF(scales[SCALED_A]), OF(scales[SCALED_B]), OF(scales[SCALED_C]), OF(scales[SCALED_D]),
    OF(amax_d), OF(aux_type), OF(scales[SCALED_AUX]), OF(amax_aux), OF(accumulates_fast),
    OF(bias_type),
    [31] = OF(scale_modes[SCALED_A]), OF(scale_modes[SCALED_B]), OF(scale_modes[SCALED_C]),
    OF(scale_modes[SCALED_D]), OF(scale_modes[SCALED_AUX]), OF(output_scales),
    OF(output_scale_mode), OF(emulation)};
#undef OF
#define OF(name) FIELD(Preference, name)
static const Attribute PREFERENCE_ATTRIBUTES[] = {
    OF(search_mode), OF(workspace_bytes), [3] = OF(reductions),
    [5] = OF(alignments[0]), OF(alignments[1]), OF(alignments[2]), OF(alignments[3]),
    OF(most_waves), [12] = OF(implementations)};
#undef OF
#define OF(name) FIELD(TransformDescriptor, name)
static const Attribute TRANSFORM_ATTRIBUTES[] = {
    OF(scale_type), OF(pointer_mode), OF(transa), OF(transb)};
#undef OF
#define OF(name) FIELD(Algorithm, name)
static const Attribute ALGORITHM_ATTRIBUTES[] = {
    OF(id), OF(tile), OF(splits), OF(reduction), OF(swizzling), OF(option), OF(stages),
    OF(inner_shape), OF(cluster_shape)};
// clang-format on

static BlasStatus check_attribute(const void *descriptor, Attribute attribute, const void *value,
                                  size_t size) {
  if (!attribute.size) return library_refuse(BLAS_INVALID_VALUE, "there is no such attribute");
  if (size != attribute.size)
    return library_refuse(BLAS_INVALID_VALUE, "sizeInBytes is %zu, but the attribute has %u", size,
                          attribute.size);
  return check_pointer("the descriptor", descriptor) ?: check_pointer("buf", value);
}

static BlasStatus set_attribute(const char *name, void *descriptor, Attribute attribute,
                                const void *value, size_t size) {
  LIBRARY_CALL(name);
  BlasStatus status = check_attribute(descriptor, attribute, value, size);
  if (!status) memcpy((char *)descriptor + attribute.offset, value, size);
  return status;
}

// A size of 0 only asks for the size.
static BlasStatus get_attribute(const char *name, const void *descriptor, Attribute attribute,
                                void *value, size_t size, size_t *written) {
  LIBRARY_CALL(name);
  if (written) *written = attribute.size;
  if (!size && written && attribute.size) return BLAS_SUCCESS;
  BlasStatus status = check_attribute(descriptor, attribute, value, size);
  if (!status) memcpy(value, (const char *)descriptor + attribute.offset, size);
  return status;
}

#define ATTRIBUTES(stem, table)                                                                    \
  EXPORT BlasStatus cublasLt##stem##SetAttribute(void *descriptor, unsigned number,                \
                                                 const void *value, size_t size) {                 \
    return set_attribute(__func__, descriptor,                                                     \
                         number < COUNT_OF(table) ? table[number] : (Attribute){}, value, size);   \
  }                                                                                                \
  EXPORT BlasStatus cublasLt##stem##GetAttribute(const void *descriptor, unsigned number,          \
                                                 void *value, size_t size, size_t *written) {      \
    return get_attribute(__func__, descriptor,                                                     \
                         number < COUNT_OF(table) ? table[number] : (Attribute){}, value, size,    \
                         written);                                                                 \
  }

// The parameters are those of Create, after its first, and `initial` is the value that they give.
#define DESCRIPTOR(stem, Type, table, initial, ...)                                                \
  ATTRIBUTES(stem, table)                                                                          \
  EXPORT BlasStatus cublasLt##stem##Init_internal(Type *descriptor,                                \
                                                  size_t size __VA_OPT__(, ) __VA_ARGS__) {        \
    if (!descriptor || size < sizeof(Type)) return BLAS_INVALID_VALUE;                             \
    *descriptor = initial;                                                                         \
    return BLAS_SUCCESS;                                                                           \
  }                                                                                                \
  EXPORT BlasStatus cublasLt##stem##Create(Type **descriptor __VA_OPT__(, ) __VA_ARGS__) {         \
    if (!descriptor) return BLAS_INVALID_VALUE;                                                    \
    LIBRARY_CALL(__func__);                                                                        \
    *(*descriptor = library_create(&CREATED)) = initial;                                           \
    return BLAS_SUCCESS;                                                                           \
  }                                                                                                \
  EXPORT BlasStatus cublasLt##stem##Destroy(Type *descriptor) {                                    \
    LIBRARY_CALL(__func__);                                                                        \
    if (!descriptor || library_destroy(&CREATED, descriptor)) return BLAS_SUCCESS;                 \
    return library_refuse(BLAS_INVALID_VALUE, "it was never created, or was destroyed");           \
  }

// Room for any of them, even if the program copies it whole.
static const HandleType CREATED = {256};

DESCRIPTOR(MatrixLayout, Layout, LAYOUT_ATTRIBUTES,
           ((Layout){type, COLUMN_ORDER, rows, columns, leading_dimension, .batch_count = 1}),
           DataType type, uint64_t rows, uint64_t columns, int64_t leading_dimension)
DESCRIPTOR(MatmulDesc, MatmulDescriptor, MATMUL_ATTRIBUTES,
           ((MatmulDescriptor){compute_type, scale_type, -1, -1, .fill_mode = FULL,
                               .epilogue = NO_EPILOGUE}),
           int compute_type, DataType scale_type)
DESCRIPTOR(MatmulPreference, Preference, PREFERENCE_ATTRIBUTES,
           ((Preference){
               .implementations = UINT64_MAX, .reductions = 7, .alignments = {256, 256, 256, 256}}))
DESCRIPTOR(MatrixTransformDesc, TransformDescriptor, TRANSFORM_ATTRIBUTES,
           ((TransformDescriptor){.scale_type = scale_type}), DataType scale_type)
ATTRIBUTES(MatmulAlgoConfig, ALGORITHM_ATTRIBUTES)

// A handle of cuBLAS's also serves as one of cuBLASLt's.
EXPORT BlasStatus cublasLtCreate(BlasHandle **handle) {
  LIBRARY_CALL(__func__);
  return entry_error ? BLAS_NOT_INITIALIZED : blas_create(handle);
}

EXPORT BlasStatus cublasLtDestroy(BlasHandle *handle) {
  LIBRARY_CALL(__func__);
  return blas_destroy(handle);
}

BlasStatus take_layout(Matrix *matrix, Batching *batching, const char *name, const void *pointer,
                       const Layout *layout, int operation) {
  if (!layout) return library_refuse(BLAS_INVALID_VALUE, "the layout of %s is null", name);
  if (layout->order != COLUMN_ORDER && layout->order != ROW_ORDER)
    return library_lacks(BLAS_NOT_SUPPORTED, "%s in a tiled order", name);
  if (layout->plane_offset) return library_lacks(BLAS_NOT_SUPPORTED, "%s in planar form", name);
  if (!type_bytes(layout->type))
    return library_lacks(BLAS_NOT_SUPPORTED, "%s of data type %d", name, layout->type);
  if ((layout->rows | layout->columns | (uint64_t)llabs(layout->leading_dimension)) > INT32_MAX)
    return library_lacks(BLAS_NOT_SUPPORTED, "a dimension of %s over %d", name, INT32_MAX);
  bool by_rows = layout->order == ROW_ORDER;
  int64_t run = by_rows ? layout->columns : layout->rows;
  if (layout->leading_dimension < run)
    return library_refuse(BLAS_INVALID_VALUE,
                          "the leading dimension of %s is %ld, and must be at least %ld", name,
                          layout->leading_dimension, run);
  *matrix = column_major(name, pointer, layout->type, run, by_rows ? layout->rows : layout->columns,
                         layout->leading_dimension);
  if (by_rows != (operation != AS_IT_IS)) *matrix = transposed(*matrix);
  *batching = (Batching){layout->is_batched_by_pointers, layout->batch_stride};
  return FIRST_FAILURE(check_option("an operation", operation, CONJUGATE_TRANSPOSED),
                       check_at_least("a batch count", layout->batch_count, 0));
}
