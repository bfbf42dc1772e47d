// Copies operations, and runs each as a task.
#include "runtime/stream/operation.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/run/run.h"
#include "runtime/device/output.h"
#include "runtime/graph/graph_exec.h"
#include "runtime/queue/drain.h"
#include "runtime/stream/launch.h"

Operation operation_begin(enum cudaGraphNodeType type) {
  Operation operation = {.type = type, .device = device_current()};
  host_stack_capture(&operation.issued_at);
  return operation;
}

Operation operation_clone(const Operation *operation) {
  Operation clone = *operation;
  switch (operation->type) {
  case cudaGraphNodeTypeKernel:
    clone.kernel.parameters = (uint8_t *)copy_string((const char *)operation->kernel.parameters,
                                                     operation->kernel.kernel->parameter_bytes);
    break;
  case cudaGraphNodeTypeGraph: clone.graph = graph_clone(operation->graph); break;
  case cudaGraphNodeTypeMemAlloc:
  case cudaGraphNodeTypeMemFree: allocation_retain(clone.allocation); break;
  case cudaGraphNodeTypeConditional:
    clone.conditional.bodies = nullptr;
    for (size_t i = 0; i < arrlenu(operation->conditional.bodies); i++)
      arrput(clone.conditional.bodies, graph_clone(operation->conditional.bodies[i]));
    break;
  default: break;
  }
  return clone;
}

void operation_clear(Operation *operation) {
  switch (operation->type) {
  case cudaGraphNodeTypeKernel: free(operation->kernel.parameters); break;
  case cudaGraphNodeTypeMemcpy: copy_clear(&operation->copy); break;
  case cudaGraphNodeTypeGraph: graph_destroy(operation->graph); break;
  case cudaGraphNodeTypeMemAlloc:
  case cudaGraphNodeTypeMemFree: allocation_release(operation->allocation); break;
  case cudaGraphNodeTypeConditional:
    for (size_t i = 0; i < arrlenu(operation->conditional.bodies); i++)
      graph_destroy(operation->conditional.bodies[i]);
    arrfree(operation->conditional.bodies);
    break;
  default: break;
  }
  operation->type = cudaGraphNodeTypeEmpty;
}

static void call_host(const HostCall *call, cudaError_t fault) {
  if (work_is_draining()) return;
  output_flush();
  if (call->stream_callback)
    call->stream_callback(call->stream, fault, call->data);
  else if (!fault)
    call->function(call->data);
}

static void run_task(Work *work) {
  Task *task = (Task *)work;
  Operation *operation = &task->operation;
  Device *device = operation->device;
  bool live = !device->fault && !work_is_cancelled(), succeeded = true;
  switch (operation->type) {
  case cudaGraphNodeTypeMemcpy:
    succeeded = !live || copy_run(&operation->copy, &work->order, &operation->issued_at);
    break;
  case cudaGraphNodeTypeMemset:
    succeeded = !live || fill_run(&operation->fill, &work->order, &operation->issued_at);
    break;
  case cudaGraphNodeTypeHost: call_host(&operation->host, device->fault); break;
  case cudaGraphNodeTypeMemAlloc: allocation_revive(operation->allocation); break;
  case cudaGraphNodeTypeMemFree:
    allocation_free(operation->allocation, &operation->issued_at);
    break;
  case cudaGraphNodeTypeConditional:
    if (live) conditional_run(task);
    break;
  default: break;
  }
  if (!succeeded) device_fail(device, cudaErrorIllegalAddress);
  operation_clear(operation);
}

Task *task_create(const Operation *operation, uint64_t stream) {
  WorkKind kind = WORK_INLINE;
  if (operation->type == cudaGraphNodeTypeKernel) kind = WORK_KERNEL;
  if (operation->type == cudaGraphNodeTypeHost) kind = WORK_CALLBACK;
  Task *task = (Task *)work_create(sizeof *task, kind, kind == WORK_KERNEL ? launch_run : run_task);
  task->operation = *operation;
  task->work.order.stream = stream;
  task->work.may_signal_host =
      kind == WORK_CALLBACK || (kind == WORK_KERNEL && run_options()->seeded &&
                                launch_may_signal_host(operation->kernel.kernel));
  return task;
}
