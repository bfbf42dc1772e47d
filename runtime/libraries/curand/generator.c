// cuRAND's host API. As on a GPU, a generator's lanes are in device memory and move on when the
// work runs. So each launch of a graph gives new numbers, and two streams that share a generator
// race.
#include "interp/base/containers.h"
#include "runtime/libraries/curand/sequence.h"
#include "runtime/libraries/device_memory.h"
#include "runtime/libraries/library.h"
#include "runtime/libraries/matrix.h"

#include <curand.h>

typedef struct curandGenerator_st {
  Sequence sequence;
  curandOrdering_t ordering;
  cudaStream_t stream;
  bool is_on_host;
  void *lanes;
} Generator;

static const HandleType GENERATOR = {sizeof(Generator)};

#define GENERATOR_CALL(name, generator)                                                            \
  LIBRARY_CALL(name);                                                                              \
  if (!library_has(&GENERATOR, generator))                                                         \
  return library_refuse(CURAND_STATUS_NOT_INITIALIZED, "there is no such generator")

// cuRAND's status for a feature that the device lacks.
enum { NOT_SUPPORTED = CURAND_STATUS_ARCH_MISMATCH };

static const Engine *engine_of(curandRngType_t type) {
  switch (type) {
  case CURAND_RNG_PSEUDO_DEFAULT:
  case CURAND_RNG_PSEUDO_XORWOW: return &XORWOW_ENGINE;
  case CURAND_RNG_PSEUDO_MRG32K3A: return &MRG32K3A_ENGINE;
  case CURAND_RNG_PSEUDO_MTGP32: return &MTGP32_ENGINE;
  case CURAND_RNG_PSEUDO_PHILOX4_32_10: return &PHILOX_ENGINE;
  default: return nullptr;
  }
}

static curandStatus_t refuse_type(curandRngType_t type) {
  switch (type) {
  case CURAND_RNG_PSEUDO_MT19937: return library_lacks(NOT_SUPPORTED, "CURAND_RNG_PSEUDO_MT19937");
  case CURAND_RNG_TEST: return library_lacks(NOT_SUPPORTED, "CURAND_RNG_TEST");
  case CURAND_RNG_QUASI_DEFAULT ... CURAND_RNG_QUASI_SCRAMBLED_SOBOL64:
    return library_lacks(NOT_SUPPORTED, "a quasirandom generator");
  default: return library_refuse(CURAND_STATUS_TYPE_ERROR, "rng_type is %d", type);
  }
}

static curandStatus_t create(const char *name, Generator **result, curandRngType_t type,
                             bool is_on_host) {
  LIBRARY_CALL(name);
  const Engine *engine = engine_of(type);
  if (!engine) return refuse_type(type);
  if (!result) return library_refuse(CURAND_STATUS_INITIALIZATION_FAILED, "generator is null");
  if (entry_error && !is_on_host) return CURAND_STATUS_INITIALIZATION_FAILED;
  size_t bytes = engine->lane_count * engine->lane_bytes;
  void *lanes =
      is_on_host ? allocate_zeroed(1, bytes) : library_allocate(device_current(), bytes, true);
  if (!lanes) return CURAND_STATUS_ALLOCATION_FAILED;
  *result = library_create(&GENERATOR);
  **result = (Generator){{engine, engine->lane_count, .needs_seeding = true},
                         CURAND_ORDERING_PSEUDO_DEFAULT,
                         .is_on_host = is_on_host,
                         .lanes = lanes};
  return CURAND_STATUS_SUCCESS;
}

EXPORT curandStatus_t curandCreateGenerator(Generator **generator, curandRngType_t type) {
  return create(__func__, generator, type, false);
}

EXPORT curandStatus_t curandCreateGeneratorHost(Generator **generator, curandRngType_t type) {
  return create(__func__, generator, type, true);
}

EXPORT curandStatus_t curandDestroyGenerator(Generator *generator) {
  GENERATOR_CALL(__func__, generator);
  Generator last = *generator;
  library_destroy(&GENERATOR, generator);
  if (last.is_on_host)
    free(last.lanes);
  else
    library_free(last.lanes);
  return CURAND_STATUS_SUCCESS;
}

