// Keeps each thread's first refused launch until the thread asks for its last error.
#include "runtime/stream/refused_launch.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/run/run.h"
#include "runtime/memory/binary.h"

#include <pthread.h>

typedef struct Refusal {
  HostStack launched_at;
  char *message; // null once forgiven
} Refusal;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Refusal **refusals; // one for each thread that has had any
static thread_local Refusal *own;

void refused_launch_note(const KernelCall *call, size_t shared_bytes, cudaError_t error) {
  const KernelSymbol *symbol = kernel_symbol_find(call->function);
  if (!run_options()->checks || !symbol) return;
  pthread_mutex_lock(&lock);
  if (!own) arrput(refusals, own = allocate_zeroed(1, sizeof *own));
  if (!own->message) {
    char *name = demangle_name(symbol->name, false);
    own->message =
        format_string("%s<<<" DIM3_FORMAT ", " DIM3_FORMAT ", %zu>>> never runs: the launch fails "
                      "with %s, which the program does not check",
                      name, DIM3_FIELDS(call->grid), DIM3_FIELDS(call->block), shared_bytes,
                      cudaGetErrorName(error));
    host_stack_capture(&own->launched_at);
    free(name);
  }
  pthread_mutex_unlock(&lock);
}

void refused_launch_forgive(void) {
  if (!own) return;
  pthread_mutex_lock(&lock);
  free(own->message);
  own->message = nullptr;
  pthread_mutex_unlock(&lock);
}

void refused_launches_report(void) {
  pthread_mutex_lock(&lock);
  for (size_t i = 0; i < arrlenu(refusals); i++) {
    if (!refusals[i]->message) continue;
    finding_report(&(Finding){.kind = FINDING_FAILED_LAUNCH,
                              .warning = true,
                              .location = host_stack_locate(&refusals[i]->launched_at),
                              .message = refusals[i]->message,
                              .advice = "call cudaGetLastError after a launch; no size may be 0, "
                                        "and a block has at most 1,024 threads"});
    refusals[i]->message = nullptr;
  }
  pthread_mutex_unlock(&lock);
}
