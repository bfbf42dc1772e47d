// cuBLAS's batches of small factorisations, inverses and solves, through LAPACK.
#include "interp/base/text.h"
#include "runtime/libraries/cublas/cublas.h"
#include "runtime/libraries/lu.h"
#include "runtime/libraries/openblas.h"

typedef struct Batch Batch;

// One item. Its matrices are as in the batch, but yet to be used.
typedef struct BatchItem {
  Computation *run;
  const Batch *batch;
  Matrix a, b, pivots, info;
  int m, n, lda, ldb; // of a, and of b
} BatchItem;

struct Batch {
  void (*compute)(BatchItem *item);
  int count, trans;
  Matrix a, b; // by arrays of pointers; b has no name where there is none
  const int *pivots, *infos;
};

static void run_batch(Computation *run, void *arguments) {
  const Batch *batch = arguments;
  static const Batching POINTERS = {.by_pointers = true};
  for (int64_t i = 0; i < batch->count && !run->error; i++) {
    run->item = i;
    int n = (int)batch->a.columns;
    BatchItem item = {run,
                      batch,
                      batch_item(run, batch->a, POINTERS, i),
                      batch->b.name ? batch_item(run, batch->b, POINTERS, i) : batch->b,
                      vector("PivotArray", batch->pivots, CUDA_R_32I, n, 1),
                      vector("infoArray", batch->infos, CUDA_R_32I, 1, 1),
                      (int)batch->a.rows,
                      n,
                      (int)batch->a.column_step,
                      (int)batch->b.column_step};
    item.pivots.offset = i * n;
    item.info.offset = i;
    batch->compute(&item);
    computation_next_step(run);
  }
}

static void getrf(BatchItem *item) {
  int info = 0;
  matrix_use(item->run, &item->a, UPDATED);
  if (item->pivots.pointer) matrix_use(item->run, &item->pivots, WRITTEN);
  if (item->info.pointer) matrix_use(item->run, &item->info, WRITTEN);
  if (item->run->error) return;
  if (item->pivots.pointer)
    BLAS(item->a.type, "getrf", &item->n, &item->n, item->a.data, &item->lda, item->pivots.data,
         &info);
  else
    info = lu_without_pivoting(&item->a);
  if (item->info.pointer) matrix_set(&item->info, 0, 0, info);
}

// Returns them, or null after a finding. With none given, each row stays where it is.
static int *read_pivots(BatchItem *item) {
  int *pivots = computation_scratch(item->run, item->n, sizeof *pivots);
  if (item->pivots.pointer) matrix_use(item->run, &item->pivots, READ);
  for (int i = 0; i < item->n && !item->run->error; i++) {
    pivots[i] = item->pivots.pointer ? ((int *)item->pivots.data)[i] : i + 1;
    if (pivots[i] < 1 || pivots[i] > item->n)
      computation_fail(
          item->run, cudaErrorIllegalAddress,
          (Finding){.kind = FINDING_OUT_OF_BOUNDS,
                    .message = format_string("%s reads %d from argument PivotArray of item %ld, "
                                             "where it expects a row from 1 to %d",
                                             item->run->name, pivots[i], item->run->item, item->n),
                    .advice = "pass the pivots that getrfBatched wrote"});
  }
  return item->run->error ? nullptr : pivots;
}

static void getrs(BatchItem *item) {
  item->b = with_axes(item->b, NO_AXIS, RESULT_COLUMNS);
  matrix_use(item->run, &item->a, READ);
  matrix_use(item->run, &item->b, UPDATED);
  const int *pivots = read_pivots(item);
  char trans = "NTC"[item->batch->trans];
  int sides = (int)item->b.columns, info;
  if (pivots)
    BLAS(item->a.type, "getrs", &trans, &item->n, &sides, item->a.data, &item->lda, pivots,
         item->b.data, &item->ldb, &info);
}

