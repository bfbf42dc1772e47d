// Eigenvalues and singular values. The Jacobi routines, syevj and gesvdj, are computed by the same
// direct methods as the others.
#include "runtime/libraries/cusolver/problem.h"

#include <math.h>
#include <string.h>

// LAPACK's iterations may complain or never end on such a matrix, so it counts as not converging.
static bool is_finite(const Matrix *a) {
  for (int64_t column = 0; column < a->columns; column++)
    for (int64_t row = matrix_first_row(a, column); row < matrix_end_row(a, column); row++) {
      Number value = matrix_get(a, row, column);
      if (!isfinite(creal(value)) || !isfinite(cimag(value))) return false;
    }
  return true;
}

static int fail_to_converge(const Matrix *values) {
  for (int64_t i = 0; i < values->rows; i++) matrix_set(values, i, 0, NAN);
  return (int)values->rows;
}

static int solve_syevd(Computation *run, Problem *item) {
  Matrix *a = &item->a, vectors = *a;
  if (item->options[0] == 'V') vectors.band = (Band){};
  if (!matrix_use(run, a, READ) || !matrix_use(run, &vectors, WRITTEN) ||
      !matrix_use(run, &item->list, WRITTEN))
    return 0;
  if (!is_finite(a)) return fail_to_converge(&item->list);
  const char *jobz = &item->options[0], *uplo = &item->options[1];
  LapackWork work = lapack_work_query(run, a->type), integers = lapack_work_query(run, CUDA_R_32I),
             reals = lapack_work_query(run, item->list.type);
  int info = 0;
  do
    if (type_is_complex(a->type))
      BLAS(a->type, "heevd", jobz, uplo, INT(a->rows), WITH_STEP(*a), item->list.data, work.data,
           &work.length, reals.data, &reals.length, integers.data, &integers.length, &info);
    else
      BLAS(a->type, "syevd", jobz, uplo, INT(a->rows), WITH_STEP(*a), item->list.data, work.data,
           &work.length, integers.data, &integers.length, &info);
  while (lapack_work_grows(run, &work) && lapack_work_grows(run, &integers) &&
         lapack_work_grows(run, &reals));
  return info;
}

static Problem syevd(DataType type, int jobz, int uplo, int64_t n, void *A, int64_t lda, void *W) {
  Problem problem = {solve_syevd, triangle(column_major("A", A, type, n, n, lda), uplo, true),
                     .list = vector("W", W, type_of_part(type), n, 1),
                     .options = {option_letter("NV", jobz), option_letter("LU", uplo)}};
  EXPECT(problem, 1, jobz == 0 || jobz == 1);
  EXPECT(problem, 2, uplo == 0 || uplo == 1);
  EXPECT(problem, 3, n >= 0);
  EXPECT(problem, 5, lda >= max(1, n));
  return problem;
}

static int solve_geev(Computation *run, Problem *item) {
  Matrix *a = &item->a, *w = &item->list;
  if (!matrix_use(run, a, UPDATED) || !matrix_use(run, w, WRITTEN) ||
      !matrix_use(run, &item->b, WRITTEN) || !matrix_use(run, &item->c, WRITTEN))
    return 0;
  if (!is_finite(a)) return fail_to_converge(w);
  int64_t n = a->rows;
  // The real routine gives the real parts and the imaginary ones apart. The complex one needs an
  // array of this size to work in.
  Matrix parts = matrix_scratch(run, type_of_part(a->type), n, 2);
  const char *jobvl = &item->options[0], *jobvr = &item->options[1];
  LapackWork work = lapack_work_query(run, a->type);
  int info = 0;
  do
    if (type_is_complex(a->type))
      BLAS(a->type, "geev", jobvl, jobvr, INT(n), WITH_STEP(*a), w->data, WITH_STEP(item->b),
           WITH_STEP(item->c), work.data, &work.length, parts.data, &info);
    else
      BLAS(a->type, "geev", jobvl, jobvr, INT(n), WITH_STEP(*a), parts.data,
           matrix_at(&parts, 0, 1), WITH_STEP(item->b), WITH_STEP(item->c), work.data, &work.length,
           &info);
  while (lapack_work_grows(run, &work));
  for (int64_t i = 0; i < n && !type_is_complex(a->type); i++) {
    double real = creal(matrix_get(&parts, i, 0)), imaginary = creal(matrix_get(&parts, i, 1));
    matrix_set(w, i, 0, number_of(real, imaginary));
    if (!type_is_complex(w->type)) matrix_set(w, n + i, 0, imaginary);
  }
  return info;
}

