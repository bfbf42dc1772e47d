// What a run finds, and the schedule of a seed, do not depend on how long anything takes.
#include "expect.cuh"

#include <csignal>
#include <ctime>
#include <string>
#include <unistd.h>

__global__ void fill(int *value, int with) { *value = with; }

__global__ void take_tickets(volatile int *go, int *next, int *order) {
  while (!*go) {
  }
  if (threadIdx.x % 32 == 0) order[atomicAdd(next, 1)] = blockIdx.x * 2 + threadIdx.x / 32;
}

// Its loop uses atomics, but ends after so many trips whatever they read.
__global__ void search(unsigned *best, int *out, int trips) {
  unsigned x = threadIdx.x + 1;
  for (int i = 0; i < trips; i++) {
    x = x * 1664525u + 1013904223u;
    unsigned seen = atomicAdd(best, 0u);
    while (x > seen) seen = max(x, atomicCAS(best, seen, x));
  }
  out[threadIdx.x] = 1;
}

__global__ void overrun_late(unsigned *out, unsigned long long trips) {
  unsigned x = blockIdx.x;
  for (unsigned long long i = 0; i < trips; i++) x = x * x + 12345u;
  out[1] = x;
}

static void stop_for(useconds_t microseconds) {
  pid_t parent = getpid();
  if (fork() == 0) kill(parent, SIGSTOP), usleep(microseconds), kill(parent, SIGCONT), _exit(0);
  usleep(50'000);
}

static void pass_time(std::string how) {
  if (how == "sleep") usleep(300'000);
  if (how == "long-sleep") sleep(4);
  if (how == "stop") stop_for(2'500'000);
  for (clock_t end = clock() + CLOCKS_PER_SEC / 2; how == "work" && clock() < end;) {
  }
}

int main(int, char **words) {
  std::string name = words[1];
  int *cells = managed<int>(64);
  cudaStream_t streams[32];
  for (cudaStream_t &stream : streams) CUDA_OK(cudaStreamCreate(&stream));

  // RUN: for how in none sleep work stop; do %cusim-run --seed 2 %s -- race $how > %t.$how 2>&1 && \
  // RUN:   diff %t.none %t.$how || exit; done
  // RUN: grep 1 %t.none && grep 2 %t.none
  // RUN: %status 66 %cusim-run --explore 6 %s -- race work 2>&1 | FileCheck %s --check-prefix=RACE
  // RACE-NOT: 1 outcome
  // RACE: outcome 2:
  // After a long pause the host may be polling, and cannot be kept waiting any more.
  // RUN: %cusim-run --seed 2 %s -- race long-sleep 2>&1 | FileCheck %s --check-prefix=LONG
  // LONG: cusim: note: the host has long made no CUDA call
  if (name == "race") {
    for (int i = 0; i < 16; i++) fill<<<1, 1, 0, streams[i]>>>(cells + i, 1);
    pass_time(words[2]);
    for (int i = 0; i < 16; i++) fill<<<1, 1, 0, streams[16 + i]>>>(cells + i, 2);
    CUDA_OK(cudaDeviceSynchronize());
    for (int i = 0; i < 16; i++) printf("%d", cells[i]);
  }

  // However often the blocks looked at the flag in vain, they go on in the same order.
  // RUN: for seed in 1 2 3; do for how in none sleep; do %cusim-run --seed $seed %s -- release $how \
  // RUN:   || exit; done | uniq | count 1 || exit; done
  if (name == "release") {
    int *go = managed<int>();
    take_tickets<<<8, 64>>>(go, cells + 63, cells);
    while (cudaStreamQuery(nullptr) == cudaErrorNotReady && !*go) {
      static int polls;
      if (++polls < 20) continue;
      pass_time(words[2]);
      *(volatile int *)go = 1;
    }
    CUDA_OK(cudaDeviceSynchronize());
    for (int i = 0; i < 16; i++) printf("%d ", cells[i]);
    puts("");
  }

  // RUN: %status 66 %cusim-run --check %s -- slow 2>&1 | FileCheck %s --check-prefix=SLOW
  // SLOW: pauses.cu:[[@LINE+3]]:{{.*}} host code accesses {{.*}} [data-race]
  if (name == "slow") {
    search<<<1, 32>>>(managed<unsigned>(), cells, 2'000'000);
    printf("%d\n", cells[0]);
    CUDA_OK(cudaDeviceSynchronize());
  }

  // Time for which the process is stopped does not count. With many at once, some are stopped
  // before their watchdog's thread has begun.
  // RUN: %cusim-run --timeout 2 %s -- stopped
  // RUN: %cusim-nvcc -I%root/test/include %s -o %t
  // RUN: seq 24 | CUSIM_OPTIONS='--timeout 2' xargs -P 24 -n 1 %t stopped
  if (name == "stopped") stop_for(3'000'000);

  // At exit a kernel gets so much work, whatever that takes, and then a note says that it is cut short.
  // RUN: %status 66 %cusim-run %s -- exit 50000000 2>&1 | FileCheck %s --check-prefix=FOUND
  // FOUND: [out-of-bounds]
  // RUN: %cusim-run %s -- exit 1000000000000000 2>&1 | FileCheck %s --check-prefix=CUT
  // CUT: cusim: note: kernel overrun_late at {{.*}}pauses.cu:30 was still running when the program ended, and is cut short
  // Where the host waits for each kernel, it gets that far in the end.
  // RUN: %cusim-run --check=init %s -- exit 1000000000000000 2>&1 | FileCheck %s --check-prefix=CUT
  if (name == "exit") {
    unsigned *out;
    CUDA_OK(cudaMalloc(&out, sizeof *out));
    overrun_late<<<1, 256>>>(out, std::stoull(words[2]));
    _exit(0);
  }
  return finish();
}
