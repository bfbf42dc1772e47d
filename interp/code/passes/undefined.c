// Gives each value that may be undefined a shadow register, and adds the operations that carry
// shadows along and check them. A shadow that is 0 in every lane costs one scalar operation.
#include "interp/code/passes/undefined.h"

#include "interp/base/containers.h"
#include "interp/code/arithmetic.h"
#include "interp/code/bulk.h"
#include "interp/code/hazard.h"
#include "interp/code/matrix.h"
#include "interp/code/passes/chains.h"
#include "interp/code/passes/choices.h"
#include "interp/code/passes/flow.h"
#include "interp/code/warpgroup.h"

typedef struct Tracker {
  Draft *draft;
  Value *shadows; // by Value, of the original ones; 0 for one that is always defined
  bool *inserted; // by Value: it is or-ed with another or stored, as in writing a bit-field
  Chains chains;
  Value defined;   // the constant 0
  Choices choices; // those whose condition may be undefined
  Value taint;  // inside a choice, what its condition leaves in the results; elsewhere it holds 0
  size_t index; // of `op`, among the original ones
  DraftOp op;   // the one being rewritten, with copies of its operands
  Value *outputs, *inputs;
} Tracker;

static bool brings_undefined(Opcode opcode) {
  return opcode == OP_undefined || opcode == OP_load || opcode == OP_atomic || opcode == OP_call ||
         opcode == OP_shuffle || opcode == OP_matrix_multiply || opcode == OP_warpgroup_multiply;
}

static bool give_shadow(Tracker *tracker, Value value) {
  if (tracker->shadows[value]) return false;
  tracker->shadows[value] = draft_register(tracker->draft, CLASS_32);
  return true;
}

static void find_doubtful_values(Tracker *tracker) {
  const Draft *draft = tracker->draft;
  for (size_t i = 0; i < arrlenu(draft->parameters); i++)
    give_shadow(tracker, draft->parameters[i]);
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = 0; i < arrlenu(draft->ops); i++) {
      const DraftOp *op = &draft->ops[i];
      if (op->opcode == OP_branch && tracker->shadows[draft_inputs(draft, op)[0]])
        choices_consider(&tracker->choices, draft, i);
      bool doubtful = brings_undefined(op->opcode) || tracker->choices.roles[i].gives_result;
      bool inserts = op->opcode == OP_or_32 || op->opcode == OP_or_64 || op->opcode == OP_store;
      for (unsigned k = 0; k < op->input_count; k++) {
        Value input = draft_inputs(draft, op)[k];
        doubtful |= draft_op_flags(op) & IS_REMOVABLE && tracker->shadows[input];
        tracker->inserted[input] |= inserts;
      }
      for (unsigned k = 0; doubtful && k < op->output_count; k++)
        changed |= give_shadow(tracker, draft_outputs(draft, op)[k]);
    }
  }
}

static Value shadow_of(const Tracker *tracker, Value value) {
  return tracker->shadows[value] ? tracker->shadows[value] : tracker->defined;
}

static Value input_shadow(const Tracker *tracker, unsigned index) {
  return index < tracker->op.input_count ? shadow_of(tracker, tracker->inputs[index])
                                         : tracker->defined;
}

static Value computed_shadow(Tracker *tracker, Value a, Value b, Value c) {
  return draft_pure(tracker->draft, OP_shadow_compute, a, b, c);
}

static Value union_shadow(Tracker *tracker, Value a, Value b) {
  if (a == tracker->defined || b == tracker->defined) return a == tracker->defined ? b : a;
  return draft_pure(tracker->draft, OP_shadow_union, a, b);
}

static Value moved_shadow(Tracker *tracker, unsigned input, uint32_t bytes, int places) {
  Draft *draft = tracker->draft;
  return draft_pure(draft, OP_shadow_move, input_shadow(tracker, input), draft_u32(draft, bytes),
                    draft_u32(draft, (uint32_t)(places + 8)));
}

static uint32_t all_bytes(const Tracker *tracker, Value value) {
  return draft_class(tracker->draft, value) == CLASS_64 ? 0xff : 0x0f;
}

static Value shadow_of_all_inputs(Tracker *tracker) {
  Value shadow = input_shadow(tracker, 0);
  unsigned next = 1;
  do {
    shadow = computed_shadow(tracker, shadow, input_shadow(tracker, next),
                             input_shadow(tracker, next + 1));
    next += 2;
  } while (next < tracker->op.input_count);
  return shadow;
}

