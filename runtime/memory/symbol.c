// Finds a symbol's variable, and tells the usual mistakes apart.
#include "runtime/memory/symbol.h"

#include "interp/run/run.h"
#include "runtime/device/failed_call.h"
#include "runtime/memory/allocation.h"
#include "runtime/memory/binary.h"
#include "runtime/memory/host_frames.h"

// The C++ overloads take a reference. So given `&gain`, they pass on the address of a temporary
// that holds that pointer.
[[clang::no_sanitize("address")]] static const void *pointer_passed_as(const void *symbol) {
  uint64_t address = (uint64_t)symbol;
  bool is_temporary = address % sizeof symbol == 0 && thread_stack_holds(address) &&
                      address > (uint64_t)__builtin_frame_address(0);
  return is_temporary ? *(const void *const *)symbol : symbol;
}

static cudaError_t explain(cudaError_t error, const void *passed) {
  char *address;
  size_t size;
  if (!variable_find(passed, device_current(), &address, &size))
    return call_fails(error, "pass the variable itself, with no & and no cast",
                      "it is given the address of the symbol, and not the symbol");
  if (allocation_at(passed))
    return call_fails(error, "use cudaMemcpy for memory that you have a device pointer to",
                      "it is given a pointer to device memory, and not a symbol");
  return call_fails(error, "pass the variable itself, not its name in quotes or a part of it",
                    "its symbol is no __device__, __constant__ or __managed__ variable");
}

cudaError_t symbol_find(const void *symbol, char **address, size_t *size) {
  cudaError_t error = variable_find(symbol, device_current(), address, size);
  return error && run_options()->checks ? explain(error, pointer_passed_as(symbol)) : error;
}
