// A call of one of cuSOLVER's dense routines. Each routine has a function that describes the
// problem from its arguments. Its bufferSize function, its 64-bit form and its batched form all
// start from that description.
#pragma once

#include "runtime/libraries/cusolver/handle.h"
#include "runtime/libraries/indices.h"
#include "runtime/libraries/openblas.h"

typedef struct Problem Problem;
struct Problem {
  // Uses the operands, calls LAPACK, and returns its info. It gets a copy for each item.
  int (*solve)(Computation *run, Problem *item);
  Matrix a, b, c;  // those that a routine lacks have no name
  Matrix list;     // pivots, reflectors' factors, eigenvalues or singular values
  char options[2]; // LAPACK's letters

  int bad_place;    // of the first bad argument after the handle, counted from 1; or 0
  const char *need; // what that argument fails to meet

  bool is_batched, by_pointers; // otherwise the items of a batch lie end to end
  bool has_one_info;            // that is always 0, since the routine cannot fail
  int64_t batch_count;
  Matrix workspace, info;
};

// Notes the first condition that fails. The place is that in the function of 32 bits.
#define EXPECT(problem, place, condition) problem_expect(&(problem), place, condition, #condition)
void problem_expect(Problem *problem, int place, bool holds, const char *need);

static inline int64_t max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t min(int64_t a, int64_t b) { return a < b ? a : b; }

// LAPACK's letter for a value of an enumeration, or 0 if there is none.
char option_letter(const char *letters, unsigned value);

Problem batch_of(Problem problem, int64_t batchSize, int place, bool by_pointers);

// The 64-bit functions name the type of each operand. This holds `type` to that of A, or if
// `is_real` to its real part.
Problem with_type(Problem problem, DataType type, bool is_real);
// Checks what all of them take.
Problem widened(Problem problem, const void *params, DataType computeType);

// These check the handle and the problem, and return a status.
int problem_size(const SolverHandle *handle, Problem problem, int *lwork);
int problem_size_in_bytes(const SolverHandle *handle, Problem problem, size_t *on_device,
                          size_t *on_host);
// `info` is on the device.
int problem_issue(const SolverHandle *handle, Problem problem, int *info);

// Each gives the problem its workspace, and notes it if that is smaller than was asked for.
Problem with_workspace(Problem problem, void *work, int64_t lwork, int place);
Problem with_buffer(Problem problem, void *bufferOnDevice, size_t workspaceInBytesOnDevice);
// In elements. cusim does not use it, and asks for one that grows with the problem only so that a
// program's mistakes in sizing it show.
int64_t workspace_length(const Problem *problem);

// Defines a function and its bufferSize function, where they start with the same parameters.
// `problem` is an expression that describes it from those, and `place` is that of lwork.
#define NARROW_FORM(name, problem, place, ...)                                                     \
  EXPORT int cusolverDn##name##_bufferSize(SolverHandle *handle, __VA_ARGS__, int *lwork) {        \
    LIBRARY_CALL(__func__);                                                                        \
    return problem_size(handle, problem, lwork);                                                   \
  }                                                                                                \
  EXPORT int cusolverDn##name(SolverHandle *handle, __VA_ARGS__, void *work, int lwork,            \
                              int *info) {                                                         \
    LIBRARY_CALL(__func__);                                                                        \
    return problem_issue(handle, with_workspace(problem, work, lwork, place), info);               \
  }

// The parameters that end each 64-bit function and its bufferSize function.
#define BUFFERS void *bufferOnDevice, size_t deviceBytes, void *, size_t, int *info
#define BUFFER_SIZES size_t *deviceBytes, size_t *hostBytes

// NARROW_FORM for those.
#define WIDE_FORM(name, problem, ...)                                                              \
  EXPORT int cusolverDnX##name##_bufferSize(SolverHandle *handle, void *params, __VA_ARGS__,       \
                                            DataType computeType, BUFFER_SIZES) {                  \
    LIBRARY_CALL(__func__);                                                                        \
    Problem call = widened(problem, params, computeType);                                          \
    return problem_size_in_bytes(handle, call, deviceBytes, hostBytes);                            \
  }                                                                                                \
  EXPORT int cusolverDnX##name(SolverHandle *handle, void *params, __VA_ARGS__,                    \
                               DataType computeType, BUFFERS) {                                    \
    LIBRARY_CALL(__func__);                                                                        \
    Problem call = widened(problem, params, computeType);                                          \
    return problem_issue(handle, with_buffer(call, bufferOnDevice, deviceBytes), info);            \
  }

// A matrix, and an integer, as LAPACK takes them.
#define INT(value) ((int[]){(int)(value)})
#define WITH_STEP(matrix) (matrix).data, INT(max((matrix).column_step, 1))

// LAPACK's own workspace. A routine is first called with a length of -1, to write in the first
// element how much it would like.
typedef struct LapackWork {
  DataType type;
  void *data;
  int length;
} LapackWork;

LapackWork lapack_work_query(Computation *run, DataType type);
// True, after allocating that much, if it was a query. So a routine is called in a do-while loop.
bool lapack_work_grows(Computation *run, LapackWork *work);