static Value shadow_of_arithmetic(Tracker *tracker) {
  Terms terms = chains_extend(&tracker->chains, tracker->draft, &tracker->op, tracker->index);
  if (!terms.count) return shadow_of_all_inputs(tracker);
  return computed_shadow(tracker, shadow_of(tracker, terms.values[0]),
                         shadow_of(tracker, terms.values[1]), shadow_of(tracker, terms.values[2]));
}

static Value shadow_of_bitwise(Tracker *tracker) {
  Value inputs[] = {input_shadow(tracker, 0), input_shadow(tracker, 1), tracker->inputs[0],
                    tracker->inputs[1]};
  Value shadow = draft_register(tracker->draft, CLASS_32);
  draft_emit(tracker->draft, OP_shadow_bitwise, &shadow, 1, inputs, COUNT_OF(inputs))->immediate =
      tracker->op.opcode;
  return shadow;
}

static Value shadow_of_logic(Tracker *tracker, Opcode rule) {
  Value halves[2];
  for (unsigned side = 0; side < 2; side++) {
    Value shadow = input_shadow(tracker, side);
    halves[side] = shadow == tracker->defined
                       ? shadow
                       : draft_pure(tracker->draft, rule, shadow, tracker->inputs[!side],
                                    input_shadow(tracker, !side));
  }
  return union_shadow(tracker, halves[0], halves[1]);
}

// Writing a bit-field first clears it. Its bytes then count as defined, neighbours and all.
static Value shadow_of_and(Tracker *tracker) {
  RegisterInfo mask = tracker->draft->values[tracker->inputs[1]];
  bool keeps_only_low_bits = !(mask.value & (mask.value + 1)) && mask.value < 0x0f;
  if (!mask.constant || !tracker->inserted[tracker->outputs[0]] || keeps_only_low_bits)
    return shadow_of_bitwise(tracker);
  return moved_shadow(tracker, 0, ~nonzero_bytes(~mask.value), 0);
}

// What an input that chooses among the others leaves in the result.
static Value choice_shadow(Tracker *tracker, unsigned input) {
  return computed_shadow(tracker, input_shadow(tracker, input), tracker->defined, tracker->defined);
}

static Value shadow_of_select(Tracker *tracker) {
  Value chosen = input_shadow(tracker, 1);
  if (chosen != input_shadow(tracker, 2))
    chosen = draft_pure(tracker->draft, OP_shadow_select, tracker->inputs[0], chosen,
                        input_shadow(tracker, 2));
  return union_shadow(tracker, choice_shadow(tracker, 0), chosen);
}

static Value shadow_of_permutation(Tracker *tracker) {
  Value picked = draft_pure(tracker->draft, OP_shadow_permute, input_shadow(tracker, 0),
                            input_shadow(tracker, 1), tracker->inputs[2]);
  return union_shadow(tracker, choice_shadow(tracker, 2), picked);
}

// CUB takes a thread's own item from an inclusive sum again, which leaves nothing of that item.
static Value shadow_of_difference(Tracker *tracker) {
  if (!tracker->op.site || !tracker->op.site->in_library) return shadow_of_arithmetic(tracker);
  return draft_pure(tracker->draft, OP_shadow_cancel, input_shadow(tracker, 0),
                    input_shadow(tracker, 1));
}