// Copies a to b, and inverts it there: from its factors, or else after factoring it.
static void invert(BatchItem *item, bool is_factored) {
  DataType type = item->a.type;
  matrix_use(item->run, &item->a, READ);
  matrix_use(item->run, &item->b, WRITTEN);
  matrix_use(item->run, &item->info, WRITTEN);
  int *pivots = read_pivots(item), *info = (int *)item->info.data;
  if (!pivots) return;
  matrix_copy(&item->b, &item->a);
  if (!is_factored) BLAS(type, "getrf", &item->n, &item->n, item->b.data, &item->ldb, pivots, info);
  BLAS(type, "getri", &item->n, item->b.data, &item->ldb, pivots,
       computation_scratch(item->run, item->n, type_bytes(type)), &item->n, info);
}

static void getri(BatchItem *item) { invert(item, true); }
static void matinv(BatchItem *item) { invert(item, false); }

static void geqrf(BatchItem *item) {
  DataType type = item->a.type;
  if (matrix_use(item->run, &item->a, UPDATED) && matrix_use(item->run, &item->b, WRITTEN))
    BLAS(type, "geqrf", &item->m, &item->n, item->a.data, &item->lda, item->b.data,
         computation_scratch(item->run, item->n, type_bytes(type)), &item->n, &(int){});
}

static void gels(BatchItem *item) {
  DataType type = item->a.type;
  int sides = (int)item->b.columns, room = 2 * item->n + sides, info;
  item->b = with_axes(item->b, NO_AXIS, RESULT_COLUMNS);
  matrix_use(item->run, &item->a, UPDATED);
  matrix_use(item->run, &item->b, UPDATED);
  if (item->info.pointer) matrix_use(item->run, &item->info, WRITTEN);
  if (item->run->error) return;
  BLAS(type, "gels", "N", &item->m, &item->n, &sides, item->a.data, &item->lda, item->b.data,
       &item->ldb, computation_scratch(item->run, room, type_bytes(type)), &room, &info);
  if (item->info.pointer) matrix_set(&item->info, 0, 0, info);
}

// What an integer argument must be, and its place after the handle, from 1.
typedef struct Bound {
  const char *name;
  int value, least, place;
} Bound;

// Some functions also give the place of a bad argument, negated, through `info` on the host.
static BlasStatus issue_batch(const char *name, BlasHandle *handle, Batch batch, int *const *info,
                              const Bound *bounds) {
  LIBRARY_CALL(name);
  BlasStatus status = blas_check_handle(handle);
  if (!status && info)
    status =
        library_host_can_use("info", *info) ? check_pointer("info", *info) : BLAS_INVALID_VALUE;
  if (status) return status;
  int place = 1;
  status = check_option("trans", batch.trans, CONJUGATE_TRANSPOSED);
  for (const Bound *bound = bounds; bound->name && !status; bound++) {
    status = check_at_least(bound->name, bound->value, bound->least);
    place = bound->place;
  }
  if (info) **info = status ? -place : 0;
  if (status) return status;
  if (batch.compute == matinv && batch.a.rows > 32)
    return library_refuse(BLAS_INVALID_VALUE, "n is over 32");
  if (batch.compute == gels && (batch.trans != AS_IT_IS || batch.a.rows < batch.a.columns))
    return library_refuse(BLAS_NOT_SUPPORTED, "A is transposed, or has more columns than rows");
  if (!batch.count || !batch.a.rows || !batch.a.columns) return BLAS_SUCCESS;
  return blas_issue(handle, false, run_batch, &batch, sizeof batch);
}

#define BOUNDS(...) ((const Bound[]){__VA_ARGS__, {}})
#define SIZE(name, place) {#name, name, 0, place}
#define STEP(name, rows, place) {#name, name, (int)at_least_one(rows), place}