EXPORT curandStatus_t curandSetStream(Generator *generator, cudaStream_t stream) {
  GENERATOR_CALL(__func__, generator);
  generator->stream = stream;
  return CURAND_STATUS_SUCCESS;
}

EXPORT curandStatus_t curandSetPseudoRandomGeneratorSeed(Generator *generator,
                                                         unsigned long long seed) {
  GENERATOR_CALL(__func__, generator);
  if (seed != generator->sequence.seed) sequence_restart(&generator->sequence);
  generator->sequence.seed = seed;
  return CURAND_STATUS_SUCCESS;
}

EXPORT curandStatus_t curandSetGeneratorOffset(Generator *generator, unsigned long long offset) {
  GENERATOR_CALL(__func__, generator);
  if (generator->sequence.engine->kind == MTGP32)
    return library_refuse(CURAND_STATUS_TYPE_ERROR, "MTGP32 cannot skip ahead");
  generator->sequence.offset = offset;
  sequence_restart(&generator->sequence);
  return CURAND_STATUS_SUCCESS;
}

EXPORT curandStatus_t curandSetGeneratorOrdering(Generator *generator, curandOrdering_t order) {
  GENERATOR_CALL(__func__, generator);
  const Engine *engine = generator->sequence.engine;
  if (order == CURAND_ORDERING_PSEUDO_SEEDED && engine->kind == XORWOW)
    return library_lacks(NOT_SUPPORTED, "CURAND_ORDERING_PSEUDO_SEEDED");
  // The dynamic order is whichever suits the device.
  bool is_legacy = order == CURAND_ORDERING_PSEUDO_LEGACY;
  if (order != CURAND_ORDERING_PSEUDO_BEST && order != CURAND_ORDERING_PSEUDO_DEFAULT &&
      !is_legacy && (order != CURAND_ORDERING_PSEUDO_DYNAMIC || generator->is_on_host))
    return library_refuse(CURAND_STATUS_OUT_OF_RANGE, "this generator has no order %d", order);
  generator->sequence.lane_count = is_legacy ? engine->legacy_lane_count : engine->lane_count;
  if (order != generator->ordering) sequence_restart(&generator->sequence);
  generator->ordering = order;
  return CURAND_STATUS_SUCCESS;
}

EXPORT curandStatus_t curandSetQuasiRandomGeneratorDimensions(Generator *generator, unsigned) {
  GENERATOR_CALL(__func__, generator);
  return library_refuse(CURAND_STATUS_TYPE_ERROR, "the generator is not quasirandom");
}

EXPORT curandStatus_t curandGenerateLongLong(Generator *generator, unsigned long long *, size_t) {
  GENERATOR_CALL(__func__, generator);
  return library_refuse(CURAND_STATUS_TYPE_ERROR, "only a 64-bit quasirandom generator can");
}

typedef struct Generation {
  Sequence sequence;
  Distribution distribution;
  Matrix lanes, output;
} Generation;

static void generate_on_device(Computation *run, void *arguments) {
  Generation call = *(Generation *)arguments;
  matrix_use(run, &call.lanes, call.sequence.needs_seeding ? WRITTEN : UPDATED);
  if (matrix_use(run, &call.output, WRITTEN))
    sequence_generate(&call.sequence, call.distribution, call.lanes.data, call.output.data,
                      call.output.rows);
}

static curandStatus_t issue(Generator *generator, Distribution distribution, void *output,
                            size_t count) {
  const int64_t too_many = 1LL << 59; // for any allocation, though its bytes can be counted
  Generation call = {generator->sequence, distribution,
                     // The checks need not see every lane, since all are used together.
                     vector("generator", generator->lanes, CUDA_R_32U, 1, 1),
                     vector("outputPtr", output, distribution_type(&distribution),
                            count < too_many ? (int64_t)count : too_many, 1)};
  return library_issue(generator->stream, generate_on_device, &call, sizeof call)
             ? CURAND_STATUS_LAUNCH_FAILURE
             : CURAND_STATUS_SUCCESS;
}