static Value shadow_of_result(Tracker *tracker) {
  switch (tracker->op.opcode) {
  case OP_move:
    return union_shadow(tracker,
                        tracker->choices.roles[tracker->index].gives_result ? tracker->taint
                                                                            : tracker->defined,
                        input_shadow(tracker, 0));
  case OP_zext:
  case OP_sext:
  case OP_trunc: return moved_shadow(tracker, 0, 0x0f, 0);
  case OP_high_half: return moved_shadow(tracker, 0, 0xf0, -4);
  case OP_join_halves:
    return union_shadow(tracker, moved_shadow(tracker, 0, 0x0f, 0),
                        moved_shadow(tracker, 1, 0x0f, 4));
  case OP_shl_32:
  case OP_shl_64:
  case OP_lshr_32:
  case OP_lshr_64:
  case OP_ashr_32:
  case OP_ashr_64:
  case OP_or_32:
  case OP_or_64: return shadow_of_bitwise(tracker);
  case OP_and_32:
  case OP_and_64: return shadow_of_and(tracker);
  case OP_and_p: return shadow_of_logic(tracker, OP_shadow_and_p);
  case OP_or_p: return shadow_of_logic(tracker, OP_shadow_or_p);
  case OP_permute_bytes: return shadow_of_permutation(tracker);
  case OP_add_f16:
  case OP_sub_f16:
  case OP_mul_f16:
  case OP_fma_f16:
  case OP_add_bf16:
  case OP_sub_bf16:
  case OP_mul_bf16:
  case OP_fma_bf16:
    return draft_pure(tracker->draft, OP_shadow_pairs, input_shadow(tracker, 0),
                      input_shadow(tracker, 1), input_shadow(tracker, 2));
  case OP_sub_32:
  case OP_sub_64: return shadow_of_difference(tracker);
  case OP_select_32:
  case OP_select_64: return shadow_of_select(tracker);
  default: return shadow_of_arithmetic(tracker);
  }
}

static void emit_op(Tracker *tracker, const Value *outputs, size_t output_count,
                    const Value *inputs) {
  DraftOp *op = draft_emit(tracker->draft, tracker->op.opcode, outputs, output_count, inputs,
                           arrlenu(inputs));
  op->label = tracker->op.label;
  op->immediate = tracker->op.immediate;
  op->access = tracker->op.access;
  op->detail = tracker->op.detail;
}

static void emit_original(Tracker *tracker) {
  emit_op(tracker, tracker->outputs, arrlenu(tracker->outputs), tracker->inputs);
}

static void set_output_shadows(Tracker *tracker, Value shadow, unsigned first) {
  for (unsigned k = first; k < tracker->op.output_count; k++)
    if (tracker->shadows[tracker->outputs[k]])
      draft_move(tracker->draft, tracker->shadows[tracker->outputs[k]], shadow);
}

static void check_inputs(Tracker *tracker, unsigned first, unsigned end, Use use) {
  for (unsigned k = first; k < end; k++) {
    Value shadow = input_shadow(tracker, k);
    if (shadow != tracker->defined)
      draft_emit(tracker->draft, OP_shadow_check, nullptr, 0, &shadow, 1)->immediate = use;
  }
}

// With no variable it is for a shuffle, whose first input is its mask.
static Value new_shadow(Tracker *tracker, const Variable *variable, uint32_t bytes) {
  Value shadow = draft_register(tracker->draft, CLASS_32);
  DraftOp *op = draft_emit(tracker->draft, OP_shadow_new, &shadow, 1, tracker->inputs, !variable);
  op->detail = variable;
  op->immediate = bytes;
  return shadow;
}

static void track_variable(Tracker *tracker) {
  const Variable *variable = tracker->op.detail;
  emit_original(tracker);
  // A library leaves its own variables unset on purpose.
  if (!variable || !tracker->op.site || tracker->op.site->in_library) {
    set_output_shadows(tracker, tracker->defined, 0);
    return;
  }
  uint32_t bytes = variable->size && variable->size < 4 ? (1U << variable->size) - 1
                                                        : all_bytes(tracker, tracker->outputs[0]);
  set_output_shadows(tracker, new_shadow(tracker, variable, bytes), 0);
}

static void track_access(Tracker *tracker) {
  Opcode opcode = tracker->op.opcode;
  check_inputs(tracker, 0, 2, USE_ADDRESS);
  Value written = tracker->defined;
  if (opcode == OP_store) written = input_shadow(tracker, 3);
  if (opcode == OP_atomic)
    written = union_shadow(tracker, input_shadow(tracker, 3), input_shadow(tracker, 4));
  if (opcode != OP_load) arrput(tracker->inputs, written);
  emit_original(tracker);
  if (opcode == OP_store) return;
  // An atomic's result must not take the register of its operand, or of the shadow, before
  // observers have read those.
  Value loaded = draft_register(tracker->draft, CLASS_32);
  if (opcode == OP_atomic)
    draft_emit(tracker->draft, OP_shadow_loaded, &loaded, 1, (Value[]){written, tracker->inputs[3]},
               2);
  else
    draft_emit(tracker->draft, OP_shadow_loaded, &loaded, 1, nullptr, 0);
  set_output_shadows(tracker, loaded, 0);
}

