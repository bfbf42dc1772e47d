// cuSOLVER's sparse direct solvers. One call may load a system, factorise it and solve it; the
// low-level functions take those steps apart, and keep the system in an info between them.
#include "runtime/libraries/cusolver/sparse_call.h"

// A step is taken if its operand has a name.
typedef struct Steps {
  BandSystem *system;
  BandMethod method;
  SparseMatrix a; // its values are loaded; without them its pattern is only checked
  Number shift;
  bool factorises;
  Matrix b, x;
  Matrix zero_pivot;
  double tolerance;
} Steps;

static void take_steps(Computation *run, void *arguments) {
  const Steps *call = arguments;
  if (call->a.values.name) {
    if (!band_load(run, call->system, call->method, &call->a, call->shift)) return;
    // The system is in the host's memory, where the checks cannot follow undefined values. So they
    // are told that it has reached the host.
    Matrix kept = given_vector((NamedArray){"info", call->system}, CUDA_R_8U, 1, true);
    matrix_use(run, &kept, WRITTEN);
  } else if (call->a.row_array.name) {
    sparse_read(run, &call->a, &(Entries){});
  }
  computation_next_step(run);
  if (call->factorises) band_factorise(run, call->system);
  if (call->zero_pivot.name)
    indices_write(run, call->zero_pivot, 0,
                  &(int64_t){band_zero_pivot(call->system, call->tolerance)});
  computation_next_step(run);
  if (call->x.name) band_solve(run, call->system, call->b, call->x);
}

static int issue_steps(const SolverHandle *handle, Steps call) {
  int status =
      FIRST_FAILURE(check_vector(call.b), check_vector(call.x), check_vector(call.zero_pivot),
                    ISSUE_AND_WAIT(handle, take_steps, call));
  if (!status && call.a.values.name && !call.system->storage)
    return library_lacks(NOT_SUPPORTED, "a matrix that needs a band of more than %d elements",
                         MOST_BAND_ELEMENTS);
  return status;
}

static int solve_at_once(const SolverHandle *handle, Steps call, const MatDescr *descrA) {
  BandSystem system = {};
  call.system = &system;
  call.factorises = true;
  int status = check_csr(handle, &call.a, descrA) ?: issue_steps(handle, call);
  band_clear(&system);
  return status;
}

#define WITH_VALUES(type) .value_type = type, ARRAY(csrValA)
#define CSR_PARAMETERS                                                                             \
  int nnzA, MatDescr *descrA, const void *csrValA, const int *csrRowPtrA, const int *csrColIndA
#define SIDES(type, m, n, on_host)                                                                 \
  .b = given_vector(ARRAY(b), type, m, on_host), .x = given_vector(ARRAY(x), type, n, on_host)

#define SOLVER(name, method, type, Real, on_host)                                                  \
  EXPORT int name(SolverHandle *handle, int n, CSR_PARAMETERS, const void *b, Real tol,            \
                  int /* reorder */, void *x, int *singularity) {                                  \
    LIBRARY_CALL(__func__);                                                                        \
    Steps call = {nullptr,                                                                         \
                  method,                                                                          \
                  GIVEN_CSR(n, n, nnzA, on_host, WITH_VALUES(type)),                               \
                  SIDES(type, n, n, on_host),                                                      \
                  given_vector(ARRAY(singularity), CUDA_R_32I, 1, true),                           \
                  tol};                                                                            \
    return solve_at_once(handle, call, descrA);                                                    \
  }

static const HandleType CHOLESKY_INFO = {sizeof(BandSystem)}, QR_INFO = {sizeof(BandSystem)};

static int check_info(const SolverHandle *handle, const Steps *call) {
  const BandSystem *info = call->system;
  return FIRST_FAILURE(KNOWN_OR(NOT_INITIALIZED, handle, SPARSE_SOLVER),
                       KNOWN(info, *(call->method == BAND_QR ? &QR_INFO : &CHOLESKY_INFO)));
}

static int check_matrix(const SolverHandle *handle, Steps *call, const MatDescr *descrA) {
  int64_t m = call->a.rows, n = call->a.columns;
  return FIRST_FAILURE(check_info(handle, call), check_csr(handle, &call->a, descrA),
                       REQUIRE(m >= n));
}

static int issue_with_matrix(const SolverHandle *handle, Steps call, const MatDescr *descrA) {
  return check_matrix(handle, &call, descrA) ?: issue_steps(handle, call);
}