// A real W holds the real parts, and then the imaginary ones.
static Problem geev(DataType type, int jobvl, int jobvr, int64_t n, void *A, int64_t lda,
                    DataType typeW, void *W, void *VL, int64_t ldvl, void *VR, int64_t ldvr) {
  Problem problem = {solve_geev,
                     column_major("A", A, type, n, n, lda),
                     column_major("VL", VL, type, n, jobvl ? n : 0, ldvl),
                     column_major("VR", VR, type, n, jobvr ? n : 0, ldvr),
                     vector("W", W, typeW, type_is_complex(typeW) ? n : 2 * n, 1),
                     .options = {option_letter("NV", jobvl), option_letter("NV", jobvr)}};
  EXPECT(problem, 1, jobvl == 0 || jobvl == 1);
  EXPECT(problem, 2, jobvr == 0 || jobvr == 1);
  EXPECT(problem, 3, n >= 0);
  EXPECT(problem, 5, lda >= max(1, n));
  if (jobvl) EXPECT(problem, 8, ldvl >= max(1, n));
  if (jobvr) EXPECT(problem, 10, ldvr >= max(1, n));
  return with_type(problem, type_is_complex(type) ? typeW : type_of_part(typeW), false);
}

// The operands have their data.
static int call_gesvd(Computation *run, const Problem *item, const Matrix *vt) {
  const Matrix *a = &item->a;
  if (!is_finite(a)) return fail_to_converge(&item->list);
  LapackWork work = lapack_work_query(run, a->type);
  int info = 0;
  // Only the complex routine takes the array of reals, and then info after it.
  void *reals = type_is_complex(a->type)
                    ? computation_scratch(run, 5 * item->list.rows, type_bytes(item->list.type))
                    : &info;
  do
    BLAS(a->type, "gesvd", &item->options[0], &item->options[1], INT(a->rows), INT(a->columns),
         WITH_STEP(*a), item->list.data, WITH_STEP(item->b), WITH_STEP(*vt), work.data,
         &work.length, reals, &info);
  while (lapack_work_grows(run, &work));
  return info;
}

static bool use_singular(Computation *run, Problem *item) {
  return matrix_use(run, &item->a, UPDATED) && matrix_use(run, &item->list, WRITTEN) &&
         matrix_use(run, &item->b, WRITTEN) && matrix_use(run, &item->c, WRITTEN);
}

static int solve_gesvd(Computation *run, Problem *item) {
  return use_singular(run, item) ? call_gesvd(run, item, &item->c) : 0;
}

// It gives V, where gesvd gives its conjugate transpose.
static int solve_gesvdj(Computation *run, Problem *item) {
  if (!use_singular(run, item)) return 0;
  const Matrix *v = &item->c;
  Matrix vt = matrix_scratch(run, v->type, v->columns, v->rows);
  int info = call_gesvd(run, item, &vt);
  for (int64_t column = 0; column < v->columns; column++)
    for (int64_t row = 0; row < v->rows; row++)
      matrix_set(v, row, column, conj(matrix_get(&vt, column, row)));
  return info;
}

// How many singular vectors of that length a job stores outside A: all, some or none.
static int64_t vector_count(char job, int64_t length, int64_t rank) {
  return job == 'A' ? length : job == 'S' ? rank : 0;
}

static Problem gesvd(DataType type, char jobu, char jobvt, int64_t m, int64_t n, void *A,
                     int64_t lda, void *S, void *U, int64_t ldu, void *VT, int64_t ldvt) {
  Problem problem = {solve_gesvd,
                     column_major("A", A, type, m, n, lda),
                     column_major("U", U, type, m, vector_count(jobu, m, n), ldu),
                     column_major("VT", VT, type, vector_count(jobvt, n, n), n, ldvt),
                     vector("S", S, type_of_part(type), n, 1),
                     .options = {jobu, jobvt}};
  problem_expect(&problem, 1, jobu && strchr("ASON", jobu), "a jobu of A, S, O or N");
  problem_expect(&problem, 2, jobvt && strchr(jobu == 'O' ? "ASN" : "ASON", jobvt),
                 "a jobvt of A, S, O or N, and not both jobs O");
  EXPECT(problem, 3, m >= 0 && m >= n);
  EXPECT(problem, 4, n >= 0);
  EXPECT(problem, 6, lda >= max(1, m));
  if (problem.b.columns) EXPECT(problem, 9, ldu >= m);
  if (problem.c.rows) EXPECT(problem, 11, ldvt >= n);
  return problem;
}

