// What a program gets when it loads one of NVIDIA's libraries by name, such as libcuda.so.1. It
// defines nothing: each lookup goes on to libcusim, on which it depends.
#include <cuda_runtime_api.h>

// The use that keeps the dependency.
[[gnu::used, gnu::retain]] static typeof(cudaDriverGetVersion) *const anchor = cudaDriverGetVersion;