// For the steps that work on what the info holds.
static int issue_with_info(const SolverHandle *handle, Steps call, DataType type) {
  int status = check_info(handle, &call);
  if (status) return status;
  const BandSystem *system = call.system;
  if (!system->storage || system->is_factorised == call.factorises)
    return library_refuse(INVALID_VALUE, "info holds no %s",
                          call.factorises ? "matrix that is yet to be factorised" : "factors");
  if (type != system->a.type ||
      (call.x.name && (call.b.rows != system->a.rows || call.x.rows != system->a.columns)))
    return library_refuse(INVALID_VALUE, "info holds a matrix of another type or shape");
  return issue_steps(handle, call);
}

static int give_sizes(size_t *internalDataInBytes, size_t *workspaceInBytes) {
  return GIVE(internalDataInBytes, 0) ?: GIVE(workspaceInBytes, SPARSE_WORKSPACE_BYTES);
}

// Cholesky's functions take one dimension, n, where QR's take m and n.
#define PATTERN_STEPS(name, Host, kind, method, on_host, m, ...)                                   \
  EXPORT int cusolverSpCreateCsr##name##Info##Host(BandSystem **info) {                            \
    LIBRARY_CALL(__func__);                                                                        \
    return GIVE(info, library_create(&kind));                                                      \
  }                                                                                                \
  EXPORT int cusolverSpDestroyCsr##name##Info##Host(BandSystem *info) {                            \
    LIBRARY_CALL(__func__);                                                                        \
    return KNOWN(info, kind) ?: (band_clear(info), !library_destroy(&kind, info));                 \
  }                                                                                                \
  ANALYSIS(cusolverSpXcsr##name##Analysis##Host, method, on_host, m, __VA_ARGS__)

#define ANALYSIS(function, method, on_host, m, ...)                                                \
  EXPORT int function(SolverHandle *handle, __VA_ARGS__, int nnzA, MatDescr *descrA,               \
                      const int *csrRowPtrA, const int *csrColIndA, BandSystem *info) {            \
    LIBRARY_CALL(__func__);                                                                        \
    Steps call = {info, method, .a = GIVEN_CSR(m, n, nnzA, on_host)};                              \
    return issue_with_matrix(handle, call, descrA);                                                \
  }

PATTERN_STEPS(chol, , CHOLESKY_INFO, BAND_CHOLESKY, false, n, int n)
PATTERN_STEPS(chol, Host, CHOLESKY_INFO, BAND_CHOLESKY, true, n, int n)
PATTERN_STEPS(qr, , QR_INFO, BAND_QR, false, m, int m, int n)
PATTERN_STEPS(qr, Host, QR_INFO, BAND_QR, true, m, int m, int n)
ANALYSIS(cusolverSpXcsrqrAnalysisBatched, BAND_QR, false, m, int m, int n)

#define COMMON_STEPS(stem, Host, method, type, Real, on_host, m, ...)                              \
  EXPORT int stem##BufferInfo##Host(SolverHandle *handle, __VA_ARGS__, CSR_PARAMETERS,             \
                                    BandSystem *info, size_t *internal, size_t *workspace) {       \
    LIBRARY_CALL(__func__);                                                                        \
    Steps call = {info, method, .a = GIVEN_CSR(m, n, nnzA, on_host, WITH_VALUES(type))};           \
    return check_matrix(handle, &call, descrA) ?: give_sizes(internal, workspace);                 \
  }                                                                                                \
  EXPORT int stem##ZeroPivot##Host(SolverHandle *handle, BandSystem *info, Real tol,               \
                                   int *position) {                                                \
    LIBRARY_CALL(__func__);                                                                        \
    Steps call = {info, method, .zero_pivot = given_vector(ARRAY(position), CUDA_R_32I, 1, true),  \
                  tol};                                                                            \
    return issue_with_info(handle, call, type);                                                    \
  }                                                                                                \
  EXPORT int stem##Solve##Host(SolverHandle *handle, __VA_ARGS__, void *b, void *x,                \
                               BandSystem *info, void * /* pBuffer */) {                           \
    LIBRARY_CALL(__func__);                                                                        \
    return issue_with_info(handle, (Steps){info, method, SIDES(type, m, n, on_host)}, type);       \
  }

