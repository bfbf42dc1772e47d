// What every API call does on its way in and out.
#include "runtime/api/api.h"

#include "runtime/device/python.h"
#include "runtime/memory/loan.h"
#include "runtime/process/process.h"
#include "runtime/queue/wait.h"

static _Atomic bool initialized;

void api_initialize(void) {
  if (!initialized) initialized = true;
}

bool api_is_initialized(void) { return initialized; }

cudaError_t api_refuse_in_callback(void) {
  return call_fails(cudaErrorNotPermitted, "have the callback tell another thread to make the call",
                    "a callback may not call CUDA");
}

cudaError_t api_enter(const char *name, unsigned traits) {
  HostThread *thread = host_thread();
  thread->call = thread->in_driver ?: name;
  if (!thread->in_driver) thread->per_thread_default = traits & CALL_PER_THREAD_DEFAULT;
  python_enter_call();
  api_lock();
  if (!process_note_use()) return cudaErrorInitializationError;
  api_initialize();
  loans_check();
  if (!(traits & CALL_NEEDS_DEVICE)) return cudaSuccess;
  if (work_in_callback()) return api_refuse_in_callback();
  // Many of the driver's calls need no current context, and the others have checked for one.
  if (thread->in_driver) return thread->context ? device_current()->sticky_error : cudaSuccess;
  return context_use() ?: device_current()->sticky_error;
}

cudaError_t api_note_error(cudaError_t error) {
  if (error && error != cudaErrorNotReady && !host_thread()->in_driver)
    host_thread()->last_error = error;
  return error;
}

cudaError_t api_leave(cudaError_t error) {
  HostThread *thread = host_thread();
  api_unlock();
  // A forked child has none of the threads that would do the work.
  if (error != cudaErrorInitializationError) {
    if (!thread->in_driver) call_returns(error, error ? cudaGetErrorName(error) : nullptr);
    work_advance();
  }
  thread->in_chevrons = false;
  if (!thread->in_driver) python_leave_call();
  return api_note_error(error);
}
