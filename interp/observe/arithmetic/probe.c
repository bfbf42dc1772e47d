// The parts that all findings about arithmetic have.
#include "interp/observe/arithmetic/probe.h"

#include "interp/base/text.h"

#include <stdlib.h>
#include <string.h>

Finding probe_finding(const Probe *probe, const LaneMask *lanes, FindingKind kind) {
  Finding finding = gang_finding(probe->gang, probe->op, mask_next(lanes, 0), kind);
  finding.count = mask_count(lanes);
  return finding;
}

char *probe_expression(const Probe *probe, const OperandText *operands) {
  char *expression = format_string("%s", (const char *)probe->op->detail);
  for (char *hole; (hole = strchr(expression, '#')); operands++) {
    bool follows_operator = hole - expression >= 2 && strchr("+-*/%<>", hole[-2]);
    bool enclosed = follows_operator && operands->text[0] == '-';
    char *filled =
        format_string("%.*s%s%s%s%s", (int)(hole - expression), expression, enclosed ? "(" : "",
                      operands->text, enclosed ? ")" : "", hole + 1);
    free(expression);
    expression = filled;
  }
  return expression;
}
