// The helpers start when they are first wanted, and last as long as the process.
#include "interp/sched/crew.h"

#include "interp/base/thread.h"
#include "interp/sched/workers.h"

#include <fenv.h>

static struct {
  pthread_mutex_t lock;
  pthread_cond_t job_arrived, job_ended;
  CrewJob *job;
  void *context;
  unsigned helpers, open_places, working;
} crew = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .job_arrived = PTHREAD_COND_INITIALIZER,
          .job_ended = PTHREAD_COND_INITIALIZER};

static void *help(void *) {
  fesetenv(FE_DFL_ENV);
  pthread_mutex_lock(&crew.lock);
  for (;;) {
    while (!crew.open_places) pthread_cond_wait(&crew.job_arrived, &crew.lock);
    unsigned member = crew.open_places--;
    crew.working++;
    pthread_mutex_unlock(&crew.lock);
    crew.job(crew.context, member);
    pthread_mutex_lock(&crew.lock);
    if (!--crew.working) pthread_cond_signal(&crew.job_ended);
  }
  return nullptr;
}

void crew_run(unsigned size, CrewJob *job, void *context) {
  pthread_mutex_lock(&crew.lock);
  while (crew.helpers < size - 1 && !thread_start("worker", help, nullptr, WORKER_STACK_BYTES))
    crew.helpers++;
  crew.job = job;
  crew.context = context;
  crew.open_places = size - 1;
  pthread_mutex_unlock(&crew.lock);
  pthread_cond_broadcast(&crew.job_arrived);
  job(context, 0);
  pthread_mutex_lock(&crew.lock);
  crew.open_places = 0;
  while (crew.working) pthread_cond_wait(&crew.job_ended, &crew.lock);
  pthread_mutex_unlock(&crew.lock);
}
