// Removes moves by giving both ends one register. Values that moves connect form a web, and only
// conflicts within a web are recorded.
#include "interp/base/containers.h"
#include "interp/code/passes/passes.h"

// A value that is written while more of its web are live keeps a register to itself. Recording all
// those conflicts would take the square of a long function's length.
enum { MOST_CONFLICTS = 128 };

typedef struct Member {
  Value web, merged_into; // two union-find forests; 0 at a root
  Value *conflicts;       // stb_ds array
  Value *live;            // at a web's root: its members that are live at the point being visited
  uint32_t place;         // in that list, while it is live
  bool in_web, is_live, stays_apart;
} Member;

static Value web_of(Member *members, Value value) {
  Value root = value;
  while (members[root].web) root = members[root].web;
  if (root != value) members[value].web = root;
  return root;
}

static Value merged_value(Member *members, Value value) {
  Value root = value;
  while (members[root].merged_into) root = members[root].merged_into;
  if (root != value) members[value].merged_into = root;
  return root;
}

static bool is_candidate(const Draft *draft, const DraftOp *op) {
  return op->opcode == OP_move && !register_is_fixed(&draft->values[draft_inputs(draft, op)[0]]);
}

static void set_live(Member *members, Value value, bool live) {
  if (!members[value].in_web || members[value].is_live == live) return;
  members[value].is_live = live;
  Member *web = &members[web_of(members, value)];
  if (live) {
    members[value].place = (uint32_t)arrlen(web->live);
    arrput(web->live, value);
    return;
  }
  uint32_t place = members[value].place;
  members[arrlast(web->live)].place = place;
  arrdelswap(web->live, place);
}

// The value is written while others of its web are live. The source of a move holds the same bits.
static void record_conflicts(Member *members, Value written, Value source) {
  if (!members[written].in_web) return;
  const Value *live = members[web_of(members, written)].live;
  members[written].stays_apart |= arrlen(live) > MOST_CONFLICTS;
  for (size_t i = 0; !members[written].stays_apart && i < arrlenu(live); i++) {
    if (live[i] == written || live[i] == source) continue;
    arrput(members[written].conflicts, live[i]);
    arrput(members[live[i]].conflicts, written);
  }
}

static bool writes_member(const Draft *draft, const Stretch *stretch, const Member *members) {
  for (const DraftOp *op = draft->ops + stretch->begin; op < draft->ops + stretch->end; op++)
    for (unsigned k = 0; k < op->output_count; k++)
      if (members[draft_outputs(draft, op)[k]].in_web) return true;
  return false;
}

static void find_conflicts(const Draft *draft, Member *members) {
  Flow flow = flow_analyse(draft);
  NumberSet live = 0; // what the walk back through the latest stretch has left live
  for (uint32_t s = 0; s < arrlenu(flow.stretches); s++) {
    if (s && !writes_member(draft, &flow.stretches[s], members)) continue;
    NumberSet live_out = flow.stretches[s].live_out;
    Value *changed = flow_changes(&flow, live, live_out);
    live = flow.stretches[s].live_in;
    for (size_t i = 0; i < arrlenu(changed); i++)
      set_live(members, changed[i], flow_set_has(&flow, live_out, changed[i]));
    arrfree(changed);
    for (uint32_t i = flow.stretches[s].end; i-- > flow.stretches[s].begin;) {
      const DraftOp *op = &draft->ops[i];
      const Value *outputs = draft_outputs(draft, op), *inputs = draft_inputs(draft, op);
      for (unsigned k = 0; k < op->output_count; k++)
        record_conflicts(members, outputs[k], op->opcode == OP_move ? inputs[0] : 0);
      for (unsigned k = 0; k < op->output_count; k++) set_live(members, outputs[k], false);
      for (unsigned k = 0; k < op->input_count; k++) set_live(members, inputs[k], true);
    }
    for (size_t k = 0; s == 0 && k < arrlenu(draft->parameters); k++)
      record_conflicts(members, draft->parameters[k], 0);
  }
  flow_free(&flow);
}

static void try_to_merge(Member *members, Value a, Value b) {
  a = merged_value(members, a);
  b = merged_value(members, b);
  if (a == b || members[a].stays_apart || members[b].stays_apart) return;
  bool a_is_smaller = arrlen(members[a].conflicts) < arrlen(members[b].conflicts);
  Value kept = a_is_smaller ? b : a;
  Member *lost = &members[a_is_smaller ? a : b];
  for (size_t i = 0; i < arrlenu(lost->conflicts); i++)
    if (merged_value(members, lost->conflicts[i]) == kept) return;
  for (size_t i = 0; i < arrlenu(lost->conflicts); i++)
    arrput(members[kept].conflicts, lost->conflicts[i]);
  lost->merged_into = kept;
}

static void rename_values(Draft *draft, Member *members) {
  for (size_t i = 0; i < arrlenu(draft->operands); i++)
    draft->operands[i] = merged_value(members, draft->operands[i]);
  for (size_t i = 0; i < arrlenu(draft->parameters); i++)
    draft->parameters[i] = merged_value(members, draft->parameters[i]);
  size_t count = 0;
  for (size_t i = 0; i < arrlenu(draft->ops); i++) {
    const DraftOp *op = &draft->ops[i];
    if (op->opcode != OP_move || draft_outputs(draft, op)[0] != draft_inputs(draft, op)[0])
      draft->ops[count++] = *op;
  }
  arrsetlen(draft->ops, count);
}

void coalesce_moves(Draft *draft) {
  Member *members = allocate_zeroed(arrlenu(draft->values), sizeof *members);
  for (size_t i = 0; i < arrlenu(draft->ops); i++) {
    if (!is_candidate(draft, &draft->ops[i])) continue;
    const Value *ends = draft_outputs(draft, &draft->ops[i]);
    members[ends[0]].in_web = members[ends[1]].in_web = true;
    Value to = web_of(members, ends[0]), from = web_of(members, ends[1]);
    if (to != from) members[from].web = to;
  }
  find_conflicts(draft, members);
  // From the end, so that a loop's back edge is served before its entry.
  for (size_t i = arrlenu(draft->ops); i-- > 0;) {
    const Value *ends = draft_outputs(draft, &draft->ops[i]);
    if (is_candidate(draft, &draft->ops[i])) try_to_merge(members, ends[0], ends[1]);
  }
  rename_values(draft, members);
  for (size_t i = 0; i < arrlenu(draft->values); i++) {
    arrfree(members[i].conflicts);
    arrfree(members[i].live);
  }
  free(members);
}
