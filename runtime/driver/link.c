// The driver API: linking device code. An input's contents tell its kind, whatever the program
// says.
#include "runtime/jit/link.h"

#include "interp/base/containers.h"
#include "runtime/device/handle.h"
#include "runtime/driver/driver.h"

// A buffer of the program's, and the option that gives its size and is then told how much is used.
typedef struct Log {
  char *buffer;
  size_t capacity;
  void **used;
} Log;

struct CUlinkState_st {
  Link link;
  Log information, errors;
};

static void take_size(Log *log, void **value) {
  log->capacity = (unsigned)(uintptr_t)*value;
  log->used = value;
}

static void write_log(const Log *log, const char *message) {
  if (!log->buffer || !log->capacity) return;
  snprintf(log->buffer, log->capacity, "%s", message);
  *log->used = (void *)strlen(log->buffer);
}

// The other options steer only the making of machine code.
static void take_option(CUlinkState state, CUjit_option option, void **value) {
  unsigned number = (unsigned)(uintptr_t)*value;
  switch (option) {
  case CU_JIT_INFO_LOG_BUFFER: state->information.buffer = *value; break;
  case CU_JIT_ERROR_LOG_BUFFER: state->errors.buffer = *value; break;
  case CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES: take_size(&state->information, value); break;
  case CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: take_size(&state->errors, value); break;
  case CU_JIT_WALL_TIME: *value = nullptr; break;
  case CU_JIT_TARGET:
    link_add_option(&state->link, "-arch=sm_%u%s", number % CU_COMPUTE_ACCELERATED_TARGET_BASE,
                    number / CU_COMPUTE_ACCELERATED_TARGET_BASE == 1 ? "a" : "");
    break;
  default: break;
  }
}

static cudaError_t check_options(unsigned count, const CUjit_option *options, void **values) {
  if (count && (!options || !values)) return cudaErrorInvalidValue;
  for (unsigned i = 0; i < count; i++)
    if ((unsigned)options[i] >= CU_JIT_NUM_OPTIONS) return cudaErrorInvalidValue;
  return cudaSuccess;
}

static cudaError_t check_state(CUlinkState state) {
  return DRIVER_LOCKED_ALWAYS(handle_is(state, HANDLE_LINK) ? cudaSuccess
                                                            : cudaErrorInvalidResourceHandle);
}

// Returns the error if the step has failed.
static cudaError_t conclude(CUlinkState state, bool succeeded, cudaError_t error) {
  const char *log = state->link.result.log ?: "";
  write_log(&state->information, succeeded ? log : "");
  write_log(&state->errors, succeeded ? "" : log);
  if (succeeded) return cudaSuccess;
  return call_fails(error, "print the buffer of CU_JIT_ERROR_LOG_BUFFER", "%.*s",
                    (int)strcspn(log, "\n"), log);
}

DRIVER_IN_CONTEXT(cuLinkCreate, (unsigned, count), (CUjit_option *, options), (void **, values),
                  (CUlinkState *, created)) {
  cudaError_t error = check_options(count, options, values) ?: API_RESULT(created, nullptr);
  if (error) return error;
  CUlinkState state = *created = allocate_zeroed(1, sizeof *state);
  for (unsigned i = 0; i < count; i++) take_option(state, options[i], &values[i]);
  conclude(state, true, cudaSuccess);
  return DRIVER_LOCKED_ALWAYS((handle_add(state, HANDLE_LINK, HANDLE_NO_DEVICE), cudaSuccess));
}

DRIVER(cuLinkAddData, (CUlinkState, state), (CUjitInputType, type), (void *, data), (size_t, size),
       (const char *, name), (unsigned, count), (CUjit_option *, options), (void **, values)) {
  cudaError_t error = check_state(state) ?: check_options(count, options, values);
  if (error) return error;
  if (!data || !size || (unsigned)type >= CU_JIT_NUM_INPUT_TYPES) return cudaErrorInvalidValue;
  link_add_data(&state->link, name, data, size, type == CU_JIT_INPUT_LIBRARY);
  return cudaSuccess;
}

DRIVER(cuLinkAddFile, (CUlinkState, state), (CUjitInputType, type), (const char *, path),
       (unsigned, count), (CUjit_option *, options), (void **, values)) {
  cudaError_t error = check_state(state) ?: check_options(count, options, values);
  if (error) return error;
  if (!path || (unsigned)type >= CU_JIT_NUM_INPUT_TYPES) return cudaErrorInvalidValue;
  return conclude(state, link_add_file(&state->link, path, type == CU_JIT_INPUT_LIBRARY),
                  cudaErrorFileNotFound);
}

DRIVER(cuLinkComplete, (CUlinkState, state), (void **, image), (size_t *, size)) {
  cudaError_t error = check_state(state) ?: API_RESULT(image, nullptr);
  if (!error) error = conclude(state, link_complete(&state->link), cudaErrorInvalidPtx);
  if (error) return error;
  *image = state->link.result.image.data;
  // With the closing zero, so that a copy of this many bytes can be loaded.
  if (size) *size = state->link.result.image.size + 1;
  return cudaSuccess;
}

DRIVER(cuLinkDestroy, (CUlinkState, state)) {
  cudaError_t error =
      check_state(state) ?: DRIVER_LOCKED_ALWAYS((handle_remove(state), cudaSuccess));
  if (error) return error;
  link_clear(&state->link);
  free(state);
  return cudaSuccess;
}
