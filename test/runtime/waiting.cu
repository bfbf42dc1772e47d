// A kernel that spins is deadlocked only if nothing is left that could write what it reads.
// DEFINE: %{run} = %cusim-run --timeout 100 %s
#include "expect.cuh"

#include <csignal>
#include <string>
#include <sys/mman.h>
#include <sys/time.h>
#include <thread>
#include <unistd.h>

__global__ void await(volatile int *flag) {
  while (!*flag) {
  }
}

// It never spins, for it keeps changing memory.
__global__ void serve(volatile int *stop, int *requests) {
  while (!*stop) ++*requests;
}

__global__ void set(volatile int *flag) { *flag = 1; }

static volatile int *flag;

static int *registered(int sharing) {
  void *page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
  CUDA_OK(cudaHostRegister(page, 4096, cudaHostRegisterMapped));
  return (int *)page;
}

static int *on_device() {
  int *word;
  CUDA_OK(cudaMalloc(&word, sizeof *word));
  CUDA_OK(cudaMemset(word, 0, sizeof *word));
  CUDA_OK(cudaDeviceSynchronize());
  return word;
}

static void set_flag_on_alarm() {
  signal(SIGALRM, [](int) { *flag = 1; });
  itimerval once = {{}, {0, 700'000}};
  setitimer(ITIMER_REAL, &once, nullptr);
}

int main(int, char **words) {
  std::string name = words[1];
  cudaStream_t one, other;
  CUDA_OK(cudaStreamCreateWithFlags(&one, cudaStreamNonBlocking));
  CUDA_OK(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
  std::thread helper;

  // RUN: for who in thread copier signal process; do for mode in --jobs=2 --check=race --seed=1; do \
  // RUN:   %{run} $mode -- $who 2>&1 | FileCheck %s --check-prefix=ENDS --implicit-check-not=error \
  // RUN:   || exit; done; done
  // ENDS: released
  if (name == "thread") {
    await<<<1, 1>>>(flag = managed<int>());
    helper = std::thread([] { usleep(700'000), *flag = 1; });
  }
  if (name == "copier") {
    await<<<1, 1, 0, one>>>(flag = on_device());
    helper = std::thread([=] { usleep(100'000), set<<<1, 1, 0, other>>>(flag); });
  }
  if (name == "signal") {
    await<<<1, 1>>>(flag = managed<int>());
    set_flag_on_alarm();
  }
  if (name == "process") {
    await<<<1, 1>>>(flag = registered(MAP_SHARED));
    if (fork() == 0) usleep(700'000), *flag = 1, _exit(0);
  }

  // A handler cannot write device memory, nor another process a private page.
  // RUN: for what in unaided device private; do \
  // RUN:   %status 66 %{run} -- $what 2>&1 | FileCheck %s --check-prefix=DEADLOCK || exit; done
  // DEADLOCK: waiting.cu:13:{{.*}} [deadlock]
  if (name == "unaided") await<<<1, 1>>>(managed<int>());
  if (name == "device") signal(SIGUSR1, [](int) {}), await<<<1, 1>>>(on_device());
  if (name == "private") await<<<1, 1>>>(registered(MAP_PRIVATE));

  // Nothing can tell that this thread will never act.
  // RUN: %status 124 %cusim-run --timeout 4 %s -- idle 2>&1 \
  // RUN:   | FileCheck %s --check-prefix=IDLE --implicit-check-not='cusim: note' --implicit-check-not=deadlock
  // IDLE: cusim: note: kernel await at {{.*}}waiting.cu:13 waits for a host thread
  // IDLE: waiting.cu:13:{{.*}} [timeout]
  if (name == "idle") {
    await<<<1, 1>>>(managed<int>());
    helper = std::thread(pause);
  }

  // Where the host would otherwise wait for each kernel, it says what it gives up.
  // RUN: for who in host stream; do \
  // RUN:   %{run} -- busy-$who 2>&1 | FileCheck %s --check-prefix=ENDS --implicit-check-not=cusim: && \
  // RUN:   %{run} --check=race -- busy-$who 2>&1 | FileCheck %s --check-prefix=BUSY || exit; done
  // BUSY: cusim: note: kernel serve may be waiting {{.*}} host code is not checked for races
  // BUSY: released
  if (name == "busy-host") {
    serve<<<1, 1>>>(flag = managed<int>(), on_device());
    *flag = 1;
  }
  if (name == "busy-stream") {
    int *requests = on_device();
    serve<<<1, 1, 0, one>>>(flag = on_device(), requests);
    set<<<1, 1, 0, other>>>(flag);
  }

  CUDA_OK(cudaDeviceSynchronize());
  if (helper.joinable()) helper.join();
  puts("released");
  return finish();
}
