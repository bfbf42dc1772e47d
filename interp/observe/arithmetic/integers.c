// Puts a fault of integer arithmetic into words.
#include "interp/observe/arithmetic/integers.h"

#include "interp/base/text.h"
#include "interp/code/arithmetic/core.h"

#include <stdio.h>
#include <stdlib.h>

// printf has no conversion for 128 bits.
static OperandText operand_text(const Probe *probe, unsigned side, unsigned lane, bool is_signed) {
  unsigned width = probe->operation.width;
  u128 value = probe_value(probe, side, lane);
  if (width > 64) value |= (u128)probe_value(probe, 2 + side, lane) << 64;
  bool negative = is_signed && value >> (width - 1);
  if (negative) value = -value << (128 - width) >> (128 - width);
  OperandText result;
  char digits[sizeof result.text - 1] = {}, *first = digits + sizeof digits - 1;
  do *--first = (char)('0' + value % 10);
  while (value /= 10);
  snprintf(result.text, sizeof result.text, "%s%s", negative ? "-" : "", first);
  return result;
}

// Returns the words that follow the expression, which the caller frees.
static char *explain(ProbedOperation operation, Finding *finding) {
  unsigned width = operation.width;
  if (operation.hazard == HAZARD_ZERO_DIVISOR) {
    finding->advice = "test the divisor first; a GPU does not stop here, but goes on with a "
                      "meaningless value";
    return format_string("an integer division by zero");
  }
  if (operation.hazard == HAZARD_SHIFT) {
    finding->advice = width < 64
                          ? "keep the count in range, or shift a wider value, as in 1ull << n"
                          : "keep the count in range, and treat a shift by the full width apart";
    return format_string("but a %u-bit integer can be shifted only by 0 to %u", width, width - 1);
  }
  finding->advice = width < 64 ? "make an operand long long or size_t before the operation, not "
                                 "after it; or use unsigned, if it is meant to wrap around"
                               : "keep the operands in range; or use an unsigned type, if it is "
                                 "meant to wrap around";
  return format_string("which overflows a signed %u-bit integer", width);
}

void report_integers(const Probe *probe) {
  static const FindingKind KINDS[] = {[HAZARD_OVERFLOW] = FINDING_INTEGER_OVERFLOW,
                                      [HAZARD_ZERO_DIVISOR] = FINDING_DIVISION_BY_ZERO,
                                      [HAZARD_SHIFT] = FINDING_SHIFT_OVERFLOW};
  ProbedOperation operation = probe->operation;
  Finding finding = probe_finding(probe, &probe->suspects, KINDS[operation.hazard]);
  if (finding_repeats(&finding)) return;
  unsigned lane = mask_next(&probe->suspects, 0);
  // A count that is huge as an unsigned number was nearly always meant to be a negative one.
  OperandText operands[] = {
      operand_text(probe, 0, lane, operation.is_signed),
      operand_text(probe, 1, lane, operation.is_signed || operation.hazard == HAZARD_SHIFT)};
  char *expression = probe_expression(probe, operands), *problem = explain(operation, &finding);
  finding.message = format_string("thread " DIM3_FORMAT " computes %s, %s",
                                  DIM3_FIELDS(finding.thread), expression, problem);
  free(expression);
  free(problem);
  finding_report(&finding);
}
