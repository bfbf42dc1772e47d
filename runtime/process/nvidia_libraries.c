// NVIDIA's libraries know nothing of the simulated device. A program that calls one is told that
// there is no GPU, and may well take that for a reason to skip its tests.
#include "runtime/process/nvidia_libraries.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "runtime/device/own_library.h"
#include "runtime/device/unsupported.h"

#include <cuda.h>
#include <dlfcn.h>
#include <string.h>

void driver_stand_in_load(void) {
  dlopen(text("%s/cusim/libcuda.so.1", own_library_folder()), RTLD_LAZY);
}

// cusim's stand-ins have these names too, but they define no function.
static const struct {
  const char *file, *function;
} libraries[] = {
    {"libcudart.so", "cudaGetErrorName"},
    {"libcuda.so", "cuInit"},
    {"libcublas.so", "cublasCreate_v2"},
    {"libcublasLt.so", "cublasLtCreate"},
    {"libcurand.so", "curandCreateGenerator"},
    {"libcufft.so", "cufftCreate"},
    {"libcusparse.so", "cusparseCreate"},
    {"libcusolver.so", "cusolverDnCreate"},
    {"libcudnn.so", "cudnnCreate"},
    {"libnccl.so", "ncclGetVersion"},
    {"libnvidia-ml.so", "nvmlInit_v2"},
};

void nvidia_libraries_refuse(void) {
  for (size_t i = 0; i < COUNT_OF(libraries); i++) {
    void *function = dlsym(RTLD_DEFAULT, libraries[i].function);
    // dladdr walks all of a file's symbols, and cusim has thousands.
    if (function == own_library_symbol(libraries[i].function)) continue;
    // A function in another file is the program's own wrapper or mock.
    Dl_info found;
    if (function && dladdr(function, &found) &&
        starts_with(basename(found.dli_fname), libraries[i].file))
      (void)report_unsupported(
          text("NVIDIA's own %s, which this program has loaded", found.dli_fname),
          "configure and build it afresh under `cusim-run --exec`, or link it with "
          "-L\"$(cusim-nvcc --toolkit-root)/lib64\"");
  }
  dlerror(); // the program must not find an error of ours there
}

// The driver's private interface. NVIDIA's runtime asks for it first of all, also where it is
// linked statically, as it is into what nvcc builds and into each of NVIDIA's libraries. Some
// callers ignore the error, and then compute nothing, so the finding is what tells the user.
[[gnu::visibility("default")]] CUresult cuGetExportTable(const void **, const CUuuid *) {
  Dl_info caller = {};
  dladdr(__builtin_return_address(0), &caller);
  return (CUresult)report_unsupported(
      text("NVIDIA's own runtime, which %s holds and which has called "
           "cuGetExportTable",
           caller.dli_fname ?: "the program"),
      "if that is yours, configure and build it afresh under `cusim-run --exec`");
}
