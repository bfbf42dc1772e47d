// Device code's calls to the runtime. What a kernel queues is collected while it runs and submitted
// when it ends, as its children: CUDA never promises that a child runs beside its parent.
#include "runtime/stream/device_runtime.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/decode/module.h"
#include "interp/exec/library/heap.h"
#include "interp/exec/observer.h"
#include "interp/sched/device.h"
#include "runtime/device/properties.h"
#include "runtime/stream/condition.h"
#include "runtime/stream/launch.h"

#include <pthread.h>

// A stream is a number: one of CUDA's own, one that was created, or a block's default stream.
enum : uint64_t {
  STREAM_PER_THREAD = 2,
  STREAM_TAIL = 3,
  STREAM_FIRE_AND_FORGET = 4,
  FIRST_CREATED_HANDLE = 16,
  BLOCK_STREAMS = 1ULL << 62,
  THREAD_STREAMS = 1ULL << 63,
};

typedef struct ChildLaunch {
  Operation operation;
  uint64_t stream, event;
} ChildLaunch;

typedef struct DeviceLaunches {
  ChildLaunch *requests;
  uint64_t handles_created;
  struct {
    uint64_t key; // the thread's index in the grid
    cudaError_t value;
  } *last_errors;
} DeviceLaunches;

// Held throughout each call.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static Task *task_of(const LaneCall *call) { return call->gang->block->launch->context; }

static DeviceLaunches *launches_of(const LaneCall *call) {
  Task *task = task_of(call);
  if (!task->children) task->children = allocate_zeroed(1, sizeof(DeviceLaunches));
  return task->children;
}

static uint64_t thread_index(const LaneCall *call) {
  return call->gang->block->index * MAX_BLOCK_THREADS + call->gang->first_thread + call->lane;
}

// A failed access has ended the launch, so the error that it gives is never seen.
static cudaError_t read_argument(const LaneCall *call, size_t index, void *value, size_t size) {
  bool read = gang_read(call->gang, call->op, call->lane, call->arguments[index], value, size);
  return read ? cudaSuccess : cudaErrorIllegalAddress;
}

// The first argument says where the result goes.
static cudaError_t give(const LaneCall *call, const void *value, size_t size) {
  if (!call->arguments[0]) return cudaErrorInvalidValue;
  bool written = gang_write(call->gang, call->op, call->lane, call->arguments[0], value, size);
  return written ? cudaSuccess : cudaErrorIllegalAddress;
}

static cudaError_t give_int(const LaneCall *call, int value) {
  return give(call, &value, sizeof value);
}

static cudaError_t give_word(const LaneCall *call, uint64_t value) {
  return give(call, &value, sizeof value);
}

static Operation begin(const LaneCall *call, const OperationKind *kind) {
  const Operation *parent = &task_of(call)->operation;
  return (Operation){.kind = kind,
                     .device = parent->device,
                     .context = parent->context,
                     .issued_at = parent->issued_at};
}

static bool was_created(const LaneCall *call, uint64_t handle) {
  return handle - FIRST_CREATED_HANDLE < launches_of(call)->handles_created;
}

static cudaError_t enqueue(const LaneCall *call, ChildLaunch request) {
  const ExternalCall *callee = call->op->detail;
  if (request.stream > STREAM_FIRE_AND_FORGET && !was_created(call, request.stream)) {
    operation_clear(&request.operation);
    return cudaErrorInvalidValue;
  }
  if (request.stream == STREAM_PER_THREAD || (!request.stream && strstr(callee->name, "_ptsz")))
    request.stream = THREAD_STREAMS + thread_index(call);
  else if (request.stream < STREAM_PER_THREAD)
    request.stream = BLOCK_STREAMS + call->gang->block->index;
  DeviceLaunches *launches = launches_of(call);
  arrput(launches->requests, request);
  return cudaSuccess;
}

static cudaError_t find_kernel(const LaneCall *call, uint64_t address, KernelInstance *instance) {
  Kernel *kernel = module_kernel_at_address(call->gang->block->launch->kernel->module, address);
  if (!kernel) return cudaErrorInvalidDeviceFunction;
  *instance = kernel_instance_of(kernel, (int)device_part()->block_shared_bytes);
  return cudaSuccess;
}

