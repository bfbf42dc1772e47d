// The functions of cusim.h.
#include "interp/coverage/coverage.h"
#include "interp/report/console.h"
#include "interp/report/notice.h"
#include "interp/run/run.h"
#include "runtime/api/api.h"
#include "runtime/memory/allocation.h"
#include "runtime/process/process.h"
#include "runtime/stream/stream.h"

#include <cusim.h>
#include <stdlib.h>
#include <string.h>

EXPORT int cusimIsChecking(const char *check) {
  unsigned wanted = 0;
  return options_parse_checks(check, &wanted) && (run_options()->checks & wanted) == wanted;
}

EXPORT void cusimAddLibraryFolder(const char *folder) { source_add_library_folder(folder); }

EXPORT void cusimDeclareFunction(const char *path, const char *name, const unsigned *lines,
                                 size_t count) {
  if (coverage_is_on()) coverage_declare_function(path, name, lines, count);
}

EXPORT void cusimFinishCoverage(void) { coverage_finish(); }

EXPORT void cusimNote(const char *text) { notice(text); }

EXPORT void cusimHoldFindings(int descriptor) { console_hold(descriptor); }

EXPORT const char *cusimTakeFindings(unsigned *errors) {
  static thread_local char *taken;
  free(taken);
  *errors = findings_next_period();
  return taken = console_take();
}

EXPORT void cusimRecoverDevices(void) {
  // A process that has not used CUDA may yet fork a child that does.
  if (!process_has_used_device()) return;
  if (!api_enter(__func__, 0)) {
    streams_synchronize_users(UINT32_MAX);
    for (int i = 0; i < device_count(); i++)
      device_at(i)->fault = device_at(i)->sticky_error = cudaSuccess;
  }
  api_leave(cudaSuccess);
  host_thread()->last_error = cudaSuccess;
}

EXPORT void cusimBeginTest(const char *program, const char *name) {
  findings_begin_test(program, name);
}

EXPORT const char *cusimEndTest(void) {
  static thread_local char *errors;
  free(errors);
  cusimRecoverDevices();
  return errors = findings_end_test();
}

EXPORT const char *cusimLastUnsupported(void) { return findings_latest_lack(); }

static cudaError_t lend_memory(void **address, void *host, size_t size) {
  if (!address || !host) return cudaErrorInvalidValue;
  Allocation *allocation = allocation_lend(device_current(), host, size);
  return allocation ? API_RESULT(address, allocation_pointer(allocation))
                    : cudaErrorMemoryAllocation;
}

EXPORT int cusimLendMemory(void **address, void *host, size_t size) {
  return (int)api_leave(api_enter(__func__, CALL_NEEDS_DEVICE) ?: lend_memory(address, host, size));
}

EXPORT void cusimMarkUnwritten(void *host, size_t size) {
  for (size_t end = sizeof UNWRITTEN_PATTERN; end <= size; end += sizeof UNWRITTEN_PATTERN)
    memcpy((char *)host + end - sizeof UNWRITTEN_PATTERN, &UNWRITTEN_PATTERN,
           sizeof UNWRITTEN_PATTERN);
}
