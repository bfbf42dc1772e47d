// Defines the entry points of the driver API, with parameters as in api.h. A body runs without the
// API lock and calls the runtime, whose error codes and handles are the driver's too.
#pragma once

#include "runtime/api/api.h"

#include <cuda.h>

static inline void driver_enter(const char *name, bool per_thread_default) {
  host_thread()->in_driver = name;
  host_thread()->per_thread_default = per_thread_default;
}

// The driver's code for one of the runtime's.
CUresult driver_leave(cudaError_t error);

// cuda.h's macros add the version to `symbol`.
#define DRIVER_ENTRY(symbol, text, body, per_thread_default, ...)                                  \
  static cudaError_t body(API_EACH(API_DECLARE, __VA_ARGS__));                                     \
  EXPORT CUresult symbol(API_EACH(API_DECLARE, __VA_ARGS__)) {                                     \
    driver_enter(text, per_thread_default);                                                        \
    return driver_leave(body(API_EACH(API_PASS, __VA_ARGS__)));                                    \
  }
#define DRIVER_DEFINITION(symbol, text, body, ...)                                                 \
  DRIVER_ENTRY(symbol, text, body, false, __VA_ARGS__)                                             \
  static cudaError_t body(API_EACH(API_DECLARE, __VA_ARGS__))
#define DRIVER_WITH_TWIN(symbol, suffix, text, body, ...)                                          \
  DRIVER_ENTRY(symbol##suffix, text, body, true, __VA_ARGS__)                                      \
  DRIVER_DEFINITION(symbol, text, body, __VA_ARGS__)

#define DRIVER(name, ...) DRIVER_DEFINITION(name, #name, do_##name, __VA_ARGS__)
// With a twin, as in api.h.
#define DRIVER_PTDS(name, ...) DRIVER_WITH_TWIN(name, _ptds, #name, do_##name, __VA_ARGS__)
#define DRIVER_PTSZ(name, ...) DRIVER_WITH_TWIN(name, _ptsz, #name, do_##name, __VA_ARGS__)

// Evaluates the expression as a call of the runtime's would be, under the API lock.
#define DRIVER_LOCKED(expression) api_leave(api_enter(nullptr, CALL_NEEDS_DEVICE) ?: (expression))

// Evaluates the expression with another device as the current one.
#define DRIVER_ON(other, expression)                                                               \
  ({                                                                                               \
    int current = host_thread()->device;                                                           \
    cudaError_t result = cudaSetDevice(other) ?: (expression);                                     \
    host_thread()->device = current;                                                               \
    result;                                                                                        \
  })

// Each device has one context, the runtime's own.
static inline CUcontext device_context(int device) { return (CUcontext)device_at(device); }
cudaError_t context_device(CUcontext context, int *device);
