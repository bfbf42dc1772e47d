// The dense factorisations, LU, Cholesky and QR, and what is done with their factors.
#include "runtime/libraries/cusolver/problem.h"
#include "runtime/libraries/lu.h"

static int solve_getrf(Computation *run, Problem *item) {
  Matrix *a = &item->a;
  if (!matrix_use(run, a, UPDATED)) return 0;
  if (!item->list.pointer) return lu_without_pivoting(a);
  Matrix pivots = matrix_scratch(run, CUDA_R_32I, item->list.rows, 1);
  int info = 0;
  BLAS(a->type, "getrf", INT(a->rows), INT(a->columns), WITH_STEP(*a), pivots.data, &info);
  if (matrix_use(run, &item->list, WRITTEN)) matrix_copy(&item->list, &pivots);
  return info;
}

static Problem getrf(DataType type, int64_t m, int64_t n, void *A, int64_t lda, void *ipiv,
                     DataType pivot_type) {
  Problem problem = {solve_getrf, column_major("A", A, type, m, n, lda),
                     .list = vector("ipiv", ipiv, pivot_type, min(m, n), 1)};
  EXPECT(problem, 1, m >= 0);
  EXPECT(problem, 2, n >= 0);
  EXPECT(problem, 4, lda >= max(1, m));
  return problem;
}

static int solve_getrs(Computation *run, Problem *item) {
  int64_t n = item->a.rows;
  if (!matrix_use(run, &item->a, READ) || !matrix_use(run, &item->b, UPDATED)) return 0;
  const int64_t *rows = item->list.pointer ? indices_read(run, item->list, 1, n) : nullptr;
  if (run->error) return 0;
  int *pivots = computation_scratch(run, n, sizeof *pivots);
  for (int i = 0; i < n; i++) pivots[i] = (rows ? (int)rows[i] : i) + 1;
  BLAS(item->a.type, "getrs", item->options, INT(n), INT(item->b.columns), WITH_STEP(item->a),
       pivots, WITH_STEP(item->b), INT(0));
  return 0;
}

// Each column of B is solved for by itself.
static Problem system_of(int (*solve)(Computation *, Problem *), char option, Matrix a,
                         int64_t nrhs, void *B, int64_t ldb, int ldb_place) {
  int64_t n = a.rows, lda = a.column_step;
  Matrix b = with_axes(column_major("B", B, a.type, n, nrhs, ldb), NO_AXIS, RESULT_COLUMNS);
  Problem problem = {solve, a, b, .options = {option}, .has_one_info = true};
  problem_expect(&problem, 1, option, "a known value of trans or uplo");
  EXPECT(problem, 2, n >= 0);
  EXPECT(problem, 3, nrhs >= 0);
  EXPECT(problem, 5, lda >= max(1, n));
  EXPECT(problem, ldb_place, ldb >= max(1, n));
  return problem;
}

static Problem getrs(DataType type, int trans, int64_t n, int64_t nrhs, void *A, int64_t lda,
                     void *ipiv, DataType pivot_type, void *B, int64_t ldb) {
  Problem problem = system_of(solve_getrs, option_letter("NTC", trans),
                              column_major("A", A, type, n, n, lda), nrhs, B, ldb, 8);
  problem.list = vector("ipiv", ipiv, pivot_type, n, 1);
  return problem;
}

static int on_triangle(Computation *run, Problem *item, const char *routine) {
  int info = 0;
  if (matrix_use(run, &item->a, UPDATED))
    BLAS(item->a.type, routine, item->options, INT(item->a.rows), WITH_STEP(item->a), &info);
  return info;
}

static int solve_potrf(Computation *run, Problem *item) { return on_triangle(run, item, "potrf"); }
static int solve_potri(Computation *run, Problem *item) { return on_triangle(run, item, "potri"); }

static Problem positive(int (*solve)(Computation *, Problem *), DataType type, int uplo, int64_t n,
                        void *A, int64_t lda) {
  Problem problem = {solve, triangle(column_major("A", A, type, n, n, lda), uplo, true),
                     .options = {option_letter("LU", uplo)}};
  EXPECT(problem, 1, uplo == 0 || uplo == 1);
  EXPECT(problem, 2, n >= 0);
  EXPECT(problem, 4, lda >= max(1, n));
  return problem;
}

