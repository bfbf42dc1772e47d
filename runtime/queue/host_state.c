// Reads the state of the program's threads, signal handlers and mappings.
#include "runtime/queue/host_state.h"

#include "interp/base/containers.h"
#include "interp/base/thread.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

typedef struct Census {
  unsigned threads;
  bool all_sleep;
} Census;

// As in proc(5): S for a sleep, Z once the thread has ended. X if it is gone.
static char thread_state(pid_t id) {
  char path[64], line[64] = ""; // the state follows the id and a name of at most 15 bytes
  snprintf(path, sizeof path, "/proc/self/task/%d/stat", id);
  FILE *file = fopen(path, "re");
  if (!file) return errno == ENOENT || errno == ESRCH ? 'X' : 'R';
  size_t length = fread(line, 1, sizeof line - 1, file);
  fclose(file);
  const char *name_end = strrchr(line, ')');
  return name_end && name_end + 2 < line + length ? name_end[2] : 'X';
}

static Census take_census(pid_t also) {
  DIR *tasks = opendir("/proc/self/task");
  if (!tasks) return (Census){UINT32_MAX, true};
  Census census = {.all_sleep = true};
  for (const struct dirent *task; (task = readdir(tasks));) {
    pid_t id = (pid_t)strtol(task->d_name, nullptr, 10);
    if (!id || (id != also && thread_is_ours(id))) continue;
    char state = thread_state(id);
    if (state == 'Z' || state == 'X') continue;
    census.threads++;
    census.all_sleep &= state == 'S';
  }
  closedir(tasks);
  return census;
}

unsigned host_thread_count(void) {
  // ThreadSanitizer has one of its own.
  return take_census(0).threads - __has_feature(thread_sanitizer);
}

static bool is_own_code(const void *address) {
  Dl_info own, other;
  return dladdr((const void *)is_own_code, &own) && dladdr(address, &other) &&
         own.dli_fbase == other.dli_fbase;
}

bool host_handles_signals(void) {
  // A thread brings these on itself, which it cannot while it waits.
  static const int SYNCHRONOUS[] = {SIGSEGV, SIGBUS,  SIGFPE, SIGILL,
                                    SIGABRT, SIGTRAP, SIGSYS, SIGPIPE};
  sigset_t synchronous;
  sigemptyset(&synchronous);
  for (size_t i = 0; i < COUNT_OF(SYNCHRONOUS); i++) sigaddset(&synchronous, SYNCHRONOUS[i]);
  for (int number = 1; number < NSIG; number++) {
    struct sigaction action;
    if (sigismember(&synchronous, number) || sigaction(number, nullptr, &action)) continue;
    if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN &&
        !is_own_code((const void *)action.sa_handler))
      return true;
  }
  return false;
}

bool host_memory_is_shared(uint64_t start, uint64_t size) {
  FILE *maps = fopen("/proc/self/maps", "re");
  if (!maps) return true;
  bool shared = false;
  char *line = nullptr;
  // Each line starts like "7f00-7f10 rw-s", where the s stands for shared.
  for (size_t capacity = 0; !shared && getline(&line, &capacity, maps) > 0;) {
    char *next;
    uint64_t first = strtoull(line, &next, 16), end = strtoull(next + 1, &next, 16);
    shared = first < start + size && start < end && next[4] == 's';
  }
  free(line);
  fclose(maps);
  return shared;
}

static double processor_seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }

void host_pause_extend(HostPause *pause, pid_t callback_thread) {
  static const double NAP_SECONDS = 0.025;
  if (!pause->processor_seconds) pause->processor_seconds = processor_seconds();
  thread_nap((long)(NAP_SECONDS * 1e9));
  double now = processor_seconds(), used = now - pause->processor_seconds;
  pause->processor_seconds = now;
  pause->seconds +=
      used < NAP_SECONDS && take_census(callback_thread).all_sleep ? NAP_SECONDS : used;
}
