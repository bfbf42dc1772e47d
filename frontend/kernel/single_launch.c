// Runs one launch on the engine and waits for it, standing in for the CUDA runtime.
#include "frontend/kernel/single_launch.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/sched/device.h"
#include "interp/sched/launch_limits.h"

#include <semaphore.h>
#include <sys/param.h>

uint64_t place_module_variable(void *, const Variable *variable, uint8_t **storage) {
  Object *object = memory_allocate(
      variable->space == SPACE_CONSTANT ? OBJECT_CONSTANT : OBJECT_VARIABLE, variable->size);
  if (!object) return 0;
  object->name = variable->name;
  object->element_size = variable->element_size;
  object->shape = variable->shape;
  object->declared = variable->declared;
  *storage = object->storage;
  return object->address;
}

char *single_launch_check(Launch *launch) {
  LaunchShape shape = {launch->grid, launch->block, launch->cluster};
  const Program *program = kernel_program(launch->kernel, DECODE_PLAIN);
  // There is no program to ask for more than the default, so the kernel may have all that there is.
  launch->kernel->clusters.allows_non_portable = true;
  uint32_t most = device_part()->block_shared_bytes;
  BrokenLimit broken = find_broken_limit(
      &(LaunchRequest){.kernel = launch->kernel,
                       .program = program,
                       .shape = shape,
                       .dynamic_shared_bytes = launch->dynamic_shared_bytes,
                       .allowed_dynamic_bytes = most - MIN(most, program_shared_bytes(program)),
                       .cooperative = launch->cooperative});
  shape = complete_shape(launch->kernel, shape);
  launch->grid = shape.grid;
  launch->block = shape.block;
  launch->cluster = shape.cluster;
  if (!broken.kind) return nullptr;
  char *message = format_string("%s cannot be launched: %s", launch->kernel->name, broken.reason);
  free(broken.reason);
  return message;
}

static Object *copy_to_device(Engine *engine, Launch *launch, size_t index, const Buffer *buffer) {
  Object *object = memory_allocate(OBJECT_DEVICE, buffer_size(buffer));
  if (!object) return nullptr;
  object->name = launch->kernel->parameters[index].name ?: format_string("arg%zu", index);
  object->element_size = buffer->type->size;
  if (object->size) memcpy(object->storage, buffer->bytes, object->size);
  static const HostStack NOWHERE;
  Region to = {object, object->address, object->size, 1, 1, .is_written = true};
  Region from = {nullptr, (uint64_t)buffer->bytes, object->size, 1, 1, .is_read = true};
  engine_routine(engine, &(RoutineEvent){"a copy", ROUTINE_COPIES, (Region[]){to, from}, 2,
                                         launch->order, &NOWHERE});
  launch->order.tick++;
  return object;
}

static void post_finished(Launch *launch) { sem_post(launch->context); }

static void submit_and_wait(Engine *engine, Launch *launch) {
  sem_t finished;
  sem_init(&finished, 0, 0);
  launch->finished = post_finished;
  launch->context = &finished;
  engine_submit(engine, launch);
  while (sem_wait(&finished)) {
  } // a signal interrupts it
  sem_destroy(&finished);
  if (launch->output) fwrite(launch->output, 1, arrlenu(launch->output), stdout);
  arrfree(launch->output);
}

char *single_launch_run(Engine *engine, Launch *launch, Argument *arguments) {
  const Parameter *parameters = launch->kernel->parameters;
  size_t count = arrlenu(parameters);
  Object **objects = allocate_zeroed(count, sizeof(Object *));
  launch->parameters = allocate_zeroed(launch->kernel->parameter_bytes, 1);
  launch->order = (WorkOrder){.tick = 1};
  char *error = nullptr;
  for (size_t i = 0; i < count && !error; i++) {
    uint8_t *slot = launch->parameters + parameters[i].offset;
    const Buffer *buffer = &arguments[i].buffer;
    if (arguments[i].by_pointer) objects[i] = copy_to_device(engine, launch, i, buffer);
    if (objects[i])
      memcpy(slot, &objects[i]->address, sizeof objects[i]->address);
    else if (arguments[i].by_pointer)
      error = format_string("there is no room on the device for argument %zu", i);
    else
      memcpy(slot, buffer->bytes, buffer_size(buffer));
  }
  if (!error) submit_and_wait(engine, launch);
  for (size_t i = 0; i < count; i++) {
    if (!objects[i]) continue;
    if (objects[i]->size) memcpy(arguments[i].buffer.bytes, objects[i]->storage, objects[i]->size);
    engine_object_end(engine, objects[i]);
    memory_free(objects[i]);
  }
  free(objects);
  free(launch->parameters);
  return error;
}
