// Checks a dense problem, and runs it for each item of its batch.
#include "runtime/libraries/cusolver/problem.h"

#include <limits.h>
#include <string.h>

static const HandleType PARAMS = {1};
CREATE_AND_DESTROY(cusolverDnCreateParams, cusolverDnDestroyParams, PARAMS)

EXPORT int cusolverDnSetAdvOptions(void *params, unsigned function, unsigned algo) {
  LIBRARY_CALL(__func__);
  return KNOWN(params, PARAMS) ?: REQUIRE(function <= 2 && algo <= 2);
}

void problem_expect(Problem *problem, int place, bool holds, const char *need) {
  if (holds || problem->need) return;
  problem->bad_place = place;
  problem->need = need;
}

char option_letter(const char *letters, unsigned value) {
  return value < strlen(letters) ? letters[value] : 0;
}

Problem batch_of(Problem problem, int64_t batchSize, int place, bool by_pointers) {
  EXPECT(problem, place, batchSize >= 0);
  problem.is_batched = true;
  problem.by_pointers = by_pointers;
  problem.batch_count = batchSize;
  return problem;
}

Problem with_type(Problem problem, DataType type, bool is_real) {
  DataType part = type_of_part(problem.a.type);
  problem_expect(&problem, 0,
                 (part == CUDA_R_32F || part == CUDA_R_64F) &&
                     type == (is_real ? part : problem.a.type),
                 "data types and a computeType of one precision, of 32 or 64 bits");
  return problem;
}

Problem widened(Problem problem, const void *params, DataType computeType) {
  problem_expect(&problem, 0, !params || library_has(&PARAMS, params),
                 "params that are null, or made by cusolverDnCreateParams");
  return with_type(problem, computeType, false);
}

// Programs give geqrf's workspace to ormqr and orgqr, since on a GPU it is the largest. So it is
// here: theirs have the order of Q.
int64_t workspace_length(const Problem *problem) {
  return max(1, max(problem->a.rows, problem->a.columns));
}

Problem with_workspace(Problem problem, void *work, int64_t lwork, int place) {
  problem_expect(&problem, place, lwork >= workspace_length(&problem),
                 "a workspace as large as its bufferSize function asks for");
  problem.workspace = vector("work", work, problem.a.type, lwork, 1);
  return problem;
}

Problem with_buffer(Problem problem, void *bufferOnDevice, size_t workspaceInBytesOnDevice) {
  problem = with_workspace(problem, nullptr,
                           workspaceInBytesOnDevice / (type_bytes(problem.a.type) ?: 1), 0);
  problem.workspace =
      vector("bufferOnDevice", bufferOnDevice, CUDA_R_8U, workspaceInBytesOnDevice, 1);
  return problem;
}

static int check_problem(const SolverHandle *handle, const Problem *problem) {
  int status = KNOWN_OR(NOT_INITIALIZED, handle, DENSE_SOLVER);
  if (status) return status;
  if (problem->need) return library_refuse(INVALID_VALUE, "it needs %s", problem->need);
  const Matrix *operands[] = {&problem->a, &problem->b, &problem->c};
  for (int i = 0; i < 3; i++)
    if (max(operands[i]->column_step, operands[i]->columns) > INT_MAX)
      return library_lacks(NOT_SUPPORTED, "a dimension or a leading dimension of more than %d",
                           INT_MAX);
  return SUCCESS;
}

int problem_size(const SolverHandle *handle, Problem problem, int *lwork) {
  return check_problem(handle, &problem) ?: GIVE(lwork, (int)workspace_length(&problem));
}

int problem_size_in_bytes(const SolverHandle *handle, Problem problem, size_t *on_device,
                          size_t *on_host) {
  return FIRST_FAILURE(check_problem(handle, &problem),
                       GIVE(on_device, workspace_length(&problem) * type_bytes(problem.a.type)),
                       GIVE(on_host, 0));
}

static Matrix operand_of_item(Computation *run, const Problem *problem, Matrix operand) {
  if (!problem->is_batched || !operand.name) return operand;
  int64_t stride = max(operand.column_step * operand.columns, operand.rows);
  return batch_item(run, operand, (Batching){problem->by_pointers, stride}, run->item);
}

static void write_info(Computation *run, Matrix info, int64_t value) {
  indices_write(run, info, 0, &value);
  computation_next_step(run);
}

static void run_problem(Computation *run, void *arguments) {
  const Problem *problem = arguments;
  Matrix workspace = problem->workspace;
  if (workspace.name) matrix_use(run, &workspace, WRITTEN);
  if (problem->has_one_info) write_info(run, problem->info, 0);
  computation_next_step(run);
  for (int64_t i = 0; i < (problem->is_batched ? problem->batch_count : 1) && !run->error; i++) {
    if (problem->is_batched) run->item = i;
    Problem item = *problem;
    item.a = operand_of_item(run, problem, problem->a);
    item.b = operand_of_item(run, problem, problem->b);
    item.c = operand_of_item(run, problem, problem->c);
    item.list = operand_of_item(run, problem, problem->list);
    item.info.offset = i;
    int info = problem->solve(run, &item);
    if (!problem->has_one_info) write_info(run, item.info, info);
    computation_next_step(run);
  }
}

static void tell_bad_place(Computation *run, void *arguments) {
  const Problem *problem = arguments;
  write_info(run, problem->info, -problem->bad_place);
}

int problem_issue(const SolverHandle *handle, Problem problem, int *info) {
  problem.info = vector("info", info, CUDA_R_32I, 1, 1);
  int status = check_problem(handle, &problem);
  if (status == INVALID_VALUE && problem.bad_place && info)
    (void)ISSUE(handle, tell_bad_place, problem);
  return status ?: ISSUE(handle, run_problem, problem);
}

LapackWork lapack_work_query(Computation *run, DataType type) {
  return (LapackWork){type, computation_scratch(run, 1, type_bytes(type)), -1};
}

bool lapack_work_grows(Computation *run, LapackWork *work) {
  if (work->length >= 0) return false;
  // A float may have rounded the length down.
  double wanted = creal(number_load(work->type, work->data)) * (1 + 0x1p-20) + 1;
  work->length = wanted < INT_MAX ? (int)wanted : INT_MAX;
  work->data = computation_scratch(run, work->length, type_bytes(work->type));
  return true;
}
