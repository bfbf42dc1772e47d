// cuSOLVER's functions on the pattern of a sparse matrix: orderings, permutation and symmetry.
#include "runtime/libraries/cusolver/sparse_call.h"

#include <stdlib.h>

// Each row is a node, and an entry joins its row and its column.
typedef struct Adjacency {
  const int64_t *starts, *neighbours;
} Adjacency;

static Adjacency graph_of(Computation *run, Entries entries, int64_t size) {
  Entries both = entries_create(run, 2 * entries.count);
  for (int64_t k = 0; k < entries.count; k++) {
    both.rows[2 * k] = both.columns[2 * k + 1] = entries.rows[k];
    both.columns[2 * k] = both.rows[2 * k + 1] = entries.columns[k];
  }
  int64_t *neighbours = entries_order(run, both);
  for (int64_t k = 0; k < both.count; k++) neighbours[k] = both.columns[neighbours[k]];
  return (Adjacency){entries_row_starts(run, both, size), neighbours};
}

static int compare_degrees(const void *first, const void *second, void *graph) {
  const int64_t *starts = ((Adjacency *)graph)->starts;
  int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
  int64_t difference = (starts[a + 1] - starts[a]) - (starts[b + 1] - starts[b]) ?: a - b;
  return (difference > 0) - (difference < 0);
}

// Lists breadth first the nodes that the root leads to, and returns how many. Each gets one more
// visit than the root had.
static int64_t search(Adjacency graph, int64_t root, uint8_t *visits, int64_t *queue) {
  int64_t count = 0, unseen = visits[root]++;
  queue[count++] = root;
  for (int64_t next = 0; next < count; next++) {
    int64_t first = count;
    for (int64_t k = graph.starts[queue[next]]; k < graph.starts[queue[next] + 1]; k++) {
      int64_t node = graph.neighbours[k];
      if (visits[node] != unseen) continue;
      visits[node]++;
      queue[count++] = node;
    }
    qsort_r(queue + first, count - first, sizeof *queue, compare_degrees, &graph);
  }
  return count;
}

// The first search of each connected part ends at its rim, and the second starts from there.
int64_t *narrowing_order(Computation *run, Entries entries, int64_t size) {
  Adjacency graph = graph_of(run, entries, size);
  uint8_t *visits = computation_scratch(run, size, 1);
  int64_t *order = computation_scratch(run, size, sizeof *order);
  for (int64_t root = 0, count = 0; root < size; root++) {
    if (visits[root]) continue;
    int64_t *part = order + count;
    count += search(graph, part[search(graph, root, visits, part) - 1], visits, part);
  }
  int64_t *reversed = computation_scratch(run, size, sizeof *reversed);
  for (int64_t i = 0; i < size; i++) reversed[i] = order[size - 1 - i];
  return reversed;
}

typedef struct PatternCall {
  SparseMatrix a;
  Matrix p, q;
} PatternCall;

static Matrix host_integers(NamedArray array, int64_t length) {
  return given_vector(array, CUDA_R_32I, length, true);
}

static void find_order(Computation *run, void *arguments) {
  const PatternCall *call = arguments;
  Entries entries;
  if (sparse_read(run, &call->a, &entries))
    indices_write(run, call->p, 0, narrowing_order(run, entries, call->a.rows));
}

// Every ordering is the one that suits cusim's solvers.
#define ORDERING(name, ...)                                                                        \
  EXPORT int cusolverSpXcsr##name##Host(SolverHandle *handle, int n, int nnzA, MatDescr *descrA,   \
                                        const int *csrRowPtrA, const int *csrColIndA,              \
                                        __VA_ARGS__) {                                             \
    LIBRARY_CALL(__func__);                                                                        \
    PatternCall call = {GIVEN_CSR(n, n, nnzA, true), .p = host_integers(ARRAY(p), n)};             \
    return FIRST_FAILURE(check_csr(handle, &call.a, descrA), check_vector(call.p),                 \
                         ISSUE_AND_WAIT(handle, find_order, call));                                \
  }

ORDERING(symrcm, int *p)
ORDERING(symamd, int *p)
ORDERING(symmdq, int *p)
ORDERING(metisnd, const int64_t * /* options */, int *p)

