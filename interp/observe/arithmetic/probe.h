// A probe that has been reached, and what the judges of integers and of floats share.
#pragma once

#include "interp/code/hazard.h"
#include "interp/exec/gang.h"

typedef struct Probe {
  const Gang *gang;
  const Op *op;
  ProbedOperation operation;
  LaneMask suspects; // active, and with defined values; never empty
} Probe;

// Long enough for any integer of 128 bits.
typedef struct OperandText {
  char text[48];
} OperandText;

static inline uint64_t probe_value(const Probe *probe, unsigned index, unsigned lane) {
  return gang_input(probe->gang, probe->op, PROBE_VALUES + index, lane);
}

static inline unsigned probe_value_count(const Probe *probe) {
  return probe->op->input_count - PROBE_VALUES;
}

// For the first of the lanes, standing for them all.
Finding probe_finding(const Probe *probe, const LaneMask *lanes, FindingKind kind);

// The probe's pattern with the operands filled in, such as "3 * (-4)". The caller frees it.
char *probe_expression(const Probe *probe, const OperandText *operands);
