// The driver API: modules and libraries. A module is a library, so it serves every device.
#include "runtime/driver/driver.h"

#include <stdlib.h>
#include <string.h>

#define LOAD_OPTIONS                                                                               \
  (CUjit_option *, compiler_options), (void **, compiler_values), (unsigned, compiler_count),      \
      (CUlibraryOption *, options), (void **, values), (unsigned, count)

DRIVER(cuModuleLoad, (CUmodule *, module), (const char *, path)) {
  return cudaLibraryLoadFromFile((Binary **)module, path, nullptr, nullptr, 0, nullptr, nullptr, 0);
}

DRIVER(cuModuleLoadData, (CUmodule *, module), (const void *, image)) {
  return cudaLibraryLoadData((Binary **)module, image, nullptr, nullptr, 0, nullptr, nullptr, 0);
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

DRIVER(cuModuleLoadDataEx, (CUmodule *, module), (const void *, image), (unsigned, count),
       (CUjit_option *, options), (void **, values)) {
  return clear_logs(count, options, values) ?: do_cuModuleLoadData(module, image);
}

DRIVER(cuModuleLoadFatBinary, (CUmodule *, module), (const void *, image)) {
  return do_cuModuleLoadData(module, image);
}

DRIVER(cuModuleUnload, (CUmodule, module)) { return cudaLibraryUnload((Binary *)module); }

DRIVER(cuModuleGetFunction, (CUfunction *, function), (CUmodule, module), (const char *, name)) {
  return cudaLibraryGetKernel((KernelSymbol **)function, (Binary *)module, name);
}

DRIVER(cuModuleGetGlobal, (CUdeviceptr *, pointer), (size_t *, size), (CUmodule, module),
       (const char *, name)) {
  return cudaLibraryGetGlobal((void **)pointer, size, (Binary *)module, name);
}

DRIVER(cuModuleGetLoadingMode, (CUmoduleLoadingMode *, mode)) {
  bool eager = strcmp(getenv("CUDA_MODULE_LOADING") ?: "", "EAGER") == 0;
  return API_RESULT(mode, eager ? CU_MODULE_EAGER_LOADING : CU_MODULE_LAZY_LOADING);
}

DRIVER(cuLibraryLoadData, (CUlibrary *, library), (const void *, image), LOAD_OPTIONS) {
  return do_cuModuleLoadDataEx((CUmodule *)library, image, compiler_count, compiler_options,
                               compiler_values);
}

DRIVER(cuLibraryLoadFromFile, (CUlibrary *, library), (const char *, path), LOAD_OPTIONS) {
  return clear_logs(compiler_count, compiler_options, compiler_values)
             ?: do_cuModuleLoad((CUmodule *)library, path);
}

DRIVER(cuLibraryUnload, (CUlibrary, library)) { return cudaLibraryUnload(library); }

DRIVER(cuLibraryGetModule, (CUmodule *, module), (CUlibrary, library)) {
  return cudaLibraryGetKernelCount(&(unsigned){}, library) ?: API_RESULT(module, (CUmodule)library);
}

DRIVER(cuLibraryGetKernel, (CUkernel *, kernel), (CUlibrary, library), (const char *, name)) {
  return cudaLibraryGetKernel(kernel, library, name);
}

DRIVER(cuLibraryGetGlobal, (CUdeviceptr *, pointer), (size_t *, size), (CUlibrary, library),
       (const char *, name)) {
  return cudaLibraryGetGlobal((void **)pointer, size, library, name);
}

DRIVER(cuLibraryGetManaged, (CUdeviceptr *, pointer), (size_t *, size), (CUlibrary, library),
       (const char *, name)) {
  return cudaLibraryGetManaged((void **)pointer, size, library, name);
}
