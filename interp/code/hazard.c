// Appends the probes that hazard.h describes.
#include "interp/code/hazard.h"

#include "interp/base/containers.h"
#include "interp/base/text.h"
#include "interp/code/arithmetic/core.h"

#include <math.h>

void draft_probe_hazard(Draft *draft, Value suspects, ProbedOperation operation,
                        const char *pattern, const Value *values, size_t count) {
  if (suspects == draft_constant(draft, CLASS_PREDICATE, 0)) return;
  Value *inputs = nullptr;
  arrput(inputs, suspects);
  arrput(inputs, draft_probed_operation(draft, operation));
  arrput(inputs, draft_u32(draft, 0));
  for (size_t i = 0; i < count; i++) arrput(inputs, values[i]);
  draft_probe(draft, OBSERVER_ARITHMETIC, intern_string(pattern), inputs, arrlenu(inputs));
  arrfree(inputs);
}

static Value is_not_finite(Draft *draft, Value real) {
  if (draft_class(draft, real) == CLASS_64)
    return draft_pure(draft, OP_ule_f64, draft_u64(draft, f64_bits(INFINITY)),
                      draft_pure(draft, OP_abs_f64, real));
  return draft_pure(draft, OP_ule_f32, draft_u32(draft, f32_bits(INFINITY)),
                    draft_pure(draft, OP_abs_f32, real));
}

void draft_probe_float(Draft *draft, ValueType type, const char *pattern, const Value *values,
                       size_t count) {
  ProbedOperation operation = {.hazard = HAZARD_NOT_FINITE, .type = type, .of_constants = true};
  for (size_t i = 1; i < count; i++) operation.of_constants &= draft->values[values[i]].constant;
  draft_probe_hazard(draft, is_not_finite(draft, values[0]), operation, pattern, values, count);
}
