// The devices' state, their sticky errors, and the host's waits for them.
#include "runtime/device/device.h"

#include "interp/run/run.h"
#include "runtime/device/context.h"
#include "runtime/device/failed_call.h"
#include "runtime/device/output.h"
#include "runtime/queue/drain.h"
#include "runtime/queue/wait.h"

#include <pthread.h>
#include <stdatomic.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Device devices[MAX_DEVICES];
static int count;
static _Atomic bool any_failed;

HostThread *host_thread(void) {
  static thread_local HostThread thread;
  return &thread;
}

void api_lock(void) { pthread_mutex_lock(&lock); }
void api_unlock(void) { pthread_mutex_unlock(&lock); }
void api_lock_reset(void) { pthread_mutex_init(&lock, nullptr); }

void device_restore_defaults(Device *device) {
  device->fault = device->sticky_error = cudaSuccess;
  device->accessible_from = device_bit(device);
  device->current_pool = nullptr;
}

void devices_create(unsigned wanted) {
  count = (int)wanted;
  for (int i = 0; i < count; i++) {
    devices[i].index = i;
    devices[i].primary = context_create(&devices[i]);
    device_restore_defaults(&devices[i]);
  }
}

int device_count(void) { return count; }

Device *device_at(int index) {
  if (index >= 0 && index < count) return &devices[index];
  call_fails(cudaErrorInvalidDevice, "ask cudaGetDeviceCount; --devices gives cusim more",
             "there is no device %d: the last is device %d", index, count - 1);
  return nullptr;
}

Device *device_current(void) {
  const HostThread *thread = host_thread();
  return thread->context ? thread->context->device : &devices[thread->default_device];
}

void device_fail(Device *device, cudaError_t error) {
  any_failed = true;
  cudaError_t none = cudaSuccess;
  if (atomic_compare_exchange_strong(&device->fault, &none, error))
    engine_cancel(run_engine(), device->index);
}

bool devices_have_failed(void) { return any_failed; }

static cudaError_t synchronize_with(Device *device, Work *work, bool wait) {
  bool done = true;
  work_retain(work);
  api_unlock();
  if (work && wait) work_wait(work);
  if (work && !wait) done = work_query(work);
  if (done) output_flush();
  work_release(work);
  api_lock();
  if (!done) return cudaErrorNotReady;
  device->sticky_error = device->fault;
  return device->sticky_error ?: (work_is_cancelled() ? cudaErrorCudartUnloading : cudaSuccess);
}

cudaError_t device_wait(Device *device, Work *work) { return synchronize_with(device, work, true); }

cudaError_t device_query(Device *device, Work *work) {
  return synchronize_with(device, work, false);
}

void usage_add(Usage *usage, uint64_t bytes) {
  uint64_t current = usage->current += bytes, high = usage->high;
  while (high < current && !atomic_compare_exchange_weak(&usage->high, &high, current)) {
  }
}

cudaError_t usage_reset_high(Usage *usage, const uint64_t *value) {
  if (!value || *value) return cudaErrorInvalidValue;
  usage->high = usage->current;
  return cudaSuccess;
}
