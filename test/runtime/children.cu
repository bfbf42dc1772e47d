// Child processes, as death tests make them: their statuses, and where their findings go.
// LeakSanitizer cannot stop threads that a forked child no longer has, and says so.
// DEFINE: %{run} = env LSAN_OPTIONS=detect_leaks=0 %cusim-run %s
// UNSUPPORTED: thread-sanitizer

// A child that fails by itself keeps its status. One that would have passed gets 66.
// RUN: for how in fork exec; do %{run} -- $how exit abort pass 2> /dev/null \
// RUN:   | FileCheck %s --check-prefix=STATUS || exit; done
// STATUS:      exit: status 1
// STATUS-NEXT: abort: signal 6
// STATUS-NEXT: pass: status 66

// With %p in its name, each process has a report, a trace and a profile of its own.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %{run} --report found-%%p.json --trace=trace-%%p.txt --profile=profile-%%p.txt -- fork exit pass
// RUN: test $(ls found-*.json | wc -l) = 3
// RUN: test $(grep -l '"kind": "assert"' found-*.json | wc -l) = 2
// RUN: test $(grep -l require_positive trace-*.txt | wc -l) = 2
// RUN: test $(grep -l require_positive profile-*.txt | wc -l) = 2

// Otherwise children add to their parent's report, and the next run starts it afresh.
// RUN: for how in fork exec; do %{run} --report all.json -- $how exit pass parent && exit 1; \
// RUN:   FileCheck %s --check-prefix=JSON --implicit-check-not='"kind"' --implicit-check-not='"process"' \
// RUN:   < all.json || exit; done
// JSON: "status": 66
// JSON: "kind": "assert"
// JSON: "kind": "assert"
// JSON: "process": {{[0-9]+}}
// JSON: "kind": "assert"
// JSON: "process": {{[0-9]+}}
// RUN: %{run} --report all.sarif -- fork exit pass
// RUN: FileCheck %s --check-prefix=SARIF --implicit-check-not=ruleId < all.sarif
// SARIF:         "exitCode": 0
// SARIF-COUNT-2: "ruleId": "assert"

// Under a seed, a child that polls for its kernel's result gets it.
// RUN: for seed in 1 2 3; do %{run} --seed $seed --timeout 60 -- fork poll 2> /dev/null \
// RUN:   | grep 'poll: status 66' || exit; done

// A child that never ends is timed out too.
// RUN: %status 124 %{run} --timeout 1 -- fork hang 2>&1 | FileCheck %s --check-prefix=HANG
// HANG: timed out after 1 s with 0 of 1 blocks of count_for_ever done
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

__global__ void require_positive(int value) { assert(value > 0); }

__device__ unsigned long long total;
__global__ void count_for_ever() {
  while (atomicAdd(&total, 1) != ~0ull) {
  }
}

__managed__ volatile int flag;
__global__ void raise_flag() { flag = 1; }

static int fail(std::string how) {
  if (how == "poll") raise_flag<<<1, 1>>>();
  while (how == "poll" && !flag) continue;
  if (how == "hang") count_for_ever<<<1, 1>>>();
  require_positive<<<1, 1>>>(0);
  bool asserted = cudaDeviceSynchronize() == cudaErrorAssert;
  if (how == "abort") abort();
  return !asserted ? 2 : how == "exit";
}

int main(int count, char **words) {
  std::string way = words[1];
  if (way == "child") return fail(words[2]);
  if (way == "exec") cudaFree(nullptr);
  for (int i = 2; i < count; i++) {
    if (words[i] == std::string("parent")) return fail("pass");
    fflush(stdout);
    if (fork() == 0) {
      if (way == "exec") execl("/proc/self/exe", words[0], "child", words[i], nullptr);
      exit(fail(words[i]));
    }
    int status;
    wait(&status);
    if (WIFEXITED(status)) printf("%s: status %d\n", words[i], WEXITSTATUS(status));
    else printf("%s: signal %d\n", words[i], WTERMSIG(status));
    if (words[i] == std::string("hang")) pause();
  }
}
