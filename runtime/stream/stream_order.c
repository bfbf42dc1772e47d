// cusim allocates at the call, and a synchronous copy ends before its call does. So for the check,
// work that does nothing stands where a GPU would get that far.
#include "runtime/stream/stream_order.h"

#include "interp/run/run.h"

static bool is_checked(void) { return run_options()->checks & CHECK_MEMORY; }

static Arrival new_arrival(ArrivalKind kind, Region region) {
  static _Atomic uint64_t last_serial;
  return (Arrival){kind, ++last_serial, region};
}

static Arrival new_allocation(Object *object) {
  return new_arrival(ARRIVAL_OF_ALLOCATION,
                     (Region){object, object->address, object->size, .height = 1, .depth = 1});
}

static LifetimeEvent event_in_task(const Task *task, LifetimeStep step, Object *object) {
  return (LifetimeEvent){step, object, .order = task->work.order,
                         .issued_at = &task->operation.issued_at};
}

static void run_arrival(Task *task) {
  const Arrival *arrival = &task->operation.arrival;
  Object *object = allocation_object_at(arrival->region.address);
  if (!object || object->freed) return;
  LifetimeEvent event = event_in_task(task, LIFETIME_ARRIVED, object);
  event.arrival = arrival;
  engine_lifetime(run_engine(), &event);
}

static void submit_arrival(Stream *stream, Arrival arrival) {
  static const OperationKind ARRIVAL_OPERATION = {"arrival", cudaGraphNodeTypeEmpty, WORK_INLINE,
                                                  .run = run_arrival};
  Operation operation = operation_begin(&ARRIVAL_OPERATION);
  operation.arrival = arrival;
  engine_lifetime(run_engine(),
                  &(LifetimeEvent){LIFETIME_PROMISED, arrival.region.object, &arrival,
                                   .order.stream = stream->id, .issued_at = &operation.issued_at});
  stream_submit(stream, &operation);
}

void stream_order_allocation(Stream *stream, Object *object) {
  if (is_checked()) submit_arrival(stream, new_allocation(object));
}

void stream_order_landing(Stream *stream, const Region *region) {
  if (!is_checked() || region->object->freed) return;
  submit_arrival(stream, new_arrival(ARRIVAL_OF_COPY, *region));
  work_note_brief(stream->last);
}

static void run_loan(Task *task) { loan_use(task->operation.loan, &task->work.order); }
static void clear_loan(Operation *operation) { loan_release(operation->loan); }

void stream_order_loan(Stream *stream, const void *pointer, size_t size, bool is_written) {
  static const OperationKind LOAN_OPERATION = {"loan", cudaGraphNodeTypeEmpty, WORK_INLINE,
                                               .run = run_loan, .clear = clear_loan};
  if (!is_checked()) return;
  Operation operation = operation_begin(&LOAN_OPERATION);
  Region region = {allocation_object_at((uint64_t)pointer),
                   (uint64_t)pointer,
                   size,
                   .height = 1,
                   .depth = 1,
                   .is_written = is_written};
  operation.loan = loan_create(&region, false, &operation.issued_at);
  if (operation.loan) stream_submit(stream, &operation);
}

static LifetimeEvent event_for_allocation(const Task *task, LifetimeStep step) {
  const Allocation *allocation = task->operation.allocation;
  LifetimeEvent event = event_in_task(task, step, allocation->object);
  event.is_graph_memory = allocation->kind == ALLOCATION_GRAPH;
  return event;
}

void stream_order_note_allocation(const Task *task) {
  if (!is_checked()) return;
  LifetimeEvent event = event_for_allocation(task, LIFETIME_PROMISED);
  Arrival arrival = new_allocation(event.object);
  event.arrival = &arrival;
  engine_lifetime(run_engine(), &event);
  event.step = LIFETIME_ARRIVED;
  engine_lifetime(run_engine(), &event);
}

void stream_order_note_free(const Task *task) {
  if (!is_checked() || !task_is_live(task)) return;
  LifetimeEvent event = event_for_allocation(task, LIFETIME_FREED);
  if (!event.object->freed) engine_lifetime(run_engine(), &event);
}

void stream_order_note_host_free(Object *object) {
  if (!is_checked()) return;
  HostStack stack;
  host_stack_capture(&stack);
  VectorClock *clock = work_host_clock();
  engine_lifetime(run_engine(), &(LifetimeEvent){LIFETIME_FREED_BY_HOST, object,
                                                 .order = {.timeline = UINT32_MAX, .after = clock},
                                                 .issued_at = &stack});
  vector_clock_clear(&clock);
}