static int solve_potrs(Computation *run, Problem *item) {
  if (matrix_use(run, &item->a, READ) && matrix_use(run, &item->b, UPDATED))
    BLAS(item->a.type, "potrs", item->options, INT(item->a.rows), INT(item->b.columns),
         WITH_STEP(item->a), WITH_STEP(item->b), INT(0));
  return 0;
}

static Problem potrs(DataType type, int uplo, int64_t n, int64_t nrhs, void *A, int64_t lda,
                     void *B, int64_t ldb) {
  return system_of(solve_potrs, option_letter("LU", uplo),
                   triangle(column_major("A", A, type, n, n, lda), uplo, true), nrhs, B, ldb, 7);
}

static int solve_geqrf(Computation *run, Problem *item) {
  Matrix *a = &item->a;
  if (!matrix_use(run, a, UPDATED) || !matrix_use(run, &item->list, WRITTEN) || !a->data) return 0;
  LapackWork work = lapack_work_query(run, a->type);
  do
    BLAS(a->type, "geqrf", INT(a->rows), INT(a->columns), WITH_STEP(*a), item->list.data, work.data,
         &work.length, INT(0));
  while (lapack_work_grows(run, &work));
  return 0;
}

static Problem geqrf(DataType type, int64_t m, int64_t n, void *A, int64_t lda, void *tau) {
  Problem problem = getrf(type, m, n, A, lda, tau, type);
  problem.solve = solve_geqrf;
  problem.list.name = "tau";
  problem.has_one_info = true;
  return problem;
}

// Q is a product of reflections, whose vectors lie below the diagonal of the first columns of A.
static bool use_reflections(Computation *run, Problem *item, Matrix *vectors) {
  *vectors = triangle(submatrix(item->a, 0, 0, item->a.rows, item->list.rows), false, false);
  return matrix_use(run, vectors, READ) && matrix_use(run, &item->list, READ);
}

static int solve_orgqr(Computation *run, Problem *item) {
  Matrix *a = &item->a, vectors;
  if (!use_reflections(run, item, &vectors) || !matrix_use(run, a, WRITTEN)) return 0;
  LapackWork work = lapack_work_query(run, a->type);
  do
    BLAS(a->type, type_is_complex(a->type) ? "ungqr" : "orgqr", INT(a->rows), INT(a->columns),
         INT(vectors.columns), WITH_STEP(*a), item->list.data, work.data, &work.length, INT(0));
  while (lapack_work_grows(run, &work));
  return 0;
}

static Problem orgqr(DataType type, int m, int n, int k, void *A, int lda, void *tau) {
  Problem problem = {solve_orgqr, column_major("A", A, type, m, n, lda),
                     .list = vector("tau", tau, type, k, 1), .has_one_info = true};
  EXPECT(problem, 1, m >= 0);
  EXPECT(problem, 2, n >= 0 && n <= m);
  EXPECT(problem, 3, k >= 0 && k <= n);
  EXPECT(problem, 5, lda >= max(1, m));
  return problem;
}

static int solve_ormqr(Computation *run, Problem *item) {
  Matrix *c = &item->c, vectors;
  if (!use_reflections(run, item, &vectors) || !matrix_use(run, c, UPDATED)) return 0;
  // LAPACK changes the vectors while it works, and another stream may be reading them.
  Matrix copy = matrix_scratch(run, c->type, vectors.rows, vectors.columns);
  matrix_copy(&copy, &vectors);
  LapackWork work = lapack_work_query(run, c->type);
  do
    BLAS(c->type, type_is_complex(c->type) ? "unmqr" : "ormqr", &item->options[0],
         &item->options[1], INT(c->rows), INT(c->columns), INT(copy.columns), WITH_STEP(copy),
         item->list.data, WITH_STEP(*c), work.data, &work.length, INT(0));
  while (lapack_work_grows(run, &work));
  return 0;
}

