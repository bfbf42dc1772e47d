// Starts cusim's own threads.
#include "interp/base/thread.h"

#include "interp/base/containers.h"
#include "interp/base/status.h"
#include "interp/base/text.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

// A list that only grows, so that it needs no lock, which a fork might leave held.
typedef struct OwnThread {
  struct OwnThread *next;
  _Atomic pid_t id; // 0 unless it is running
  void *(*body)(void *);
  void *argument;
} OwnThread;

static OwnThread *_Atomic own_threads;
static thread_local bool is_ours;

static void *run_thread(void *argument) {
  OwnThread *thread = argument;
  is_ours = true;
  thread->id = gettid();
  thread->body(thread->argument);
  thread->id = 0;
  return nullptr;
}

static OwnThread *add_record(void *(*body)(void *), void *argument) {
  OwnThread *thread = allocate_zeroed(1, sizeof *thread);
  *thread = (OwnThread){.next = own_threads, .body = body, .argument = argument};
  while (!atomic_compare_exchange_weak(&own_threads, &thread->next, thread)) {
  }
  return thread;
}

int thread_start(const char *name, void *(*body)(void *), void *argument, size_t stack_bytes) {
  sigset_t blocked, before;
  sigfillset(&blocked);
  static const int OWN_SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF};
  for (size_t i = 0; i < COUNT_OF(OWN_SIGNALS); i++) sigdelset(&blocked, OWN_SIGNALS[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (stack_bytes) pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_t thread;
  int error = pthread_create(&thread, &attributes, run_thread, add_record(body, argument));
  pthread_attr_destroy(&attributes);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error) return error;
  char *full_name = format_string("cusim:%s", name);
  pthread_setname_np(thread, full_name);
  free(full_name);
  pthread_detach(thread);
  return 0;
}

void thread_start_or_exit(const char *name, void *(*body)(void *)) {
  int error = thread_start(name, body, nullptr, 0);
  if (!error) return;
  fprintf(stderr, "cusim: error: cannot start a thread: %s\n", strerror(error));
  _exit(STATUS_CANNOT_RUN);
}

bool this_thread_is_ours(void) { return is_ours; }

bool thread_is_ours(pid_t id) {
  for (const OwnThread *thread = own_threads; thread; thread = thread->next)
    if (thread->id == id) return true;
  return false;
}

void thread_nap(long nanoseconds) {
  nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, nullptr);
}
