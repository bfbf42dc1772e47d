// Turns a draft into a function's final bytecode, and frees that again.
#include "interp/base/containers.h"
#include "interp/code/passes/passes.h"
#include "interp/code/passes/undefined.h"

static Op encode(const Draft *draft, const DraftOp *from, const uint32_t *indices) {
  Op op = {.opcode = from->opcode,
           .output_count = from->output_count,
           .input_count = from->input_count,
           .immediate = from->immediate,
           .site = from->site};
  if (from->detail)
    op.detail = from->detail;
  else
    op.access = from->access;
  unsigned count = op.output_count + op.input_count;
  if (op.output_count > INLINE_OUTPUTS || op.input_count > INLINE_INPUTS)
    op.operands = allocate_zeroed(count, sizeof(Operand));
  for (unsigned k = 0; k < count; k++) {
    Operand operand = indices[draft_outputs(draft, from)[k]] * OPERAND_SCALE;
    if (op.operands) op.operands[k] = operand;
    if (k < op.output_count && k < INLINE_OUTPUTS) op.out[k] = operand;
    if (k >= op.output_count && k - op.output_count < INLINE_INPUTS)
      op.in[k - op.output_count] = operand;
  }
  return op;
}

// Which guards have a live value, followed from one stretch to the next.
typedef struct LiveGuards {
  NumberSet values;
  uint32_t counts[GUARD_NONE + 1];
  uint64_t mask;
} LiveGuards;

static void follow_guards(LiveGuards *guards, const Flow *flow, NumberSet live,
                          const Function *function, const uint32_t *indices) {
  Value *changed = flow_changes(flow, guards->values, live);
  for (size_t i = 0; i < arrlenu(changed); i++) {
    unsigned guard = function->registers[indices[changed[i]]].guard;
    guards->counts[guard] += flow_set_has(flow, live, changed[i]) ? 1 : -1;
    guards->mask = (guards->mask & ~(1ULL << guard)) | ((uint64_t)!!guards->counts[guard] << guard);
  }
  arrfree(changed);
  guards->values = live;
}

static void encode_all(const Draft *draft, const Flow *flow, Function *function) {
  uint32_t *indices = allocate_registers(draft, flow, function);
  size_t *starts = allocate_zeroed(arrlenu(flow->stretches), sizeof *starts);
  LiveGuards guards = {};
  for (uint32_t s = 0; s < arrlenu(flow->stretches); s++) {
    starts[s] = arrlenu(function->ops);
    for (uint32_t i = flow->stretches[s].begin; i < flow->stretches[s].end; i++)
      if (draft->ops[i].opcode != OP_label)
        arrput(function->ops, encode(draft, &draft->ops[i], indices));
    if (starts[s] == arrlenu(function->ops)) continue;
    follow_guards(&guards, flow, flow->stretches[s].live_in, function, indices);
    function->ops[starts[s]].live = guards.mask;
  }
  Op *op = function->ops;
  for (size_t i = 0; i < arrlenu(draft->ops); i++) {
    const DraftOp *from = &draft->ops[i];
    if (from->opcode == OP_label) continue;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the loop above added this operation
    if (from->label) op->target = &function->ops[starts[flow->label_stretch[from->label]]];
    op++;
  }
  for (size_t i = 0; i < arrlenu(draft->parameters); i++)
    arrput(function->parameters, indices[draft->parameters[i]] * OPERAND_SCALE);
  free(starts);
  free(indices);
}

static bool is_pinned(const Function *function, const Op *op) {
  return op->output_count == 1 && function->registers[op->out[0] / OPERAND_SCALE].pinned;
}

static bool needs_block(const Op *op) {
  if (op->opcode == OP_special)
    return op->immediate == SPECIAL_WARP || op->immediate == SPECIAL_MULTIPROCESSOR ||
           op->immediate >= SPECIAL_RANK;
  if (op->opcode == OP_loop)
    return op->immediate & (LOOP_POLLS | LOOP_READS_TIME | LOOP_UNKNOWN_STATE);
  return op->opcode == OP_barrier || op->opcode == OP_call || op->opcode == OP_external;
}

