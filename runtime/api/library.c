// Library management: device code that the program loads while it runs.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "runtime/api/api.h"
#include "runtime/device/handle.h"
#include "runtime/memory/binary.h"
#include "runtime/stream/stream.h"

#include <stdio.h>
#include <sys/stat.h>

// Nothing is compiled at run time, so no option has anything to steer.
#define LOAD_OPTIONS                                                                               \
  (enum cudaJitOption *, compiler_options), (void **, compiler_values),                            \
      (unsigned, compiler_count), (enum cudaLibraryOption *, options), (void **, values),          \
      (unsigned, count)

static cudaError_t load(Binary **library, const char *image, size_t size) {
  *library = nullptr;
  cudaError_t error = binary_load(image, size, library);
  if (!error) handle_add(*library, HANDLE_LIBRARY, HANDLE_NO_DEVICE);
  return error;
}

API(cudaLibraryLoadData, (cudaLibrary_t *, library), (const void *, image), LOAD_OPTIONS) {
  return library && image ? load(library, image, SIZE_MAX) : cudaErrorInvalidValue;
}

API(cudaLibraryLoadFromFile, (cudaLibrary_t *, library), (const char *, path), LOAD_OPTIONS) {
  if (!library || !path) return cudaErrorInvalidValue;
  FILE *file = fopen(path, "re");
  if (!file)
    return call_fails(cudaErrorFileNotFound, "check the path, and the working directory",
                      "it cannot open %s", path);
  struct stat status;
  size_t size = fstat(fileno(file), &status) ? 0 : (size_t)status.st_size;
  char *image = allocate_zeroed(size + 1, 1);
  cudaError_t error = load(library, image, fread(image, 1, size, file));
  free(image);
  fclose(file);
  return error;
}

static cudaError_t refuse_name(const char *name) {
  return call_fails(cudaErrorSymbolNotFound, "declare it extern \"C\", or give its mangled name",
                    "the module has nothing of that kind called %s", name);
}

static cudaError_t check_library(const Binary *library) {
  return handle_is(library, HANDLE_LIBRARY) ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

typedef struct CodeHold {
  Work work;
  DeviceCode *code;
} CodeHold;

static void release_code(Work *work) { device_code_release(((CodeHold *)work)->code); }

// A copy, or another module's kernel, may have been given a variable's address.
static void keep_variables_for_queued_work(const Binary *library, Device *device) {
  DeviceCode *code = binary_hold_variables(library, device);
  if (!code) return;
  Work *hold = work_create(sizeof(CodeHold), WORK_INLINE, release_code);
  ((CodeHold *)hold)->code = code;
  streams_submit_after_all(device, hold);
  work_release(hold);
}

API(cudaLibraryUnload, (cudaLibrary_t, library)) {
  if (check_library(library)) return cudaErrorInvalidValue;
  handle_remove(library);
  for (int i = 0; i < device_count(); i++) keep_variables_for_queued_work(library, device_at(i));
  binary_unload(library);
  return cudaSuccess;
}

// clang marks the symbol of what is static with an L. NVIDIA's compilers do not.
static bool is_called(const char *symbol, const char *name) {
  return !strcmp(symbol, name) ||
         (starts_with(symbol, "_ZL") && starts_with(name, "_Z") && !strcmp(symbol + 3, name + 2));
}

API(cudaLibraryGetKernel, (cudaKernel_t *, kernel), (cudaLibrary_t, library),
    (const char *, name)) {
  cudaError_t error = name ? check_library(library) : cudaErrorInvalidValue;
  if (error) return error;
  KernelSymbol *const *all = binary_kernels(library);
  for (size_t i = 0; i < arrlenu(all); i++)
    if (is_called(all[i]->name, name)) return API_RESULT(kernel, all[i]);
  return refuse_name(name);
}

API(cudaLibraryGetKernelCount, (unsigned *, count), (cudaLibrary_t, library)) {
  return check_library(library) ?: API_RESULT(count, (unsigned)arrlenu(binary_kernels(library)));
}

API(cudaLibraryEnumerateKernels, (cudaKernel_t *, kernels), (unsigned, count),
    (cudaLibrary_t, library)) {
  cudaError_t error = kernels ? check_library(library) : cudaErrorInvalidValue;
  for (size_t i = 0; !error && i < count && i < arrlenu(binary_kernels(library)); i++)
    kernels[i] = binary_kernels(library)[i];
  return error;
}

static cudaError_t get_variable(void **pointer, size_t *size, Binary *library, const char *name,
                                bool must_be_managed) {
  cudaError_t error = name && (pointer || size) ? check_library(library) : cudaErrorInvalidValue;
  if (error) return error;
  char *if_static = format_string("_ZL%zu%s", strlen(name), name);
  const Object *object = binary_variable(library, name) ?: binary_variable(library, if_static);
  free(if_static);
  if (!object || (must_be_managed && object->kind != OBJECT_MANAGED)) return refuse_name(name);
  if (pointer) *pointer = (void *)object->address;
  if (size) *size = object->size;
  return cudaSuccess;
}

API(cudaLibraryGetGlobal, (void **, pointer), (size_t *, size), (cudaLibrary_t, library),
    (const char *, name)) {
  return get_variable(pointer, size, library, name, false);
}

API(cudaLibraryGetManaged, (void **, pointer), (size_t *, size), (cudaLibrary_t, library),
    (const char *, name)) {
  return get_variable(pointer, size, library, name, true);
}
