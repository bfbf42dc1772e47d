// Doing several things at once.
#include "interp/base/parallel.h"

#include "interp/base/containers.h"

#include <pthread.h>

enum { STACK_BYTES = 64 << 20 }; // LLVM's passes recurse deeply on long functions

typedef struct SharedLoop {
  void (*work)(void *, size_t);
  void *context;
  size_t count;
  _Atomic size_t next;
} SharedLoop;

static void *serve(void *argument) {
  SharedLoop *queue = argument;
  for (size_t index; (index = queue->next++) < queue->count;) queue->work(queue->context, index);
  return nullptr;
}

void run_in_parallel(size_t count, size_t threads, void (*work)(void *, size_t), void *context) {
  SharedLoop queue = {work, context, count, 0};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  pthread_t *started = nullptr, thread;
  while (arrlenu(started) < threads && arrlenu(started) < count &&
         !pthread_create(&thread, &attributes, serve, &queue))
    arrput(started, thread);
  pthread_attr_destroy(&attributes);
  if (!started) serve(&queue);
  while (arrlen(started)) pthread_join(arrpop(started), nullptr);
  arrfree(started);
}