// What observers make of these does not depend on which threads share a block.
static bool may_be_watched_joined(const Op *op) {
  switch (op->opcode) {
  case OP_load:
  case OP_store:
  case OP_copy:
  case OP_fill: return op->access.order == ORDER_PLAIN;
  case OP_probe: return op->immediate != OBSERVER_MEETINGS;
  case OP_branch:
  case OP_loop:
  case OP_count:
  case OP_shadow_loaded:
  case OP_shadow_check: return true;
  default: return OPCODE_INFO[op->opcode].flags & (IS_REMOVABLE | ENDS_BLOCK | MAY_WAIT);
  }
}

static bool needs_warp(const Op *op) {
  return OPCODE_INFO[op->opcode].flags & MAY_WAIT || op->opcode == OP_active_mask ||
         (op->opcode == OP_special && op->immediate == SPECIAL_LANE);
}

// A register with no guard is dead once its stretch has ended.
static bool only_feeds_branch(const Function *function, const Op *op) {
  return OPCODE_INFO[op->opcode].flags & IS_PURE &&
         (op[1].opcode == OP_branch || op[1].opcode == OP_loop) && op[1].in[0] == op->out[0] &&
         !is_pinned(function, op) &&
         function->registers[op->out[0] / OPERAND_SCALE].guard == GUARD_NONE;
}

static void survey(Function *function) {
  while (is_pinned(function, &function->ops[function->prologue_length]))
    function->prologue_length++;
  for (size_t i = 0; i < arrlenu(function->ops); i++) {
    if (only_feeds_branch(function, &function->ops[i])) function->ops[i].immediate = FEEDS_BRANCH;
    function->needs_block |= needs_block(&function->ops[i]);
    function->needs_block |= function->mode && !may_be_watched_joined(&function->ops[i]);
    function->needs_warp |= needs_warp(&function->ops[i]);
  }
}

void draft_finish(Draft *draft, DecodeMode mode, Function *function) {
  remove_dead_code(draft);
  mark_rounded_addresses(draft);
  describe_atomic_uses(draft);
  if (mode & DECODE_ACCESSES) describe_idioms(draft);
  bool optimises = !(mode & (DECODE_REFERENCE | DECODE_INSTRUCTIONS));
  if (optimises) {
    skip_moves(draft);
    reduce_flushes(draft);
  }
  if (function->is_kernel && optimises) {
    split_global_indices(draft);
    hoist_launch_invariants(draft);
    remove_dead_code(draft);
  }
  if (mode & DECODE_UNDEFINED) {
    draft_track_undefined(draft);
    remove_dead_code(draft);
  }
  if (optimises) {
    fuse_operations(draft);
    remove_dead_code(draft);
  }
  bool has_products = has_warpgroup_products(draft);
  if (has_products) mark_fresh_operands(draft);
  if (!(mode & DECODE_REFERENCE)) coalesce_moves(draft);
  simplify_branches(draft);
  if (has_products) announce_touches(draft, mode);
  if (optimises) mark_borrowed_loads(draft);
  // A closing loop that always goes back still names the operation after it.
  draft_emit(draft, OP_exit, nullptr, 0, nullptr, 0);
  draft_constant(draft, CLASS_PREDICATE, 1);
  Flow flow = flow_analyse(draft);
  describe_loops(draft, &flow);
  encode_all(draft, &flow, function);
  flow_free(&flow);
  survey(function);
  function->locals = draft->locals;
  draft->locals = nullptr;
  draft_free(draft);
}

void function_free(Function *function) {
  for (size_t i = 0; i < arrlenu(function->ops); i++) free(function->ops[i].operands);
  arrfree(function->ops);
  arrfree(function->registers);
  arrfree(function->parameters);
  arrfree(function->locals);
  arrfree(function->symbols);
}
