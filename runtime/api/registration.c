// The calls that the compiler emits: to register device code at start-up, and for <<<...>>>.
#include "interp/base/containers.h"
#include "interp/debugger/debugger.h"
#include "interp/memory/host_copies.h"
#include "runtime/api/api.h"
#include "runtime/jit/image.h"
#include "runtime/memory/binary.h"

EXPORT void **__cudaRegisterFatBinary(void *wrapper) {
  debugger_open_for_program(image_for_debugger); // so that its first prompt comes before main
  api_lock();
  Binary *binary = binary_register(wrapper);
  api_unlock();
  return (void **)binary;
}

EXPORT void __cudaRegisterFatBinaryEnd(void **binary) {
  api_lock();
  binary_complete((Binary *)binary);
  api_unlock();
}

// The module stays: work in flight and later destructors may need it, and a library that is loaded
// in the same place registers its own kernels over these.
EXPORT void __cudaUnregisterFatBinary(void **binary) {
  api_lock();
  binary_retire((Binary *)binary);
  host_copies_remove(binary);
  api_unlock();
}

EXPORT char __cudaInitModule(void **) { return true; }

EXPORT void __cudaRegisterFunction(void **binary, const char *stub, char *, const char *name, int,
                                   uint3 *, uint3 *, dim3 *, dim3 *, int *) {
  api_lock();
  binary_add_kernel((Binary *)binary, stub, name);
  api_unlock();
}

EXPORT void __cudaRegisterVar(void **binary, char *shadow, char *, const char *name, int,
                              size_t size, int constant, int) {
  api_lock();
  binary_add_variable((Binary *)binary, shadow, name, size, constant);
  api_unlock();
}

// Only nvcc emits this, and the first use of its binary asks for a rebuild.
EXPORT void __cudaRegisterManagedVar(void **binary, void **shadow, char *, const char *name, int,
                                     size_t size, int constant, int) {
  __cudaRegisterVar(binary, (char *)shadow, nullptr, name, false, size, constant, false);
}

typedef struct Configuration {
  dim3 grid, block;
  size_t shared_bytes;
  cudaStream_t stream;
} Configuration;

// A launch's arguments may themselves launch kernels. If one throws, its entry is never popped, so
// the stack is a ring.
static thread_local Configuration configurations[16];
static thread_local size_t configuration_count;

EXPORT unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                            cudaStream_t stream) {
  configurations[configuration_count++ % COUNT_OF(configurations)] =
      (Configuration){grid, block, shared_bytes, stream};
  return 0;
}

EXPORT cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                              cudaStream_t *stream) {
  host_thread()->in_chevrons = true;
  bool present = configuration_count;
  Configuration top = present ? configurations[--configuration_count % COUNT_OF(configurations)]
                              : (Configuration){};
  *grid = top.grid;
  *block = top.block;
  *shared_bytes = top.shared_bytes;
  *stream = top.stream;
  return api_note_error(present ? cudaSuccess : cudaErrorMissingConfiguration);
}