// It is no part of the heap, which the program may have used up.
static const char PARAMETER_BUFFER[] = "(a launch's parameters)";

static uint64_t get_parameter_buffer(const LaneCall *call) {
  Object *buffer = memory_allocate(OBJECT_VARIABLE, call->arguments[1]);
  if (!buffer) return 0;
  buffer->name = PARAMETER_BUFFER;
  return buffer->address;
}

static Object *find_parameter_buffer(uint64_t address) {
  Object *buffer = memory_find(address);
  return buffer && buffer->name == PARAMETER_BUFFER && !buffer->freed ? buffer : nullptr;
}

// (kernel, parameter buffer, grid, block, shared bytes, stream)
static uint64_t launch_kernel(const LaneCall *call) {
  const uint64_t *arguments = call->arguments;
  KernelInstance instance;
  KernelCall child = {.shared_bytes = (uint32_t)arguments[4]};
  cudaError_t error = read_argument(call, 2, &child.grid, sizeof child.grid)
                          ?: read_argument(call, 3, &child.block, sizeof child.block)
                          ?: find_kernel(call, arguments[0], &instance)
                          ?: launch_check(&instance, &child, child.shared_bytes);
  Object *buffer = find_parameter_buffer(arguments[1]);
  if (!error && !buffer && instance.kernel->parameter_bytes) error = cudaErrorInvalidValue;
  if (!error) {
    size_t size = instance.kernel->parameter_bytes;
    child.kernel = instance.kernel;
    child.code = device_code_retain(task_of(call)->operation.kernel.code);
    child.parameters = allocate_zeroed(size, 1);
    if (buffer)
      memcpy(child.parameters, buffer->storage, size < buffer->size ? size : buffer->size);
    Operation operation = begin(call, &KERNEL_OPERATION);
    operation.kernel = child;
    error = enqueue(call, (ChildLaunch){operation, arguments[5], 0});
  }
  if (buffer) {
    NOTIFY(call->gang->block->observers, object_end, buffer);
    memory_free(buffer);
  }
  return error;
}

static uint64_t create_handle(const LaneCall *call) {
  return give_word(call, FIRST_CREATED_HANDLE + launches_of(call)->handles_created++);
}

static uint64_t create_stream(const LaneCall *call) {
  return call->arguments[1] == cudaStreamNonBlocking ? create_handle(call) : cudaErrorInvalidValue;
}

static uint64_t create_event(const LaneCall *call) {
  return call->arguments[1] & cudaEventDisableTiming ? create_handle(call) : cudaErrorInvalidValue;
}

static uint64_t destroy_handle(const LaneCall *call) {
  return was_created(call, call->arguments[0]) ? cudaSuccess : cudaErrorInvalidValue;
}

static cudaError_t use_event(const LaneCall *call, const OperationKind *kind, uint64_t stream,
                             uint64_t event) {
  if (!was_created(call, event) || stream == STREAM_TAIL || stream == STREAM_FIRE_AND_FORGET)
    return cudaErrorInvalidValue;
  return enqueue(call, (ChildLaunch){begin(call, kind), stream, event});
}

static uint64_t record_event(const LaneCall *call) {
  return use_event(call, &EVENT_RECORD_OPERATION, call->arguments[1], call->arguments[0]);
}

static uint64_t wait_event(const LaneCall *call) {
  return use_event(call, &EVENT_WAIT_OPERATION, call->arguments[0], call->arguments[1]);
}

static cudaError_t enqueue_copy(const LaneCall *call, CopyParameters parameters, uint64_t stream) {
  if (parameters.srcArray || parameters.dstArray) return cudaErrorInvalidValue;
  if (parameters.kind == cudaMemcpyDefault) parameters.kind = cudaMemcpyDeviceToDevice;
  if (parameters.kind != cudaMemcpyDeviceToDevice) return cudaErrorInvalidMemcpyDirection;
  Operation operation = begin(call, &COPY_OPERATION);
  return copy_prepare(&operation.copy, &parameters)
             ?: enqueue(call, (ChildLaunch){operation, stream, 0});
}

