// Follows chains of arithmetic through straight code.
#include "interp/code/passes/chains.h"

#include "interp/base/containers.h"

Chains chains_begin(const Draft *draft, const Value *shadows) {
  return (Chains){shadows, allocate_zeroed(arrlenu(draft->values), sizeof(Terms)), 0};
}

// False if there is no room.
static bool add_term(Terms *terms, Value value) {
  for (unsigned k = 0; k < terms->count; k++)
    if (terms->values[k] == value) return true;
  if (terms->count == COUNT_OF(terms->values)) return false;
  terms->values[terms->count++] = value;
  return true;
}

// Whether the terms still hold what they did when the value was worked out.
static bool are_current(const Chains *chains, const Terms *terms) {
  for (unsigned k = 0; k < terms->count; k++)
    if (chains->terms[terms->values[k]].index >= terms->index) return false;
  return terms->count && terms->index > chains->label;
}

// The doubtful inputs, or with `go_back` their own terms. None if they are too many.
static Terms gather_terms(const Chains *chains, const Value *inputs, size_t count, bool go_back) {
  Terms terms = {};
  for (const Value *input = inputs; input < inputs + count; input++) {
    Terms own = chains->terms[*input];
    if (!go_back || !are_current(chains, &own))
      own = (Terms){.values = {*input}, .count = chains->shadows[*input] != 0};
    for (unsigned i = 0; i < own.count; i++)
      if (!add_term(&terms, own.values[i])) return (Terms){};
  }
  return terms;
}

Terms chains_extend(Chains *chains, const Draft *draft, const DraftOp *op, size_t index) {
  Terms terms = gather_terms(chains, draft_inputs(draft, op), op->input_count, true);
  if (!terms.count) terms = gather_terms(chains, draft_inputs(draft, op), op->input_count, false);
  terms.index = index;
  return chains->terms[draft_outputs(draft, op)[0]] = terms;
}

void chains_pass(Chains *chains, const Draft *draft, const DraftOp *op, size_t index) {
  if (op->opcode == OP_label) chains->label = index;
  for (unsigned k = 0; k < op->output_count; k++) {
    Terms *terms = &chains->terms[draft_outputs(draft, op)[k]];
    if (terms->index != index) *terms = (Terms){.index = index};
  }
}