// Its bufferSize function is told only the shape.
static Problem gesvd_shape(DataType type, int m, int n) {
  Problem problem = {.a = column_major("A", nullptr, type, m, n, m)};
  EXPECT(problem, 0, m >= 0 && n >= 0);
  return problem;
}

static Problem gesvdj(DataType type, int jobz, bool econ, int m, int n, void *A, int lda, void *S,
                      void *U, int ldu, void *V, int ldv) {
  char job = !jobz ? 'N' : econ ? 'S' : 'A';
  int64_t rank = min(m, n);
  Problem problem = {solve_gesvdj,
                     column_major("A", A, type, m, n, lda),
                     column_major("U", U, type, m, vector_count(job, m, rank), ldu),
                     column_major("V", V, type, n, vector_count(job, n, rank), ldv),
                     vector("S", S, type_of_part(type), rank, 1),
                     .options = {job, job}};
  EXPECT(problem, 1, jobz == 0 || jobz == 1);
  EXPECT(problem, 3, m >= 0);
  EXPECT(problem, 4, n >= 0);
  EXPECT(problem, 6, lda >= max(1, m));
  if (jobz) EXPECT(problem, 9, ldu >= max(1, m));
  if (jobz) EXPECT(problem, 11, ldv >= max(1, n));
  return problem;
}

static Problem small_gesvdj(Problem problem, int batchSize) {
  problem_expect(&problem, 2, max(problem.a.rows, problem.a.columns) <= 32, "m <= 32 && n <= 32");
  return batch_of(problem, batchSize, 15, false);
}

static const HandleType SYEVJ_INFO = {1}, GESVDJ_INFO = {1};

static Problem with_jacobi(Problem problem, const void *params, const HandleType *kind) {
  problem_expect(&problem, 0, library_has(kind, params), "params that have been created");
  return problem;
}

