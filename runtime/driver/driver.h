// Defines the entry points of the driver API, with parameters as in api.h. A body runs without the
// API lock and calls the runtime, whose error codes and handles are the driver's too.
#pragma once

#include "runtime/api/api.h"

#include <cuda.h>

// What must be so before a function's body runs. A default stream asks for a context by itself.
typedef enum DriverNeeds { NEEDS_NOTHING, NEEDS_INIT, NEEDS_CONTEXT } DriverNeeds;

// The body is skipped if this returns an error. Either way driver_leave must follow.
cudaError_t driver_enter(const char *name, DriverNeeds needs, bool per_thread_default);
// The driver's code for one of the runtime's.
CUresult driver_leave(cudaError_t error);

// cuda.h's macros add the version to `symbol`.
#define DRIVER_ENTRY(symbol, text, body, needs, per_thread_default, ...)                           \
  static cudaError_t body(API_EACH(API_DECLARE, __VA_ARGS__));                                     \
  EXPORT CUresult symbol(API_EACH(API_DECLARE, __VA_ARGS__)) {                                     \
    return driver_leave(driver_enter(text, needs, per_thread_default)                              \
                            ?: body(API_EACH(API_PASS, __VA_ARGS__)));                             \
  }
#define DRIVER_DEFINITION(symbol, text, body, needs, ...)                                          \
  DRIVER_ENTRY(symbol, text, body, needs, false, __VA_ARGS__)                                      \
  static cudaError_t body(API_EACH(API_DECLARE, __VA_ARGS__))
#define DRIVER_WITH_TWIN(symbol, suffix, text, body, ...)                                          \
  DRIVER_ENTRY(symbol##suffix, text, body, NEEDS_INIT, true, __VA_ARGS__)                          \
  DRIVER_DEFINITION(symbol, text, body, NEEDS_INIT, __VA_ARGS__)

#define DRIVER(name, ...) DRIVER_DEFINITION(name, #name, do_##name, NEEDS_INIT, __VA_ARGS__)
#define DRIVER_BEFORE_INIT(name, ...)                                                              \
  DRIVER_DEFINITION(name, #name, do_##name, NEEDS_NOTHING, __VA_ARGS__)
#define DRIVER_IN_CONTEXT(name, ...)                                                               \
  DRIVER_DEFINITION(name, #name, do_##name, NEEDS_CONTEXT, __VA_ARGS__)
// With a twin, as in api.h.
#define DRIVER_PTDS(name, ...) DRIVER_WITH_TWIN(name, _ptds, #name, do_##name, __VA_ARGS__)
#define DRIVER_PTSZ(name, ...) DRIVER_WITH_TWIN(name, _ptsz, #name, do_##name, __VA_ARGS__)

// Evaluates the expression as a call of the runtime's would be, under the API lock.
#define DRIVER_LOCKED(expression) api_leave(api_enter(nullptr, CALL_NEEDS_DEVICE) ?: (expression))
// The same, after a fault too.
#define DRIVER_LOCKED_ALWAYS(expression) api_leave(api_enter(nullptr, 0) ?: (expression))

// Evaluates the expression with another context as the current one.
#define DRIVER_WITHIN(other, expression)                                                           \
  ({                                                                                               \
    Context *own = host_thread()->context;                                                         \
    host_thread()->context = (other);                                                              \
    cudaError_t result = (expression);                                                             \
    host_thread()->context = own;                                                                  \
    result;                                                                                        \
  })

// These take the API lock.

// The error for a context that the program names, unless it is active.
cudaError_t driver_check_context(const Context *context);
// The same for a parameter in which null stands for the current context, which it then fills in.
cudaError_t driver_resolve_context(Context **context);
cudaError_t driver_stream_context(CUstream handle, Context **context);
