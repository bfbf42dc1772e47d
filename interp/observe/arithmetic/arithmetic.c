// Passes each probe that has suspects to its judge.
#include "interp/observe/arithmetic/arithmetic.h"

#include "interp/base/containers.h"
#include "interp/exec/registers.h"
#include "interp/observe/arithmetic/floats.h"
#include "interp/observe/arithmetic/integers.h"

// What is computed from uninitialised data may yet be dropped. If it is used, that is the finding.
static LaneMask defined_lanes(const Gang *gang, const Op *op, LaneMask lanes) {
  LaneMask defined = {};
  FOR_EACH_LANE (lane, &lanes)
    if (!gang_input(gang, op, PROBE_UNDEFINED, lane)) mask_add(&defined, lane);
  return defined;
}

static void probe(Observer *, Gang *gang, const Op *op) {
  LaneMask suspects =
      mask_and(register_mask(gang_register(gang, op_input(op, PROBE_SUSPECTS))), gang->active);
  Probe reached = {gang, op, probed_operation(gang_input(gang, op, PROBE_OPERATION, 0)),
                   defined_lanes(gang, op, suspects)};
  if (mask_is_empty(reached.suspects)) return;
  if (reached.operation.hazard >= HAZARD_NOT_FINITE)
    judge_floats(&reached);
  else
    report_integers(&reached);
}

Observer *arithmetic_observer_create(unsigned checks) {
  Observer *observer = allocate_zeroed(1, sizeof *observer);
  *observer = (Observer){.kind = OBSERVER_ARITHMETIC,
                         .needs = (checks & CHECK_ARITHMETIC ? DECODE_INTEGERS : 0) |
                                  (checks & CHECK_FLOAT ? DECODE_FLOATS : 0),
                         .follows_joined_blocks = true,
                         .probe = probe};
  return observer;
}
