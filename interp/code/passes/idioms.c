// Finds the idioms of code/idiom.h, for the race check.
#include "interp/base/containers.h"
#include "interp/code/idiom.h"
#include "interp/code/passes/passes.h"
#include "interp/code/passes/sources.h"

// Comparing each with each is kept to this many, so that a huge function takes linear time.
enum { MOST_POLLS = 64 };

static bool reads(const DraftOp *op) { return op->opcode == OP_load || op->opcode == OP_atomic; }

static bool is_plain(const DraftOp *op, Opcode opcode) {
  return op->opcode == opcode && op->access.order == ORDER_PLAIN;
}

static void add_inputs(Sources *sources, const DraftOp *op) {
  for (unsigned k = 0; k < op->input_count; k++)
    sources_add(sources, draft_inputs(sources->draft, op)[k]);
}

static void add_outputs(Sources *sources, const DraftOp *op) {
  for (unsigned k = 0; k < op->output_count; k++)
    sources_add(sources, draft_outputs(sources->draft, op)[k]);
}

static bool has_any_input(const Sources *sources, const DraftOp *op) {
  for (unsigned k = 0; k < op->input_count; k++)
    if (sources_have(sources, draft_inputs(sources->draft, op)[k])) return true;
  return false;
}

// What another function does with a value is unknown, so that may steer too.
static void mark_steering(Draft *draft) {
  Sources steering = sources_create(draft, THROUGH_MEMORY);
  Sources addresses = sources_create(draft, THROUGH_MEMORY);
  const DraftOp *end = draft->ops + arrlen(draft->ops);
  for (const DraftOp *op = draft->ops; op < end; op++) {
    if (op->opcode == OP_branch || op->opcode == OP_call || op->opcode == OP_return)
      add_inputs(&steering, op);
    if (!reads(op) && op->opcode != OP_store) continue;
    sources_add(&addresses, draft_inputs(draft, op)[BASE_INPUT]);
    sources_add(&addresses, draft_inputs(draft, op)[INDEX_INPUT]);
  }
  sources_close(&steering, 0, arrlenu(draft->ops));
  sources_close(&addresses, 0, arrlenu(draft->ops));
  for (DraftOp *op = draft->ops; op < end; op++) {
    if (!reads(op) || op->access.order == ORDER_PLAIN || !sources_have_result(&steering, op))
      continue;
    bool draws_ticket = op->opcode == OP_atomic && !(op->access.idioms & IDIOM_POLLS) &&
                        sources_have_result(&addresses, op);
    if (!draws_ticket) op->access.idioms |= IDIOM_STEERS;
  }
  sources_free(&steering);
  sources_free(&addresses);
}

typedef struct Loop {
  Draft *draft;
  uint32_t *places;
  size_t first, last;    // the last goes back
  Sources exits;         // what decides when it ends
  Sources varying;       // what may differ from trip to trip; it is never closed
  Sources roots;         // of the volatile loads among `exits`; likewise
  const DraftOp **polls; // stb_ds array: the volatile loads that poll, in all loops so far
} Loop;

static bool goes_out(const Loop *loop, const DraftOp *op) {
  return loop->places[op->label] < loop->first || loop->places[op->label] > loop->last;
}

// Whether either way from this branch leaves the loop before it meets another branch.
static bool is_exit(const Loop *loop, size_t branch) {
  const DraftOp *ops = loop->draft->ops;
  if (branch == loop->last || goes_out(loop, &ops[branch])) return true;
  const DraftOp *next = &ops[branch + 1];
  while (next->opcode == OP_move || opcode_only_informs(next->opcode)) next++;
  return next->opcode == OP_jump && goes_out(loop, next);
}

static void find_exits(Loop *loop) {
  sources_clear(&loop->exits);
  for (size_t i = loop->first; i <= loop->last; i++)
    if (loop->draft->ops[i].opcode == OP_branch && is_exit(loop, i))
      add_inputs(&loop->exits, &loop->draft->ops[i]);
  sources_close(&loop->exits, loop->first, loop->last);
}

// Only a move carries a value from one trip to the next, so two passes find them all.
static void find_varying(Loop *loop) {
  const DraftOp *first = &loop->draft->ops[loop->first], *last = &loop->draft->ops[loop->last];
  sources_clear(&loop->varying);
  for (const DraftOp *op = first; op < last; op++)
    if (op->opcode == OP_move || !(draft_op_flags(op) & IS_REMOVABLE || is_plain(op, OP_load)))
      add_outputs(&loop->varying, op);
  for (const DraftOp *op = first; op < last; op++)
    if (has_any_input(&loop->varying, op)) add_outputs(&loop->varying, op);
}