#define LOW_LEVEL(P, Host, type, Real, Element, on_host)                                           \
  COMMON_STEPS(cusolverSp##P##csrchol, Host, BAND_CHOLESKY, type, Real, on_host, n, int n)         \
  COMMON_STEPS(cusolverSp##P##csrqr, Host, BAND_QR, type, Real, on_host, m, int m, int n)          \
  EXPORT int cusolverSp##P##csrcholFactor##Host(SolverHandle *handle, int n, CSR_PARAMETERS,       \
                                                BandSystem *info, void * /* pBuffer */) {          \
    LIBRARY_CALL(__func__);                                                                        \
    Steps call = {info, BAND_CHOLESKY, GIVEN_CSR(n, n, nnzA, on_host, WITH_VALUES(type)),          \
                  .factorises = true};                                                             \
    return issue_with_matrix(handle, call, descrA);                                                \
  }                                                                                                \
  EXPORT int cusolverSp##P##csrqrSetup##Host(SolverHandle *handle, int m, int n, CSR_PARAMETERS,   \
                                             Element mu, BandSystem *info) {                       \
    LIBRARY_CALL(__func__);                                                                        \
    Steps call = {info, BAND_QR, GIVEN_CSR(m, n, nnzA, on_host, WITH_VALUES(type)),                \
                  .shift = number_load(type, &mu)};                                                \
    return issue_with_matrix(handle, call, descrA);                                                \
  }                                                                                                \
  EXPORT int cusolverSp##P##csrqrFactor##Host(SolverHandle *handle, int m, int n, int /* nnzA */,  \
                                              void *b, void *x, BandSystem *info, void *) {        \
    LIBRARY_CALL(__func__);                                                                        \
    Steps call = {info, BAND_QR, .factorises = true, SIDES(type, m, n, on_host)};                  \
    if (!b || !x) call.x.name = nullptr;                                                           \
    return issue_with_info(handle, call, type);                                                    \
  }

// The items share their pattern, and their values and vectors lie end to end.
static int solve_batch(const SolverHandle *handle, Steps call, const MatDescr *descrA,
                       int batchSize) {
  int status = check_matrix(handle, &call, descrA) ?: REQUIRE(batchSize > 0);
  const char *values = call.a.values.pointer;
  for (int64_t item = 0; item < batchSize && !status; item++) {
    if (values) call.a.values.pointer = values + item * call.a.count * type_bytes(call.b.type);
    call.b.offset = item * call.b.rows;
    call.x.offset = item * call.x.rows;
    status = issue_steps(handle, call);
  }
  return status;
}

#define BATCHED(P, type)                                                                           \
  EXPORT int cusolverSp##P##csrqrBufferInfoBatched(                                                \
      SolverHandle *handle, int m, int n, CSR_PARAMETERS, int batchSize, BandSystem *info,         \
      size_t *internal, size_t *workspace) {                                                       \
    LIBRARY_CALL(__func__);                                                                        \
    Steps call = {info, BAND_QR, .a = GIVEN_CSR(m, n, nnzA, false, WITH_VALUES(type))};            \
    return FIRST_FAILURE(check_matrix(handle, &call, descrA), REQUIRE(batchSize > 0),              \
                         give_sizes(internal, workspace));                                         \
  }                                                                                                \
  EXPORT int cusolverSp##P##csrqrsvBatched(SolverHandle *handle, int m, int n, CSR_PARAMETERS,     \
                                           const void *b, void *x, int batchSize,                  \
                                           BandSystem *info, void * /* pBuffer */) {               \
    LIBRARY_CALL(__func__);                                                                        \
    Steps call = {info, BAND_QR, GIVEN_CSR(m, n, nnzA, false, WITH_VALUES(type)),                  \
                  .factorises = true, SIDES(type, m, n, false)};                                   \
    return solve_batch(handle, call, descrA, batchSize);                                           \
  }

#define SOLVERS(P, type, Real, Element)                                                            \
  SOLVER(cusolverSp##P##csrlsvchol, BAND_CHOLESKY, type, Real, false)                              \
  SOLVER(cusolverSp##P##csrlsvcholHost, BAND_CHOLESKY, type, Real, true)                           \
  SOLVER(cusolverSp##P##csrlsvqr, BAND_QR, type, Real, false)                                      \
  SOLVER(cusolverSp##P##csrlsvqrHost, BAND_QR, type, Real, true)                                   \
  SOLVER(cusolverSp##P##csrlsvluHost, BAND_LU, type, Real, true)                                   \
  LOW_LEVEL(P, , type, Real, Element, false)                                                       \
  LOW_LEVEL(P, Host, type, Real, Element, true)                                                    \
  BATCHED(P, type)

SOLVERS(S, CUDA_R_32F, float, float)
SOLVERS(D, CUDA_R_64F, double, double)
SOLVERS(C, CUDA_C_32F, float, float2)
SOLVERS(Z, CUDA_C_64F, double, double2)