// Every shuffle is doubled, since lanes may meet from different places in the code.
static void track_shuffle(Tracker *tracker) {
  check_inputs(tracker, 0, 1, USE_COLLECTIVE);
  Value choice = computed_shadow(tracker, input_shadow(tracker, 2), input_shadow(tracker, 3),
                                 tracker->defined);
  Value *inputs = nullptr;
  for (unsigned k = 0; k < 4; k++)
    arrput(inputs, k == 1 ? input_shadow(tracker, k) : tracker->inputs[k]);
  arrput(inputs, new_shadow(tracker, nullptr, 0x0f));
  Value shuffled = draft_register(tracker->draft, CLASS_32);
  emit_op(tracker, &shuffled, 1, inputs);
  arrfree(inputs);
  emit_original(tracker);
  draft_move(tracker->draft, tracker->shadows[tracker->outputs[0]],
             union_shadow(tracker, choice, shuffled));
  set_output_shadows(tracker, tracker->defined, 1);
}

// A second product works out which sums have an undefined term. Metadata stays as it is.
static void track_product(Tracker *tracker) {
  MatrixProduct product = __builtin_bit_cast(MatrixProduct, tracker->op.immediate);
  product.of_shadows = true;
  unsigned input_count = tracker->op.input_count, output_count = tracker->op.output_count;
  Value inputs[3 * MATRIX_MAX_REGISTERS + 1], outputs[MATRIX_MAX_REGISTERS];
  for (unsigned k = 0; k < input_count; k++)
    inputs[k] = k < input_count - product.sparse ? input_shadow(tracker, k) : tracker->inputs[k];
  for (unsigned k = 0; k < output_count; k++) outputs[k] = tracker->shadows[tracker->outputs[k]];
  draft_emit(tracker->draft, OP_matrix_multiply, outputs, output_count, inputs, input_count)
      ->immediate = __builtin_bit_cast(uint64_t, product);
  emit_original(tracker);
}

static void track_warpgroup_product(Tracker *tracker) {
  unsigned count = tracker->op.input_count, sums = tracker->op.output_count;
  unsigned first = PRODUCT_A + !warpgroup_product(tracker->op.immediate).a_in_registers;
  check_inputs(tracker, PRODUCT_ADDS, PRODUCT_B, USE_BRANCH);
  check_inputs(tracker, PRODUCT_B, first, USE_ADDRESS);
  Value inputs[PRODUCT_A + A_REGISTERS + MAX_ACCUMULATORS];
  for (unsigned k = 0; k < count; k++)
    inputs[k] = k < first ? tracker->inputs[k] : input_shadow(tracker, k);
  draft_emit(tracker->draft, OP_shadow_product, inputs + count - sums, sums, inputs, count)
      ->immediate = tracker->op.immediate;
  emit_original(tracker);
}

// Shadows follow the values that they belong to, in arguments, parameters and results alike.
static void append_shadows(const Tracker *tracker, Value **values, size_t first) {
  for (size_t k = first, count = arrlenu(*values); k < count; k++) {
    Value shadow = shadow_of(tracker, (*values)[k]);
    arrput(*values, shadow);
  }
}

// The branch of a choice is no use of its condition, until one of the results is used.
static void track_branch(Tracker *tracker) {
  Draft *draft = tracker->draft;
  if (!tracker->choices.roles[tracker->index].chooses) {
    check_inputs(tracker, 0, 1, USE_BRANCH);
    return;
  }
  Value condition = input_shadow(tracker, 0), left = draft_register(draft, CLASS_32);
  draft_emit(draft, OP_shadow_choice, &left, 1, &condition, 1);
  draft_move(draft, tracker->taint, union_shadow(tracker, tracker->taint, left));
}

