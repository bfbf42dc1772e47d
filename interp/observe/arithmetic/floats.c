// Reads the operands and the result of a floating-point operation, judges it, and reports it.
#include "interp/observe/arithmetic/floats.h"

#include "interp/base/text.h"
#include "interp/exec/ops/matrix.h"
#include "interp/observe/trace/number.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPERANDS = 3 };

// What one thread has computed. Operands that it lacks are 1, which is never to blame.
typedef struct Computation {
  double result, operands[MOST_OPERANDS];
} Computation;

static bool is_guilty(Computation computation, FindingKind kind) {
  for (int i = 0; i < MOST_OPERANDS; i++)
    if (kind == FINDING_NAN ? isnan(computation.operands[i]) : !isfinite(computation.operands[i]))
      return false;
  return kind == FINDING_NAN ? isnan(computation.result) : isinf(computation.result);
}

static Computation read_operation(const Probe *probe, unsigned lane) {
  double values[1 + MOST_OPERANDS] = {1, 1, 1, 1};
  for (unsigned i = 0; i < probe_value_count(probe); i++) {
    const Register *source = gang_register(probe->gang, op_input(probe->op, PROBE_VALUES + i));
    values[i] = number_as_real(source->register_class == CLASS_64 ? VALUE_DOUBLE : VALUE_FLOAT,
                               register_lane(source, lane));
  }
  return (Computation){values[0], {values[1], values[2], values[3]}};
}

// Halves come in pairs. Of those it reads the guilty one, if there is one.
static Computation read_atomic_sum(const Probe *probe, unsigned lane, FindingKind kind) {
  ValueType type = probe->operation.type;
  u64 old = probe_value(probe, 0, lane), added = probe_value(probe, 1, lane);
  if (type == VALUE_DOUBLE)
    return (Computation){f64_of(old) + f64_of(added), {f64_of(old), f64_of(added), 1}};
  if (type == VALUE_FLOAT)
    return (Computation){f32_of(old) + f32_of(added), {f32_of(old), f32_of(added), 1}};
  u32 sums = combine_halves(old, added, type == VALUE_BFLOAT, HALVES_ADD);
  for (unsigned shift = 0;; shift += 16) {
    Computation sum = {number_as_real(type, sums >> shift & 0xffff),
                       {number_as_real(type, old >> shift & 0xffff),
                        number_as_real(type, added >> shift & 0xffff), 1}};
    if (shift || is_guilty(sum, kind)) return sum;
  }
}

// The element of greatest magnitude that these lanes of a warp hold of one matrix. A NaN is greater
// than any.
static double largest_element(const Probe *probe, MatrixRole role, unsigned warp, uint32_t lanes) {
  MatrixProduct product = __builtin_bit_cast(MatrixProduct, probe_value(probe, 0, 0));
  unsigned first = 1;
  for (MatrixRole earlier = MATRIX_A; earlier < role; earlier++)
    first += matrix_fragment(product, earlier).registers;
  Fragment fragment = matrix_fragment(product, role);
  double largest = 0;
  FOR_EACH_BIT (lane, lanes)
    for (unsigned i = 0; i < fragment.registers; i++) {
      u64 word = probe_value(probe, first + i, warp * WARP_SIZE + lane);
      for (unsigned k = 0; k < elements_in_register(fragment.element); k++) {
        double element =
            decode_element(fragment.element, word >> k * element_bits(fragment.element));
        if (isnan(element) || fabs(element) > fabs(largest)) largest = element;
      }
    }
  return largest;
}

// A thread holds its own sums, but their terms come from the whole warp.
static Computation read_matrix_product(const Probe *probe, unsigned lane) {
  unsigned warp = lane / WARP_SIZE;
  Computation computation = {.result =
                                 largest_element(probe, MATRIX_D, warp, 1U << lane % WARP_SIZE)};
  if (isfinite(computation.result)) return computation;
  // The addend comes first, since a sum that has once overflowed stays so for many products.
  computation.operands[MATRIX_C] = largest_element(probe, MATRIX_C, warp, 1U << lane % WARP_SIZE);
  if (!is_guilty(computation, FINDING_NAN) && !is_guilty(computation, FINDING_FLOAT_OVERFLOW))
    return computation;
  for (MatrixRole role = MATRIX_A; role <= MATRIX_B; role++)
    computation.operands[role] = largest_element(probe, role, warp, probe->gang->active.warp[warp]);
  return computation;
}

static Computation read_computation(const Probe *probe, unsigned lane, FindingKind kind) {
  switch (probe->operation.hazard) {
  case HAZARD_ATOMIC_SUM: return read_atomic_sum(probe, lane, kind);
  case HAZARD_MATRIX_PRODUCT: return read_matrix_product(probe, lane);
  default: return read_operation(probe, lane);
  }
}

