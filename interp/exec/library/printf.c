// Device printf: reads its format and arguments from device memory, and adds to the block's output.
#include "interp/exec/library/printf.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/exec/library/printf_format.h"

#include <inttypes.h>

// Where a GPU's buffer is full it loses the oldest lines in silence. cusim keeps them, up to this.
static const uint64_t LEAST_PRINT_LIMIT = 64 << 20;

static const char MATCH_ARGUMENTS[] = "match each directive to its argument: %d for int, %ld for "
                                      "long, %f for float or double, and %% for a percent sign";

static void report_format(const LaneCall *call, FindingKind kind, const char *problem,
                          const char *advice) {
  Finding finding = gang_finding(call->gang, call->op, call->lane, kind);
  finding.warning = kind == FINDING_PRINTF_FORMAT;
  finding.message = format_string("printf's format asks for %s", problem);
  finding.advice = advice;
  finding_report(&finding);
}

static bool is_checked(const LaneCall *call) {
  return call->gang->block->program->mode & DECODE_UNDEFINED;
}

// A GPU prints rubbish for a directive that has no argument, and goes on.
static bool read_argument(void *context, size_t offset, size_t size, uint64_t *value) {
  const LaneCall *call = context;
  uint64_t start = call->arguments[1], address = start + offset;
  const Object *buffer = start ? gang_find_object(call->gang, start) : nullptr;
  if (!start || (buffer && !buffer->freed && !object_holds(buffer, address, 1))) {
    report_format(call, FINDING_OUT_OF_BOUNDS, "more arguments than it was given", MATCH_ARGUMENTS);
    return true;
  }
  if (buffer && !buffer->freed && !object_holds(buffer, address, size)) {
    size = buffer->address + buffer->size - address;
    if (is_checked(call))
      report_format(call, FINDING_PRINTF_FORMAT, "a wider argument than it was given",
                    MATCH_ARGUMENTS);
  }
  return gang_read(call->gang, call->op, call->lane, address, value, size);
}

static char *read_string(void *context, uint64_t address, size_t limit) {
  return lane_call_string(context, address, limit);
}

static void fail_over_limit(const LaneCall *call, uint64_t limit) {
  Finding finding = gang_finding(call->gang, call->op, call->lane, FINDING_LIMIT);
  finding.message = format_string(
      "one launch prints more than the %" PRIu64 " bytes of the printf buffer", limit);
  finding.advice = "print less, or raise cudaLimitPrintfFifoSize with cudaDeviceSetLimit";
  gang_fail(call->gang, call->op, &finding, FAULT_UNSUPPORTED);
}

bool device_printf(LaneCall *call) {
  if (!call->arguments[0]) {
    call->result = (uint32_t)-1;
    return true;
  }
  char *format = lane_call_string(call, call->arguments[0], SIZE_MAX);
  if (!format) return false;
  if (is_checked(call) && printf_has_unlisted_size(format))
    report_format(call, FINDING_PRINTF_FORMAT,
                  "a size that CUDA lacks, and a GPU may print the directive as it stands",
                  "device printf has only the sizes h, l and ll: print a size_t with %lu");

  Block *block = call->gang->block;
  Launch *launch = block->launch;
  uint64_t limit =
      launch->print_limit > LEAST_PRINT_LIMIT ? launch->print_limit : LEAST_PRINT_LIMIT;
  uint64_t printed = launch->printed_bytes;
  size_t length_before = arrlenu(block->output);
  unsigned argument_count;
  PrintfOutcome outcome =
      printf_format(format, (PrintfSource){read_argument, read_string, call},
                    printed < limit ? limit - printed : 0, &block->output, &argument_count);
  free(format);
  if (outcome == PRINTF_DONE) {
    launch->printed_bytes += arrlenu(block->output) - length_before;
    call->result = argument_count;
    return true;
  }
  if (block->output) stbds_header(block->output)->length = length_before;
  if (outcome == PRINTF_TOO_LONG) fail_over_limit(call, limit);
  return false;
}