static uint64_t copy_1d(const LaneCall *call) {
  const uint64_t *given = call->arguments;
  return enqueue_copy(call, copy_linear((void *)given[0], (void *)given[1], given[2], given[3]),
                      given[4]);
}

static uint64_t copy_2d(const LaneCall *call) {
  const uint64_t *given = call->arguments;
  if (given[5] && (given[4] > given[1] || given[4] > given[3])) return cudaErrorInvalidPitchValue;
  return enqueue_copy(call,
                      copy_rows((void *)given[0], given[1], (void *)given[2], given[3], given[4],
                                given[5], given[6]),
                      given[7]);
}

static uint64_t copy_3d(const LaneCall *call) {
  CopyParameters parameters;
  return read_argument(call, 0, &parameters, sizeof parameters)
             ?: enqueue_copy(call, parameters, call->arguments[1]);
}

static cudaError_t enqueue_fill(const LaneCall *call, struct cudaPitchedPtr to, Extent size,
                                uint8_t value, uint64_t stream) {
  Operation operation = begin(call, &FILL_OPERATION);
  return fill_prepare(&operation.fill, to, size, value, 1)
             ?: enqueue(call, (ChildLaunch){operation, stream, 0});
}

static uint64_t fill_1d(const LaneCall *call) {
  const uint64_t *given = call->arguments;
  return enqueue_fill(call, (struct cudaPitchedPtr){.ptr = (void *)given[0]},
                      (Extent){given[2], 1, 1}, given[1], given[3]);
}

static uint64_t fill_2d(const LaneCall *call) {
  const uint64_t *given = call->arguments;
  return enqueue_fill(call, (struct cudaPitchedPtr){.ptr = (void *)given[0], .pitch = given[1]},
                      (Extent){given[3], given[4], 1}, given[2], given[5]);
}

static uint64_t fill_3d(const LaneCall *call) {
  struct cudaPitchedPtr to;
  Extent size;
  cudaError_t error =
      read_argument(call, 0, &to, sizeof to) ?: read_argument(call, 2, &size, sizeof size);
  return error ?: enqueue_fill(call, to, size, call->arguments[1], call->arguments[3]);
}

static uint64_t allocate_memory(const LaneCall *call) {
  LaneCall inner = *call;
  inner.arguments = &call->arguments[1];
  inner.result = 0;
  heap_allocate(&inner);
  return give_word(call, inner.result) ?: (inner.result ? cudaSuccess : cudaErrorMemoryAllocation);
}

static uint64_t free_memory(const LaneCall *call) {
  LaneCall inner = *call;
  return heap_free(&inner) ? cudaSuccess : cudaErrorIllegalAddress;
}

static uint64_t peek_error(const LaneCall *call) {
  DeviceLaunches *launches = launches_of(call);
  uint64_t thread = thread_index(call);
  return hmget(launches->last_errors, thread);
}

static uint64_t take_error(const LaneCall *call) {
  uint64_t error = peek_error(call), thread = thread_index(call);
  DeviceLaunches *launches = launches_of(call);
  (void)hmdel(launches->last_errors, thread);
  return error;
}

// A copy of a string literal that device code can read.
static uint64_t device_string(const LaneCall *call, const char *text) {
  static struct {
    const char *key;
    Object *value;
  } *copies;
  Object *object = hmget(copies, text);
  if (object) return object->address;
  object = memory_allocate(OBJECT_CONSTANT, strlen(text) + 1);
  if (!object) return 0;
  memcpy(object->storage, text, object->size);
  NOTIFY(call->gang->block->observers, allocation_begin, object);
  hmput(copies, text, object);
  return object->address;
}

static uint64_t error_name(const LaneCall *call) {
  return device_string(call, cudaGetErrorName(call->arguments[0]));
}

static uint64_t error_string(const LaneCall *call) {
  return device_string(call, cudaGetErrorString(call->arguments[0]));
}