// A direct method takes no sweeps, leaves nothing off the diagonal, and always sorts.
#define JACOBI_PARAMS(Name, name, kind)                                                            \
  CREATE_AND_DESTROY(cusolverDnCreate##Name##Info, cusolverDnDestroy##Name##Info, kind)            \
  JACOBI_SETTING(name##SetTolerance, kind, double)                                                 \
  JACOBI_SETTING(name##SetMaxSweeps, kind, int)                                                    \
  JACOBI_SETTING(name##SetSortEig, kind, int)                                                      \
  JACOBI_OUTCOME(name##GetResidual, kind, double)                                                  \
  JACOBI_OUTCOME(name##GetSweeps, kind, int)

#define JACOBI_SETTING(name, kind, Type)                                                           \
  EXPORT int cusolverDnX##name(void *info, Type) {                                                 \
    LIBRARY_CALL(__func__);                                                                        \
    return KNOWN(info, kind);                                                                      \
  }

#define JACOBI_OUTCOME(name, kind, Type)                                                           \
  EXPORT int cusolverDnX##name(SolverHandle *handle, void *info, Type *result) {                   \
    LIBRARY_CALL(__func__);                                                                        \
    return FIRST_FAILURE(KNOWN_OR(NOT_INITIALIZED, handle, DENSE_SOLVER), KNOWN(info, kind),       \
                         GIVE(result, 0));                                                         \
  }

JACOBI_PARAMS(Syevj, syevj, SYEVJ_INFO)
JACOBI_PARAMS(Gesvdj, gesvdj, GESVDJ_INFO)

// NARROW_FORM for the Jacobi routines. They end with their params, and then with any `last`.
#define JACOBI_FORM(name, kind, problem, place, last, ...)                                         \
  EXPORT int cusolverDn##name##_bufferSize(SolverHandle *handle, __VA_ARGS__, int *lwork,          \
                                           void *params last()) {                                  \
    LIBRARY_CALL(__func__);                                                                        \
    return problem_size(handle, with_jacobi(problem, params, &kind), lwork);                       \
  }                                                                                                \
  EXPORT int cusolverDn##name(SolverHandle *handle, __VA_ARGS__, void *work, int lwork, int *info, \
                              void *params last()) {                                               \
    LIBRARY_CALL(__func__);                                                                        \
    Problem call = with_jacobi(problem, params, &kind);                                            \
    return problem_issue(handle, with_workspace(call, work, lwork, place), info);                  \
  }
#define NO_BATCH()
#define BATCH_SIZE() , int batchSize

#define EIGEN_PARAMETERS int jobz, int uplo, int n, void *A, int lda, void *W
#define EIGEN(type) syevd(type, jobz, uplo, n, A, lda, W)

// Routines for complex data have "he", for Hermitian, where the others have "sy", for symmetric.
#define EIGENVALUES(name, type)                                                                    \
  NARROW_FORM(name##evd, EIGEN(type), 8, EIGEN_PARAMETERS)                                         \
  JACOBI_FORM(name##evj, SYEVJ_INFO, EIGEN(type), 8, NO_BATCH, EIGEN_PARAMETERS)                   \
  JACOBI_FORM(name##evjBatched, SYEVJ_INFO, batch_of(EIGEN(type), batchSize, 11, false), 8,        \
              BATCH_SIZE, EIGEN_PARAMETERS)

EIGENVALUES(Ssy, CUDA_R_32F)
EIGENVALUES(Dsy, CUDA_R_64F)
EIGENVALUES(Che, CUDA_C_32F)
EIGENVALUES(Zhe, CUDA_C_64F)

WIDE_FORM(syevd, with_type(EIGEN(type), typeW, true), int jobz, int uplo, int64_t n, DataType type,
          void *A, int64_t lda, DataType typeW, void *W)

#define GEEV geev(type, jobvl, jobvr, n, A, lda, typeW, W, VL, ldvl, VR, ldvr)
WIDE_FORM(geev, with_type(with_type(GEEV, typeVL, false), typeVR, false), int jobvl, int jobvr,
          int64_t n, DataType type, void *A, int64_t lda, DataType typeW, void *W, DataType typeVL,
          void *VL, int64_t ldvl, DataType typeVR, void *VR, int64_t ldvr)

#define SINGULAR_PARAMETERS                                                                        \
  int m, int n, void *A, int lda, void *S, void *U, int ldu, void *V, int ldv

#define SINGULAR_VALUES(P, type)                                                                   \
  EXPORT int cusolverDn##P##gesvd_bufferSize(SolverHandle *handle, int m, int n, int *lwork) {     \
    LIBRARY_CALL(__func__);                                                                        \
    return problem_size(handle, gesvd_shape(type, m, n), lwork);                                   \
  }                                                                                                \
  EXPORT int cusolverDn##P##gesvd(SolverHandle *handle, char jobu, char jobvt,                     \
                                  SINGULAR_PARAMETERS, void *work, int lwork, void * /* rwork */,  \
                                  int *info) {                                                     \
    LIBRARY_CALL(__func__);                                                                        \
    Problem call = gesvd(type, jobu, jobvt, m, n, A, lda, S, U, ldu, V, ldv);                      \
    return problem_issue(handle, with_workspace(call, work, lwork, 13), info);                     \
  }                                                                                                \
  JACOBI_FORM(P##gesvdj, GESVDJ_INFO, gesvdj(type, jobz, econ, m, n, A, lda, S, U, ldu, V, ldv),   \
              13, NO_BATCH, int jobz, int econ, SINGULAR_PARAMETERS)                               \
  JACOBI_FORM(P##gesvdjBatched, GESVDJ_INFO,                                                       \
              small_gesvdj(gesvdj(type, jobz, false, m, n, A, lda, S, U, ldu, V, ldv), batchSize), \
              12, BATCH_SIZE, int jobz, SINGULAR_PARAMETERS)

IN_FOUR_PRECISIONS(SINGULAR_VALUES)

static Problem with_singular_types(Problem problem, DataType s, DataType u, DataType vt) {
  return with_type(with_type(with_type(problem, s, true), u, false), vt, false);
}

WIDE_FORM(gesvd,
          with_singular_types(gesvd(type, jobu, jobvt, m, n, A, lda, S, U, ldu, VT, ldvt), typeS,
                              typeU, typeVT),
          char jobu, char jobvt, int64_t m, int64_t n, DataType type, void *A, int64_t lda,
          DataType typeS, void *S, DataType typeU, void *U, int64_t ldu, DataType typeVT, void *VT,
          int64_t ldvt)
