// Device code that is unloaded gives its memory back, but not while work or a graph still needs it.
// RUN: %cusim-nvcc -cubin -DMODULE %s -o %t.cubin
// RUN: %cusim-nvcc -shared -Xcompiler -fPIC -DMODULE %s -o %t.so
// RUN: %conform %s -lcuda -- %t.cubin in-use
// RUN: %status 66 %cusim-run %s -lcuda -- %t.cubin stale 2>&1 | FileCheck %s
// RUN: %if !sanitizer %{ for mode in --jobs=2 --check; do %cusim-run $mode %s -lcuda -- %t.cubin modules && \
// RUN:   %cusim-run $mode %s -lcuda -- %t.so libraries || exit; done %}
// UNSUPPORTED: through-nvcc
#ifdef MODULE
__device__ int table[4096] = {5};
__managed__ int calls;

extern "C" __global__ void wave(int *out) { *out += table[0]++ + int(sinf(calls++)); }

extern "C" void launch_wave(int *out) { wave<<<1, 1>>>(out); }
#else
#include "expect.cuh"

#include <cuda.h>
#include <dlfcn.h>
#include <string>
#include <sys/resource.h>

static long peak_kib() {
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

struct Module {
  CUmodule module;
  CUfunction wave;
  CUdeviceptr table;
  explicit Module(const char *path) {
    EXPECT_EQ(cuModuleLoad(&module, path), CUDA_SUCCESS);
    EXPECT_EQ(cuModuleGetFunction(&wave, module, "wave"), CUDA_SUCCESS);
    EXPECT_EQ(cuModuleGetGlobal(&table, nullptr, module, "table"), CUDA_SUCCESS);
  }
  ~Module() { EXPECT_EQ(cuModuleUnload(module), CUDA_SUCCESS); }
  void launch(int *out, cudaStream_t stream = nullptr) {
    void *arguments[] = {&out};
    EXPECT_EQ(cuLaunchKernel(wave, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr), CUDA_SUCCESS);
  }
};

int main(int, char **words) {
  std::string name = words[2];
  int *out = managed<int>(2);

  if (name == "in-use") {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CUDA_OK(cudaStreamCreate(&stream));
    {
      Module queued(words[1]), copied(words[1]), captured(words[1]);
      queued.launch(out);
      CUDA_OK(cudaMemcpyAsync(out + 1, (void *)copied.table, sizeof(int), cudaMemcpyDefault));
      CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
      captured.launch(out, stream);
      CUDA_OK(cudaStreamEndCapture(stream, &graph));
    }
    CUDA_OK(cudaGraphInstantiate(&exec, graph));
    CUDA_OK(cudaGraphDestroy(graph));
    CUDA_OK(cudaGraphLaunch(exec, stream));
    CUDA_OK(cudaDeviceSynchronize());
    CUDA_OK(cudaGraphExecDestroy(exec));
    EXPECT_EQ(out[0], 10);
    EXPECT_EQ(out[1], 5);
  }

  // CHECK: unloading.cu:[[@LINE+4]]:{{.*}} table, which was freed [use-after-free]
  if (name == "stale") {
    CUdeviceptr table = Module(words[1]).table;
    cudaDeviceSynchronize();
    cudaMemcpy(out, (void *)table, sizeof(int), cudaMemcpyDefault);
  }

  const int settling = 20, rounds = name == "modules" || name == "libraries" ? 400 : 0;
  long before = 0;
  for (int round = 0; rounds && round < settling + rounds; round++) {
    if (round == settling) before = peak_kib();
    void *library = name == "libraries" ? dlopen(words[1], RTLD_NOW) : nullptr;
    if (library) ((void (*)(int *))dlsym(library, "launch_wave"))(out);
    else Module(words[1]).launch(out);
    CUDA_OK(cudaDeviceSynchronize());
    if (library) dlclose(library);
    EXPECT_EQ(*out, 5 * (round + 1));
  }
  // What is left of a round is the record of its freed variables, so that a later use can be named.
  if (rounds) EXPECT((peak_kib() - before) / rounds < 4);
  return finish();
}
#endif