static Problem ormqr(DataType type, int side, int trans, int m, int n, int k, void *A, int lda,
                     void *tau, void *C, int ldc) {
  int order = side ? n : m;
  Problem problem = {solve_ormqr,
                     column_major("A", A, type, order, k, lda),
                     .c = with_axes(column_major("C", C, type, m, n, ldc),
                                    side ? RESULT_ROWS : NO_AXIS, side ? NO_AXIS : RESULT_COLUMNS),
                     .list = vector("tau", tau, type, k, 1),
                     .options = {option_letter("LR", side),
                                 option_letter(type_is_complex(type) ? "NTC" : "NTT", trans)},
                     .has_one_info = true};
  EXPECT(problem, 1, side == 0 || side == 1);
  problem_expect(&problem, 2, problem.options[1] && !(type_is_complex(type) && trans == 1),
                 "a known value of trans, and for complex data not CUBLAS_OP_T");
  EXPECT(problem, 3, m >= 0);
  EXPECT(problem, 4, n >= 0);
  EXPECT(problem, 5, k >= 0 && k <= order);
  EXPECT(problem, 7, lda >= max(1, order));
  EXPECT(problem, 10, ldc >= max(1, m));
  return problem;
}

#define LU(P, type)                                                                                \
  EXPORT int cusolverDn##P##getrf_bufferSize(SolverHandle *handle, int m, int n, void *A, int lda, \
                                             int *lwork) {                                         \
    LIBRARY_CALL(__func__);                                                                        \
    return problem_size(handle, getrf(type, m, n, A, lda, nullptr, CUDA_R_32I), lwork);            \
  }                                                                                                \
  EXPORT int cusolverDn##P##getrf(SolverHandle *handle, int m, int n, void *A, int lda,            \
                                  void *work, int *ipiv, int *info) {                              \
    LIBRARY_CALL(__func__);                                                                        \
    Problem call = getrf(type, m, n, A, lda, ipiv, CUDA_R_32I);                                    \
    return problem_issue(handle, with_workspace(call, work, workspace_length(&call), 0), info);    \
  }                                                                                                \
  EXPORT int cusolverDn##P##getrs(SolverHandle *handle, int trans, int n, int nrhs, void *A,       \
                                  int lda, int *ipiv, void *B, int ldb, int *info) {               \
    LIBRARY_CALL(__func__);                                                                        \
    return problem_issue(handle, getrs(type, trans, n, nrhs, A, lda, ipiv, CUDA_R_32I, B, ldb),    \
                         info);                                                                    \
  }

#define CHOLESKY(P, type)                                                                          \
  NARROW_FORM(P##potrf, positive(solve_potrf, type, uplo, n, A, lda), 6, int uplo, int n, void *A, \
              int lda)                                                                             \
  NARROW_FORM(P##potri, positive(solve_potri, type, uplo, n, A, lda), 6, int uplo, int n, void *A, \
              int lda)                                                                             \
  EXPORT int cusolverDn##P##potrs(SolverHandle *handle, int uplo, int n, int nrhs, void *A,        \
                                  int lda, void *B, int ldb, int *info) {                          \
    LIBRARY_CALL(__func__);                                                                        \
    return problem_issue(handle, potrs(type, uplo, n, nrhs, A, lda, B, ldb), info);                \
  }                                                                                                \
  EXPORT int cusolverDn##P##potrfBatched(SolverHandle *handle, int uplo, int n, void *A, int lda,  \
                                         int *info, int batchSize) {                               \
    LIBRARY_CALL(__func__);                                                                        \
    Problem call = positive(solve_potrf, type, uplo, n, A, lda);                                   \
    return problem_issue(handle, batch_of(call, batchSize, 6, true), info);                        \
  }                                                                                                \
  EXPORT int cusolverDn##P##potrsBatched(SolverHandle *handle, int uplo, int n, int nrhs, void *A, \
                                         int lda, void *B, int ldb, int *info, int batchSize) {    \
    LIBRARY_CALL(__func__);                                                                        \
    Problem call = potrs(type, uplo, n, nrhs, A, lda, B, ldb);                                     \
    EXPECT(call, 3, nrhs <= 1);                                                                    \
    return problem_issue(handle, batch_of(call, batchSize, 9, true), info);                        \
  }

