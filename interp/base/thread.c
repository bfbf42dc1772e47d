// Starts cusim's own threads.
#include "interp/base/thread.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"

#include <pthread.h>
#include <signal.h>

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
  int error = pthread_create(&thread, &attributes, body, argument);
  pthread_attr_destroy(&attributes);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error) return error;
  char *full_name = format_string(THREAD_NAME_PREFIX "%s", name);
  pthread_setname_np(thread, full_name);
  free(full_name);
  pthread_detach(thread);
  return 0;
}