static uint64_t get_device(const LaneCall *call) {
  return give_int(call, task_of(call)->operation.device->index);
}

static uint64_t get_device_count(const LaneCall *call) { return give_int(call, device_count()); }
static uint64_t get_version(const LaneCall *call) { return give_int(call, CUDART_VERSION); }
static uint64_t get_cache_preference(const LaneCall *call) {
  return give_int(call, task_of(call)->operation.context->cache_preference);
}
static uint64_t get_bank_width(const LaneCall *call) {
  return give_int(call, cudaSharedMemBankSizeFourByte);
}

static uint64_t get_limit(const LaneCall *call) {
  if (call->arguments[1] >= LIMIT_COUNT) return cudaErrorUnsupportedLimit;
  return give_word(call, context_limit(task_of(call)->operation.context, call->arguments[1]));
}

static uint64_t get_attribute(const LaneCall *call) {
  const Device *device = device_at((int)call->arguments[2]);
  if (!device) return cudaErrorInvalidDevice;
  struct cudaDeviceProp properties = device_properties(device);
  int value;
  return device_attribute(&properties, call->arguments[1], &value) ?: give_int(call, value);
}

static uint64_t get_kernel_attributes(const LaneCall *call) {
  KernelInstance instance;
  cudaError_t error = find_kernel(call, call->arguments[1], &instance);
  if (error) return error;
  struct cudaFuncAttributes attributes = launch_kernel_attributes(&instance);
  return give(call, &attributes, sizeof attributes);
}

static uint64_t get_occupancy(const LaneCall *call) {
  const uint64_t *given = call->arguments;
  KernelInstance instance;
  bool bad_flags = call->op->input_count > 4 && given[4] > cudaOccupancyDisableCachingOverride;
  if ((int)given[2] <= 0 || bad_flags) return cudaErrorInvalidValue;
  return find_kernel(call, given[1], &instance)
             ?: give_int(call, (int)launch_resident_blocks(&instance, given[2], given[3]));
}

static uint64_t set_condition(const LaneCall *call) {
  if (condition_set(call->arguments[0], (unsigned)call->arguments[1])) return 0;
  Finding finding = gang_finding(call->gang, call->op, call->lane, FINDING_INVALID_ADDRESS);
  finding.message = format_string("cudaGraphSetConditional is given an invalid handle");
  finding.advice = "pass a handle from cudaGraphConditionalHandleCreate";
  gang_fail(call->gang, call->op, &finding, FAULT_ILLEGAL_ADDRESS);
  return 0;
}

typedef struct DeviceFunction {
  const char *name; // without its prefix, or the suffix _ptsz
  unsigned argument_count;
  uint64_t (*call)(const LaneCall *call);
  bool sets_error;
} DeviceFunction;

static const DeviceFunction FUNCTIONS[] = {
    {"GetParameterBuffer", 2, get_parameter_buffer, false},
    {"LaunchDevice", 6, launch_kernel, true},
    {"StreamCreateWithFlags", 2, create_stream, true},
    {"StreamDestroy", 1, destroy_handle, true},
    {"StreamWaitEvent", 3, wait_event, true},
    {"EventCreateWithFlags", 2, create_event, true},
    {"EventRecord", 2, record_event, true},
    {"EventRecordWithFlags", 3, record_event, true},
    {"EventDestroy", 1, destroy_handle, true},
    {"MemcpyAsync", 5, copy_1d, true},
    {"Memcpy2DAsync", 8, copy_2d, true},
    {"Memcpy3DAsync", 2, copy_3d, true},
    {"MemsetAsync", 4, fill_1d, true},
    {"Memset2DAsync", 6, fill_2d, true},
    {"Memset3DAsync", 4, fill_3d, true},
    {"Malloc", 2, allocate_memory, true},
    {"Free", 1, free_memory, true},
    {"GetLastError", 0, take_error, false},
    {"PeekAtLastError", 0, peek_error, false},
    {"GetErrorName", 1, error_name, false},
    {"GetErrorString", 1, error_string, false},
    {"GetDevice", 1, get_device, true},
    {"GetDeviceCount", 1, get_device_count, true},
    {"RuntimeGetVersion", 1, get_version, true},
    {"DeviceGetAttribute", 3, get_attribute, true},
    {"DeviceGetLimit", 2, get_limit, true},
    {"DeviceGetCacheConfig", 1, get_cache_preference, true},
    {"DeviceGetSharedMemConfig", 1, get_bank_width, true},
    {"FuncGetAttributes", 2, get_kernel_attributes, true},
    {"OccupancyMaxActiveBlocksPerMultiprocessor", 4, get_occupancy, true},
    {"OccupancyMaxActiveBlocksPerMultiprocessorWithFlags", 5, get_occupancy, true},
    {"GraphSetConditional", 2, set_condition, false},
};