// As a load does, and atomicAdd(flag, 0).
static bool only_looks(const Draft *draft, const DraftOp *op) {
  if (op->opcode == OP_load) return true;
  const RegisterInfo *operand = &draft->values[draft_inputs(draft, op)[OPERAND_INPUT]];
  return (op->access.atomic == ATOMIC_add || op->access.atomic == ATOMIC_or) && operand->constant &&
         !operand->value;
}

// A sequence lock's reader looks at a counter before and after its data, and retries if they
// differ.
static void mark_validated_reads(DraftOp *before, const DraftOp *after) {
  for (DraftOp *op = before; op < after; op++) {
    if (op->opcode != OP_load || op->access.order != ORDER_VOLATILE) continue;
    op->access.idioms |= IDIOM_RETRIES;
    op->access.written_back = false;
  }
}

static void mark_loop(Loop *loop) {
  Draft *draft = loop->draft;
  DraftOp *first = &draft->ops[loop->first], *last = &draft->ops[loop->last];
  find_exits(loop);
  find_varying(loop);
  sources_clear(&loop->roots);
  DraftOp *first_poll = nullptr;
  bool swaps = false;
  for (const DraftOp *op = first; op < last; op++) swaps |= op->opcode == OP_atomic;
  for (DraftOp *op = first; op < last; op++) {
    if (!reads(op) || !sources_have_result(&loop->exits, op)) continue;
    bool is_volatile = op->access.order == ORDER_VOLATILE;
    if (is_volatile) sources_add(&loop->roots, draft_inputs(draft, op)[ROOT_INPUT]);
    // A compiler moves a plain load out of the loop, unless an atomic there may change the word.
    if (has_any_input(&loop->varying, op) || !only_looks(draft, op) ||
        (swaps && is_plain(op, OP_load)))
      continue;
    op->access.idioms |= IDIOM_POLLS;
    if (!first_poll) first_poll = op;
    if (lies_within(draft, op, first_poll)) mark_validated_reads(first_poll, op);
    if (is_volatile && arrlen(loop->polls) < MOST_POLLS) arrput(loop->polls, op);
  }
  for (DraftOp *op = first; op < last; op++)
    if ((op->opcode == OP_load || op->opcode == OP_store) && op->access.order == ORDER_VOLATILE &&
        sources_have(&loop->roots, draft_inputs(draft, op)[ROOT_INPUT]))
      op->access.idioms |= IDIOM_RETRIES;
}

// A flag is often read once before its loop, or once more after it.
static void mark_other_looks(Draft *draft, const DraftOp **polls) {
  for (DraftOp *op = draft->ops; op < draft->ops + arrlen(draft->ops); op++) {
    if (op->opcode != OP_load || op->access.order != ORDER_VOLATILE) continue;
    for (size_t k = 0; k < arrlenu(polls); k++)
      if (lies_within(draft, op, polls[k])) op->access.idioms |= IDIOM_POLLS;
  }
}

// By Label: where it is in Draft.ops. The caller frees it.
static uint32_t *find_places(const Draft *draft) {
  uint32_t *places = allocate_zeroed(draft->label_count + 1, sizeof *places);
  for (uint32_t i = 0; i < arrlenu(draft->ops); i++)
    if (draft->ops[i].opcode == OP_label) places[draft->ops[i].label] = i;
  return places;
}

static void mark_loops(Draft *draft) {
  Loop loop = {.draft = draft,
               .places = find_places(draft),
               .exits = sources_create(draft, THROUGH_MEMORY),
               .varying = sources_create(draft, THROUGH_REGISTERS),
               .roots = sources_create(draft, THROUGH_REGISTERS)};
  for (; loop.last < arrlenu(draft->ops); loop.last++) {
    const DraftOp *op = &draft->ops[loop.last];
    if (!draft_op_branches(op) || loop.places[op->label] > loop.last) continue;
    loop.first = loop.places[op->label];
    mark_loop(&loop);
  }
  mark_other_looks(draft, loop.polls);
  arrfree(loop.polls);
  sources_free(&loop.exits);
  sources_free(&loop.varying);
  sources_free(&loop.roots);
  free(loop.places);
}

static bool tests_equality(Opcode opcode) {
  return opcode == OP_eq_32 || opcode == OP_ne_32 || opcode == OP_eq_64 || opcode == OP_ne_64;
}

// The last operation that can run before this one: the end of its outermost loop, or else itself.
static const DraftOp *last_before(const Draft *draft, const uint32_t *places, const DraftOp *op) {
  const DraftOp *last = operations_near(draft, op).end - 1;
  while (last > op && !(draft_op_branches(last) && draft->ops + places[last->label] < op)) last--;
  return last;
}

