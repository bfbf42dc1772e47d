// The table of the values that steer conditional nodes.
#include "runtime/stream/condition.h"

#include "interp/base/containers.h"

#include <pthread.h>

typedef struct Condition {
  unsigned value, default_value;
  bool resets;
} Condition;

// A handle is an index in this table, plus one.
static Condition *conditions;
static pthread_mutex_t conditions_lock = PTHREAD_MUTEX_INITIALIZER;

cudaGraphConditionalHandle condition_create(unsigned default_value, bool resets) {
  pthread_mutex_lock(&conditions_lock);
  arrput(conditions, ((Condition){default_value, default_value, resets}));
  cudaGraphConditionalHandle handle = arrlenu(conditions);
  pthread_mutex_unlock(&conditions_lock);
  return handle;
}

bool condition_exists(cudaGraphConditionalHandle handle) {
  pthread_mutex_lock(&conditions_lock);
  bool exists = handle - 1 < arrlenu(conditions);
  pthread_mutex_unlock(&conditions_lock);
  return exists;
}

bool condition_set(cudaGraphConditionalHandle handle, unsigned value) {
  if (!condition_exists(handle)) return false;
  pthread_mutex_lock(&conditions_lock);
  conditions[handle - 1].value = value;
  pthread_mutex_unlock(&conditions_lock);
  return true;
}

unsigned condition_value(cudaGraphConditionalHandle handle) {
  pthread_mutex_lock(&conditions_lock);
  unsigned value = conditions[handle - 1].value;
  pthread_mutex_unlock(&conditions_lock);
  return value;
}

void condition_begin_launch(cudaGraphConditionalHandle handle) {
  pthread_mutex_lock(&conditions_lock);
  Condition *condition = &conditions[handle - 1];
  if (condition->resets) condition->value = condition->default_value;
  pthread_mutex_unlock(&conditions_lock);
}