// Routines for complex data have "un", for unitary, where the others have "or", for orthogonal.
#define QR(P, type, kind)                                                                          \
  EXPORT int cusolverDn##P##geqrf_bufferSize(SolverHandle *handle, int m, int n, void *A, int lda, \
                                             int *lwork) {                                         \
    LIBRARY_CALL(__func__);                                                                        \
    return problem_size(handle, geqrf(type, m, n, A, lda, nullptr), lwork);                        \
  }                                                                                                \
  EXPORT int cusolverDn##P##geqrf(SolverHandle *handle, int m, int n, void *A, int lda, void *tau, \
                                  void *work, int lwork, int *info) {                              \
    LIBRARY_CALL(__func__);                                                                        \
    Problem call = geqrf(type, m, n, A, lda, tau);                                                 \
    return problem_issue(handle, with_workspace(call, work, lwork, 7), info);                      \
  }                                                                                                \
  NARROW_FORM(P##kind##gqr, orgqr(type, m, n, k, A, lda, tau), 8, int m, int n, int k, void *A,    \
              int lda, void *tau)                                                                  \
  NARROW_FORM(P##kind##mqr, ormqr(type, side, trans, m, n, k, A, lda, tau, C, ldc), 12, int side,  \
              int trans, int m, int n, int k, void *A, int lda, void *tau, void *C, int ldc)

IN_FOUR_PRECISIONS(LU)
IN_FOUR_PRECISIONS(CHOLESKY)
QR(S, CUDA_R_32F, or)
QR(D, CUDA_R_64F, or)
QR(C, CUDA_C_32F, un)
QR(Z, CUDA_C_64F, un)

WIDE_FORM(potrf, positive(solve_potrf, type, uplo, n, A, lda), int uplo, int64_t n, DataType type,
          void *A, int64_t lda)
WIDE_FORM(geqrf, with_type(geqrf(type, m, n, A, lda, tau), tauType, false), int64_t m, int64_t n,
          DataType type, void *A, int64_t lda, DataType tauType, void *tau)

EXPORT int cusolverDnXgetrf_bufferSize(SolverHandle *handle, void *params, int64_t m, int64_t n,
                                       DataType type, void *A, int64_t lda, DataType computeType,
                                       BUFFER_SIZES) {
  LIBRARY_CALL(__func__);
  Problem call = getrf(type, m, n, A, lda, nullptr, CUDA_R_64I);
  return problem_size_in_bytes(handle, widened(call, params, computeType), deviceBytes, hostBytes);
}

EXPORT int cusolverDnXgetrf(SolverHandle *handle, void *params, int64_t m, int64_t n, DataType type,
                            void *A, int64_t lda, int64_t *ipiv, DataType computeType, BUFFERS) {
  LIBRARY_CALL(__func__);
  Problem call = widened(getrf(type, m, n, A, lda, ipiv, CUDA_R_64I), params, computeType);
  return problem_issue(handle, with_buffer(call, bufferOnDevice, deviceBytes), info);
}

EXPORT int cusolverDnXgetrs(SolverHandle *handle, void *params, int trans, int64_t n, int64_t nrhs,
                            DataType type, void *A, int64_t lda, int64_t *ipiv, DataType typeB,
                            void *B, int64_t ldb, int *info) {
  LIBRARY_CALL(__func__);
  Problem call = getrs(type, trans, n, nrhs, A, lda, ipiv, CUDA_R_64I, B, ldb);
  return problem_issue(handle, widened(call, params, typeB), info);
}

EXPORT int cusolverDnXpotrs(SolverHandle *handle, void *params, int uplo, int64_t n, int64_t nrhs,
                            DataType type, void *A, int64_t lda, DataType typeB, void *B,
                            int64_t ldb, int *info) {
  LIBRARY_CALL(__func__);
  Problem call = potrs(type, uplo, n, nrhs, A, lda, B, ldb);
  return problem_issue(handle, widened(call, params, typeB), info);
}