// A hash table looks at a slot before it claims it:
//
//     if (keys[slot] == EMPTY) atomicCAS(&keys[slot], EMPTY, key);
//
// A stale EMPTY only makes the swap fail, and a key never changes. So the load counts as atomic.
// If it is only known to be of the same array, it is excused against compare-and-swaps alone.
static void relax_probes(Draft *draft) {
  const DraftOp **swaps = find_swaps(draft), *end = draft->ops + arrlen(draft->ops);
  if (!swaps) return;
  Sources tested = sources_create(draft, THROUGH_REGISTERS);
  for (const DraftOp *op = draft->ops; op < end; op++)
    if (tests_equality(op->opcode) || op->opcode == OP_move) add_inputs(&tested, op);
  uint32_t *places = find_places(draft);
  for (size_t k = 0; k < arrlenu(swaps); k++) {
    const DraftOp *last = last_before(draft, places, swaps[k]);
    for (DraftOp *load = operations_near(draft, swaps[k]).first; load < last; load++) {
      if (load->opcode != OP_load || load->access.idioms & IDIOM_POLLS ||
          !sources_have_result(&tested, load))
        continue;
      if (lies_within(draft, load, swaps[k]))
        relax_for_swap(load, swaps[k]);
      else if (draft_inputs(draft, load)[ROOT_INPUT] == draft_inputs(draft, swaps[k])[ROOT_INPUT])
        load->access.idioms |= IDIOM_GUESSES;
    }
  }
  free(places);
  sources_free(&tested);
  arrfree(swaps);
}

static void mark_guesses(Draft *draft) {
  Sources passed = sources_create(draft, THROUGH_MEMORY);
  const DraftOp *end = draft->ops + arrlen(draft->ops);
  for (const DraftOp *op = draft->ops; op < end; op++)
    for (unsigned k = 0; op->opcode == OP_call && k < op->input_count; k++) {
      sources_add(&passed, draft_inputs(draft, op)[k]);
      sources_add_contents(&passed, draft_inputs(draft, op)[k]);
    }
  sources_close(&passed, 0, arrlenu(draft->ops));
  for (DraftOp *op = draft->ops; op < end; op++)
    if (op->opcode == OP_load && sources_have_result(&passed, op) &&
        sources_have(&passed, draft_inputs(draft, op)[BASE_INPUT]))
      op->access.idioms |= IDIOM_GUESSES;
  sources_free(&passed);
}

// Whether nothing else can run, or be ordered, at this operation.
static bool goes_straight_on(const DraftOp *op) {
  return draft_op_flags(op) & IS_REMOVABLE || opcode_only_informs(op->opcode) ||
         is_plain(op, OP_load) || is_plain(op, OP_store);
}

// The values that are used for more than a store in the straight run of operations that makes them.
static Sources find_kept_values(const Draft *draft) {
  Sources kept = sources_create(draft, THROUGH_REGISTERS);
  Sources made_in_run = sources_create(draft, THROUGH_REGISTERS);
  for (const DraftOp *op = draft->ops; op < draft->ops + arrlen(draft->ops); op++) {
    if (opcode_only_informs(op->opcode)) continue;
    if (!goes_straight_on(op)) sources_clear(&made_in_run);
    for (unsigned k = 0; k < op->input_count; k++) {
      Value input = draft_inputs(draft, op)[k];
      bool passes_on =
          draft_op_flags(op) & IS_PURE || (op->opcode == OP_store && k == OPERAND_INPUT);
      if (!passes_on || !sources_have(&made_in_run, input)) sources_add(&kept, input);
    }
    add_outputs(&made_in_run, op);
  }
  sources_close(&kept, 0, arrlenu(draft->ops));
  sources_free(&made_in_run);
  return kept;
}

static void mark_copies(Draft *draft) {
  Sources kept = find_kept_values(draft), copied = sources_create(draft, THROUGH_REGISTERS);
  for (DraftOp *op = draft->ops; op < draft->ops + arrlen(draft->ops); op++) {
    bool starts = is_plain(op, OP_load) && !sources_have_result(&kept, op);
    bool goes_on = has_any_input(&copied, op);
    if (starts || goes_on) add_outputs(&copied, op);
    if (starts || (goes_on && op->opcode == OP_store)) op->access.idioms |= IDIOM_COPIES;
  }
  sources_free(&kept);
  sources_free(&copied);
}

static void add_probe(Draft *draft, Site *site, const Value *inputs, unsigned input_count) {
  draft_probe(draft, OBSERVER_RACE, nullptr, inputs, input_count)->site = site;
}

