// What the stand-ins for NVIDIA's host libraries have in common. A function that computes does so
// in two halves:
//
//     static void scale(Computation *run, void *arguments) {   // when its stream's turn comes
//       Scaling *call = arguments;
//       Number alpha = scalar_value(run, &call->alpha);
//       if (!matrix_use(run, &call->x, UPDATED)) return;
//       ...
//     }
//
//     EXPORT Status exampleScale(Handle *handle, int n, const float *alpha, float *x) {
//       LIBRARY_CALL(__func__);                                // at once
//       if (n < 0) return library_refuse(INVALID_VALUE, "n is negative");
//       Scaling call = {.x = vector("x", x, CUDA_R_32F, n, 1)};
//       if (!scalar_take(&call.alpha, "alpha", alpha, CUDA_R_32F, false)) return INVALID_VALUE;
//       return library_issue(handle->stream, scale, &call, sizeof call) ? FAILED : SUCCESS;
//     }
//
// NVIDIA's headers for these libraries may be absent when cusim is built. So each stand-in declares
// the constants that it needs, and its tests, which do include the headers, hold it to them.
#pragma once

#include "runtime/api/api.h"
#include "runtime/libraries/number.h"
#include "runtime/memory/computation.h"

// Holds the API lock until the function returns, so that function must not call another that is
// exported. Findings give the name without any "_v2".
#define LIBRARY_CALL(name)                                                                         \
  [[gnu::cleanup(library_leave), maybe_unused]] cudaError_t entry_error = library_enter(name)
cudaError_t library_enter(const char *name);
void library_leave(const cudaError_t *entry_error);

// Returns the status. Under --check it also warns that the call is refused, and why.
[[gnu::format(printf, 2, 3)]] int library_refuse(int status, const char *reason, ...);

// The first of up to seven statuses that is not 0. Those after it are not evaluated.
#define FIRST_FAILURE(a, ...) ((a)__VA_OPT__(?: FIRST_OF_SIX(__VA_ARGS__)))
#define FIRST_OF_SIX(a, ...) (a) __VA_OPT__(?: FIRST_OF_FIVE(__VA_ARGS__))
#define FIRST_OF_FIVE(a, ...) (a) __VA_OPT__(?: FIRST_OF_FOUR(__VA_ARGS__))
#define FIRST_OF_FOUR(a, ...) (a) __VA_OPT__(?: FIRST_OF_THREE(__VA_ARGS__))
#define FIRST_OF_THREE(a, ...) (a) __VA_OPT__(?: FIRST_OF_TWO(__VA_ARGS__))
#define FIRST_OF_TWO(a, ...) (a) __VA_OPT__(?: LAST_STATUS(__VA_ARGS__))
#define LAST_STATUS(a) (a)

// Reports [unsupported], for "cublasGemmEx with" what the text says. In Python it returns the
// status.
[[nodiscard, gnu::format(printf, 2, 3)]] int library_lacks(int status, const char *what, ...);

// Handles, plans and descriptors. They are zeroed at first. Each kind has one of these, so that a
// stale or mistaken pointer is an error and not a crash.
typedef struct HandleType {
  size_t size;
} HandleType;

void *library_create(const HandleType *type);
bool library_has(const HandleType *type, const void *object);
bool library_destroy(const HandleType *type, void *object); // false if there is no such object

// Queues `compute`, or adds it to the graph that is being captured, with a copy of the arguments.
// A graph may run that copy many times. Returns the reason if the stream or the device refuses.
typedef void Compute(Computation *run, void *arguments);
cudaError_t library_issue(cudaStream_t handle, Compute *compute, const void *arguments,
                          size_t size);
// The same, and waits for it. So the arguments may point into the caller's stack.
cudaError_t library_issue_and_wait(cudaStream_t handle, Compute *compute, const void *arguments,
                                   size_t size);

// Whether work in the stream now goes into a graph.
bool library_is_captured(cudaStream_t handle);

// Waits for all of the current device's work, as destroying some handles does.
void library_await_device(void);

// False, after a finding, if the host is to use this argument and it points to device memory.
bool library_host_can_use(const char *name, const void *pointer);

// A number that is passed by pointer. On the host it is read at the call, and on the device when
// the work runs.
typedef struct Scalar {
  const char *name;
  const void *on_device; // or null, and then the value is known
  DataType type;
  Number value;
} Scalar;

// False if the pointer is null; or, after a finding, if the host cannot read it.
bool scalar_take(Scalar *scalar, const char *name, const void *pointer, DataType type,
                 bool is_on_device);
// Each step that depends on the scalar should ask for it.
Number scalar_value(Computation *run, const Scalar *scalar);
