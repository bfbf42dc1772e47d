// Calls to functions that a module only declares: the device's own library first, then the
// launch's submitter, then the libraries given with --link-host.
#include "interp/exec/library/external.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/library/heap.h"
#include "interp/exec/library/host_call.h"
#include "interp/exec/library/printf.h"
#include "interp/exec/recording.h"
#include "interp/exec/spin.h"
#include "interp/report/status_line.h"

#include <stdio.h>

char *lane_call_string(const LaneCall *call, uint64_t address, size_t limit) {
  // Looking for the end first makes it one access. With no end, that access leaves the object.
  const Object *object = gang_find_object(call->gang, address);
  size_t length = 0;
  while (length < limit && object && object_holds(object, address, length + 1) &&
         *lane_byte(object, call->lane, address - object->address + length))
    length++;
  size_t size = length < limit ? length + 1 : length;
  char *text = allocate_zeroed(size + 1, 1);
  if (!size || gang_read(call->gang, call->op, call->lane, address, text, size)) return text;
  free(text);
  return nullptr;
}

// Every lane that got here has failed, and a GPU prints a line for each.
static bool fail_assertion(LaneCall *call) {
  Gang *gang = call->gang;
  char *condition = lane_call_string(call, call->arguments[0], SIZE_MAX);
  char *file = condition ? lane_call_string(call, call->arguments[1], SIZE_MAX) : nullptr;
  char *function = file ? lane_call_string(call, call->arguments[3], SIZE_MAX) : nullptr;
  if (function) {
    Finding finding = gang_finding(gang, call->op, call->lane, FINDING_ASSERT);
    status_line_clear();
    FOR_EACH_LANE (lane, &gang->active) {
      if (launch_is_replay(gang->block->launch)) break;
      Dim3 block = finding.block, thread = gang_thread(gang, lane);
      fprintf(stderr, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n",
              file, (unsigned)call->arguments[2], function, DIM3_FIELDS(block), DIM3_FIELDS(thread),
              condition);
    }
    finding.count = mask_count(&gang->active);
    finding.message = format_string("thread " DIM3_FORMAT " fails the assertion `%s`",
                                    DIM3_FIELDS(finding.thread), condition);
    finding.advice = "to watch its values, add --trace with its --trace-block and --trace-thread";
    gang_fail(gang, call->op, &finding, FAULT_ASSERT);
  }
  free(condition);
  free(file);
  free(function);
  return false;
}

static bool fail_virtual_call(LaneCall *call) {
  Finding finding = gang_finding(call->gang, call->op, call->lane, FINDING_TRAP);
  finding.message = format_string("thread " DIM3_FORMAT " calls a pure or deleted virtual function",
                                  DIM3_FIELDS(finding.thread));
  finding.advice = "the object is still being constructed, or has already been destroyed";
  gang_fail(call->gang, call->op, &finding, FAULT_TRAP);
  return false;
}

typedef struct BuiltIn {
  const char *name;
  unsigned argument_count;
  ExternalFunction *function;
} BuiltIn;

static const BuiltIn BUILT_INS[] = {
    {"vprintf", 2, device_printf},
    {"__assertfail", 5, fail_assertion},
    {"__cxa_pure_virtual", 0, fail_virtual_call},
    {"__cxa_deleted_virtual", 0, fail_virtual_call},
    {"malloc", 1, heap_allocate},
    {"__nv_aligned_device_malloc", 2, heap_allocate_aligned},
    {"__nv_aligned_device_malloc_impl", 2, heap_allocate_aligned},
    {"free", 1, heap_free},
    // operator new, new[], delete and delete[], with their aligned, sized and nothrow forms
    {"_Znwm", 1, heap_allocate},
    {"_Znam", 1, heap_allocate},
    {"_ZnwmRKSt9nothrow_t", 2, heap_allocate},
    {"_ZnamRKSt9nothrow_t", 2, heap_allocate},
    {"_ZnwmSt11align_val_t", 2, heap_allocate_aligned},
    {"_ZnamSt11align_val_t", 2, heap_allocate_aligned},
    {"_ZdlPv", 1, heap_free},
    {"_ZdaPv", 1, heap_free},
    {"_ZdlPvm", 2, heap_free},
    {"_ZdaPvm", 2, heap_free},
    {"_ZdlPvSt11align_val_t", 2, heap_free},
    {"_ZdaPvSt11align_val_t", 2, heap_free},
    {"_ZdlPvmSt11align_val_t", 3, heap_free},
    {"_ZdaPvmSt11align_val_t", 3, heap_free},
};

bool external_is_defined(const char *name) {
  for (size_t i = 0; i < COUNT_OF(BUILT_INS); i++)
    if (!strcmp(BUILT_INS[i].name, name)) return true;
  return host_library_find(name);
}

static bool fail_undefined(LaneCall *call) {
  const ExternalCall *callee = call->op->detail;
  Finding finding = gang_finding(call->gang, call->op, call->lane, FINDING_UNSUPPORTED);
  static const char host[] = "cusim.host."; // the frontend's stand-in for a __host__ function
  bool of_host = starts_with(callee->name, host);
  char *name = demangle_name(callee->name + (of_host ? strlen(host) : 0), true);
  finding.message = format_string("device code calls %s, which is %s", name,
                                  of_host ? "a host function" : "not defined");
  finding.advice =
      of_host ? "declare it __host__ __device__; on a GPU, this call is undefined"
              : "compile the file that defines it too, with -rdc=true; or, for a C function of "
                "the host's, name its library with --link-host";
  free(name);
  gang_fail(call->gang, call->op, &finding, FAULT_UNSUPPORTED);
  return false;
}

static bool call_outside(LaneCall *call) {
  Launch *launch = call->gang->block->launch;
  const ExternalCall *callee = call->op->detail;
  recording_spoil(launch, "it has called the device runtime or a host library");
  if (launch->call_external && launch->call_external(call, callee->name))
    return launch->fault == FAULT_NONE;
  void *function = host_library_find(callee->name);
  return function ? host_call(call, function) : fail_undefined(call);
}

static ExternalFunction *resolve(const Op *op) {
  const ExternalCall *callee = op->detail;
  for (size_t i = 0; i < COUNT_OF(BUILT_INS); i++)
    if (BUILT_INS[i].argument_count == op->input_count && op->output_count <= 1 &&
        !strcmp(BUILT_INS[i].name, callee->name))
      return BUILT_INS[i].function;
  return call_outside;
}

const Op *execute_external(Gang *gang, const Op *op) {
  if (!blocks_are_in_order(gang->block)) {
    gang->stop = GANG_FAULTED;
    gang->next = op;
    return nullptr;
  }
  ExternalFunction *function = resolve(op);
  // What it does is out of sight, so a loop that calls it is never taken for spinning.
  spin_note_change(gang);
  uint64_t arguments[op->input_count + 1], results[GANG_LANES] = {};
  FOR_EACH_LANE (lane, &gang->active) {
    for (size_t i = 0; i < op->input_count; i++) arguments[i] = gang_input(gang, op, i, lane);
    LaneCall call = {.gang = gang, .op = op, .lane = lane, .arguments = arguments};
    if (!function(&call)) return nullptr;
    results[lane] = call.result;
  }
  for (size_t i = 0; i < op->output_count; i++) gang_output(gang, op, i, results);
  return op + 1;
}
