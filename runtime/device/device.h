// The simulated devices, and the state that CUDA keeps for each host thread.
#pragma once

#include "runtime/device/types.h"
#include "runtime/queue/work.h"

enum { MAX_DEVICES = 32 };
static const uint64_t DEVICE_MEMORY_BYTES = 8ULL << 30;

// A current figure and its high-water mark.
typedef struct Usage {
  _Atomic uint64_t current, high;
} Usage;

// The API lock guards what is not atomic.
typedef struct Device {
  int index;
  // A fault stops the device's work at once, but the host learns of it only when it next waits or
  // queries, so which call fails does not depend on timing.
  _Atomic cudaError_t fault;
  _Atomic cudaError_t sticky_error;
  uint32_t accessible_from; // a bit for each device that may use its memory
  Usage memory, graph_memory;
  Context *primary;
  Context **contexts; // stb_ds array: that one, and the others until they are destroyed
  Pool *default_pool, *current_pool;
} Device;

typedef struct HostThread {
  Context *context;   // the current one, or null
  Context **covered;  // stb_ds array: those below it on the thread's stack
  int default_device; // for the runtime, while no context is current
  cudaError_t last_error;
  const char *call;        // the API function that it is in
  bool per_thread_default; // what stream 0 means in that call
  const char *in_driver;   // the driver function that made the call, which sets no last error
  bool in_chevrons;        // its next launch is a <<<...>>>, whose result the program cannot see
  enum cudaStreamCaptureMode capture_mode;
  Stream **streams; // stb_ds array: its cudaStreamPerThread in each context
} HostThread;

HostThread *host_thread(void);

// One lock guards all handles. An API call holds it except while it waits; workers never take it.
void api_lock(void);
void api_unlock(void);
// For a forked child, which lacks the thread that may have held it.
void api_lock_reset(void);

void devices_create(unsigned wanted);
int device_count(void);
// Null if there is no such device, and that is the reason why the call in progress fails.
Device *device_at(int index);
// That of the thread's current context, or else its default.
Device *device_current(void);
void device_restore_defaults(Device *device);

static inline uint32_t device_bit(const Device *device) { return 1U << device->index; }

static inline uint64_t device_available_bytes(const Device *device) {
  uint64_t used = device->memory.current;
  return used < DEVICE_MEMORY_BYTES ? DEVICE_MEMORY_BYTES - used : 0;
}

// Stops the device's work. The first error stays until its last context ends.
void device_fail(Device *device, cudaError_t error);
// Whether any device has ever failed.
bool devices_have_failed(void);

// These wait or query for the host, and return the device's error, or that the process's end has
// cancelled the work. The work may be null.
cudaError_t device_wait(Device *device, Work *work);
cudaError_t device_query(Device *device, Work *work);

void usage_add(Usage *usage, uint64_t bytes);
// The program may only set a high-water mark to zero, which restarts it from the current figure.
cudaError_t usage_reset_high(Usage *usage, const uint64_t *value);
