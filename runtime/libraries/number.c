// Loads, stores and converts elements of each type.
#include "runtime/libraries/number.h"

#include "interp/base/containers.h"
#include "interp/code/arithmetic.h"

#include <math.h>
#include <string.h>

typedef struct TypeTraits {
  uint8_t bytes;
  DataType part;
} TypeTraits;

#define REAL(name, bytes) [CUDA_R_##name] = {bytes, CUDA_R_##name}
#define REAL_AND_COMPLEX(name, bytes)                                                              \
  REAL(name, bytes), [CUDA_C_##name] = {2 * (bytes), CUDA_R_##name}
static const TypeTraits TYPES[] = {REAL_AND_COMPLEX(64F, 8),
                                   REAL_AND_COMPLEX(32F, 4),
                                   REAL_AND_COMPLEX(16F, 2),
                                   REAL_AND_COMPLEX(16BF, 2),
                                   REAL_AND_COMPLEX(8I, 1),
                                   REAL(8U, 1),
                                   REAL(16U, 2),
                                   REAL(32I, 4),
                                   REAL(32U, 4),
                                   REAL(64I, 8),
                                   REAL(8F_E4M3, 1),
                                   REAL(8F_E5M2, 1)};

size_t type_bytes(DataType type) { return (size_t)type < COUNT_OF(TYPES) ? TYPES[type].bytes : 0; }
DataType type_of_part(DataType type) { return type_bytes(type) ? TYPES[type].part : type; }
bool type_is_complex(DataType type) { return type_of_part(type) != type; }

static inline double load_real(DataType type, const void *bytes) {
  switch (type) {
  case CUDA_R_64F: return *(const double *)bytes;
  case CUDA_R_32F: return *(const float *)bytes;
  case CUDA_R_16F: return widen_f16(*(const uint16_t *)bytes);
  case CUDA_R_16BF: return f32_of((uint32_t)*(const uint16_t *)bytes << 16);
  case CUDA_R_8F_E4M3: return widen_e4m3(*(const uint8_t *)bytes);
  case CUDA_R_8F_E5M2: return widen_f16((uint32_t)*(const uint8_t *)bytes << 8);
  case CUDA_R_8I: return *(const int8_t *)bytes;
  case CUDA_R_8U: return *(const uint8_t *)bytes;
  case CUDA_R_16U: return *(const uint16_t *)bytes;
  case CUDA_R_32I: return *(const int32_t *)bytes;
  case CUDA_R_32U: return *(const uint32_t *)bytes;
  default: return (double)*(const int64_t *)bytes;
  }
}

static double clamped(double value, double least, double most) {
  return isnan(value) ? 0 : fmin(fmax(rint(value), least), most);
}

static inline void store_real(DataType type, void *bytes, double value) {
  switch (type) {
  case CUDA_R_64F: *(double *)bytes = value; break;
  case CUDA_R_32F: *(float *)bytes = (float)value; break;
  case CUDA_R_16F: *(uint16_t *)bytes = narrow_to_f16(narrow_to_odd(value)); break;
  case CUDA_R_16BF: *(uint16_t *)bytes = narrow_to_bf16(narrow_to_odd(value)); break;
  case CUDA_R_8F_E4M3:
  case CUDA_R_8F_E5M2:
    FloatFormat format = type == CUDA_R_8F_E4M3 ? FORMAT_E4M3 : FORMAT_E5M2;
    *(uint8_t *)bytes = narrow_rounded(value, format + FORMAT_SATURATED, ROUND_NEAREST);
    break;
  case CUDA_R_8I: *(int8_t *)bytes = (int8_t)clamped(value, INT8_MIN, INT8_MAX); break;
  case CUDA_R_8U: *(uint8_t *)bytes = (uint8_t)clamped(value, 0, UINT8_MAX); break;
  case CUDA_R_16U: *(uint16_t *)bytes = (uint16_t)clamped(value, 0, UINT16_MAX); break;
  case CUDA_R_32I: *(int32_t *)bytes = (int32_t)clamped(value, INT32_MIN, INT32_MAX); break;
  case CUDA_R_32U: *(uint32_t *)bytes = (uint32_t)clamped(value, 0, UINT32_MAX); break;
  default: *(int64_t *)bytes = (int64_t)clamped(value, -0x1p62, 0x1p62);
  }
}

Number number_load(DataType type, const void *bytes) {
  DataType part = type_of_part(type);
  return number_of(load_real(part, bytes),
                   part == type ? 0 : load_real(part, (const char *)bytes + type_bytes(part)));
}

void number_store(DataType type, void *bytes, Number value) {
  DataType part = type_of_part(type);
  store_real(part, bytes, creal(value));
  if (part != type) store_real(part, (char *)bytes + type_bytes(part), cimag(value));
}

// The conversions around a product of 16-bit matrices have loops that the compiler can vectorise.
void convert_numbers(DataType to_type, void *to, DataType from_type, const void *from,
                     size_t count) {
  const uint16_t *narrow = from;
  const float *wide = from;
  if (to_type == from_type)
    memmove(to, from, count * type_bytes(to_type));
  else if (to_type == CUDA_R_32F && from_type == CUDA_R_16F)
    for (size_t i = 0; i < count; i++) ((float *)to)[i] = widen_f16(narrow[i]);
  else if (to_type == CUDA_R_32F && from_type == CUDA_R_16BF)
    for (size_t i = 0; i < count; i++) ((uint32_t *)to)[i] = (uint32_t)narrow[i] << 16;
  else if (to_type == CUDA_R_16F && from_type == CUDA_R_32F)
    for (size_t i = 0; i < count; i++) ((uint16_t *)to)[i] = narrow_to_f16(wide[i]);
  else if (to_type == CUDA_R_16BF && from_type == CUDA_R_32F)
    for (size_t i = 0; i < count; i++) ((uint16_t *)to)[i] = narrow_to_bf16(wide[i]);
  else
    for (size_t i = 0; i < count; i++)
      number_store(to_type, (char *)to + i * type_bytes(to_type),
                   number_load(from_type, (const char *)from + i * type_bytes(from_type)));
}