// Only a read of shared memory is held back. A variable or a parameter has a constant for its root.
static bool may_load_shared(const Draft *draft, const DraftOp *op) {
  if (!is_plain(op, OP_load)) return false;
  const RegisterInfo *root = &draft->values[draft_inputs(draft, op)[ROOT_INPUT]];
  return !root->constant || !root->value || address_window(root->value) == SHARED_WINDOW;
}

// By Value: the plain load that it is computed from, or the first of several; or null.
static DraftOp **find_origins(const Draft *draft) {
  DraftOp **origins = allocate_zeroed(arrlenu(draft->values), sizeof *origins);
  for (DraftOp *op = draft->ops; op < draft->ops + arrlen(draft->ops); op++) {
    DraftOp *origin = may_load_shared(draft, op) ? op : nullptr;
    bool computes = draft_op_flags(op) & IS_PURE && op->opcode != OP_move;
    for (unsigned k = 0; computes && !origin && k < op->input_count; k++)
      origin = origins[draft_inputs(draft, op)[k]];
    if (origin) origins[draft_outputs(draft, op)[0]] = origin;
  }
  return origins;
}

// The load whose value this input uses up, rather than passes on; or null.
static DraftOp *load_used(const Draft *draft, DraftOp **origins, const DraftOp *op,
                          unsigned input) {
  DraftOp *load = origins[draft_inputs(draft, op)[input]];
  bool passes_on = op->output_count == 1 && origins[draft_outputs(draft, op)[0]] == load;
  return passes_on || opcode_only_informs(op->opcode) ? nullptr : load;
}

static void mark_later_uses(Draft *draft) {
  DraftOp **origins = find_origins(draft), *ops = draft->ops;
  const DraftOp *run = ops, *end = ops + arrlen(ops);
  for (DraftOp *op = ops; op < end; op++) {
    if (may_load_shared(draft, op)) op->access.idioms |= IDIOM_USED_LATER;
    for (unsigned k = 0; k < op->input_count; k++) {
      DraftOp *load = load_used(draft, origins, op, k);
      if (load && load >= run) load->access.idioms &= (uint8_t)~IDIOM_USED_LATER;
    }
    if (!goes_straight_on(op)) run = op;
  }
  draft->ops = nullptr;
  for (const DraftOp *op = ops; op < end; op++) {
    for (unsigned k = 0; k < op->input_count; k++) {
      const DraftOp *load = load_used(draft, origins, op, k);
      if (load && load->access.idioms & IDIOM_USED_LATER) add_probe(draft, load->site, nullptr, 0);
    }
    arrput(draft->ops, *op);
  }
  arrfree(ops);
  free(origins);
}

// Each of these has its mask as its first input.
static bool exchanges(const DraftOp *op) {
  return op->opcode == OP_shuffle || op->opcode == OP_vote || op->opcode == OP_match_any ||
         op->opcode == OP_match_all || op->opcode == OP_reduce;
}

// Puts a probe after each exchange that a marked load's value goes straight to.
static void add_exchange_probes(Draft *draft) {
  Sources loaded = sources_create(draft, THROUGH_REGISTERS);
  DraftOp *ops = draft->ops;
  draft->ops = nullptr;
  for (const DraftOp *op = ops; op < ops + arrlen(ops); op++) {
    arrput(draft->ops, *op);
    bool takes_loaded = has_any_input(&loaded, op);
    if (reads(op) ? op->access.idioms & IDIOM_EXCHANGES
                  : takes_loaded && draft_op_flags(op) & IS_REMOVABLE)
      add_outputs(&loaded, op);
    if (!takes_loaded || !exchanges(op)) continue;
    Value mask = draft_inputs(draft, op)[0];
    add_probe(draft, op->site, &mask, 1);
  }
  arrfree(ops);
  sources_free(&loaded);
}

static void mark_exchanges(Draft *draft) {
  Sources exchanged = sources_create(draft, THROUGH_REGISTERS);
  const DraftOp *end = draft->ops + arrlen(draft->ops);
  for (const DraftOp *op = draft->ops; op < end; op++)
    if (exchanges(op)) add_inputs(&exchanged, op);
  sources_close(&exchanged, 0, arrlenu(draft->ops));
  for (DraftOp *op = draft->ops; op < end; op++)
    if (reads(op) && sources_have_result(&exchanged, op)) op->access.idioms |= IDIOM_EXCHANGES;
  sources_free(&exchanged);
  add_exchange_probes(draft);
}

void describe_idioms(Draft *draft) {
  mark_loops(draft);
  relax_probes(draft);
  mark_steering(draft);
  mark_guesses(draft);
  mark_copies(draft);
  mark_later_uses(draft);
  mark_exchanges(draft);
}
