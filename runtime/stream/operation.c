// Copies operations and runs each as a task, and defines the simple kinds.
#include "runtime/stream/operation.h"

#include "interp/base/containers.h"
#include "interp/run/run.h"
#include "runtime/device/output.h"
#include "runtime/queue/drain.h"
#include "runtime/stream/stream_order.h"

Operation operation_begin(const OperationKind *kind) {
  Operation operation = {.kind = kind, .device = device_current(), .context = context_current()};
  host_stack_capture(&operation.issued_at);
  return operation;
}

Operation operation_for_routine(const Routine *routine) {
  Operation operation = operation_begin(&ROUTINE_OPERATION);
  operation.routine = routine_clone(routine);
  return operation;
}

Operation operation_clone(const Operation *operation) {
  Operation clone = *operation;
  if (clone.kind->own) clone.kind->own(&clone);
  return clone;
}

void operation_clear(Operation *operation) {
  if (operation->kind->clear) operation->kind->clear(operation);
  operation->kind = &EMPTY_OPERATION;
}

static void run_task(Work *work) {
  Task *task = (Task *)work;
  bool ends_later = work->kind == WORK_KERNEL;
  task->operation.kind->run(task);
  if (!ends_later) operation_clear(&task->operation);
}

Task *task_create(const Operation *operation, uint64_t stream) {
  const OperationKind *kind = operation->kind;
  Task *task = (Task *)work_create(sizeof *task, kind->work, run_task);
  task->operation = *operation;
  task->work.order.stream = stream;
  // Only a seed puts work off.
  task->work.may_signal_host =
      run_options()->seeded && kind->may_signal_host && kind->may_signal_host(operation);
  return task;
}

bool task_is_live(const Task *task) {
  return !task->operation.device->fault && !work_is_cancelled();
}

const OperationKind EMPTY_OPERATION = {.label = "empty", .node_type = cudaGraphNodeTypeEmpty};
const OperationKind EVENT_RECORD_OPERATION = {.label = "record event",
                                              .node_type = cudaGraphNodeTypeEventRecord};
const OperationKind EVENT_WAIT_OPERATION = {.label = "wait for event",
                                            .node_type = cudaGraphNodeTypeWaitEvent};

static void run_callback(Task *task) {
  if (work_is_draining()) return;
  const HostCall *call = &task->operation.host;
  cudaError_t fault = task->operation.device->fault;
  output_flush();
  if (call->stream_callback)
    call->stream_callback(call->stream, fault, call->data);
  else if (!fault)
    call->function(call->data);
}

static bool always(const Operation *) { return true; }

const OperationKind CALLBACK_OPERATION = {"host call", cudaGraphNodeTypeHost, WORK_CALLBACK,
                                          .run = run_callback, .may_signal_host = always};

static void own_allocation(Operation *copy) { allocation_retain(copy->allocation); }
static void clear_allocation(Operation *operation) { allocation_release(operation->allocation); }

static void run_allocation(Task *task) {
  allocation_revive(task->operation.allocation);
  stream_order_note_allocation(task);
}

static void run_free(Task *task) {
  stream_order_note_free(task);
  allocation_free(task->operation.allocation, &task->operation.issued_at);
}

const OperationKind ALLOCATE_OPERATION = {"allocate",
                                          cudaGraphNodeTypeMemAlloc,
                                          WORK_INLINE,
                                          .run = run_allocation,
                                          .own = own_allocation,
                                          .clear = clear_allocation};
const OperationKind FREE_OPERATION = {
    "free",          cudaGraphNodeTypeMemFree, WORK_INLINE,
    .run = run_free, .own = own_allocation,    .clear = clear_allocation};

static void run_routine(const Task *task, Routine *routine) {
  const Operation *operation = &task->operation;
  if (!task_is_live(task)) return;
  cudaError_t error =
      routine_run(routine, operation->device, &task->work.order, &operation->issued_at);
  if (error) device_fail(operation->device, error);
}

static void run_copy(Task *task) {
  Copy *copy = &task->operation.copy;
  for (size_t i = 0; i < COUNT_OF(copy->loans) && task_is_live(task); i++)
    loan_use(copy->loans[i], &task->work.order);
  if (!copy->to.object) loans_note_copy_to_host();
  Routine routine = copy_as_routine(copy);
  run_routine(task, &routine);
}

static void run_fill(Task *task) {
  Routine routine = fill_as_routine(&task->operation.fill);
  run_routine(task, &routine);
}

static void own_copy(Operation *clone) {
  for (size_t i = 0; i < COUNT_OF(clone->copy.loans); i++) loan_retain(clone->copy.loans[i]);
}

static void run_own_routine(Task *task) { run_routine(task, &task->operation.routine); }
static void clear_copy(Operation *operation) { copy_clear(&operation->copy); }
static void own_routine(Operation *copy) { copy->routine = routine_clone(&copy->routine); }
static void clear_routine(Operation *operation) { routine_clear(&operation->routine); }

const OperationKind COPY_OPERATION = {"copy",          cudaGraphNodeTypeMemcpy,
                                      WORK_INLINE,     .run = run_copy,
                                      .own = own_copy, .clear = clear_copy};
const OperationKind FILL_OPERATION = {"fill", cudaGraphNodeTypeMemset, WORK_INLINE,
                                      .run = run_fill};
const OperationKind ROUTINE_OPERATION = {"library call",     ROUTINE_NODE_TYPE,
                                         WORK_INLINE,        .run = run_own_routine,
                                         .own = own_routine, .clear = clear_routine};