static const char *after_prefix(const char *text, const char *prefix) {
  return starts_with(text, prefix) ? text + strlen(prefix) : nullptr;
}

static const DeviceFunction *find_function(const char *name, unsigned argument_count) {
  const char *stem = after_prefix(name, "__cudaCDP2") ?: after_prefix(name, "cuda");
  for (size_t i = 0; stem && i < COUNT_OF(FUNCTIONS); i++) {
    const char *suffix = after_prefix(stem, FUNCTIONS[i].name);
    if (suffix && (!*suffix || strcmp(suffix, "_ptsz") == 0) &&
        FUNCTIONS[i].argument_count == argument_count)
      return &FUNCTIONS[i];
  }
  return nullptr;
}

bool device_runtime_call(LaneCall *call, const char *name) {
  const DeviceFunction *function = find_function(name, call->op->input_count);
  if (!function) return false;
  const char *outer_call = host_thread()->call;
  host_thread()->call = "a call from device code";
  pthread_mutex_lock(&lock);
  call->result = function->call(call);
  if (function->sets_error && call->result) {
    DeviceLaunches *launches = launches_of(call);
    uint64_t thread = thread_index(call);
    hmput(launches->last_errors, thread, (cudaError_t)call->result);
  }
  pthread_mutex_unlock(&lock);
  host_thread()->call = outer_call;
  return true;
}

// The latest work of each stream, and the work that each event stands for.
typedef struct Latest {
  uint64_t key;
  Work *value;
} Latest;

static Work *submit_request(Task *parent, ChildLaunch *request, Latest **latest, Work *also) {
  Work *earlier[] = {hmget(*latest, request->stream), also};
  if (operation_type(&request->operation) == cudaGraphNodeTypeWaitEvent)
    earlier[1] = hmget(*latest, request->event);
  Work *work;
  if (request->event) {
    work = work_join(earlier, COUNT_OF(earlier), &parent->work);
  } else {
    work = &task_create(&request->operation, parent->work.order.stream)->work;
    work_submit(work, earlier, COUNT_OF(earlier), &parent->work);
  }
  if (request->stream != STREAM_FIRE_AND_FORGET) hmput(*latest, request->stream, work);
  if (operation_type(&request->operation) == cudaGraphNodeTypeEventRecord)
    hmput(*latest, request->event, work);
  return work;
}

void device_runtime_submit(Task *task) {
  DeviceLaunches *launches = task->children;
  if (!launches) return;
  ChildLaunch *requests = launches->requests;
  Latest *latest = nullptr;
  Work **works = nullptr;
  for (size_t i = 0; i < arrlenu(requests); i++)
    if (requests[i].stream != STREAM_TAIL)
      arrput(works, submit_request(task, &requests[i], &latest, nullptr));
  Work *others = work_join(works, arrlenu(works), &task->work);
  arrput(works, others);
  for (size_t i = 0; i < arrlenu(requests); i++)
    if (requests[i].stream == STREAM_TAIL)
      arrput(works, submit_request(task, &requests[i], &latest, others));
  for (size_t i = 0; i < arrlenu(works); i++) work_release(works[i]);
  arrfree(works);
  hmfree(latest);
  arrfree(requests);
  hmfree(launches->last_errors);
  free(launches);
}