static void check_operands(Tracker *tracker) {
  unsigned count = tracker->op.input_count;
  switch (tracker->op.opcode) {
  case OP_branch: track_branch(tracker); break;
  case OP_copy:
  case OP_fill:
    check_inputs(tracker, 0, tracker->op.opcode == OP_copy ? 2 : 1, USE_ADDRESS);
    check_inputs(tracker, 2, 3, USE_SIZE);
    break;
  case OP_mbarrier:
  case OP_mbarrier_test:
    check_inputs(tracker, 0, 1, USE_ADDRESS);
    check_inputs(tracker, 1, count, USE_COLLECTIVE);
    break;
  case OP_bulk_copy: {
    BulkForm form = __builtin_bit_cast(BulkCopy, tracker->op.immediate).form;
    check_inputs(tracker, 0, form == BULK_TENSOR ? count : BULK_REST, USE_ADDRESS);
    if (form == BULK_BYTES) check_inputs(tracker, BULK_REST, count, USE_SIZE);
    break;
  }
  case OP_external: check_inputs(tracker, 0, count, USE_ARGUMENT); break;
  case OP_barrier:
  case OP_warp_sync:
  case OP_vote:
  case OP_match_any:
  case OP_match_all:
  case OP_reduce: check_inputs(tracker, 0, count, USE_COLLECTIVE); break;
  default: break;
  }
}

static void track_operation(Tracker *tracker) {
  switch (tracker->op.opcode) {
  case OP_undefined: track_variable(tracker); return;
  case OP_load:
  case OP_store:
  case OP_atomic: track_access(tracker); return;
  case OP_shuffle: track_shuffle(tracker); return;
  case OP_matrix_multiply: track_product(tracker); return;
  case OP_warpgroup_multiply: track_warpgroup_product(tracker); return;
  case OP_call:
    check_inputs(tracker, 0, 1, USE_ADDRESS);
    append_shadows(tracker, &tracker->outputs, 0);
    [[fallthrough]];
  case OP_return:
    append_shadows(tracker, &tracker->inputs, tracker->op.opcode == OP_call);
    emit_original(tracker);
    return;
  default: break;
  }
  if (is_hazard_probe(&tracker->op))
    tracker->inputs[PROBE_UNDEFINED] = shadow_of_all_inputs(tracker);
  check_operands(tracker);
  bool carries = draft_op_flags(&tracker->op) & IS_REMOVABLE && tracker->op.output_count &&
                 tracker->shadows[tracker->outputs[0]];
  // The shadow comes first, since a result may replace one of the inputs.
  Value shadow = carries ? shadow_of_result(tracker) : tracker->defined;
  emit_original(tracker);
  set_output_shadows(tracker, shadow, 0);
}

static void copy_values(Value **to, const Value *from, size_t count) {
  arrfree(*to);
  for (size_t i = 0; i < count; i++) arrput(*to, from[i]);
}

static size_t prologue_length(const Draft *draft) {
  const DraftOp *op = draft->ops;
  while (op->output_count && draft->values[draft_outputs(draft, op)[0]].pinned) op++;
  return (size_t)(op - draft->ops);
}

void draft_track_undefined(Draft *draft) {
  Tracker tracker = {.draft = draft, .defined = draft_u32(draft, 0)};
  tracker.shadows = allocate_zeroed(arrlenu(draft->values), sizeof *tracker.shadows);
  tracker.inserted = allocate_zeroed(arrlenu(draft->values), sizeof *tracker.inserted);
  tracker.chains = chains_begin(draft, tracker.shadows);
  tracker.choices = choices_begin(draft);
  tracker.taint = draft_register(draft, CLASS_32);
  find_doubtful_values(&tracker);
  append_shadows(&tracker, &draft->parameters, 0);
  size_t after_prologue = prologue_length(draft);
  DraftOp *ops = draft->ops;
  draft->ops = nullptr;
  for (size_t i = 0; i < arrlenu(ops); i++) {
    tracker.op = ops[i];
    tracker.index = i;
    draft->site = ops[i].site;
    copy_values(&tracker.outputs, draft_outputs(draft, &ops[i]), ops[i].output_count);
    copy_values(&tracker.inputs, draft_inputs(draft, &ops[i]), ops[i].input_count);
    ChoiceRole role = tracker.choices.roles[i];
    if (i == after_prologue) draft_move(draft, tracker.taint, tracker.defined);
    track_operation(&tracker);
    chains_pass(&tracker.chains, draft, &ops[i], i);
    if (role.joins && !role.is_inside) draft_move(draft, tracker.taint, tracker.defined);
  }
  arrfree(ops);
  arrfree(tracker.outputs);
  arrfree(tracker.inputs);
  free(tracker.shadows);
  free(tracker.inserted);
  free(tracker.chains.terms);
  choices_free(&tracker.choices);
}
