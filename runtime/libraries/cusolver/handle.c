// cuSOLVER's handles, and the options that only choose among a GPU's algorithms.
#include "runtime/libraries/cusolver/handle.h"

#include "runtime/libraries/openblas.h"

const HandleType DENSE_SOLVER = {sizeof(SolverHandle)}, SPARSE_SOLVER = {sizeof(SolverHandle)};

// That of CUDA 13.0, by libraryPropertyType.
static const int VERSION[] = {12, 0, 4};

EXPORT int cusolverGetVersion(int *version) {
  LIBRARY_CALL(__func__);
  return GIVE(version, VERSION[0] * 1000 + VERSION[1] * 100 + VERSION[2]);
}

EXPORT int cusolverGetProperty(unsigned type, int *value) {
  LIBRARY_CALL(__func__);
  return REQUIRE(type <= PATCH_LEVEL) ?: GIVE(value, VERSION[type]);
}

static SolverHandle *create(const HandleType *kind) {
  SolverHandle *handle = library_create(kind);
  *handle = (SolverHandle){.deterministic_mode = 1, .math_mode = 1};
  return handle;
}

#define SETTING(Half, kind, Name, field, check)                                                    \
  EXPORT int cusolver##Half##Set##Name(SolverHandle *handle, typeof(handle->field) value) {        \
    LIBRARY_CALL(__func__);                                                                        \
    return FIRST_FAILURE(KNOWN_OR(NOT_INITIALIZED, handle, kind), check,                           \
                         (handle->field = value, SUCCESS));                                        \
  }                                                                                                \
  EXPORT int cusolver##Half##Get##Name(SolverHandle *handle, typeof(handle->field) *value) {       \
    LIBRARY_CALL(__func__);                                                                        \
    return KNOWN_OR(NOT_INITIALIZED, handle, kind) ?: GIVE(value, handle->field);                  \
  }

#define HANDLE(Half, kind)                                                                         \
  EXPORT int cusolver##Half##Create(SolverHandle **handle) {                                       \
    LIBRARY_CALL(__func__);                                                                        \
    return openblas_load() ? NOT_SUPPORTED : GIVE(handle, create(&kind));                          \
  }                                                                                                \
  EXPORT int cusolver##Half##Destroy(SolverHandle *handle) {                                       \
    LIBRARY_CALL(__func__);                                                                        \
    return KNOWN_OR(NOT_INITIALIZED, handle, kind) ?: !library_destroy(&kind, handle);             \
  }                                                                                                \
  SETTING(Half, kind, Stream, stream, SUCCESS)

HANDLE(Dn, DENSE_SOLVER)
HANDLE(Sp, SPARSE_SOLVER)
SETTING(Dn, DENSE_SOLVER, DeterministicMode, deterministic_mode, REQUIRE(value == 1 || value == 2))
SETTING(Dn, DENSE_SOLVER, MathMode, math_mode, REQUIRE(value == 1 || value == 2))
SETTING(Dn, DENSE_SOLVER, EmulationStrategy, emulation_strategy, REQUIRE(value >= 0 && value <= 2))