static OperandText operand_text(double value) {
  bool fits_float = fabs(value) <= FLT_MAX && (f32)value == value;
  NumberText number = fits_float ? number_text(VALUE_FLOAT, f32_bits((f32)value))
                                 : number_text(VALUE_DOUBLE, f64_bits(value));
  OperandText result;
  snprintf(result.text, sizeof result.text, "%s", number.text);
  return result;
}

static const char *advice_on_nan(Computation computation) {
  for (int i = 0; i < MOST_OPERANDS; i++)
    if (isinf(computation.operands[i]))
      return "keep the infinity away from this operation: treat that case apart, or use a finite "
             "value such as -FLT_MAX for a mask";
  return "test or clamp the operands first; rounding alone can push one out of range, or to zero";
}

// Whether the infinity is exact, as in 1 / 0, log(0) and atanh(1), and not just too large.
static bool is_pole(const Probe *probe, Computation computation) {
  const char *pattern = probe->op->detail;
  if (probe->operation.hazard != HAZARD_NOT_FINITE) return false;
  if (!strchr(pattern, ',') && !strchr(pattern, ' ') && fabs(computation.operands[0]) == 1)
    return true;
  return computation.operands[0] == 0 || computation.operands[1] == 0;
}

static bool is_conversion(const Probe *probe) { return !strcmp(probe->op->detail, "#"); }

// Such as 0.0f / 0.0f, logf(0) and (__half)-FLT_MAX: each is a way to spell the constant.
static bool is_deliberate(const Probe *probe, Computation computation) {
  return probe->operation.of_constants &&
         (isnan(computation.result) || is_pole(probe, computation) || is_conversion(probe));
}

static const char *advice_on_overflow(const Probe *probe, Computation computation) {
  if (is_pole(probe, computation))
    return "test the operand first, or keep it away from this value with a small epsilon";
  if (strstr(probe->op->detail, "exp"))
    return "keep the argument small; in a softmax, subtract the maximum first";
  if (probe->operation.type == VALUE_HALF)
    return "a half holds at most 65504: compute in float, or scale the values down";
  return probe->operation.type == VALUE_DOUBLE ? "scale the values down"
                                               : "scale the values down, or compute in double";
}

static void report(const Probe *probe, const LaneMask *lanes, FindingKind kind) {
  static const char *const TYPES[] = {[VALUE_HALF] = "half",
                                      [VALUE_BFLOAT] = "bfloat16",
                                      [VALUE_FLOAT] = "float",
                                      [VALUE_DOUBLE] = "double"};
  Finding finding = probe_finding(probe, lanes, kind);
  if (finding_repeats(&finding)) return;
  Computation computation = read_computation(probe, mask_next(lanes, 0), kind);
  OperandText operands[MOST_OPERANDS];
  for (int i = 0; i < MOST_OPERANDS; i++) operands[i] = operand_text(computation.operands[i]);
  char *expression = probe_expression(probe, operands);
  bool converts = is_conversion(probe);
  const char *outcome = kind == FINDING_NAN           ? "makes a NaN"
                        : is_pole(probe, computation) ? "gives "
                                                      : "overflows to ";
  finding.message =
      format_string("thread " DIM3_FORMAT " %s %s %s %s, which %s%s", DIM3_FIELDS(finding.thread),
                    converts ? "converts" : "computes", expression, converts ? "to" : "in",
                    TYPES[probe->operation.type], outcome,
                    kind == FINDING_NAN ? "" : operand_text(computation.result).text);
  finding.advice =
      kind == FINDING_NAN ? advice_on_nan(computation) : advice_on_overflow(probe, computation);
  free(expression);
  SourceLocation product = {.file = finding.location.file,
                            .directory = finding.location.directory,
                            .line = probe->operation.product_line};
  if (product.line)
    finding_add_note(&finding, product, "the product is here, and is fused with the sum");
  finding_report(&finding);
}

static void judge_as(const Probe *probe, FindingKind kind) {
  LaneMask guilty = {};
  FOR_EACH_LANE (lane, &probe->suspects) {
    Computation computation = read_computation(probe, lane, kind);
    if (is_guilty(computation, kind) && !is_deliberate(probe, computation)) mask_add(&guilty, lane);
  }
  if (!mask_is_empty(guilty)) report(probe, &guilty, kind);
}

void judge_floats(const Probe *probe) {
  judge_as(probe, FINDING_FLOAT_OVERFLOW);
  judge_as(probe, FINDING_NAN);
}