// Element i of a permutation is the row or column that goes to place i.
static bool move(Computation *run, Matrix permutation, int64_t *indices, int64_t count) {
  const int64_t *order = indices_read(run, permutation, 0, permutation.rows);
  if (!order) return false;
  int64_t *places = computation_scratch(run, permutation.rows, sizeof *places);
  for (int64_t i = 0; i < permutation.rows; i++) places[order[i]] = i;
  for (int64_t k = 0; k < count; k++) indices[k] = places[indices[k]];
  return true;
}

static void permute(Computation *run, void *arguments) {
  const PatternCall *call = arguments;
  Entries entries;
  if (!sparse_read(run, &call->a, &entries) || !move(run, call->p, entries.rows, entries.count) ||
      !move(run, call->q, entries.columns, entries.count))
    return;
  const int64_t *order = sparse_write(run, call->a, entries);
  Matrix map = sparse_values(&call->a, entries.count);
  if (map.pointer && matrix_use(run, &map, READ)) write_in_order(run, map, map, order);
}

EXPORT int cusolverSpXcsrperm_bufferSizeHost(SolverHandle *handle, int m, int n, int nnzA,
                                             MatDescr *descrA, const int *csrRowPtrA,
                                             const int *csrColIndA, const int *, const int *,
                                             size_t *bufferSizeInBytes) {
  LIBRARY_CALL(__func__);
  return check_csr(handle, &GIVEN_CSR(m, n, nnzA, true), descrA)
             ?: GIVE(bufferSizeInBytes, SPARSE_WORKSPACE_BYTES);
}

EXPORT int cusolverSpXcsrpermHost(SolverHandle *handle, int m, int n, int nnzA, MatDescr *descrA,
                                  int *csrRowPtrA, int *csrColIndA, const int *p, const int *q,
                                  int *map, void * /* pBuffer */) {
  LIBRARY_CALL(__func__);
  PatternCall call = {GIVEN_CSR(m, n, nnzA, true, .value_type = CUDA_R_32I, ARRAY(map)),
                      host_integers(ARRAY(p), m), host_integers(ARRAY(q), n)};
  return FIRST_FAILURE(check_csr(handle, &call.a, descrA), check_vector(call.p),
                       check_vector(call.q), ISSUE_AND_WAIT(handle, permute, call));
}

// Its rows have ends of their own, which are in `p`. The answer goes to `q`.
static void test_symmetry(Computation *run, void *arguments) {
  const PatternCall *call = arguments;
  const SparseMatrix *a = &call->a;
  const int64_t *columns =
      indices_read(run, host_integers(a->column_array, a->count), a->base, a->rows);
  const int64_t *starts =
      indices_read(run, host_integers(a->row_array, a->rows), a->base, a->count + 1);
  const int64_t *ends = indices_read(run, call->p, a->base, a->count + 1);
  if (run->error) return;
  Entries entries = entries_create(run, a->count);
  entries.count = 0;
  for (int64_t row = 0; row < a->rows; row++)
    for (int64_t k = starts[row]; k < ends[row] && entries.count < a->count; k++) {
      entries.rows[entries.count] = row;
      entries.columns[entries.count++] = columns[k];
    }
  const int64_t *by_rows = entries_order(run, entries);
  const int64_t *by_columns = entries_order(run, entries_transposed(entries));
  int64_t is_symmetric = true;
  for (int64_t k = 0; k < entries.count; k++)
    is_symmetric &= entries.rows[by_rows[k]] == entries.columns[by_columns[k]] &&
                    entries.columns[by_rows[k]] == entries.rows[by_columns[k]];
  indices_write(run, call->q, 0, &is_symmetric);
}

EXPORT int cusolverSpXcsrissymHost(SolverHandle *handle, int m, int nnzA, MatDescr *descrA,
                                   const int *csrRowPtrA, const int *csrEndPtrA,
                                   const int *csrColIndA, int *issym) {
  LIBRARY_CALL(__func__);
  PatternCall call = {GIVEN_CSR(m, m, nnzA, true), host_integers(ARRAY(csrEndPtrA), m),
                      host_integers(ARRAY(issym), 1)};
  return FIRST_FAILURE(check_csr(handle, &call.a, descrA), check_vector(call.p),
                       check_vector(call.q), ISSUE_AND_WAIT(handle, test_symmetry, call));
}
