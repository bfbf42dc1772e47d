// Registers a kernel as NVIDIA's nvcc does, with machine code that cusim cannot run.
#include <cuda_runtime_api.h>

extern "C" {
void **__cudaRegisterFatBinary(void *wrapper);
void __cudaRegisterFunction(void **, const char *stub, const char *, const char *name, int, void *,
                            void *, void *, void *, void *);

int launch_foreign() {
  static const char fatbin[64] = "\x50\xed\x55\xba", stub = 0;
  static struct {
    int magic, version;
    const char *data;
  } wrapper = {0x466243b1, 1, fatbin};
  __cudaRegisterFunction(__cudaRegisterFatBinary(&wrapper), &stub, "k", "k", -1, 0, 0, 0, 0, 0);
  return cudaLaunchKernel(&stub, 1, 1, nullptr, 0, nullptr);
}
}
