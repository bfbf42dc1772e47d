// The driver API: modules and libraries. A module is a library that ends with its context.
#include "runtime/device/handle.h"
#include "runtime/driver/driver.h"

#include <stdlib.h>
#include <string.h>

#define LOAD_OPTIONS                                                                               \
  (CUjit_option *, compiler_options), (void **, compiler_values), (unsigned, compiler_count),      \
      (CUlibraryOption *, options), (void **, values), (unsigned, count)

static cudaError_t load_file(Binary **library, const char *path) {
  return cudaLibraryLoadFromFile(library, path, nullptr, nullptr, 0, nullptr, nullptr, 0);
}

static cudaError_t load_image(Binary **library, const void *image) {
  return cudaLibraryLoadData(library, image, nullptr, nullptr, 0, nullptr, nullptr, 0);
}

static cudaError_t give_to_context(CUmodule module) {
  handle_add(module, HANDLE_LIBRARY, device_current()->index);
  return cudaSuccess;
}

DRIVER_IN_CONTEXT(cuModuleLoad, (CUmodule *, module), (const char *, path)) {
  return load_file((Binary **)module, path) ?: DRIVER_LOCKED(give_to_context(*module));
}

DRIVER_IN_CONTEXT(cuModuleLoadData, (CUmodule *, module), (const void *, image)) {
  return load_image((Binary **)module, image) ?: DRIVER_LOCKED(give_to_context(*module));
}

// Programs print the compiler's logs, so those must be empty texts.
static cudaError_t clear_logs(unsigned count, const CUjit_option *options, void **values) {
  if (count && (!options || !values)) return cudaErrorInvalidValue;
  for (unsigned i = 0; i < count; i++) {
    bool is_log = options[i] == CU_JIT_INFO_LOG_BUFFER || options[i] == CU_JIT_ERROR_LOG_BUFFER;
    if (is_log && values[i]) *(char *)values[i] = '\0';
    if (options[i] == CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES ||
        options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES || options[i] == CU_JIT_WALL_TIME)
      values[i] = nullptr;
  }
  return cudaSuccess;
}

DRIVER_IN_CONTEXT(cuModuleLoadDataEx, (CUmodule *, module), (const void *, image),
                  (unsigned, count), (CUjit_option *, options), (void **, values)) {
  return clear_logs(count, options, values) ?: do_cuModuleLoadData(module, image);
}

DRIVER_IN_CONTEXT(cuModuleLoadFatBinary, (CUmodule *, module), (const void *, image)) {
  return do_cuModuleLoadData(module, image);
}

DRIVER(cuModuleUnload, (CUmodule, module)) { return cudaLibraryUnload((Binary *)module); }

DRIVER(cuModuleGetFunction, (CUfunction *, function), (CUmodule, module), (const char *, name)) {
  return cudaLibraryGetKernel((KernelSymbol **)function, (Binary *)module, name);
}

DRIVER(cuModuleGetFunctionCount, (unsigned *, count), (CUmodule, module)) {
  return cudaLibraryGetKernelCount(count, (Binary *)module);
}

DRIVER(cuModuleEnumerateFunctions, (CUfunction *, functions), (unsigned, count),
       (CUmodule, module)) {
  return cudaLibraryEnumerateKernels((KernelSymbol **)functions, count, (Binary *)module);
}

// The module of a library belongs to no context, and stands for its part in the current one.
static cudaError_t find_context(CUmodule module, Context **context) {
  return API_RESULT(context, handle_owner(module) ?: host_thread()->context);
}

DRIVER(cuModuleGetGlobal, (CUdeviceptr *, pointer), (size_t *, size), (CUmodule, module),
       (const char *, name)) {
  Context *owner = nullptr;
  cudaError_t error = DRIVER_LOCKED(find_context(module, &owner));
  return error
             ?: DRIVER_WITHIN(owner,
                              cudaLibraryGetGlobal((void **)pointer, size, (Binary *)module, name));
}

DRIVER(cuModuleGetLoadingMode, (CUmoduleLoadingMode *, mode)) {
  bool eager = strcmp(getenv("CUDA_MODULE_LOADING") ?: "", "EAGER") == 0;
  return API_RESULT(mode, eager ? CU_MODULE_EAGER_LOADING : CU_MODULE_LAZY_LOADING);
}

DRIVER(cuLibraryLoadData, (CUlibrary *, library), (const void *, image), LOAD_OPTIONS) {
  return clear_logs(compiler_count, compiler_options, compiler_values)
             ?: load_image(library, image);
}

DRIVER(cuLibraryLoadFromFile, (CUlibrary *, library), (const char *, path), LOAD_OPTIONS) {
  return clear_logs(compiler_count, compiler_options, compiler_values) ?: load_file(library, path);
}

DRIVER(cuLibraryUnload, (CUlibrary, library)) { return cudaLibraryUnload(library); }

DRIVER_IN_CONTEXT(cuLibraryGetModule, (CUmodule *, module), (CUlibrary, library)) {
  return cudaLibraryGetKernelCount(&(unsigned){}, library) ?: API_RESULT(module, (CUmodule)library);
}

DRIVER(cuLibraryGetKernel, (CUkernel *, kernel), (CUlibrary, library), (const char *, name)) {
  return cudaLibraryGetKernel(kernel, library, name);
}

DRIVER(cuLibraryGetKernelCount, (unsigned *, count), (CUlibrary, library)) {
  return cudaLibraryGetKernelCount(count, library);
}

DRIVER(cuLibraryEnumerateKernels, (CUkernel *, kernels), (unsigned, count), (CUlibrary, library)) {
  return cudaLibraryEnumerateKernels(kernels, count, library);
}

DRIVER_IN_CONTEXT(cuLibraryGetGlobal, (CUdeviceptr *, pointer), (size_t *, size),
                  (CUlibrary, library), (const char *, name)) {
  return cudaLibraryGetGlobal((void **)pointer, size, library, name);
}

DRIVER(cuLibraryGetManaged, (CUdeviceptr *, pointer), (size_t *, size), (CUlibrary, library),
       (const char *, name)) {
  return cudaLibraryGetManaged((void **)pointer, size, library, name);
}
