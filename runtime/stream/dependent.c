// Keeps a kernel's early dependencies apart from its others, from its submission until it runs.
#include "runtime/stream/dependent.h"

#include "interp/base/containers.h"
#include "interp/base/part.h"
#include "interp/run/run.h"

bool early_edges_add(EarlyEdge **edges, Work *kernel, cudaGraphEdgeData data) {
  if (!data.from_port || !kernel || kernel->kind != WORK_KERNEL ||
      !(run_options()->checks & CHECK_RACE))
    return false;
  // Older parts run such kernels in turn too.
  if (data.type == cudaGraphDependencyTypeProgrammatic && device_part()->capability < 90)
    return false;
  arrput(*edges, ((EarlyEdge){work_retain(kernel), data}));
  return true;
}

void early_edges_free(EarlyEdge **edges) {
  while (arrlen(*edges)) work_release(arrpop(*edges).kernel);
  arrfree(*edges);
}

void dependent_await_event(Stream *stream, const Event *event) {
  EarlyEdge *edges = stream->early_edges;
  Work *before = work_retain(edges ? stream->before_early_edges : stream->last);
  stream->early_edges = nullptr;
  stream_mark(stream, event->recorded);
  if (!early_edges_add(&edges, event->kernel, event->edge) && edges) {
    Work *both = work_join((Work *[]){before, event->recorded}, 2, nullptr);
    work_release(before);
    before = both;
  }
  stream->early_edges = edges;
  work_assign(&stream->before_early_edges, edges ? before : nullptr);
  work_release(before);
}

void dependent_take_edges(Task *task, Stream *stream, Work *implicit) {
  Work *before = stream->early_edges ? stream->before_early_edges : stream->last;
  task->early_edges = stream->early_edges;
  stream->early_edges = nullptr;
  if (task->operation.kernel.may_start_early &&
      early_edges_add(&task->early_edges, before, PROGRAMMATIC_EDGE))
    before = nullptr;
  Work *others[] = {before, implicit, stream->context->awaited};
  if (task->early_edges) task->settled = work_join(others, COUNT_OF(others), nullptr);
}

void dependent_describe(Task *task) {
  for (size_t i = 0; i < arrlenu(task->early_edges); i++) {
    EarlyEdge edge = task->early_edges[i];
    const Launch *launch = &((const Task *)edge.kernel)->launch;
    if (!launch->kernel) continue; // its device had failed
    arrput(task->launch.primaries,
           ((Primary){launch, edge.kernel->clock,
                      edge.data.from_port == cudaGraphKernelNodePortLaunchCompletion,
                      edge.data.type == cudaGraphDependencyTypeProgrammatic}));
    task->launch.settled = task->settled->clock;
  }
}

void dependent_release(Task *task) {
  early_edges_free(&task->early_edges);
  work_assign(&task->settled, nullptr);
  arrfree(task->launch.primaries);
}
