// A kernel that a thread of cusim's is in the midst of starting may be what a spinning one waits
// for. Here threads are held up at random as they let go of a lock, as on a busy machine.
// RUN: %cusim-nvcc -I%root/test/include %s -o %t -Xlinker --export-dynamic
// RUN: env CUSIM_OPTIONS='--jobs 3' %t
#include "expect.cuh"

#include <dlfcn.h>
#include <pthread.h>
#include <random>
#include <unistd.h>

static volatile bool is_busy;

extern "C" int pthread_mutex_unlock(pthread_mutex_t *mutex) {
  static auto real = (int (*)(pthread_mutex_t *))dlsym(RTLD_NEXT, "pthread_mutex_unlock");
  static thread_local std::minstd_rand random(gettid());
  int status = real(mutex);
  if (is_busy && random() % 32 == 0) usleep(2000);
  return status;
}

__global__ void nothing() {}
__global__ void set(volatile int *flag) { *flag = 1; }
__global__ void await(volatile int *flag) {
  while (!*flag) continue;
}

int main() {
  cudaStream_t first, second;
  int *flag;
  CUDA_OK(cudaStreamCreate(&first));
  CUDA_OK(cudaStreamCreate(&second));
  CUDA_OK(cudaMalloc(&flag, sizeof *flag));
  is_busy = true;
  for (int round = 0; round < 20; round++) {
    CUDA_OK(cudaMemset(flag, 0, sizeof *flag));
    await<<<1, 1, 0, second>>>(flag);
    for (int i = 0; i < 8; i++) {
      if (round % 2) CUDA_OK(cudaLaunchHostFunc(first, [](void *) { usleep(200); }, nullptr));
      nothing<<<1, 1, 0, first>>>();
    }
    set<<<1, 1, 0, first>>>(flag);
    CUDA_OK(cudaDeviceSynchronize());
  }
  return finish();
}