#define BATCHES(letter, type, ...)                                                                 \
  EXPORT BlasStatus cublas##letter##getrfBatched(                                                  \
      BlasHandle *handle, int n, const void *a, int lda, int *pivots, int *infos, int batchSize) { \
    Batch batch = {getrf, batchSize, .a = column_major("A", a, type, n, n, lda), .pivots = pivots, \
                   infos};                                                                         \
    return issue_batch(__func__, handle, batch, nullptr,                                           \
                       BOUNDS(SIZE(n, 1), STEP(lda, n, 3), SIZE(batchSize, 6)));                   \
  }                                                                                                \
  EXPORT BlasStatus cublas##letter##getrsBatched(                                                  \
      BlasHandle *handle, int trans, int n, int nrhs, const void *a, int lda, const int *pivots,   \
      const void *b, int ldb, int *info, int batchSize) {                                          \
    Batch batch = {getrs,                                                                          \
                   batchSize,                                                                      \
                   trans,                                                                          \
                   column_major("A", a, type, n, n, lda),                                          \
                   column_major("B", b, type, n, nrhs, ldb),                                       \
                   .pivots = pivots};                                                              \
    return issue_batch(                                                                            \
        __func__, handle, batch, &info,                                                            \
        BOUNDS(SIZE(n, 2), SIZE(nrhs, 3), STEP(lda, n, 5), STEP(ldb, n, 8), SIZE(batchSize, 10))); \
  }                                                                                                \
  EXPORT BlasStatus cublas##letter##getriBatched(BlasHandle *handle, int n, const void *a,         \
                                                 int lda, const int *pivots, const void *c,        \
                                                 int ldc, int *infos, int batchSize) {             \
    Batch batch = {getri,                                                                          \
                   batchSize,                                                                      \
                   .a = column_major("A", a, type, n, n, lda),                                     \
                   column_major("C", c, type, n, n, ldc),                                          \
                   pivots,                                                                         \
                   infos};                                                                         \
    return issue_batch(__func__, handle, batch, nullptr,                                           \
                       BOUNDS(SIZE(n, 1), STEP(lda, n, 3), STEP(ldc, n, 6), SIZE(batchSize, 8)));  \
  }                                                                                                \
  EXPORT BlasStatus cublas##letter##matinvBatched(BlasHandle *handle, int n, const void *a,        \
                                                  int lda, const void *inverse, int lda_inv,       \
                                                  int *infos, int batchSize) {                     \
    Batch batch = {matinv, batchSize, .a = column_major("A", a, type, n, n, lda),                  \
                   column_major("Ainv", inverse, type, n, n, lda_inv), .infos = infos};            \
    return issue_batch(                                                                            \
        __func__, handle, batch, nullptr,                                                          \
        BOUNDS(SIZE(n, 1), STEP(lda, n, 3), STEP(lda_inv, n, 5), SIZE(batchSize, 7)));             \
  }                                                                                                \
  EXPORT BlasStatus cublas##letter##geqrfBatched(BlasHandle *handle, int m, int n, const void *a,  \
                                                 int lda, const void *tau, int *info,              \
                                                 int batchSize) {                                  \
    Batch batch = {geqrf, batchSize, .a = column_major("A", a, type, m, n, lda),                   \
                   vector("Tau", tau, type, m < n ? m : n, 1)};                                    \
    return issue_batch(__func__, handle, batch, &info,                                             \
                       BOUNDS(SIZE(m, 1), SIZE(n, 2), STEP(lda, m, 4), SIZE(batchSize, 7)));       \
  }                                                                                                \
  EXPORT BlasStatus cublas##letter##gelsBatched(BlasHandle *handle, int trans, int m, int n,       \
                                                int nrhs, const void *a, int lda, const void *c,   \
                                                int ldc, int *info, int *infos, int batchSize) {   \
    Batch batch = {gels,                                                                           \
                   batchSize,                                                                      \
                   trans,                                                                          \
                   column_major("A", a, type, m, n, lda),                                          \
                   column_major("C", c, type, m, nrhs, ldc),                                       \
                   .infos = infos};                                                                \
    return issue_batch(__func__, handle, batch, &info,                                             \
                       BOUNDS(SIZE(m, 2), SIZE(n, 3), SIZE(nrhs, 4), STEP(lda, m, 6),              \
                              STEP(ldc, m, 8), SIZE(batchSize, 11)));                              \
  }

IN_ALL(BATCHES)
