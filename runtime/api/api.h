// Defines the entry points of the API. A definition names each parameter as (type, name):
//
//     API(cudaGetDevice, (int *, device)) { ... return cudaSuccess; }
//
// The body runs under the API lock, and an error that it returns becomes the thread's last error.
// The compiler checks each signature against NVIDIA's declaration.
#pragma once

#include "runtime/device/context.h"
#include "runtime/device/failed_call.h"

#define EXPORT [[gnu::visibility("default")]]

typedef enum CallTraits {
  CALL_NEEDS_DEVICE = 1,       // it acts on the current context, and fails with its sticky error
  CALL_PER_THREAD_DEFAULT = 2, // stream 0 is the thread's own
} CallTraits;

// The body is skipped if this returns an error. Either way api_leave must follow.
cudaError_t api_enter(const char *name, unsigned traits);
// Returns its argument.
cudaError_t api_leave(cudaError_t error);
cudaError_t api_note_error(cudaError_t error);
cudaError_t api_refuse_in_callback(void);

// The driver API needs cuInit first, which any call of the runtime's makes for the program.
void api_initialize(void);
bool api_is_initialized(void);

// Stores a result through a pointer that the program gave.
#define API_RESULT(pointer, value)                                                                 \
  ((pointer) ? (*(pointer) = (value), cudaSuccess)                                                 \
             : call_is_given_null(cudaErrorInvalidValue, "result pointer"))

#define API_DECLARE(type, name) [[maybe_unused]] typeof(type) name
#define API_PASS(type, name) name
#define API_EACH_1(f, a) f a
#define API_EACH_2(f, a, ...) f a, API_EACH_1(f, __VA_ARGS__)
#define API_EACH_3(f, a, ...) f a, API_EACH_2(f, __VA_ARGS__)
#define API_EACH_4(f, a, ...) f a, API_EACH_3(f, __VA_ARGS__)
#define API_EACH_5(f, a, ...) f a, API_EACH_4(f, __VA_ARGS__)
#define API_EACH_6(f, a, ...) f a, API_EACH_5(f, __VA_ARGS__)
#define API_EACH_7(f, a, ...) f a, API_EACH_6(f, __VA_ARGS__)
#define API_EACH_8(f, a, ...) f a, API_EACH_7(f, __VA_ARGS__)
#define API_EACH_9(f, a, ...) f a, API_EACH_8(f, __VA_ARGS__)
#define API_EACH_10(f, a, ...) f a, API_EACH_9(f, __VA_ARGS__)
#define API_EACH_11(f, a, ...) f a, API_EACH_10(f, __VA_ARGS__)
#define API_EACH_12(f, a, ...) f a, API_EACH_11(f, __VA_ARGS__)
#define API_PICK(a, b, c, d, e, f, g, h, i, j, k, l, count, ...) API_EACH_##count
#define API_EACH(f, ...)                                                                           \
  __VA_OPT__(API_PICK(__VA_ARGS__, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1)(f, __VA_ARGS__))

#define API_BODY(name, ...) static cudaError_t do_##name(API_EACH(API_DECLARE, __VA_ARGS__))
#define API_ENTRY(symbol, name, traits, ...)                                                       \
  API_BODY(name, __VA_ARGS__);                                                                     \
  EXPORT cudaError_t symbol(API_EACH(API_DECLARE, __VA_ARGS__)) {                                  \
    return api_leave(api_enter(#name, traits) ?: do_##name(API_EACH(API_PASS, __VA_ARGS__)));      \
  }

#define API(name, ...)                                                                             \
  API_ENTRY(name, name, CALL_NEEDS_DEVICE, __VA_ARGS__) API_BODY(name, __VA_ARGS__)

// A call that needs no context, and works after a fault too.
#define API_ALWAYS(name, ...) API_ENTRY(name, name, 0, __VA_ARGS__) API_BODY(name, __VA_ARGS__)

// With the twin that --default-stream per-thread selects: of a call that uses the default stream,
// and of one that takes a stream.
#define API_PTDS(name, ...)                                                                        \
  API_ENTRY(name##_ptds, name, CALL_NEEDS_DEVICE | CALL_PER_THREAD_DEFAULT, __VA_ARGS__)           \
  API(name, __VA_ARGS__)
#define API_ALWAYS_PTSZ(name, ...)                                                                 \
  API_ENTRY(name##_ptsz, name, CALL_PER_THREAD_DEFAULT, __VA_ARGS__) API_ALWAYS(name, __VA_ARGS__)
#define API_PTSZ(name, ...)                                                                        \
  API_ENTRY(name##_ptsz, name, CALL_NEEDS_DEVICE | CALL_PER_THREAD_DEFAULT, __VA_ARGS__)           \
  API(name, __VA_ARGS__)
