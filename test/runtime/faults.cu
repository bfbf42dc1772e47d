// Mistakes in host code, sticky errors, and how a run ends. With "fixed", each case is corrected.
// RUN: for case in copy fill stale twice interior kind host freed leak queued peer sticky exit \
// RUN:   abort streams direction refused replay overlap wild pooled; do %cusim-run --check --devices 2 %s -- $case fixed 2>&1 || exit; done \
// RUN:   | FileCheck %s --check-prefix=FIXED --implicit-check-not='{{error|warning|cuda}}'
// FIXED-COUNT-21: done
// DEFINE: %{fault} = %status 66 %cusim-run --devices 2 %s
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

__global__ void store(int *where) { *where = 1; }
__global__ void tally(int *count) { atomicAdd(count, 1); }

__global__ void spin(volatile int *flag) {
  while (!*flag) {
  }
}

static void show(cudaError_t code) {
  if (code) printf("%s\n", cudaGetErrorName(code));
  fflush(stdout);
}

static void refuse_child() {
  if (fork() == 0) show(cudaDeviceSynchronize()), exit(0);
  wait(nullptr);
}

int main(int count, char **words) {
  std::string name = words[1];
  bool wrong = count < 3;
  int host[8] = {}, *device, *unified;
  cudaStream_t one, other;
  if (name == "cut") atexit([] { show(cudaDeviceSynchronize()); });
  cudaMalloc(&device, 4 * sizeof(int));
  if (name == "early-fork") refuse_child();
  cudaMallocManaged(&unified, sizeof(int));
  cudaMemset(device, 0, 4 * sizeof(int));
  cudaStreamCreate(&one);
  cudaStreamCreate(&other);

  // RUN: %{fault} -- copy 2>&1 | FileCheck %s --check-prefix=COPY
  // COPY: faults.cu:[[@LINE+4]]:{{.*}}cudaMemcpy reads 16 bytes at offset 4 {{.*}} [out-of-bounds]
  // COPY: faults.cu:{{.*}} note: {{.*}}allocated
  // COPY: cudaErrorInvalidValue
  if (name == "copy")
    show(cudaMemcpy(host, device + wrong, 4 * sizeof(int), cudaMemcpyDeviceToHost));

  // RUN: %{fault} -- fill 2>&1 | FileCheck %s --check-prefix=FILL
  // FILL: faults.cu:[[@LINE+1]]:{{.*}}cudaMemset2D writes 20 bytes {{.*}} [out-of-bounds]
  if (name == "fill") show(cudaMemset2D(device, 8, 0, 4, 2 + wrong));

  // RUN: %{fault} -- stale 2>&1 | FileCheck %s --check-prefix=STALE
  // STALE: faults.cu:[[@LINE+4]]:{{.*}}cudaMemcpy writes {{.*}} [use-after-free]
  // STALE: faults.cu:[[@LINE+2]]:{{.*}} note: {{.*}}freed
  if (name == "stale") {
    if (wrong) cudaFree(device);
    show(cudaMemcpy(device, host, 4, cudaMemcpyHostToDevice));
  }

  // RUN: %{fault} -- twice 2>&1 | FileCheck %s --check-prefix=TWICE
  // TWICE: cudaFree frees {{.*}} a second time [use-after-free]
  if (name == "twice" && wrong) cudaFreeAsync(device, one);

  // RUN: %{fault} -- interior 2>&1 | FileCheck %s --check-prefix=INTERIOR
  // INTERIOR: cudaFree is given a pointer 4 bytes from the start {{.*}} [invalid-address]
  if (name == "interior") device += wrong;

  // RUN: %{fault} -- kind 2>&1 | FileCheck %s --check-prefix=KIND
  // KIND: faults.cu:[[@LINE+1]]:{{.*}}cudaFreeHost cannot free {{.*}} [invalid-address]
  if (name == "kind" && wrong) show(cudaFreeHost(device));

  // RUN: %{fault} -- host 2>&1 | FileCheck %s --check-prefix=HOST
  // HOST: faults.cu:[[@LINE+1]]:{{.*}}host code accesses {{.*}} [host-access]
  if (name == "host") *(volatile int *)(wrong ? device : unified) = 1;

  // RUN: %{fault} -- freed 2>&1 | FileCheck %s --check-prefix=FREED
  // FREED: faults.cu:[[@LINE+3]]:{{.*}}host code accesses {{.*}} [use-after-free]
  if (name == "freed") {
    if (wrong) cudaFree(unified);
    *(volatile int *)unified = 1;
  }

  // RUN: %{fault} --check -- leak 2>&1 | FileCheck %s --check-prefix=LEAK
  // LEAK: faults.cu:[[@LINE+3]]:{{.*}}24-byte {{.*}} is never freed [leak]
  if (name == "leak") {
    void *scratch;
    cudaMalloc(&scratch, 24);
    if (!wrong) cudaFree(scratch);
  }

  // RUN: %{fault} -- queued 2>&1 | FileCheck %s --check-prefix=QUEUED
  // QUEUED: [use-after-free]
  if (name == "queued") {
    int *scratch;
    cudaMallocAsync(&scratch, 4, one);
    if (wrong) cudaFreeAsync(scratch, one);
    store<<<1, 1, 0, one>>>(scratch);
    if (!wrong) cudaFreeAsync(scratch, one);
  }

  // RUN: %{fault} -- peer 2>&1 | FileCheck %s --check-prefix=PEER
  // PEER: [invalid-address]
  if (name == "peer") {
    cudaDeviceSynchronize();
    cudaSetDevice(1);
    if (!wrong) cudaDeviceEnablePeerAccess(0, 0);
    store<<<1, 1>>>(device);
    show(cudaDeviceSynchronize());
  }

  // The error appears at the first wait, stays, and goes with a reset.
  // RUN: %{fault} -- sticky 2>/dev/null | FileCheck %s --check-prefix=STICKY
  // STICKY:         launched
  // STICKY-COUNT-4: cudaErrorIllegalAddress
  // STICKY-NEXT:    done
  if (name == "sticky") {
    store<<<1, 1>>>(device + 4 * wrong);
    puts(cudaGetLastError() ? "refused" : "launched");
    show(cudaDeviceSynchronize());
    show(cudaGetLastError());
    show(cudaGetLastError());
    show(cudaMalloc(&device, 4));
    show(cudaDeviceReset());
    show(cudaMalloc(&device, 4));
    unified = nullptr;
  }

  // RUN: %{fault} --seed 1 -- exit 2>&1 | FileCheck %s --check-prefix=IN-FLIGHT
  // RUN: %{fault} --seed 1 -- abort 2>&1 | FileCheck %s --check-prefix=IN-FLIGHT
  // RUN: for how in _exit _Exit quick_exit throw segv; do \
  // RUN:   %{fault} --seed 1 -- $how 2>&1 | FileCheck %s --check-prefix=IN-FLIGHT || exit; done
  // RUN: for how in _exit _Exit quick_exit; do \
  // RUN:   %status 7 %cusim-run %s -- $how fixed 2>&1 | count 0 || exit; done
  // IN-FLIGHT: [out-of-bounds]
  if (name.find("xit") != name.npos || name == "abort" || name == "throw" || name == "segv") {
    store<<<1, 1>>>(device + 4 * wrong);
    if (name == "_exit") _exit(7);
    if (name == "_Exit") _Exit(7);
    if (name == "quick_exit") quick_exit(7);
    if (name == "throw") throw std::runtime_error("uncaught");
    if (name == "segv") raise(SIGSEGV);
    if (wrong) name == "exit" ? exit(0) : abort();
  }

  // RUN: %{fault} -- wild 2>&1 | FileCheck %s --check-prefix=WILD
  // WILD: faults.cu:[[@LINE+1]]:{{.*}}a copy reaches host address 0x8{{.*}} [invalid-address]
  if (name == "wild") show(cudaMemcpy(wrong ? (int *)8 : host, device, 4, cudaMemcpyDeviceToHost));

  // RUN: %cusim-run --check %s -- overlap 2>&1 | FileCheck %s --check-prefix=OVERLAP
  // OVERLAP: faults.cu:[[@LINE+1]]:{{.*}}warning: the source and the destination of cudaMemcpy overlap
  if (name == "overlap") show(cudaMemcpy(device + 2 - wrong, device, 8, cudaMemcpyDeviceToDevice));

  // cudaFree does not wait for the users of a pool's memory.
  // RUN: not %cusim-run --explore 4 %s -- pooled 2>&1 | FileCheck %s --check-prefix=QUEUED
  if (name == "pooled") {
    int *scratch;
    cudaMallocAsync(&scratch, 4, one);
    store<<<1, 1, 0, one>>>(scratch);
    if (!wrong) cudaStreamSynchronize(one);
    cudaFree(scratch);
  }

  // What is queued behind a fault is dropped, however much it is.
  // RUN: %{fault} -- backlog 2>&1 | FileCheck %s --check-prefix=BACKLOG
  // BACKLOG: cudaErrorIllegalAddress
  if (name == "backlog") {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal);
    for (int i = 0; i < 150'000; i++) store<<<1, 1, 0, one>>>(device + 4);
    cudaStreamEndCapture(one, &graph);
    cudaGraphInstantiate(&executable, graph);
    cudaGraphLaunch(executable, one);
    show(cudaDeviceSynchronize());
  }

  // A kernel that waits for the host neither holds up the exit nor is a finding.
  // RUN: %status 3 %cusim-run %s -- abandon 2> %t
  // RUN: FileCheck %s --check-prefix=ABANDON < %t && count 1 < %t
  // ABANDON: cusim: note: kernel spin at {{.*}}faults.cu:20 was still waiting when the program ended, and is cut short
  // RUN: %status 134 %cusim-run %s -- crash
  // An exit handler cannot take work that was cut short for done.
  // RUN: %status 3 %cusim-run %s -- cut 2>&1 | FileCheck %s --check-prefix=CUT
  // CUT: cudaErrorCudartUnloading
  if (name == "abandon" || name == "crash" || name == "cut") {
    *unified = 0;
    spin<<<1, 1>>>(unified);
    name == "crash" ? abort() : exit(3);
  }

  // A thread that never stops launching does not hold it up either.
  // RUN: %status 3 %cusim-run --timeout 20 %s -- busy 2>&1 | count 0
  if (name == "busy") {
    std::thread([=] {
      for (;;) tally<<<64, 1>>>(device);
    }).detach();
    usleep(50'000);
    exit(3);
  }

  // RUN: %{fault} --check -- streams 2>&1 | FileCheck %s --check-prefix=STREAMS
  // STREAMS: [data-race]
  if (name == "streams") {
    store<<<1, 1, 0, one>>>(device);
    cudaMemsetAsync(device, 0, 4, wrong ? other : one);
  }

  // RUN: %cusim-run --check %s -- direction 2>&1 | FileCheck %s --check-prefix=DIRECTION
  // DIRECTION: faults.cu:[[@LINE+3]]:{{.*}}warning: cudaMemcpy fails, for it writes host memory
  // DIRECTION: cudaErrorInvalidValue
  if (name == "direction")
    show(cudaMemcpy(host, device, 4, wrong ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost));

  // RUN: %cusim-run --check %s -- refused 2>&1 | FileCheck %s --check-prefix=REFUSED
  // REFUSED: faults.cu:[[@LINE+2]]:{{.*}}warning: store<<<(1,1,1), (2048,1,1), 0>>> never runs
  if (name == "refused") {
    store<<<1, 2048>>>(device);
    if (!wrong) cudaGetLastError();
  }

  // RUN: %{fault} -- replay 2>&1 | FileCheck %s --check-prefix=REPLAY
  // REPLAY: faults.cu:[[@LINE+5]]:{{.*}}a copy writes {{.*}} [use-after-free]
  if (name == "replay") {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal);
    cudaMemcpyAsync(unified, device, 4, cudaMemcpyDefault, one);
    cudaStreamEndCapture(one, &graph);
    cudaGraphInstantiate(&executable, graph);
    if (wrong) cudaFree(unified);
    cudaGraphLaunch(executable, one);
  }

  // As on a GPU, a child cannot use the device that its parent has used.
  // LeakSanitizer cannot stop threads that a forked child no longer has, and says so.
  // RUN: for when in fork early-fork; do env LSAN_OPTIONS=detect_leaks=0 %cusim-run %s -- $when \
  // RUN:   2>&1 | FileCheck %s --check-prefix=FORK || exit; done
  // FORK:      cudaErrorInitializationError
  // FORK-NEXT: done
  if (name == "fork") refuse_child();

  // RUN: %status 125 %cusim-run %s -- ipc 2>&1 | FileCheck %s --check-prefix=IPC
  // IPC: faults.cu:[[@LINE+1]]:{{.*}}cudaIpcCloseMemHandle [unsupported]
  if (name == "ipc") cudaIpcCloseMemHandle(device);

  cudaFree(device);
  cudaFree(unified);
  puts("done");
}
