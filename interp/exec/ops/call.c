// Calls and returns.
#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/groups.h"
#include "interp/exec/registers.h"
#include "interp/exec/spin.h"

#include <inttypes.h>

// Without ptxas, cusim cannot know the size of a real frame, so it allows far more than a GPU does.
enum { DEFAULT_STACK_BYTES = 1024, LEAST_RECURSION_BYTES = 64 * 1024 };

// Every function that the module only declares has the same address.
static const Op *fail_declared_call(Gang *gang, const Op *op) {
  Finding finding = gang_finding(gang, op, mask_next(&gang->active, 0), FINDING_TRAP);
  finding.message = format_string("thread " DIM3_FORMAT " calls a pure virtual function, or "
                                  "through a pointer a function that has no definition",
                                  DIM3_FIELDS(finding.thread));
  finding.advice = "check that the object is fully constructed; to point to malloc or to a host "
                   "library's function, wrap it in a __device__ function";
  return gang_fail(gang, op, &finding, FAULT_TRAP);
}

static const Op *fail_call(Gang *gang, const Op *op, uint64_t address, const Function *callee) {
  if (address == FUNCTION_WINDOW) return fail_declared_call(gang, op);
  Finding finding = gang_finding(gang, op, mask_next(&gang->active, 0), FINDING_INVALID_ADDRESS);
  finding.message =
      callee
          ? format_string("thread " DIM3_FORMAT " calls %s through a pointer of another type",
                          DIM3_FIELDS(finding.thread), callee->name)
          : format_string("thread " DIM3_FORMAT " calls 0x%" PRIx64 ", which is no device function",
                          DIM3_FIELDS(finding.thread), address);
  finding.advice = "take function addresses, and construct objects that have virtual functions, in "
                   "device code: the host's are of no use there";
  return gang_fail(gang, op, &finding, FAULT_ILLEGAL_ADDRESS);
}

static bool is_running(const Frame *frame, const Function *function) {
  for (; frame; frame = frame->caller)
    if (frame->function == function) return true;
  return false;
}

static uint64_t stack_limit(const Gang *gang) {
  return gang->block->launch->stack_limit ?: DEFAULT_STACK_BYTES;
}

// The driver makes room for calls that do not recurse.
static bool overflows_stack(const Gang *gang, const Function *callee) {
  uint64_t needed = gang->frame->stack_bytes + callee->local_bytes;
  if (needed <= LEAST_RECURSION_BYTES) return false;
  if (needed > MAX_LOCAL_BYTES) return true;
  return !callee->on_gpu.measured && needed > stack_limit(gang) && is_running(gang->frame, callee);
}

static uint64_t gpu_stack_bytes(const Gang *gang, const Op *op, const Function *callee) {
  return gang->frame->gpu_stack_bytes + call_gpu_bytes(op, callee);
}

static bool overflows_gpu_stack(const Gang *gang, const Op *op, const Function *callee) {
  const Frame *frame = gang->frame;
  return gpu_stack_bytes(gang, op, callee) > stack_limit(gang) && !op->detail &&
         (callee->on_gpu.measured || gang->block->launch->warns_of_stack) &&
         !frame->has_overflowed && is_running(frame, callee);
}

static Finding stack_finding(const Gang *gang, const Op *op) {
  Finding finding = gang_finding(gang, op, mask_next(&gang->active, 0), FINDING_STACK_OVERFLOW);
  finding.advice =
      "turn the recursion into a loop, or raise cudaLimitStackSize (to at most 512 KiB)";
  return finding;
}

static const Op *fail_stack(Gang *gang, const Op *op, const Function *callee) {
  Finding finding = stack_finding(gang, op);
  finding.message =
      format_string("thread " DIM3_FORMAT " runs out of stack calling %s, %u calls deep",
                    DIM3_FIELDS(finding.thread), callee->name, gang->frame->depth + 1);
  return gang_fail(gang, op, &finding, FAULT_STACK);
}

// With ptxas's frames the launch ends, as on a GPU. A lower bound gives a warning.
static bool survives_gpu_overflow(Gang *gang, const Op *op, const Function *callee) {
  Finding finding = stack_finding(gang, op);
  bool is_sure = callee->on_gpu.measured;
  finding.warning = !is_sure;
  if (finding.warning && finding_repeats(&finding)) return true;
  finding.message = format_string(
      "thread " DIM3_FORMAT " %s out of stack calling %s, %u calls deep: the frames take %s%" PRIu64
      " bytes, and cudaLimitStackSize is %" PRIu64,
      DIM3_FIELDS(finding.thread), is_sure ? "runs" : "would on a GPU run", callee->name,
      gang->frame->depth + 1, is_sure ? "" : "at least ", gpu_stack_bytes(gang, op, callee),
      stack_limit(gang));
  if (is_sure)
    gang_fail(gang, op, &finding, FAULT_STACK);
  else
    finding_report(&finding);
  return !is_sure;
}

// Lanes that call another function wait here for their turn.
static uint64_t choose_callee(Gang *gang, const Op *op) {
  const Register *target = gang_register(gang, op->in[0]);
  if (target->form == FORM_UNIFORM) return target->base;
  uint64_t address = register_lane(target, mask_next(&gang->active, 0));
  LaneMask others = {};
  FOR_EACH_LANE (lane, &gang->active) {
    if (register_lane(target, lane) != address) mask_add(&others, lane);
  }
  if (!mask_is_empty(others)) groups_split(gang, others, op);
  return address;
}

const Op *execute_call(Gang *gang, const Op *op) {
  const Program *program = gang->block->program;
  uint64_t address = choose_callee(gang, op), index = function_index_at(address);
  const Function *callee = index < program->function_count ? program->functions[index] : nullptr;
  if (callee == program->entry) callee = nullptr;
  if (!callee || callee->signature != op->immediate) return fail_call(gang, op, address, callee);
  if (overflows_stack(gang, callee)) return fail_stack(gang, op, callee);
  bool overflows = overflows_gpu_stack(gang, op, callee);
  if (overflows && !survives_gpu_overflow(gang, op, callee)) return nullptr;
  Frame *caller = gang->frame, *frame = frame_enter(gang, callee, caller, op, gang->active);
  frame->has_overflowed |= overflows;
  groups_enter_new_frame(gang, frame);
  for (size_t i = 0; i < arrlenu(callee->parameters); i++)
    gang_copy_register(gang, frame_register(frame, callee->parameters[i]),
                       frame_register(caller, op_input(op, i + 1)));
  // Recursion can run as long as any loop.
  return --gang->budget > -TRIPS_BETWEEN_PROBES ? callee->ops
                                                : spin_preempt_calls(gang, callee->ops);
}

const Op *execute_return(Gang *gang, const Op *op) {
  Frame *frame = gang->frame;
  const Op *call = frame->call;
  groups_enter_frame(gang, frame->caller, call + 1);
  for (size_t i = 0; i < call->output_count; i++)
    gang_copy_register(gang, gang_register(gang, op_output(call, i)),
                       frame_register(frame, op_input(op, i)));
  frame_leave(gang, frame, gang->active);
  // The frame's next call must not be compared with this one.
  Spin *spin = gang->spin;
  while (spin->record_count && spin->records[spin->record_count - 1].frame == frame)
    spin->record_count--;
  return gang->group_count ? groups_suspend(gang, call + 1, GROUP_READY) : call + 1;
}