static curandStatus_t generate(Generator *generator, Distribution distribution, void *output,
                               size_t count) {
  unsigned per_draw = numbers_per_draw(generator->sequence.engine, distribution.shape);
  if (count % per_draw)
    return library_refuse(CURAND_STATUS_LENGTH_NOT_MULTIPLE,
                          "n is %zu, but this generator makes normal numbers in pairs", count);
  if (generator->is_on_host) {
    if (count && (!output || !library_host_can_use("outputPtr", output)))
      return library_refuse(CURAND_STATUS_LAUNCH_FAILURE, "outputPtr is not host memory");
    sequence_generate(&generator->sequence, distribution, generator->lanes, output, count);
  } else {
    if (device_current()->sticky_error) return CURAND_STATUS_PREEXISTING_FAILURE;
    curandStatus_t status = issue(generator, distribution, output, count);
    if (status) return status;
  }
  sequence_advance(&generator->sequence, count / per_draw);
  return CURAND_STATUS_SUCCESS;
}

EXPORT curandStatus_t curandGenerateSeeds(Generator *generator) {
  GENERATOR_CALL(__func__, generator);
  sequence_restart(&generator->sequence);
  return generate(generator, (Distribution){.shape = BITS}, nullptr, 0);
}

EXPORT curandStatus_t curandGeneratePoisson(Generator *generator, unsigned *output, size_t n,
                                            double lambda) {
  GENERATOR_CALL(__func__, generator);
  if (!(lambda > 0 && lambda <= MOST_POISSON_MEAN))
    return library_refuse(CURAND_STATUS_OUT_OF_RANGE, "lambda is %g", lambda);
  // cuRAND then has another method for it.
  if (lambda >= 32 && generator->sequence.engine->kind == MTGP32)
    return library_lacks(NOT_SUPPORTED, "MTGP32 and a lambda of 32 or more");
  return generate(generator, (Distribution){POISSON, .mean = lambda}, output, n);
}

#define GENERATE(name, Type, shape)                                                                \
  EXPORT curandStatus_t name(Generator *generator, typeof(Type) *output, size_t count) {           \
    GENERATOR_CALL(__func__, generator);                                                           \
    return generate(generator, (Distribution){shape, .is_double = sizeof(Type) == 8}, output,      \
                    count);                                                                        \
  }
GENERATE(curandGenerate, unsigned, BITS)
GENERATE(curandGenerateUniform, float, UNIFORM)
GENERATE(curandGenerateUniformDouble, double, UNIFORM)

#define GENERATE_NORMAL(name, Type, shape)                                                         \
  EXPORT curandStatus_t name(Generator *generator, typeof(Type) *output, size_t count, Type mean,  \
                             Type stddev) {                                                        \
    GENERATOR_CALL(__func__, generator);                                                           \
    Distribution normal = {shape, sizeof(Type) == 8, .mean = mean, .deviation = stddev};           \
    return generate(generator, normal, output, count);                                             \
  }
GENERATE_NORMAL(curandGenerateNormal, float, NORMAL)
GENERATE_NORMAL(curandGenerateNormalDouble, double, NORMAL)
GENERATE_NORMAL(curandGenerateLogNormal, float, LOG_NORMAL)
GENERATE_NORMAL(curandGenerateLogNormalDouble, double, LOG_NORMAL)

EXPORT curandStatus_t curandGetVersion(int *version) {
  return API_RESULT(version, CURAND_VERSION) ? CURAND_STATUS_OUT_OF_RANGE : CURAND_STATUS_SUCCESS;
}

EXPORT curandStatus_t curandGetProperty(libraryPropertyType type, int *value) {
  const int parts[] = {CURAND_VER_MAJOR, CURAND_VER_MINOR, CURAND_VER_PATCH};
  return type >= COUNT_OF(parts) || API_RESULT(value, parts[type]) ? CURAND_STATUS_OUT_OF_RANGE
                                                                   : CURAND_STATUS_SUCCESS;
}
